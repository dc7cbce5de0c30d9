"""Folders as they were first stored. Never write them again with later code."""

import shutil
from pathlib import Path

import pytest

import dialectgap

HERE = Path(__file__).parent


@pytest.mark.slow
def test_a_fix_of_format_1_rewrites_knows_its_sentences_and_reports(cli, write_table):
    folder = shutil.copytree(HERE / "fix-format-1", "fix")
    assert (
        dialectgap.Normaliser.load(folder)("We are nae at the hoose") == "We are not at the house"
    )
    rows = ("The dog is not at the house", "no"), ("A new sentence", "yes")
    test = dialectgap.read_benchmark(write_table("test.csv", ("text", "label"), *rows))
    [result] = dialectgap.evaluate(test, lambda text: "yes", normalise=folder)
    assert (result.learned["standard"], result.standard.n) == (1, 1)
    before, after = cli("report", folder, "--json").json["results"]
    assert after["variant"]["correct"] > before["variant"]["correct"]


def test_an_imported_run_of_format_3_keeps_its_scores():
    [result] = dialectgap.load(HERE / "format-3")
    assert (result.standard.correct, result.variant.correct) == (2.5, 1.5)
    assert result.gap.points == pytest.approx(100 / 3)
