import gzip

import pytest

import priorwise as pw
from priorwise.sheets import text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    ["µM,n\n1,2\n", "°C;n\n25;3\n", "espèce\nblé\n", "Größe\nÑandú\n", "a,b\n±½,€\n", "ÉÈÀ,ÅÄÖ\n"],
)
@pytest.mark.filterwarnings("ignore:.*as in Western Europe")
def test_short_western_files_come_out_right(tmp_path, content, encoding):
    (tmp_path / "a.txt").write_bytes(content.encode(encoding))
    assert text.read_text(tmp_path / "a.txt") == content


def test_utf_8_is_not_taken_for_windows_1252(tmp_path):
    content = "x,lot\n1,A\nNA,\n,A\nInf,A\n\N{MINUS SIGN}0.5,A\n#N/A,A\n"
    (tmp_path / "a.txt").write_bytes(content.encode())
    assert text.read_text(tmp_path / "a.txt") == content


def test_one_accent_deep_in_a_long_file(tmp_path):
    content = "1,2\n" * 5000 + "é,3\n" + "1,2\n" * 7000
    (tmp_path / "a.txt").write_bytes(content.encode("cp1252"))
    assert text.read_text(tmp_path / "a.txt") == content


def test_line_ends_become_line_feeds(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\r\nb\rc\n")
    assert text.read_text(tmp_path / "a.txt") == "a\nb\nc\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", b" \n", "is empty"),
        ("a.txt", bytes(range(256)), "is not text"),
        ("a.txt", b"II*\0\0\0\1\0" * 20, "is not text"),
        ("a.gz", b"plain", "Cannot read"),
        ("a.gz", gzip.compress(b"abc" * 100)[:-9], "Cannot read"),
    ],
)
def test_what_is_not_text_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(pw.InputError, match=message):
        text.read_text(tmp_path / name)


def test_what_is_not_a_file_is_refused(tmp_path):
    for path, message in [(tmp_path / "no", "no file"), (tmp_path, "Cannot read"), (3, "Give")]:
        with pytest.raises(pw.InputError, match=message):
            text.read_bytes(path)


def test_the_limit_is_on_the_expanded_size(tmp_path, monkeypatch):
    (tmp_path / "a.GZ").write_bytes(gzip.compress(b"a" * 1001))
    assert text.read_bytes(tmp_path / "a.GZ") == b"a" * 1001
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(pw.InputError, match="more than the limit"):
        text.read_bytes(tmp_path / "a.GZ")
