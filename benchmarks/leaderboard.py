"""Time `dialectgap leaderboard --out` on 30 systems with 5,000 pairs each, and measure its memory.

Usage: python benchmarks/leaderboard.py [--systems N] [--pairs N] [--dialects N] [--keep DIR].
The sentences are made up, and seeded functions stand in for the models.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dialectgap
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import NLI


def made_up(pairs, dialects):
    """Every pair has a source of its own, which is the most work."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioulmnprst", k=rng.randint(2, 9))) for _ in range(3000)]
    standard, variants = [], []
    for n in range(pairs):
        premise, hypothesis = " ".join(rng.choices(words, k=22)), " ".join(rng.choices(words, k=9))
        label, dialect = rng.choice(NLI.labels), f"Dialect {1 + n % dialects}"
        standard.append(Example(texts=(premise, hypothesis), label=label, source=str(n)))
        texts = premise.replace("s", "h") + " pues", hypothesis
        variants.append(
            Variant(texts=texts, label=label, source=str(n), dialect=dialect, standard=n)
        )
    return Benchmark(name="made-up", task=NLI, standard=tuple(standard), variants=tuple(variants))


def stand_in(benchmark, number):
    rng = random.Random(number)
    accuracy, gap = rng.uniform(0.6, 0.9), rng.uniform(0, 0.1)
    answers = {}
    for example in benchmark.examples():
        luck = random.Random(f"{example.source} {rng.random() < 0.2 and rng.random()}").random()
        right = luck < accuracy - gap * isinstance(example, Variant)
        wrong = [label for label in NLI.labels if label != example.label]
        answer = example.label if right else rng.choice(wrong)
        answers[example.texts] = {label: 0.8 if label == answer else 0.1 for label in NLI.labels}

    def system(premise, hypothesis):
        return answers[premise, hypothesis]

    system.__qualname__ = f"some-laboratory/multilingual-model-{number} + nli-few"
    return system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=30)
    parser.add_argument("--pairs", type=int, default=5000)
    parser.add_argument("--dialects", type=int, default=8)
    parser.add_argument("--keep", type=Path, help="A new folder that keeps the runs and the page.")
    given = parser.parse_args()
    benchmark = made_up(given.pairs, given.dialects)
    with tempfile.TemporaryDirectory() as name:
        folder = given.keep or Path(name)
        for n in range(given.systems):
            dialectgap.evaluate(benchmark, stand_in(benchmark, n), out=folder / "runs" / str(n))
        command = [sys.executable, "-m", "dialectgap", "leaderboard", folder / "runs"]
        started = time.perf_counter()
        subprocess.run([*command, "--out", folder / "out"], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
        page = (folder / "out" / "leaderboard.html").stat().st_size / 1e6
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print("| Systems | Pairs | Time | CPU time | Peak memory | Page |\n|--:|--:|--:|--:|--:|--:|")
    times = f"{seconds:.1f} s | {used.ru_utime + used.ru_stime:.1f} s"
    print(f"| {given.systems} | {given.pairs:,} | {times} | {memory:.2f} GB | {page:.1f} MB |")


if __name__ == "__main__":
    main()
