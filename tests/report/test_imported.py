import pytest

import dialectgap


@pytest.mark.slow
@pytest.mark.parametrize("columns", [2, 4])
def test_an_imported_run_gets_a_report_with_or_without_texts(write_table, cli, columns):
    def log(name, word, score):
        rows = [(n, score(n), f"The {word} number {n}.", f"Reply {n}") for n in range(40)]
        return write_table(name, *(r[:columns] for r in [("id", "score", "text", "reply"), *rows]))

    standard = log("standard.csv", "house", lambda n: 0.75)
    scots = log("scots.csv", "hoose", lambda n: 0.25 if n % 2 else 0.75)
    results = dialectgap.import_logs(standard, {"Scots": scots}, out="run")
    assert results[0].conclusion.startswith("Mean score is 25.0 points lower")
    run = results.folder
    printed = cli("report", run).out
    assert "75.0 mean score in the standard and 50.0 in dialect" in printed
    assert "Next: Try another system." in printed
    page = (run / "report" / "report.html").read_text(encoding="utf-8")
    assert ("the imported scores have none" in page) == (columns == 2)
    assert ('"Reply 7"' in page) == (columns == 4)
