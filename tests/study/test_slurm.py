"""These run beside the cluster that .ci/slurm starts, and never on a real one."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

TRAIN = "train/tuned/en/seed-1"


@pytest.fixture(autouse=True)
def _cluster(need, monkeypatch):
    need(os.environ.get("DIALECTGAP_TEST_SLURM"), "the cluster of .ci/slurm")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail(slurm("squeue"))


def drained():
    time.sleep(0.5)
    return not slurm("squeue", "--noheader")


def last_step():
    stamps = Path("cluster/models").glob("*/checkpoints/checkpoint-*/stamp")
    return max((int(stamp.parent.name.split("-")[1]) for stamp in stamps), default=0)


def test_a_study_survives_a_kill_and_a_preemption_and_equals_a_local_one(study, cli):
    def run(*arguments):
        outcome = cli("study", study, "--json", "--set", "training.epochs=300", *arguments)
        assert outcome.code == 0, outcome.err
        return {job["name"]: job for job in json.loads(outcome.out)["jobs"]}

    def submit(*more):
        return run("--slurm", "--out", "cluster", *more)

    def ids(jobs):
        return {name: job["slurm_id"] for name, job in jobs.items()}

    first = ids(submit())
    assert ids(submit()) == first
    assert len(slurm("squeue", "--noheader").splitlines()) == 4
    assert "Partition=test" in slurm("scontrol", "show", "job", first[TRAIN])

    wait_for(last_step)
    slurm("scancel", "--signal=KILL", first[TRAIN])
    wait_for(drained)
    assert {name: job["state"] for name, job in submit("--dry-run").items()} == {
        TRAIN: "failed",
        "evaluate/tuned/model-transfer/seed-1": "blocked",
        "evaluate/ready/model-transfer": "done",
        "report": "partial",
    }

    killed_at, second = last_step(), ids(submit())
    assert second["evaluate/ready/model-transfer"] is None
    wait_for(lambda: last_step() > killed_at)
    slurm("scontrol", "requeue", second[TRAIN])  # What a preemption does.
    wait_for(lambda: "PENDING" in slurm("squeue", "--noheader", "-j", second[TRAIN], "-o", "%T"))
    slurm("scontrol", "update", f"JobId={second[TRAIN]}", "StartTime=now")
    wait_for(drained)

    finished = submit()
    assert {(job["state"], job["slurm_id"]) for job in finished.values()} == {("done", None)}
    assert Path(finished[TRAIN]["log"]).read_text().count("Resuming") == 2
    nodes = slurm("squeue", "--noheader", "--states=all", "--format=%N").split()
    assert set(nodes) == {"one", "two"}

    run("--out", "local")
    for table in ("encoders-es.csv", "dialects-spanish.csv", "runs.csv"):
        here, there = (
            Path(out, "report/tables", table).read_text() for out in ("local", "cluster")
        )
        assert there == here
