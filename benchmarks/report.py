"""Time `dialectgap report`, and its page in Chromium, on XNLIvar and on 15,000 pairs.

Usage: python benchmarks/report.py [--run RUN]. It needs the `dev` extra and chromium. RUN is a run
on both XNLIvar sets; without one, a seeded function stands in for the model.
"""

import argparse
import random
import shutil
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


def measure(run, out, browser):
    """Return the command's seconds, the page's MB, and the milliseconds to open, filter, search."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "dialectgap", "report", run, "--out", out]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds, path = time.perf_counter() - started, out / "report.html"
    page = browser.new_page()
    page.goto(f"{path.as_uri()}#examples")
    opening = page.evaluate("performance.getEntriesByType('navigation')[0].domComplete")
    searching = page.evaluate(REACTION, ["search", "la"])
    filtering = page.evaluate(REACTION, ["outcome", "Broken"])
    return seconds, path.stat().st_size / 1e6, opening, searching, filtering


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path)
    given = parser.parse_args().run
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        both = ["xnlivar-eu", "xnlivar-es"]
        runs = {
            "Both XNLIvar sets": given or dialectgap.evaluate(both, stand_in, out=folder / "both"),
            "15,000 pairs": dialectgap.evaluate(large_benchmark(), stand_in, out=folder / "large"),
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print("| Run | Command | Page | Opens in | First search | Filter |")
        print("|:--|--:|--:|--:|--:|--:|")
        for n, (title, run) in enumerate(runs.items()):
            figures = measure(run, folder / f"report-{n}", browser)
            row = "| {} | {:.1f} s | {:.1f} MB | {:.0f} ms | {:.0f} ms | {:.0f} ms |"
            print(row.format(title, *figures), flush=True)


if __name__ == "__main__":
    main()
