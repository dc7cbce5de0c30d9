"""What `translate`, `train`, `study` and `collect` wrote is still recognised as finished."""

import csv
import json
import shutil
import subprocess
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

import dialectgap

STUDY = Path("runs/study-finished")


@pytest.fixture
def no_process(monkeypatch):
    def refuse(command, *_, **__):
        pytest.fail(f"A process was started: {command}")

    monkeypatch.setattr(subprocess, "run", refuse)


def test_a_translation_is_left_as_it_is(stored, cli, server, snapshot):
    before = snapshot("translated.tsv", "translated.tsv.translation/*.json*")
    assert cli(*stored["translate"]["command"], "--reuse").code == 0
    options = dialectgap.Translate("translator", source="en", target="es", base_url=server.url)
    out = Path("translated.tsv")
    assert dialectgap.translate_file(Path("few-standard.tsv"), options, out, reuse=True) == out
    assert snapshot(*before) == before
    assert server.requests == []


def test_a_deleted_translation_is_written_from_what_was_saved(stored, cli, server):
    old = Path("translated.tsv").rename("old.tsv")
    assert cli(*stored["translate"]["command"], "--reuse").code == 0
    assert Path("translated.tsv").read_bytes() == old.read_bytes()
    assert server.requests == []


def test_a_finished_training_returns_at_once(stored, as_released, cli, snapshot):
    before = snapshot("trained/*")
    as_released("train", cli(*stored["train"]["command"], "--json").json)
    assert snapshot("trained/*") == before


def test_a_finished_study_starts_no_job(stored, as_released, cli, server, snapshot, no_process):
    before = snapshot(f"{STUDY}/*/**/*")
    printed = cli("study", "study.toml", "--reuse", "--json").json
    as_released("study", printed)
    assert {job["state"] for job in printed["jobs"]} == {"done"}
    assert snapshot(f"{STUDY}/*/**/*") == before
    assert server.requests == []


@pytest.mark.slow
def test_a_job_that_the_release_queued_runs_and_loses_nothing(stored, cli, server):
    """Slurm starts `study-job FILE` with whichever release is installed by then."""
    before = {file.read_bytes() for file in STUDY.glob("runs/*/*.jsonl")}
    tables = {file: read_csv(file) for file in STUDY.glob("report/**/encoders-*.csv")}
    shutil.rmtree(STUDY / "report")
    jobs = sorted(STUDY.resolve().glob("jobs/**/job-*.json"), key=lambda f: "report" in f.parts)
    for file in jobs:
        state = file.with_name("state.json")
        old = json.loads(state.read_bytes())
        state.unlink()
        outcome = cli("study-job", file)
        assert outcome.code == 0, outcome.err
        new = json.loads(state.read_bytes())
        assert (new["key"], new["state"]) == (old["key"], "done")
    assert len(jobs) == 8
    assert before <= {file.read_bytes() for file in STUDY.rglob("*.jsonl")}
    assert tables
    for file, rows in tables.items():
        for old, new in zip(rows, read_csv(file), strict=True):
            assert {key: new[key] for key in old} == pytest.approx(old, abs=1e-9)


@pytest.mark.slow
def test_a_studys_report_has_the_same_figures(stored, cli, server):
    tables = {file: read_csv(file) for file in STUDY.glob("report/**/*.csv")}
    shutil.rmtree(STUDY / "report")
    assert cli("study", "study.toml", "--reuse").code == 0
    assert server.requests == []
    assert tables
    for file, rows in tables.items():
        for old, new in zip(rows, read_csv(file), strict=True):
            if "signature" in old:  # It ends in the versions that made and read the run.
                assert new["signature"].startswith(old.pop("signature"))
            kept = [key for key in old if key not in ("pooled_low", "pooled_high", "pooled_p")]
            assert {k: new[k] for k in kept} == pytest.approx({k: old[k] for k in kept}, abs=1e-9)


def read_csv(file):
    def number(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    return [{key: number(cell) for key, cell in row.items()} for row in rows]


def test_a_study_with_every_key_keeps_its_jobs_and_their_keys(stored, as_released, no_process):
    # A job counts as started only if the key in its record is its own.
    for name, key in stored["study-every-key"]["keys"].items():
        Path("s/jobs", name).mkdir(parents=True, exist_ok=True)
        Path("s/jobs", name, "state.json").write_text(json.dumps({"key": key, "state": "started"}))
    jobs = dialectgap.run_study(
        Path("study-every-key.toml"), out=Path("s"), dry_run=True, reuse=True
    )
    assert {job.name: job.state for job in jobs} == dict.fromkeys(
        stored["study-every-key"]["keys"], "started"
    )
    as_released("study-every-key", [asdict(job) for job in jobs])


def test_a_collection_builds_the_same_benchmark(stored, as_released, cli):
    as_released("collect-status", cli("collect", "status", "collection", "--json").json)
    assert cli("collect", "build", "collection", "--out", "new").code == 0
    old, new = Path("collection/benchmark"), Path("new")
    for name in ("standard.tsv", "variants.tsv"):
        assert (new / name).read_bytes() == (old / name).read_bytes()
    old_keys, new_keys = (tomllib.loads((f / "benchmark.toml").read_text()) for f in (old, new))
    assert {key: new_keys.get(key) for key in old_keys} == old_keys
    assert (new / "README.md").stat().st_size
    as_released("collect-check", cli("data", "check", old / "benchmark.toml", "--json").json)


def test_assigning_again_keeps_the_workbooks_and_deals_the_same(stored, cli, snapshot):
    before = snapshot("collection/workbooks/*")
    old = json.loads(Path("collection/collection.json").read_bytes())
    assert cli(*stored["collect"]["command"]).code == 0
    assert snapshot("collection/workbooks/*") == before
    assert cli(*stored["collect"]["command"], "--out", "new").code == 0
    new = json.loads(Path("new/collection.json").read_bytes())
    assert [i["sentences"] for i in new["informants"]] == [
        i["sentences"] for i in old["informants"]
    ]
