"""Which edits broke an answer: read from what the system said with each one put back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, TypeVar

import pandas as pd

from dialectgap.analysis.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.analysis.signature import signature
from dialectgap.edits.alignment import Edit, Kind, align, fold, patterns, put_back
from dialectgap.errors import counted
from dialectgap.runs.records import Prediction
from dialectgap.runs.run import Run
from dialectgap.runs.writer import EXPLANATIONS
from dialectgap.storage.journal import Journal
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts

K = TypeVar("K")
Answers = Mapping[Texts, Prediction]


@dataclass(frozen=True)
class Trial:
    """The answer to a broken item with one edit put back."""

    field: str
    edit: Edit
    prediction: str | None
    restores: bool
    gain: float | None
    """How much the gold label's probability rose, in points, if the system gives one."""


@dataclass(frozen=True)
class BrokenItem:
    """A pair that is right in the standard and wrong in the variant."""

    pair: int
    """Its position among the benchmark's variants."""
    source: str
    dialect: str
    label: str
    standard: Texts
    variant: Texts
    trials: tuple[Trial, ...]


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How often some edits were put back, and how often that restored the answer."""

    tried: int
    restored: int
    sources: int
    """The source sentences among the restored."""
    gain: float | None
    dialects: tuple[str, ...]
    """The dialects among the restored."""


@dataclass(frozen=True, kw_only=True)
class Cause(Tally):
    """One edit, in lower case, that restored at least one answer."""

    kind: Kind
    standard: str
    variant: str


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Its fields are the keys of `explain --json`, which docs/explaining.md describes."""

    benchmark: str
    system: str
    signature: str
    broken: int
    restored: int
    unrestored: int
    unstable: int
    """Broken pairs that were not broken when asked again. They are left out of all that follows."""
    edits: tuple[Cause, ...]
    kinds: Mapping[str, Tally]
    patterns: Mapping[str, Tally]
    items: tuple[BrokenItem, ...]
    conclusion: str
    notes: tuple[str, ...]


class Explanations(ByBenchmark[Explanation]):
    """An `Explanation` for each benchmark with variants. Iterate, or index by name or position."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {"format": JSON_FORMAT, "explanations": [asdict(each) for each in self]}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each edit that restored an answer, in the order of their rank."""
        names = ["kind", "standard", "variant", "tried", "restored", "sources", "gain", "dialects"]
        rows = [{"benchmark": e.benchmark, **asdict(cause)} for e in self for cause in e.edits]
        return pd.DataFrame(rows, columns=["benchmark", *names])


def read_answers(run: Run) -> dict[Texts, Prediction]:
    """Return what `explain` has saved. Raises InputError if a record is damaged."""
    return {p.texts: p for p in Journal(run.folder / EXPLANATIONS, Prediction).read()}


def questions(run: Run, benchmark: Benchmark) -> Iterator[Texts]:
    """Yield the texts that the system must answer to explain a benchmark, some more than once."""
    for _, standard, variant in _broken(run, benchmark):
        # A system that has changed since the run would pass for an effect of every edit.
        yield from (standard, variant)
        yield from (texts for _, _, texts in _put_back_each(standard, variant))


def explanation_of(run: Run, benchmark: Benchmark) -> Explanation | None:
    """Return a benchmark's explanation, or None if it has no variants or `explain` is not done.

    Raises InputError if the saved answers are damaged.
    """
    answers = read_answers(run)
    if not benchmark.variants or any(q not in answers for q in questions(run, benchmark)):
        return None
    broken = [pair for pair, _, _ in _broken(run, benchmark)]
    items = tuple(filter(None, (_item(benchmark, pair, answers) for pair in broken)))
    restored = sum(any(trial.restores for trial in item.trials) for item in items)
    by_edit = _ranked(items, lambda edit: [(edit.kind, fold(edit.standard), fold(edit.variant))])
    return Explanation(
        benchmark=benchmark.name,
        system=run.manifest.system.name,
        signature=signature(run, benchmark),
        broken=len(broken),
        restored=restored,
        unrestored=len(items) - restored,
        unstable=len(broken) - len(items),
        edits=tuple(
            Cause(kind=kind, standard=standard, variant=variant, **asdict(tally))
            for (kind, standard, variant), tally in by_edit.items()
            if tally.restored
        ),
        kinds=_ranked(items, lambda edit: [str(edit.kind)]),
        patterns={p: tally for p, tally in _ranked(items, patterns).items() if tally.restored},
        items=items,
        conclusion=_conclude(len(broken), len(items), restored),
        notes=tuple(_notes(run, items, len(broken))),
    )


def _broken(run: Run, benchmark: Benchmark) -> Iterator[tuple[int, Texts, Texts]]:
    for pair, variant in enumerate(benchmark.variants):
        standard = benchmark.standard[variant.standard]
        if run.prediction(standard).label == variant.label != run.prediction(variant).label:
            yield pair, standard.texts, variant.texts


def _put_back_each(standard: Texts, variant: Texts) -> Iterator[tuple[int, Edit, Texts]]:
    for n, (old, new) in enumerate(zip(standard, variant, strict=True)):
        for edit in align(old, new):
            yield n, edit, (*variant[:n], put_back(edit, old, new), *variant[n + 1 :])


def _item(benchmark: Benchmark, pair: int, answers: Answers) -> BrokenItem | None:
    variant = benchmark.variants[pair]
    standard, gold = benchmark.standard[variant.standard].texts, variant.label
    if not answers[standard].label == gold != answers[variant.texts].label:
        return None
    before = answers[variant.texts].probabilities
    trials = []
    for n, edit, texts in _put_back_each(standard, variant.texts):
        label, after = answers[texts].label, answers[texts].probabilities
        gain = 100 * (after[gold] - before[gold]) if before and after else None
        trials.append(Trial(benchmark.task.fields[n], edit, label, label == gold, gain))
    names = variant.source, variant.dialect, gold
    return BrokenItem(pair, *names, standard, variant.texts, tuple(trials))


def _ranked(items: Sequence[BrokenItem], keys: Callable[[Edit], Iterable[K]]) -> dict[K, Tally]:
    """Tally the trials under their edit's keys; the key that restores most sources comes first."""
    groups = defaultdict(list)
    for item in items:
        for trial in item.trials:
            for key in dict.fromkeys(keys(trial.edit)):
                groups[key].append((item, trial))

    def rank(entry: tuple[K, Tally]) -> tuple[float, ...]:
        tally = entry[1]
        return -tally.sources, -tally.restored / tally.tried, -tally.restored, -(tally.gain or 0)

    return dict(sorted(((key, _tally(group)) for key, group in groups.items()), key=rank))


def _tally(trials: Sequence[tuple[BrokenItem, Trial]]) -> Tally:
    restored = [item for item, trial in trials if trial.restores]
    gains = [trial.gain for _, trial in trials if trial.gain is not None]
    return Tally(
        tried=len(trials),
        restored=len(restored),
        sources=len({item.source for item in restored}),
        gain=fmean(gains) if gains else None,
        dialects=tuple(sorted({item.dialect for item in restored})),
    )


def _conclude(broken: int, stable: int, restored: int) -> str:
    if not stable:
        again = " when asked again" if broken else ""
        return f"No pair is right in the standard and wrong in dialect{again}: nothing to explain."
    return (
        f"Putting one edit back restores {restored:,} of {counted(stable, 'broken pair')}; "
        f"no single edit restores the other {stable - restored:,}."
        if restored < stable
        else f"Putting one edit back restores every broken pair ({stable:,})."
    )


def _notes(run: Run, items: Sequence[BrokenItem], broken: int) -> Iterator[str]:
    if only := sum(len(item.trials) == 1 and item.trials[0].restores for item in items):
        yield f"In {only:,} of the restored pairs, that edit is the only one."
    if none := sum(not item.trials for item in items):
        yield f"In {none:,} of the unrestored pairs, only case, spacing or punctuation differs."
    if unstable := broken - len(items):
        yield (
            f"Left out: {counted(unstable, 'pair')} that the system, asked again, no longer "
            "breaks. It may have changed since the run, or run at another precision."
        )
    if run.manifest.system.identity.get("temperature"):
        yield "The replies are sampled, so an edit may restore an answer by chance."
