"""Simulate how often the leaderboard ranks equally good systems apart, and finds a better one.

Usage: python benchmarks/ranking.py [--scale X]. X multiplies the numbers of trials.
"""

import argparse
from itertools import product

import numpy as np
from scipy.special import expit

from dialectgap.stats.contrasts import Figure
from dialectgap.stats.ranking import rank

# Systems, sources, rewrites of a source, seeds, the seeds' standard deviation in logits, trials.
SETTINGS = [
    (2, 300, 1, 1, 0, 2000),
    (2, 300, 10, 1, 0, 2000),
    (2, 15, 3, 1, 0, 2000),
    (2, 300, 3, 3, 0.1, 2000),
    (2, 300, 3, 3, 0.4, 2000),
    (2, 300, 3, 2, 0.4, 2000),
    (6, 15, 3, 1, 0, 400),
    (6, 300, 3, 1, 0, 400),
    (6, 300, 3, 3, 0.1, 400),
    (6, 300, 3, 3, 0.4, 400),
    (6, 300, 3, 2, 0.4, 400),
    (30, 300, 3, 1, 0, 60),
]


def scores(rng, difficulty, rewrites, seeds, spread, ability=0.0):
    """A system has its own strengths, which hold for all the rewrites of a source."""
    own = difficulty + ability + rng.normal(0, 1, len(difficulty))
    chances = expit(own[:, None] + rng.normal(0, spread, seeds))
    return Figure.of(rng.binomial(rewrites, chances) / rewrites)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    scale, rng = parser.parse_args().scale, np.random.default_rng(0)
    print("| Systems | Sources | Rewrites | Seeds | Seeds' SD | Trials | Ranked apart | Found |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for systems, sources, *shape, trials in SETTINGS:
        trials, apart, found = round(scale * trials), 0, []
        for trial in range(trials):
            difficulty = rng.normal(1, 1.5, sources)
            equal = [scores(rng, difficulty, *shape) for _ in range(systems)]
            apart += any(place.better_than for place in rank(equal))
            if trial % 5 == 0:  # One logit is about 13 points.
                better = scores(rng, difficulty, *shape, ability=1)
                found.append(rank([better, *equal[1:]])[0].worst_rank == 1)
        rewrites, seeds, spread = shape
        setting = f"{systems} | {sources} | {rewrites} | {seeds} | {14 * spread:.1f} | {trials:,}"
        print(f"| {setting} | {apart / trials:.1%} | {np.mean(found):.0%} |", flush=True)
    print("\n| One run against | Seeds' SD | Trials | Ranked apart |\n|--:|--:|--:|--:|")
    for seeds, spread in product((2, 3, 5), (0.1, 0.4)):
        trials, apart = round(scale * 1000), 0
        for _ in range(trials):
            runs = scores(rng, rng.normal(1, 1.5, 300), 3, 1 + seeds, spread).values
            ranks = rank([Figure.of(runs[:, 0]), Figure.of(runs[:, 1:])])
            apart += any(each.better_than for each in ranks)
        print(f"| {seeds} seeds | {14 * spread:.1f} | {trials:,} | {apart / trials:.1%} |")


if __name__ == "__main__":
    main()
