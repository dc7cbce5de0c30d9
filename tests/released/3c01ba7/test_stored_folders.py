"""What `adapt`, `collect` and `study` stored still works, and repeating them loses nothing."""

import csv
import json
from pathlib import Path

import pytest

import dialectgap

LEARNED_ROWS = {"standard": 2, "variant": 4}
GAIN_COLUMNS = [f"{name}_{end}" for name in ("gain", "closed") for end in ("points", "low", "high")]


def read_rows(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines(), delimiter="\t"))


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("I do not ken whaur the auld chair is", "I do not know where the old chair is"),
        (
            "Tell me weh yuh put de ole lamp las night",
            "Tell me where you put the old lamp last night",
        ),
        ("Please buy the old chair for my mother", "Please buy the old chair for my mother"),
        # The word list has a changed row, a deleted row and an added row.
        (
            "I want tae bye a wee table frae the market",
            "I want to buy a little table from the market",
        ),
        ("Please bye the auld chair for my mither", "Please buy the old chair for my mither"),
        ("I do not ken whaur the kirk is", "I do not know where the church is"),
    ],
)
def test_a_fix_rewrites_with_its_corrections(stored, text, normalised):
    assert dialectgap.Normaliser.load("fix")(text) == normalised


def test_a_fix_that_is_saved_elsewhere_keeps_its_corrections(stored):
    fix = dialectgap.Normaliser.load("fix")
    fix.save("copy")
    copy = dialectgap.Normaliser.load("copy")
    assert (copy.identity, sorted(copy.dialects)) == (fix.identity, ["North", "South"])
    assert copy("I do not ken whaur the wee kirk is") == "I do not know where the little church is"


def test_a_fix_is_not_scored_on_what_it_learned_from(stored):
    [result] = dialectgap.evaluate("errands.toml", lambda text: "buy", normalise="fix")
    assert (result.learned, result.standard.n) == (LEARNED_ROWS, 18)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["fix", "distilled"])
def test_the_report_on_a_fix_gives_its_measurement(stored, as_released, cli, folder):
    results = cli("report", folder, "--json").json["results"]
    for result in results:
        del result["analyses"]
    table = Path(folder, "report/tables/fix-by_dialect.csv").read_text("utf-8-sig")
    gains = [
        {column: float(cell) for column, cell in row.items() if cell and column in GAIN_COLUMNS}
        for row in csv.DictReader(table.splitlines())
    ]
    as_released(f"report-{folder}", {"results": results, "gains": gains})


def test_adapting_again_keeps_the_word_list_and_the_licence(stored, cli):
    before = {name: Path("fix", name).read_bytes() for name in ("words.tsv", "licence.txt")}
    command = [word for word in stored["fix"] if word not in ("--licence", "CC0")]
    adaptation = cli(*command, "--json").json["adaptation"]
    assert {name: Path("fix", name).read_bytes() for name in before} == before
    assert "CC0" in Path("fix/README.md").read_text("utf-8")
    assert (adaptation["pairs"], adaptation["recommended"]) == (60, True)


@pytest.mark.slow
def test_a_distilled_model_answers_and_is_not_scored_on_what_it_learned_from(stored, as_released):
    [result] = dialectgap.evaluate("errands.toml", "distilled/model")
    assert result.learned == LEARNED_ROWS
    as_released("distilled-model", [result.standard.correct, result.variant.correct])


@pytest.mark.slow
def test_distilling_again_keeps_the_model(stored, cli, snapshot):
    before = snapshot("distilled/model/model.safetensors", "distilled/model/learned.hashes")
    adaptation = cli(*stored["distilled"], "--json").json["adaptation"]
    assert Path(adaptation["model"]).samefile("distilled/model")
    assert snapshot(*before) == before


@pytest.mark.parametrize("folder", ["collection-2", "collection-3"])
def test_returned_workbooks_are_counted(stored, as_released, cli, folder):
    as_released(f"status-{folder}", cli("collect", "status", folder, "--json").json["informants"])


@pytest.mark.parametrize("folder", ["collection-2", "collection-3"])
def test_a_collection_builds_the_same_benchmark_again(stored, as_released, cli, folder):
    built = Path(folder, "benchmark")
    tables = {built / name: read_rows(built / name) for name in ("standard.tsv", "variants.tsv")}
    check = "data", "check", built / "benchmark.toml", "--json"
    as_released(f"check-{folder}", cli(*check).json, unchecked=r"\.findings")
    outcome = cli("collect", "build", folder, "--overwrite")
    assert outcome.code == 0, outcome.err
    for file, rows in tables.items():
        assert [{column: row[column] for column in rows[0]} for row in read_rows(file)] == rows
    as_released(f"check-{folder}", cli(*check).json, unchecked=r"\.findings")


@pytest.mark.parametrize("folder", ["collection-2", "collection-3"])
def test_assigning_again_keeps_the_returned_workbooks(stored, as_released, cli, snapshot, folder):
    before = snapshot(f"{folder}/workbooks/*.xlsx")
    outcome = cli(*stored[folder])
    assert outcome.code == 0, outcome.err
    assert snapshot(*before) == before
    as_released(f"status-{folder}", cli("collect", "status", folder, "--json").json["informants"])


def test_the_jobs_that_scored_a_studys_prediction_files_are_done(stored, cli):
    jobs = cli(*stored["study"], "--dry-run", "--json").json["jobs"]
    assert [job["state"] for job in jobs if "/seed-" in job["name"]] == ["done"] * 6


@pytest.mark.slow
def test_a_study_writes_the_same_figures_again_from_its_runs(stored, as_released, cli, snapshot):
    def figures():
        board = json.loads(Path("study/report/tables/leaderboard.json").read_bytes())
        # The ranks are left out, since the function has one run and the other systems have three.
        kept = "accuracy", "accuracy_sd", "gap", "gap_sd"
        return {row["system"]: {key: row[key] for key in kept} for row in board["leaderboard"]}

    as_released("study-figures", figures())
    before = snapshot("study/runs/*-seed-*/predictions.jsonl")
    Path("study/report/report.html").unlink()
    jobs = cli(*stored["study"], "--json").json["jobs"]
    assert {job["state"] for job in jobs} == {"done"}
    assert Path("study/report/report.html").is_file()
    assert snapshot(*before) == before
    as_released("study-figures", figures())
