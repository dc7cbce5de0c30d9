"""Which edits broke an answer, judged by the system's answers with each edit undone in turn."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import TypeVar, cast

from dialectgap.analysis.scored import ScoredRun, Signed
from dialectgap.edits.alignment import Edit, EditKind, align, patterns, put_back
from dialectgap.edits.words import WORD, WordPattern, fold
from dialectgap.runs.migrations import FORMAT_1_WORD
from dialectgap.runs.records import Prediction
from dialectgap.tasks.benchmark import Doubt
from dialectgap.tasks.example import Example, Texts

K = TypeVar("K")


@dataclass(frozen=True)
class UndoneEdit:
    """The answer to a broken item with one edit put back."""

    field: str
    edit: Edit
    prediction: str | None
    restores: bool
    """Whether the answer scores at least as well as the standard item's."""
    gain: float | None
    """How much the gold label's probability rose, in points, if the system gives one."""


@dataclass(frozen=True)
class BrokenItem:
    """A pair whose variant scores lower than its standard item."""

    pair: int
    """Its position among the benchmark's variants."""
    source: str
    dialect: str
    label: str
    standard: Texts
    variant: Texts
    trials: tuple[UndoneEdit, ...]


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How often some edits were put back, and how often that restored the answer."""

    tried: int
    restored: int
    sources: int
    """How many source sentences the restored pairs have."""
    gain: float | None
    dialects: tuple[str, ...]
    """The dialects of the restored pairs."""


@dataclass(frozen=True, kw_only=True)
class Cause(Tally):
    """One edit, in lower case, that restored at least one answer."""

    kind: EditKind
    standard: str
    variant: str


@dataclass(frozen=True, kw_only=True)
class EditEffects(Signed):
    """The figures of an explanation. Its fields are keys of `explain --json`."""

    metric: str
    simulated: bool
    broken: int
    restored: int
    unrestored: int
    unstable: int
    """Broken pairs that were not broken when asked again. They are left out of all that follows."""
    edits: tuple[Cause, ...]
    kinds: Mapping[str, Tally]
    patterns: Mapping[str, Tally]
    items: tuple[BrokenItem, ...]


@dataclass(frozen=True)
class Diagnosis:
    """The effects of the edits, and the caveats for reading them."""

    effects: EditEffects
    with_one_edit: int
    """The restored pairs that have no other edit, so that undoing it had to restore them."""
    without_edits: int
    sampled: bool
    """Whether the system samples its replies, so that an answer can change by chance."""
    doubts: tuple[Doubt, ...]


def questions(scored: ScoredRun, word: WordPattern = WORD) -> Iterator[Example]:
    """Yield what the system must answer to explain a benchmark, some of it more than once."""
    for original, variant in _broken(scored).values():
        # Ask for the pair again: if the system has changed, every edit would seem to matter.
        edited = (texts for _, _, texts in _put_back_each(original.texts, variant.texts, word))
        for texts in (original.texts, variant.texts, *edited):
            yield replace(original, texts=texts, translation=None, occurrence=0)


def diagnose(scored: ScoredRun) -> Diagnosis | None:
    """Return what `explain` found, or None if it has not finished or there are no variants.

    Raises InputError if the saved answers are damaged.
    """
    saved = scored.run.explanations()
    known = (WORD, FORMAT_1_WORD) if scored.benchmark.variants else ()
    word = next((w for w in known if all(saved(e.texts) for e in questions(scored, w))), None)
    if word is None:
        return None
    answers = cast(Callable[[Texts], Prediction], saved)
    broken = _broken(scored)
    items = tuple(filter(None, (_item(scored, pair, answers, word) for pair in broken)))
    restored = sum(any(trial.restores for trial in item.trials) for item in items)
    by_edit = _ranked(items, lambda edit: [(edit.kind, fold(edit.standard), fold(edit.variant))])
    effects = EditEffects(
        **vars(scored.signed),
        metric=scored.metric,
        simulated=bool(scored.benchmark.simulation),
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
    )
    return Diagnosis(
        effects,
        with_one_edit=sum(len(item.trials) == 1 and item.trials[0].restores for item in items),
        without_edits=sum(not item.trials for item in items),
        sampled=bool(scored.run.manifest.system.identity.get("temperature")),
        doubts=scored.benchmark.doubts,
    )


def _broken(scored: ScoredRun) -> dict[int, tuple[Example, Example]]:
    """Return the standard example and the variant of each broken pair, by its position."""
    pairs, standard, variants = scored.scores, scored.benchmark.standard, scored.benchmark.variants
    if not variants:
        return {}
    broken = (pairs.of_items("variant") < pairs.of_items("standard"))[0].nonzero()[0].tolist()
    return {pair: (standard[variants[pair].standard], variants[pair]) for pair in broken}


def _put_back_each(
    standard: Texts, variant: Texts, word: WordPattern
) -> Iterator[tuple[int, Edit, Texts]]:
    for n, (old, new) in enumerate(zip(standard, variant, strict=True)):
        for edit in align(old, new, word):
            # An empty text would take an option away, as where `plus` stands for `+`.
            yield n, edit, (*variant[:n], put_back(edit, old, new, word) or old, *variant[n + 1 :])


def _item(
    scored: ScoredRun, pair: int, answers: Callable[[Texts], Prediction], word: WordPattern
) -> BrokenItem | None:
    """Return the trials of a broken pair, or None if it was not broken when asked again."""
    benchmark, score = scored.references, scored.benchmark.metric.score
    variant = benchmark.variants[pair]
    original, gold = benchmark.standard[variant.standard], variant.label
    standard, before = original.texts, answers(variant.texts).probabilities
    target = score(original, answers(standard).label)
    if score(variant, answers(variant.texts).label) >= target:
        return None
    trials = []
    for n, edit, texts in _put_back_each(standard, variant.texts, word):
        label, after = answers(texts).label, answers(texts).probabilities
        gain = 100 * (after.get(gold, 0) - before.get(gold, 0)) if before and after else None
        restores = score(variant, label) >= target
        trials.append(UndoneEdit(benchmark.task.fields[n], edit, label, restores, gain))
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


def _tally(trials: Sequence[tuple[BrokenItem, UndoneEdit]]) -> Tally:
    restored = [item for item, trial in trials if trial.restores]
    gains = [trial.gain for _, trial in trials if trial.gain is not None]
    return Tally(
        tried=len(trials),
        restored=len(restored),
        sources=len({item.source for item in restored}),
        gain=fmean(gains) if gains else None,
        dialects=tuple(sorted({item.dialect for item in restored})),
    )
