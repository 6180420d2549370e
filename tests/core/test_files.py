import os

import pytest

import priorwise as pw
from priorwise.core.files import atomic_path

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path):
    target = tmp_path / "fit.nc"
    target.write_text("old")
    with atomic_path(target) as draft:
        draft.write_text("new")
        assert (draft.suffix, target.read_text()) == (".nc", "old")
    assert target.read_text() == "new"
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("failure", "raised"), [(OSError, pw.InputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, failure, raised):
    target = tmp_path / "fit.nc"
    target.write_text("old")

    def write_half():
        with atomic_path(target) as draft:
            draft.write_text("ne")
            raise failure

    with pytest.raises(raised):
        write_half()
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@posix_only
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    target, link = tmp_path / "fit.nc", tmp_path / "latest.nc"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with atomic_path(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "message"), [("absent/fit.nc", "does not exist"), ("", "is a folder")]
)
def test_a_bad_place_is_named(tmp_path, name, message):
    with pytest.raises(pw.InputError, match=message), atomic_path(tmp_path / name):
        pass
