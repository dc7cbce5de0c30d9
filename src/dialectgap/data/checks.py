"""Find the errors in a benchmark, and warn of what looks like a mistake."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from dialectgap.data.reading import Reading
from dialectgap.data.summary import rewrite_key, rewritten
from dialectgap.data.suspects import garbled, misfits
from dialectgap.errors import counted, quoted
from dialectgap.tasks.example import Texts, Variant

_TYPO_IS_RARER_BY = 4
_COMMONEST_NAMES = 500


@dataclass(frozen=True)
class Finding:
    """One problem. An error stops the command, and a warning does not."""

    level: Literal["error", "warning"]
    check: str
    message: str


def check(reading: Reading) -> list[Finding]:
    """Return the errors for which `evaluate` refuses the benchmark, then the warnings."""
    errors = [Finding("error", "unusable", problem) for problem in reading.problems]
    return errors + [
        Finding("warning", name, message)
        for name, find in CHECKS.items()
        for message in find(reading)
    ]


def _rewrites(reading: Reading) -> Iterator[tuple[str, Variant]]:
    """Yield the first row of each rewrite, so that it is not reported for every hypothesis."""
    first: dict[tuple[str, ...], tuple[str, Variant]] = {}
    for place, variant in reading.variants:
        first.setdefault(rewrite_key(reading.benchmark, variant), (place, variant))
    yield from first.values()


def _garbled(reading: Reading) -> Iterator[str]:
    seen: set[str] = set()
    for place, example in (*reading.standard, *reading.variants):
        for text in example.texts:
            if text not in seen and (trace := garbled(text)):
                seen.add(text)
                yield f"{place}: {trace} looks garbled. Check --encoding, or an earlier export."


def _misaligned(reading: Reading) -> Iterator[str]:
    benchmark = reading.benchmark
    rewrites = {}
    for place, variant in _rewrites(reading):
        before, after = rewritten(benchmark, variant)
        rewrites[place] = " ".join(before), " ".join(after)
    for misfit in misfits((e.texts[0] for e in benchmark.standard), rewrites):
        yield misfit.message


def _typos(kind: str, named: list[tuple[str, str]]) -> Iterator[str]:
    counts = Counter(name for _, name in named)
    places = {name: place for place, name in reversed(named)}
    commonest = counts.most_common(_COMMONEST_NAMES)
    for name, count in counts.items():
        # Numbers and codes that are one edit apart are seldom typos of each other.
        if len(name) < 4 or name[-1].isdecimal():
            continue
        usual = [other for other, n in commonest if n >= _TYPO_IS_RARER_BY * count]
        edits = 1 if len(name) < 9 else 2
        scorer = DamerauLevenshtein.distance
        if near := process.extractOne(name, usual, scorer=scorer, score_cutoff=edits):
            yield (
                f"{places[name]}: the {kind} {quoted(name)} has {counted(count, 'row')}. "
                f"Did you mean {quoted(near[0])}, which has {counts[near[0]]:,}?"
            )


def _label_typos(reading: Reading) -> Iterator[str]:
    return _typos("label", [(place, e.label) for place, e in reading.standard])


def _dialect_typos(reading: Reading) -> Iterator[str]:
    named = [(place, v.dialect) for place, v in reading.variants]
    unpaired = ((place, e.columns.get("dialect", "")) for place, e in reading.standard)
    return _typos("dialect", named or list(unpaired))


def _single_label(reading: Reading) -> Iterator[str]:
    labels = {example.label for example in reading.benchmark.standard}
    if len(labels) == 1:
        yield f"Every row has the label {quoted(labels.pop())}. Is that the label column?"


def _conflicting_labels(reading: Reading) -> Iterator[str]:
    first: dict[Texts, tuple[str, str]] = {}
    for place, example in (*reading.standard, *reading.variants):
        earlier, label = first.setdefault(example.texts, (place, example.label))
        if label != example.label:
            yield f"{place}: {quoted(example.label)}, but {quoted(label)} in {earlier}."


def _duplicates(reading: Reading) -> Iterator[str]:
    for rows in (reading.standard, reading.variants):
        first: dict[tuple[str, ...], str] = {}
        for place, example in rows:
            earlier = first.setdefault((*example.texts, example.label), place)
            if earlier != place:
                yield f"{place}: the same as {earlier}. Both rows are used."


def _unchanged(reading: Reading) -> Iterator[str]:
    for place, variant in _rewrites(reading):
        if variant.texts == reading.benchmark.standard[variant.standard].texts:
            yield f"{place}: {quoted(variant.texts[0])} equals the standard. It is still used."


def _unpaired(reading: Reading) -> Iterator[str]:
    paired = {variant.standard for variant in reading.benchmark.variants}
    for position, (place, _) in enumerate(reading.standard):
        if paired and position not in paired:
            yield f"{place}: no variant rewrites it, so it is left out of the gap."


def _sources(reading: Reading) -> Iterator[str]:
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    sources: dict[str, dict[str, str]] = defaultdict(dict)
    for place, example in reading.standard:
        texts[example.source].setdefault(example.texts[0], place)
        sources[example.texts[0]].setdefault(example.source, place)
    for source, places in texts.items():
        if len(places) > 1:
            first, second, *_ = places.values()
            yield (
                f"{second}: source {quoted(source)} is worded differently in {first}. "
                "They count as one source."
            )
    for places in sources.values():
        if len(places) > 1:
            (first, _), (second, place), *_ = places.items()
            yield (
                f"{place}: sources {quoted(first)} and {quoted(second)} are the same sentence. "
                "They count as two."
            )


CHECKS: dict[str, Callable[[Reading], Iterator[str]]] = {
    "garbled": _garbled,
    "misaligned": _misaligned,
    "label-typo": _label_typos,
    "dialect-typo": _dialect_typos,
    "single-label": _single_label,
    "conflicting-labels": _conflicting_labels,
    "duplicate": _duplicates,
    "unchanged": _unchanged,
    "unpaired": _unpaired,
    "source": _sources,
}
