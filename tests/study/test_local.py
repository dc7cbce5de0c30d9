import json
import shutil
from pathlib import Path
from statistics import fmean, stdev

import pandas as pd
import pytest

import dialectgap
from dialectgap.study.worker import do_job


def states(outcome):
    return {job["name"]: job["state"] for job in json.loads(outcome.out)["jobs"]}


@pytest.fixture
def started(monkeypatch):
    """Do jobs in this process, which has torch loaded, and list them."""
    names = []

    def run(job):
        names.append(job.name)
        do_job(job.save())

    monkeypatch.setattr("dialectgap.study.local._run", run)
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
    shutil.rmtree("out/models")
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
