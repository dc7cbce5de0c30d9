"""Time learning a normaliser as the pairs grow, and rewriting against the default model.

Usage: python benchmarks/normaliser.py [--pairs N...] [--items N]    (--items 0 skips the model)
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from multiprocessing import get_context

from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import Pair

SYLLABLES = [c + v + end for c in "bdghklmnprstz" for v in "aeiou" for end in ("", "", "n", "r")]
RESPELLINGS = [("a", "o"), ("en", "n"), ("k", "ch"), ("u", "ue"), ("ir", "ia"), ("t", "d")]
VOCABULARY = 500_000


def made_up_word(rank: int, language: str = "") -> str:
    chance = random.Random(f"{language}{rank}")
    return "".join(chance.choices(SYLLABLES, k=chance.randint(1, 2) + len(str(rank)) // 2))


def dialect_word(rank: int, dialect: int) -> str:
    """Return another word for one word in ten, and else the word with three respellings."""
    if rank % 10 == dialect:
        return made_up_word(rank, str(-dialect))
    word = made_up_word(rank)
    for old, new in RESPELLINGS[dialect : dialect + 3]:
        word = word.replace(old, new)
    return word


def made_up_pairs(count: int) -> list[Pair]:
    """Return distinct pairs in four dialects. Words follow Zipf's law, so new ones keep coming."""
    chance = random.Random(0)
    weights = list(accumulate(rank**-1.1 for rank in range(1, VOCABULARY + 1)))
    pairs = []
    for number in range(count):
        ranks = chance.choices(range(VOCABULARY), cum_weights=weights, k=chance.randint(5, 25))
        dialect = number % 4
        variant = (dialect_word(rank, dialect) for rank in ranks if chance.random() > 0.03)
        pairs.append(Pair(" ".join(map(made_up_word, ranks)), " ".join(variant), str(dialect)))
    return pairs


def measure_learning(count: int) -> tuple[int, float, float, float]:
    """Return the distinct standard words, the seconds to learn and to load, and the peak GB."""
    pairs = made_up_pairs(count)
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        learn(pairs).save(scratch)
        saved = time.perf_counter()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        Normaliser.load(scratch)
        loaded = time.perf_counter()
    words = len({word for pair in pairs for word in pair.standard.split()})
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return words, saved - started, loaded - saved, peak / unit


def measure_rewriting(count: int) -> tuple[float, float]:
    """Return the Basque items a second of a new normaliser, and of the default model.

    No item shares its source with another or with the pairs, so the caches help little.
    """
    from dialectgap.data.catalogue import load_benchmark
    from dialectgap.systems.model import Model
    from dialectgap.systems.opening import open_system

    benchmark = load_benchmark("xnlivar-eu")
    by_source = {variant.source: variant for variant in benchmark.variants}
    timed = dict(list(by_source.items())[: min(count, len(by_source) // 2)])
    normaliser = learn(
        Pair(benchmark.standard[variant.standard].texts[0], variant.texts[0], variant.dialect)
        for variant in benchmark.variants
        if variant.source not in timed
    )
    items = [variant.item for variant in timed.values()]
    started = time.perf_counter()
    for item in items:
        for text in item.texts:
            normaliser(text)
    rewriting = time.perf_counter() - started
    system = open_system(Model(device="cpu"), benchmark.task)
    system.load()
    list(system.predict(items[:4]))
    started = time.perf_counter()
    list(system.predict(items))
    return len(items) / rewriting, len(items) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="*", default=[5_000, 50_000])
    parser.add_argument("--items", type=int, default=100)
    arguments = parser.parse_args()
    print("| Pairs | Standard words | Seconds to learn | Seconds to load | Peak memory |")
    print("|--:|--:|--:|--:|--:|")
    # Each task gets a new process, so that peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for count in arguments.pairs:
            words, learning, loading, peak = pool.submit(measure_learning, count).result()
            print(f"| {count:,} | {words:,} | {learning:.1f} | {loading:.1f} | {peak:.2f} GB |")
    if arguments.items:
        ours, model = measure_rewriting(arguments.items)
        print(
            f"\nThe normaliser rewrites {ours:.0f} items a second, and the default model answers "
            f"{model:.1f}. Rewriting takes {model / ours:.1%} of the model's time."
        )


if __name__ == "__main__":
    main()
