"""What a benchmark holds: its sizes, labels, dialects, change types and distances."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts, Variant


@dataclass(frozen=True)
class Size:
    """The counts for one dialect, or for all together."""

    pairs: int
    rewrites: int
    sources: int
    informants: int
    distance: float
    """The mean over pairs of the Levenshtein distance to the standard, in characters."""


@dataclass(frozen=True)
class Summary:
    """The counts of a benchmark, as `data check --json` prints them."""

    benchmark: str
    task: str
    match: str | None
    """How an open answer is compared with the gold ones."""
    fields: tuple[str, ...]
    items: int
    sources: int
    labels: dict[str, dict[str, int]]
    """For each label or option's letter, its `standard` and `variant` rows."""
    variants: Size | None
    dialects: dict[str, Size]
    change_types: dict[str, dict[str, int]]
    """For each change type, its `rewrites` and `pairs`. The empty name stands for none given."""
    unpaired_dialects: dict[str, int]
    """Rows by dialect, where a set has a dialect column and no variants."""


def summarise(benchmark: Benchmark) -> Summary:
    """Return the counts of a benchmark."""
    standard, variants = benchmark.standard, benchmark.variants
    labels = Counter(e.label for e in standard), Counter(v.label for v in variants)
    dialects = _grouped((v.dialect, v) for v in variants)
    changes = _grouped((v.columns.get("change_type", ""), v) for v in variants)
    unpaired = Counter(e.columns["dialect"] for e in standard if "dialect" in e.columns)
    return Summary(
        benchmark=benchmark.name,
        task=benchmark.task.kind,
        match=benchmark.task.scoring_rules.get("match"),
        fields=benchmark.task.fields,
        items=len(standard),
        sources=len({e.source for e in standard}),
        labels={
            label: {"standard": labels[0][label], "variant": labels[1][label]}
            for label in benchmark.task.labels
        },
        variants=_size(benchmark, list(variants)) if variants else None,
        dialects={name: _size(benchmark, rows) for name, rows in dialects.items()},
        change_types={
            name: {"rewrites": _count_rewrites(benchmark, rows), "pairs": len(rows)}
            for name, rows in changes.items()
            if any(changes)
        },
        unpaired_dialects={} if variants else dict(sorted(unpaired.items())),
    )


def rewrite_key(benchmark: Benchmark, variant: Variant) -> tuple[str, ...]:
    """Identify a rewrite. It has several rows if it is used with several second texts."""
    author = (variant.columns.get(name, "") for name in ("informant", "change_type"))
    return (variant.source, variant.dialect, *author, *rewritten(benchmark, variant)[1])


def rewritten(benchmark: Benchmark, variant: Variant) -> tuple[Texts, Texts]:
    """Return the changed texts, before and after. If none changed, return the first text."""
    before, after = benchmark.standard[variant.standard].texts, variant.texts
    changed = [n for n in range(len(after)) if before[n] != after[n]] or [0]
    return tuple(before[n] for n in changed), tuple(after[n] for n in changed)


def _grouped(named: Iterable[tuple[str, Variant]]) -> dict[str, list[Variant]]:
    groups = defaultdict(list)
    for name, variant in named:
        groups[name].append(variant)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


def _count_rewrites(benchmark: Benchmark, variants: list[Variant]) -> int:
    """Count each rewritten sentence once, however many second texts it is used with."""
    uses: dict[tuple[str, ...], Counter[int]] = defaultdict(Counter)
    for variant in variants:
        uses[rewrite_key(benchmark, variant)][variant.standard] += 1
    return sum(max(items.values()) for items in uses.values())


def _size(benchmark: Benchmark, variants: list[Variant]) -> Size:
    return Size(
        pairs=len(variants),
        rewrites=_count_rewrites(benchmark, variants),
        sources=len({v.source for v in variants}),
        informants=len({v.columns["informant"] for v in variants if "informant" in v.columns}),
        distance=fmean(
            sum(map(Levenshtein.distance, benchmark.standard[v.standard].texts, v.texts))
            for v in variants
        ),
    )
