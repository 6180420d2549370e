import pytest


def test_lot_acceptance_reads_a_file_or_counts(recipe, tmp_path):
    (tmp_path / "lots.csv").write_text("Batch;Germinated;Sown\nA;90;100\nB;50;100\n")
    assert (
        "A 0.9072 test more 1.0000 122"
        in recipe("lot_acceptance.py", "lots.csv", "--lot", "batch").lines
    )
    assert (
        "1 0.9072 accept 1.0000 119"
        in recipe("lot_acceptance.py", "--counts", "90/100", "--level", 0.9).lines
    )
    assert (tmp_path / "figures" / "lot_acceptance.png").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lot,germinated,sown\nA,9,10\na,8,10\n", "differs only by case"),
        ("lot,germinated,sown\nA,0.9,10\nB,8,10\n", "not a whole number"),
        ("lot,up,sown\nA,9,10\n", "unknown column 'germinated'"),
    ],
)
def test_lot_acceptance_explains_a_bad_file(recipe, tmp_path, text, message):
    (tmp_path / "lots.csv").write_text(text)
    assert message in recipe("lot_acceptance.py", "lots.csv", fails=True).errors


def test_the_teaching_recipes_take_other_counts(recipe):
    assert any(
        line.startswith("mildly central 25/25 100.0 93.1")
        for line in recipe("prior_sensitivity.py", 25, 25).lines
    )
    assert any(
        line.startswith("Clopper-Pearson 86.3 100.0")
        for line in recipe("credible_vs_confidence.py", 25, 25).lines
    )
