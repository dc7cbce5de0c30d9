import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import dialectgap
from dialectgap import IncompleteError, InputError
from dialectgap.runs.run import read_predictions
from dialectgap.storage.folder import OutputFolder

PREDICTIONS = Path("run/predictions.jsonl")


class Counting:
    def __init__(self, stop_after=None):
        self.asked, self.stop_after = [], stop_after

    def __call__(self, premise, hypothesis):
        if len(self.asked) == self.stop_after:
            raise KeyboardInterrupt
        self.asked.append((premise, hypothesis))
        return ("entailment", "neutral", "contradiction")[len(premise) % 3]


def asked(**options):
    """Return how many items were computed that the run did not hold."""
    held = {p.texts for p in read_predictions(Path("run")).values()}
    system = Counting()
    dialectgap.evaluate("sample", system, out="run", **options)
    return len(set(system.asked) - held)


def test_only_what_is_missing_is_computed_and_reuse_is_announced(caplog):
    with pytest.raises(KeyboardInterrupt):
        dialectgap.evaluate("sample", Counting(stop_after=50), out="run")
    with pytest.raises(IncompleteError, match="lacks 70 predictions"):
        dialectgap.load("run")
    assert asked() == 70
    assert "Reusing 50 saved answers from 20" in caplog.text


def test_a_larger_limit_adds_to_the_run():
    assert [asked(limit=limit, reuse=True) for limit in (5, 8, None)] == [30, 18, 72]
    assert dialectgap.load("run")["sample"].gap.pairs == 60


def test_a_sample_leaves_the_fuller_result_in_the_run():
    asked()
    [sample] = dialectgap.evaluate("sample", Counting(), out="run", limit=5, reuse=True)
    assert sample.gap.sources == 5
    assert dialectgap.load("run")[0].gap.sources == 20


def test_fresh_asks_again_and_keeps_the_earlier_run():
    asked()
    system = Counting()
    dialectgap.evaluate("sample", system, out="run", fresh=True, reuse=True)
    assert len(system.asked) == 120
    [aside] = Path("run/set-aside").iterdir()
    assert dialectgap.load(aside)[0] == dialectgap.load("run")[0]


def test_a_torn_last_record_is_dropped():
    asked()
    whole = dialectgap.load("run")[0]
    PREDICTIONS.write_bytes(PREDICTIONS.read_bytes()[:-9])
    assert asked(reuse=True) == 1
    assert dialectgap.load("run")[0] == whole


KILLED = """
import os, signal, dialectgap
class Counting:
    calls = 0
    def __call__(self, premise, hypothesis):
        if self.calls == 40:
            os.kill(os.getpid(), signal.SIGKILL)
        self.calls += 1
        return ("entailment", "neutral", "contradiction")[len(premise) % 3]
dialectgap.evaluate("sample", Counting(), out="run")
"""


@pytest.mark.slow
def test_kill_9_loses_no_answer_and_frees_the_lock():
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert asked() == 80
    assert not Path("run/set-aside").exists()


@pytest.mark.slow
def test_a_full_disk_exits_1_and_the_run_resumes(write_table, cli):
    resource = pytest.importorskip("resource")
    rows = [(f"text {n}", "ab"[n % 2]) for n in range(50)]
    scores = [(*row, "0.5" + "0" * 14 + "1", "0.4999999999999999") for row in rows]
    arguments = [
        *("evaluate", "--out", "run", "--json"),
        *("--standard", write_table("s.csv", ("text", "label"), *rows)),
        *("--predictions", write_table("p.csv", ("text", "prediction", "p_a", "p_b"), *scores)),
    ]
    full = subprocess.run(
        [sys.executable, "-B", "-m", "dialectgap", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, PREDICTIONS.stat().st_size) == (1, 4000)
    assert "repeat the command" in full.stderr
    assert cli(*arguments).json["results"][0]["standard"]["correct"] == 50
    assert len(PREDICTIONS.read_text().splitlines()) == 50


def test_another_systems_folder_is_refused_and_untouched():
    asked()
    before = {path: path.read_bytes() for path in Path("run").rglob("*.json*")}
    with pytest.raises(InputError, match="another system, Counting"):
        dialectgap.evaluate("sample", lambda p, h: "neutral", out="run", fresh=True)
    assert {path: path.read_bytes() for path in Path("run").rglob("*.json*")} == before


def test_a_second_writer_is_refused():
    asked(limit=1)
    with OutputFolder(Path("run")).locked(), pytest.raises(InputError, match="Another process"):
        asked()


def test_a_damaged_record_or_a_newer_format_is_named():
    asked()
    PREDICTIONS.write_text("garbage\n" + PREDICTIONS.read_text())
    with pytest.raises(InputError, match="line 1: the record is damaged"):
        dialectgap.load("run")
    manifest = Path("run/manifest.json")
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "format": 99}))
    with pytest.raises(InputError, match="Upgrade dialectgap"):
        dialectgap.load("run")


def test_a_run_stored_in_format_1_opens():
    shutil.copytree(Path(__file__).parent / "format-1", "run")
    [result] = dialectgap.load("run")
    assert (result.standard.correct, result.variant.correct, result.variant.unanswered) == (2, 1, 1)
    assert list(result.dialects) == ["North"]
