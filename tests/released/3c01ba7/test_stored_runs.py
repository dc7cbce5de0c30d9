"""Stored runs open whole, and every command that reads them gives the figures that it gave."""

import csv
import json
from pathlib import Path

import pytest

import dialectgap

RUNS = ["choice", "number", "exact", "f1", "served", "several-tasks", "explained"]
RUNS += ["binary", "fractional"]
UNDOCUMENTED = ["first_gap", "first_sources", "second_gap", "second_sources"]
UNDOCUMENTED += ["differ", "overall_accuracy"]


def seeds_of(system):
    return sorted(Path("study/runs").glob(f"{system}-*"))


def read_figures(file):
    """Return the cells of a CSV file that are numbers."""
    rows = []
    for row in csv.DictReader(file.read_text("utf-8-sig").splitlines()):
        rows.append({})
        for column, cell in row.items():
            if cell.lstrip("-")[:1].isdigit() and " " not in cell:
                rows[-1][column] = float(cell)
    return rows


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_without_its_tables_and_is_left_as_it_is(stored, as_released, snapshot, name):
    for table in filter(Path.is_file, Path().iterdir()):
        table.unlink()
    before = snapshot(f"runs/{name}/**/*")
    as_released(f"run-{name}", dialectgap.load(f"runs/{name}").to_dict())
    assert snapshot(*before) == before


@pytest.mark.parametrize("name", ["served", "several-tasks"])
def test_generated_replies_keep_the_labels_that_were_stored(stored, as_released, name):
    files = Path("runs", name).glob("**/predictions.jsonl")
    records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    assert any(record["label"] and record["reply"].startswith("So it is") for record in records)
    pairs = dialectgap.load(f"runs/{name}").pairs()
    answers = pairs.filter(like="prediction").astype(object).fillna("").astype(str)
    as_released(f"answers-{name}", answers.to_dict(orient="list"))


@pytest.mark.parametrize("name", ["choice", "binary", "fractional"])
def test_the_same_files_give_the_same_run_again(stored, as_released, cli, name):
    as_released(f"run-{name}", cli(*stored[name], "--json").json)


@pytest.mark.parametrize("name", ["choice", "f1", "explained", "binary"])
def test_the_analyses_of_a_run(stored, as_released, name):
    frames = dialectgap.load(f"runs/{name}").analyses()
    # A sum for each column keeps the files small.
    sums = {
        table: {"rows": len(frame)}
        | {
            column: float(frame[column].sum())
            for column in frame.select_dtypes("number")
            if column not in UNDOCUMENTED
        }
        for table, frame in frames.items()
        if len(frame)
    }
    as_released(f"analyses-{name}", sums)


def test_a_finished_explanation_needs_no_function(stored, as_released, cli):
    Path("errand_rules.py").unlink()
    printed = cli("explain", "runs/explained", "--json").json
    [explanation] = printed["explanations"]
    assert len(explanation["items"]) == explanation["broken"] > 2
    del explanation["items"][2:]
    as_released("explain", printed)


def test_compare_with_seeds(stored, as_released, cli):
    printed = cli("compare", *seeds_of("weak"), "vs", *seeds_of("strong"), "--json").json
    as_released("compare-seeds", printed)


def test_compare_a_run_of_several_tasks_with_a_run_of_one(stored, as_released):
    [comparison] = dialectgap.compare("runs/several-tasks", "runs/number")
    differences = {"standard": comparison.standard, "variant": comparison.variant}
    as_released("compare-tasks", {side: each.points for side, each in differences.items()})


def test_the_leaderboard_with_seeds(stored, as_released, cli):
    seeds = [f"--seeds={system}={run}" for system in ("strong", "weak") for run in seeds_of(system)]
    printed = cli("leaderboard", "runs/fractional", *seeds, "--json").json
    as_released("leaderboard", printed)


@pytest.mark.slow
def test_a_report_into_the_stored_folder_keeps_its_tables_and_the_users_files(stored, cli):
    tables = {file: read_figures(file) for file in Path("report/tables").glob("*.csv")}
    assert tables
    own = [Path("report", name) for name in ("notes.txt", "tables/mine.csv", "figures/mine.pdf")]
    for file in own:
        file.write_text("mine")
    printed = cli(*stored["report"], "--json").json
    assert Path(printed["report"]) == Path("report/report.html")
    assert [file.read_text() for file in own] == ["mine"] * 3
    assert Path("report/figures/fractional-gap.pdf").is_file()
    for file, rows in tables.items():
        assert file.with_suffix(".md").is_file()
        assert file.with_suffix(".tex").is_file()
        for old, new in zip(rows, read_figures(file), strict=True):
            assert {column: new.get(column) for column in old} == pytest.approx(old), file


@pytest.mark.slow
def test_a_report_on_another_run_replaces_the_stored_report(stored, cli):
    outcome = cli("report", "runs/binary", "--out", "report")
    assert outcome.code == 0, outcome.err
    assert {file.name.split("-")[0] for file in Path("report").glob("[tf]*/*")} == {"binary"}
