"""Time `dialectgap report` beside an earlier release, and time its page in Chromium.

Usage: python benchmarks/report.py [--baseline CHECKOUT] [--run RUN] [--repeats N] [--quick].
It needs the `dev` extra and chromium. CHECKOUT is a clone at the commit to compare with; without
one, commit 3ca330a is taken from this repository. RUN is a run on both XNLIvar sets; without one, a
seeded function stands in for the model. --quick leaves out nusax and the 15,000 pairs.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

import dialectgap
from dialectgap.data.catalogue import load_benchmark
from dialectgap.tasks.example import Variant
from dialectgap.tasks.label import NLI

REPOSITORY, BASELINE = Path(__file__).parents[1], "3ca330a"
RESPELLINGS = {"East": ("s", "h"), "North": ("d", ""), "South": ("c", "s")}

# From an input event to the frame after the one that shows its result.
REACTION = """async ([id, value]) => {
  const started = performance.now(), field = document.getElementById(id);
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - started;
}"""


def stand_in(premise, hypothesis):
    steady, moved = random.Random(hypothesis), random.Random(premise)
    scores = [(steady.random() + 0.2 * moved.random()) ** 4 for _ in NLI.labels]
    return {label: score / sum(scores) for label, score in zip(NLI.labels, scores, strict=True)}


def large_benchmark():
    """5,000 Spanish XNLI items in three made-up dialects. Each pair has edits of its own."""
    spanish, rng = load_benchmark("xnli-es"), random.Random(0)
    standard = spanish.standard[:5000]

    def rewrite(text, letters):
        words = [w.replace(*letters) if rng.random() < 0.7 else w for w in text.split()]
        words[rng.randrange(len(words))] = rng.choice(["pues", "vaya", "bueno"])
        return " ".join(words)

    variants = tuple(
        Variant(
            texts=(rewrite(example.texts[0], letters), example.texts[1]),
            label=example.label,
            source=example.source,
            dialect=dialect,
            standard=at,
            columns={"informant": f"{dialect}-{at // 1000}"},
        )
        for at, example in enumerate(standard)
        for dialect, letters in RESPELLINGS.items()
    )
    return replace(spanish, name="large", standard=standard, variants=variants)


def sentiment(text):
    return random.Random(text.split()[0]).choice(["negative", "neutral", "positive"])


def checkout(folder):
    """Return a folder with the baseline's sources."""
    archive = folder / "baseline.tar"
    subprocess.run(["git", "-C", REPOSITORY, "archive", "-o", archive, BASELINE, "src"], check=True)
    shutil.unpack_archive(archive, folder / "baseline")
    return folder / "baseline"


def time_report(sources, run, out):
    """Return the seconds that the command takes in a new process, from some checkout."""
    command = [sys.executable, "-m", "dialectgap", "report", run, "--out", out]
    environment = os.environ | {"PYTHONPATH": str(sources / "src")}
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - started


def compare(baseline, run, folder, repeats):
    """Print both releases' median times. They take turns, after a run that warms the caches."""
    releases = {"old": baseline, "new": REPOSITORY}
    turns = [
        [time_report(sources, run, folder / name) for name, sources in releases.items()]
        for _ in range(repeats + 1)
    ]
    old, new = map(statistics.median, zip(*turns[1:], strict=True))
    print(f"Both XNLIvar sets: {new:.1f} s, {new / old:.0%} of the baseline's {old:.1f} s.\n")


def measure(run, out, browser):
    """Return the command's seconds, the page's MB, and the milliseconds to open, search, filter."""
    seconds, path = time_report(REPOSITORY, run, out), out / "report.html"
    page = browser.new_page()
    page.goto(f"{path.as_uri()}#examples")
    opening = page.evaluate("performance.getEntriesByType('navigation')[0].domComplete")
    searching = page.evaluate(REACTION, ["search", "la"])
    filtering = page.evaluate(REACTION, ["outcome", "broken"])
    return seconds, path.stat().st_size / 1e6, opening, searching, filtering


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--run", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--quick", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, both = Path(name), ["xnlivar-eu", "xnlivar-es"]
        xnlivar = given.run or dialectgap.evaluate(both, stand_in, out=folder / "both")
        compare(given.baseline or checkout(folder), xnlivar, folder, given.repeats)
        runs = {"Both XNLIvar sets": xnlivar}
        if not given.quick:
            runs["nusax"] = dialectgap.evaluate("nusax", sentiment, out=folder / "nusax")
            large = large_benchmark()
            runs["15,000 pairs"] = dialectgap.evaluate(large, stand_in, out=folder / "large")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("| Run | Command | Page | Opens in | First search | Filter |")
        print("|:--|--:|--:|--:|--:|--:|")
        for n, (title, run) in enumerate(runs.items()):
            figures = measure(run, folder / f"report-{n}", browser)
            row = "| {} | {:.1f} s | {:.1f} MB | {:.0f} ms | {:.0f} ms | {:.0f} ms |"
            print(row.format(title, *figures), flush=True)


if __name__ == "__main__":
    main()
