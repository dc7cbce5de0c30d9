import json
import shutil
import sys
from pathlib import Path
from statistics import fmean, stdev

import pandas as pd
import pytest

import dialectgap
from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import Pair
from dialectgap.storage.model_folder import save_learned, sentence_hash
from dialectgap.study.worker import do_job

pytestmark = pytest.mark.slow


def states(outcome):
    return {job["name"]: job["state"] for job in json.loads(outcome.out)["jobs"]}


@pytest.fixture
def started(monkeypatch):
    """Do jobs in this process, which has torch loaded, and list them."""
    names = []

    def run(job):
        names.append(job.name)
        do_job(job.save())

    monkeypatch.setattr("dialectgap.study.running._run", run)
    return names


def test_a_study_gives_its_tables_and_then_does_only_what_changed(study, cli, started):
    def run(*more):
        started.clear()
        assert set(states(cli("study", study, "--out", "out", "--json", *more)).values()) == {
            "done"
        }
        return started

    assert len(run()) == 4
    assert run() == []
    two = "--set", "seeds=[1, 2]"
    assert run(*two) == ["train/tuned/en/seed-2", "evaluate/tuned/model-transfer/seed-2", "report"]
    shutil.rmtree(next(Path("out/runs").glob("ready-*")))
    assert run(*two) == ["evaluate/ready/model-transfer", "report"]

    results = [dialectgap.load(folder)[0] for folder in Path("out/runs").glob("tuned-*")]
    table = pd.read_csv("out/report/tables/encoders-es.csv", index_col="model")
    ours, accuracies = table.loc["tuned"], [result.variant.accuracy for result in results]
    assert (ours.runs, ours.spanish_variant_published) == (2, 61.75)
    assert ours.spanish_variant_mean == pytest.approx(fmean(accuracies))
    assert ours.spanish_variant_sd == pytest.approx(stdev(accuracies))
    assert ours.spanish_points == pytest.approx(fmean(result.gap.points for result in results))
    assert table.loc["absent"].dropna().to_dict() == {
        "setting": "translate-test",
        "spanish_standard_published": 91.25,
    }
    [ready] = dialectgap.load(next(Path("out/runs").glob("ready-*")))
    dialects = pd.read_csv("out/report/tables/dialects-spanish.csv").query("model == 'ready'")
    assert dict(zip(dialects.subset, dialects.points, strict=True)) == pytest.approx(
        {name: gap.points for name, gap in ready.dialects.items()}
    )
    page = Path("out/report/report.html").read_text()
    assert "Mind its table 5." in page
    assert "train/tuned/en/seed-1: spanish has the premise of" in page
    ranked = pd.read_csv("out/report/tables/leaderboard.csv").query("dialect == 'all'")
    assert dict(zip(ranked.system, ranked.seeds, strict=True)) == {
        "tuned + model-transfer": 2,
        "ready + model-transfer": 1,
    }
    assert "The gap in each dialect" in page
    shutil.rmtree("out/models")
    assert {r.system: len(r.runs) for r in dialectgap.leaderboard("out")} == {
        "tuned-en": 2,
        "tiny": 1,
    }
    assert run(*two) == []


def test_a_failed_job_stops_only_those_that_need_it(study, cli):
    Path("broken.tsv").write_text("premise\tlabel\nno hypothesis\tneutral\n")
    outcome = cli("study", study, "--out", "out", "--json", "--set", "data.en=broken.tsv")
    assert outcome.code == 1
    assert states(outcome) == {
        "train/tuned/en/seed-1": "failed",
        "evaluate/tuned/model-transfer/seed-1": "blocked",
        "evaluate/ready/model-transfer": "done",
        "report": "partial",
    }
    log = Path("out/jobs/train/tuned/en/seed-1/log.txt").resolve()
    assert f"Its log is {log}" in outcome.err.split("train/tuned/en/seed-1 failed")[1]
    assert 'no column "hypothesis"' in log.read_text()
    table = pd.read_csv("out/report/tables/encoders-es.csv", index_col="model")
    assert table.spanish_variant_mean.notna().to_dict() == {
        "tuned": False,
        "ready": True,
        "absent": False,
    }


def test_an_llm_is_loaded_once_for_all_its_prompts(study, cli, started, monkeypatch):
    from transformers import AutoModelForCausalLM

    loads, load = [], AutoModelForCausalLM.from_pretrained
    counting = lambda *given, **named: loads.append(given[0]) or load(*given, **named)  # noqa: E731
    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", counting)
    llm = """{ model = "HuggingFaceTB/SmolLM2-135M-Instruct", prompts = ["nli-zero", "qa-zero"], \
        limit = 1, options.device = "cpu:0" }"""
    outcome = cli(
        "study", study, "--out", "out", "--set", "encoders=", "--set", f"llms.small={llm}"
    )
    assert (outcome.code, len(loads)) == (0, 1)
    assert list(pd.read_csv("out/report/tables/llms-es.csv").setting) == ["nli-zero", "qa-zero"]


OTHERS = """
benchmarks = ["spanish.toml"]
runs = ["../elsewhere", "../out"]
predictions.team = { files = ["team.tsv"] }
functions.plain = { function = "study_rules:judge" }
functions.helped = { function = "study_rules.py:judge", normalise = "normaliser" }
"""
RULES = """
def judge(premise, hypothesis):
    return ("entailment", "neutral", "contradiction")[len(premise + hypothesis) % 3]
"""


def test_a_study_ranks_files_functions_and_runs_from_elsewhere(study, cli, started, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    study.write_text(OTHERS)
    Path("s/study_rules.py").write_text(RULES)
    standard, variants = (pd.read_csv(f"s/{n}.tsv", sep="\t") for n in ("standard", "variants"))
    rows = pd.concat([standard, variants]).rename(columns={"label": "prediction"})
    rows[["premise", "hypothesis", "prediction"]].to_csv("s/team.tsv", sep="\t", index=False)
    learn(Pair(f"han llegado {n}", f"han llegao {n}") for n in range(20)).save("s/normaliser")
    save_learned(Path("s/normaliser"), [sentence_hash(standard.premise[0])])
    dialectgap.evaluate("s/spanish.toml", lambda *_: "neutral", name="old", out="elsewhere/old")
    Path("out").mkdir()

    def run(*more):
        started.clear()
        outcome = cli("study", study, "--out", "out", *more)
        assert outcome.code == 0, outcome.err
        return started

    assert run("--dry-run") == []
    assert run() == ["evaluate/team", "evaluate/plain", "evaluate/helped", "report"]
    ranked = json.loads(Path("out/report/tables/leaderboard.json").read_text())["leaderboard"]
    assert (ranked[0]["system"], ranked[0]["accuracy"], ranked[0]["worst_rank"]) == ("team", 100, 1)
    # The normaliser has learned from one source, so nobody is ranked on its three pairs.
    assert {row["system"]: (row["gap"]["pairs"], row["items_left_out"]) for row in ranked} == {
        **dict.fromkeys(("team", "plain", "old"), (57, 3)),
        "helped": (57, 0),
    }
    table = pd.read_csv("out/report/tables/others-es.csv", index_col="model")
    assert table.spanish_pairs.to_dict() == {"team": 60, "plain": 60, "helped": 57}
    assert "helped (function): Left out because" in Path("out/report/report.html").read_text()

    assert run("--reuse") == []
    assert run() == ["evaluate/plain", "evaluate/helped", "report"]
    dialectgap.evaluate("s/spanish.toml", lambda *_: None, name="new", out="elsewhere/new")
    assert run("--reuse") == ["report"]
    Path("s/study_rules.py").write_text(f"{RULES}\n")
    rows[["premise", "hypothesis", "prediction"]][1:].to_csv("s/team.tsv", sep="\t", index=False)
    refused = cli("study", study, "--out", "out", "--dry-run")
    assert (refused.code, "evaluate/team would fail" in refused.err) == (2, True)
    jobs = states(
        cli("study", study, "--out", "out", "--dry-run", "--json", "--reuse", "--set=predictions=")
    )
    assert jobs["evaluate/plain"] == "to do"


SEEDS = """
benchmarks = ["spanish.toml"]
runs = ["../out/runs/kept"]
predictions.team = { seeds = ["1.tsv", ["2.tsv"]], match_by = "position" }
"""


def test_prediction_files_that_are_listed_as_seeds_are_one_row(study, cli, started):
    study.write_text(SEEDS)
    standard, variants = (pd.read_csv(f"s/{n}.tsv", sep="\t") for n in ("standard", "variants"))

    def write(name, *answers):
        Path("s", name).write_text("\n".join(["prediction", *answers]))

    write("1.tsv", *standard.label, *variants.label)
    write("2.tsv", *standard.label, *["unk"] * 12, *variants.label[12:])
    dialectgap.evaluate("s/spanish.toml", lambda *_: None, name="kept", out="out/runs/kept")
    assert cli("study", study, "--out", "out").code == 0
    team, kept = json.loads(Path("out/report/tables/leaderboard.json").read_text())["leaderboard"]
    assert (team["system"], kept["system"]) == ("team", "kept")
    assert ([each["seed"] for each in team["runs"]], team["gap"]["broken"]) == (["1", "2"], 6)
    [row] = pd.read_csv("out/report/tables/others-es.csv").itertuples()
    assert (row.runs, row.spanish_variant_mean) == (2, 90)

    write("3-variants.tsv", *variants.label)
    write("3-standard.tsv", *standard.label)
    named = 'predictions.team.seeds=["1.tsv", ["3-variants.tsv", "standard=3-standard.tsv"]]'
    assert cli("study", study, "--out", "out", "--set", named).code == 0
    dialect = variants.dialect[0]
    write("3-one.tsv", *variants.label[variants.dialect == dialect])
    files = f'["standard=3-standard.tsv", "{dialect}=3-one.tsv"]'
    other = f'predictions.team.seeds=["1.tsv", {files}]'
    outcome = cli("study", study, "--out", "out", "--set", other)
    assert (outcome.code, "answer different items" in outcome.out + outcome.err) == (2, True)
