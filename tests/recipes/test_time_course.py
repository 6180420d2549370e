def test_the_recipe_reads_a_sheet_of_running_totals(recipe, tmp_path):
    text = "Seed lot;2;4;6;9;14\nA;2;12;19;21;21\nB;0;0;0;0;0\nC;22;22;22;22;22\n"
    (tmp_path / "sheet.csv").write_text(text)
    options = ["--counts", "cumulative", "--trials", "25", "--treatment", "Seed lot"]
    a, b, c = recipe("time_course.py", "sheet.csv", *options).lines[-4:-1]
    assert ("*" in a, "none*" in b, "under 2.00*" in c) == (False, True, True)
    assert (tmp_path / "figures" / "time_course.png").exists()
