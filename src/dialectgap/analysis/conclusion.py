"""Say in plain words what a result does and does not show."""

from collections import Counter
from collections.abc import Mapping, Sequence

from dialectgap.analysis.gap import Gap
from dialectgap.analysis.numbers import points
from dialectgap.errors import counted
from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark

_NEARLY_ALL = 0.95
_ENOUGH_TO_CALL_CONSTANT = 6


def listed(names: Sequence[str]) -> str:
    """Return `a, b and c`, or a count where there are too many to read."""
    if len(names) > 6:
        return f"{', '.join(names[:5])} and {len(names) - 5} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def conclude(gap: Gap, dialects: Mapping[str, Gap]) -> str:
    """Return one sentence on the overall gap and on what is known of single dialects."""
    if gap.low is None or gap.high is None:
        return f"With {counted(gap.sources, 'source')}, too few differ to tell if there is a gap."
    if gap.low > 0 or gap.high < 0:
        near, far = map(points, sorted([abs(gap.low), abs(gap.high)]))
        size = f"{points(abs(gap.points))} points {'lower' if gap.low > 0 else 'higher'}"
        overall = f"Accuracy is {size} in dialect ({near} to {far})"
    else:
        overall = (
            f"No gap is shown, nor ruled out: accuracy in dialect may be from {points(-gap.low)} "
            f"points higher to {points(gap.high)} lower"
        )
    if len(dialects) < 2:
        return f"{overall}."
    clear = [
        f"{name} ({'lower' if each.points > 0 else 'higher'})"
        for name, each in dialects.items()
        if each.p_holm is not None and each.p_holm < 0.05
    ]
    alone = f"a difference is clear for {listed(clear)}" if clear else "none shows a clear gap"
    return f"{overall}; of the dialects taken one by one, {alone}."


def informant_notes(dialects: Mapping[str, Gap]) -> list[str]:
    """Return a note on the dialects that cannot be told apart from the person who wrote them."""
    alone = [name for name, gap in dialects.items() if gap.informants == 1]
    if not alone:
        return []
    verb = "has one informant" if len(alone) == 1 else "have one informant each"
    return [f"{listed(alone)} {verb}, so a gap there may be that person's, not the dialect's."]


def constant_answer(run: Run, benchmark: Benchmark) -> str | None:
    """Return a sentence if the system says much the same whatever it is asked."""
    answers = Counter(run.prediction(example).label for example in benchmark.examples())
    golds = Counter(example.label for example in benchmark.examples())
    [(label, times)], total = answers.most_common(1), answers.total()
    if total < _ENOUGH_TO_CALL_CONSTANT or times < _NEARLY_ALL * total:
        return None
    if label is not None and golds[label] >= _NEARLY_ALL * total:
        return None
    what = "gave no label for" if label is None else f'answered "{label}" to'
    return (
        f"The system {what} {times:,} of {total:,} items, so its gap says nothing about "
        "dialects: a constant answer has none."
    )


def unchanged_variants(benchmark: Benchmark) -> str | None:
    """Return a sentence if some dialect's variants are just their standard items again."""
    totals = Counter(variant.dialect for variant in benchmark.variants)
    same = Counter(
        v.dialect for v in benchmark.variants if v.texts == benchmark.standard[v.standard].texts
    )
    copies = [name for name in sorted(same) if same[name] >= _NEARLY_ALL * totals[name]]
    if not copies:
        return None
    return (
        f"The variants of {listed(copies)} equal their standard items, so they cannot show a gap. "
        "If the rewrites are in another column, name it in a benchmark file or as --dialect-column."
    )
