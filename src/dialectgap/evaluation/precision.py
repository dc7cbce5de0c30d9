"""Ask more and more of a benchmark, until its gap is known well enough."""

from collections.abc import Callable
from dataclasses import replace

from dialectgap.analysis.headline import cautious_range
from dialectgap.analysis.scored import ScoredRun
from dialectgap.errors import counted
from dialectgap.tasks.benchmark import Benchmark

FEWEST_SOURCES = 100
"""With fewer, a narrow interval is too often luck."""
_SMALLEST_STEP, _GROWTH = 20, 0.1


def until_precise(
    benchmark: Benchmark, points: float, seed: int, answer: Callable[[Benchmark], ScoredRun]
) -> Benchmark:
    """Return the first answered sample whose interval ends within `points` of its gap.

    Only the interval's width decides, never its place. The samples' sizes are fixed, so a call
    that continues an earlier one ends where a single call would.
    """
    sources, size = len({variant.source for variant in benchmark.variants}), FEWEST_SOURCES
    while True:
        scored = answer(benchmark.sample(size, seed))
        gap, done = scored.gap, replace(scored.benchmark, precision=points)
        is_precise = all(
            end is not None and abs(end - gap.points) <= points for end in cautious_range(gap)
        )
        if is_precise or size >= sources:
            used = f"{min(size, sources):,} of {counted(sources, 'source')}"
            note = f"With {used}, the gap is {'' if is_precise else 'not '}known to within"
            return replace(
                done, notes=(*done.notes, f"{note} {points:g} point{'s' * (points != 1)}.")
            )
        size += max(_SMALLEST_STEP, round(_GROWTH * size))
