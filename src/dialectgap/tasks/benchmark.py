"""A benchmark: standard examples, and the variants that rewrite them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count, repeat
from typing import Annotated

from pydantic import Field

from dialectgap.errors import InputError
from dialectgap.storage.files import digest
from dialectgap.tasks.example import Example, Texts, Variant
from dialectgap.tasks.kinds import StoredTask
from dialectgap.tasks.metric import AGREEMENT, GIVEN_SCORE, Agreement, Metric
from dialectgap.tasks.place import Place

SIMULATED = "simulated"
"""The `change_type` of every variant that `simulate` writes."""
WITHOUT_LABELS = " (no labels)"
"""The end of the name of a benchmark whose labels were taken away."""
_FORMAT_WITH_SCORING = 5


@dataclass(frozen=True)
class Doubt:
    """A check has found enough suspect rows to spoil a result. No gate passes over it."""

    check: str
    message: str
    voids_gap: bool = False
    """Whether the fault can pass for a gap, so that no conclusion is drawn."""


@dataclass(frozen=True)
class Simulation:
    """How `simulate` made a benchmark's variants. Results on them are forecasts."""

    like: str
    """The benchmark or the fix whose dialects they imitate."""
    seed: int
    learned: tuple[str, ...]
    """A sample of the hashes of the dialect sentences from which that was learned."""


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """Standard examples, and variants that are each paired with one of them."""

    name: str
    task: StoredTask
    standard: tuple[Example, ...]
    variants: tuple[Variant, ...] = ()
    language: str | None = None
    notes: tuple[str, ...] = ()
    """What a reader of any result on this benchmark should know."""
    ablations: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """Named subsets, as positions in `variants`."""
    sampling: tuple[int, int] | None = None
    """The number of sources and the seed, if this is a sample of a larger benchmark."""
    renumbered: bool = False
    """Whether its files number the labels in another order than the task's convention."""
    doubts: tuple[Doubt, ...] = ()
    skipped: tuple[int, int] = (0, 0)
    """How many standard and variant rows were left out for being in error."""
    learned: tuple[int, int] = (0, 0)
    """How many standard and variant rows were left out because the system learned from them."""
    simulation: Simulation | None = None
    scorer: Mapping[str, str] | None = None
    """The function or the judge that scores its answers in place of the task's metric."""
    precision: float | None = None
    """The points to within which its gap was to be known, if that chose its sample."""
    places: Annotated[tuple[Place, ...], Field(exclude=True)] = field(
        default=(), compare=False, repr=False
    )
    """Each row of its files, even if it was left out or is not sampled. Runs do not store them."""

    @property
    def labelled(self) -> bool:
        """Whether it has gold answers. If any example has one, all do."""
        return any(example.label for example in self.standard[:1])

    @property
    def by_agreement(self) -> bool:
        """Whether, for want of gold answers, a variant's answer is compared with its original's."""
        return not (self.labelled or self.scorer) and self.task.metric.needs_gold

    @property
    def metric(self) -> Metric:
        """How answers to it are scored."""
        own = GIVEN_SCORE if self.scorer else self.task.metric
        return Agreement(AGREEMENT, own.score) if self.by_agreement else own

    @property
    def scoring_rules(self) -> dict[str, str]:
        """The settings that are signed, and in which runs must be alike to be compared."""
        rules = dict(self.scorer or self.task.scoring_rules)
        rules |= {"metric": AGREEMENT} if self.by_agreement else {}
        return rules | ({"variants": SIMULATED} if self.simulation else {})

    @property
    def scoring_key(self) -> str:
        """A hash of its name and its scoring rules, without the version of any library."""
        rules = {key: value for key, value in self.scoring_rules.items() if key != "sacrebleu"}
        return digest([self.name, rules])[:16]

    @property
    def run_format(self) -> int:
        """The oldest format of a run that can hold it. An older release would misread the rest."""
        is_plain = not (self.by_agreement or self.simulation or self.scorer)
        return max(self.task.run_format, 1 if is_plain else _FORMAT_WITH_SCORING)

    def with_golds(self, standard: Sequence[str]) -> "Benchmark":
        """Return it with other gold answers: one for each standard example and its variants."""
        golds = zip(self.standard, standard, strict=True)
        return replace(
            self,
            standard=tuple(replace(e, label=gold, alternatives=()) for e, gold in golds),
            variants=tuple(
                replace(v, label=standard[v.standard], alternatives=()) for v in self.variants
            ),
        )

    def without_labels(self) -> "Benchmark":
        """Return it without any gold answers, under a name of its own."""
        self.task.check_use("--no-labels")
        if not self.labelled:
            return self
        return replace(self.with_golds([""] * len(self.standard)), name=self.name + WITHOUT_LABELS)

    def examples(self) -> Iterator[Example]:
        """Yield the standard examples, then the variants."""
        yield from self.standard
        yield from self.variants

    def fingerprint(self) -> str:
        """Return a hash of everything that affects a result, independent of the row order."""
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        standard = sorted((e.texts, e.label, e.source, *e.alternatives) for e in self.standard)
        return digest([standard, sorted(map(self._signed_pair, self.variants))])

    def _signed_pair(self, variant: Variant) -> tuple[Texts | str, ...]:
        original = self.standard[variant.standard]
        own_gold = [variant.label] if variant.label != original.label else []
        golds = *own_gold, *variant.alternatives
        return variant.texts, original.texts, variant.source, variant.dialect, *golds

    def includes(self, other: "Benchmark") -> bool:
        """Tell whether this benchmark has every row of another one, and more."""

        def rows(benchmark: Benchmark) -> Counter[tuple[object, ...]]:
            examples = benchmark.examples()
            return Counter(
                (e.texts, e.label, e.source, getattr(e, "dialect", "")) for e in examples
            )

        return rows(self) > rows(other)

    def covers(self, other: "Benchmark") -> bool:
        """Tell whether this benchmark has every row of another one."""
        return self.fingerprint() == other.fingerprint() or self.includes(other)

    def sample(self, limit: int, seed: int = 0) -> "Benchmark":
        """Return `limit` source sentences with all their pairs.

        A larger sample with the same seed contains a smaller one. One that lacks a dialect has a
        doubt. Raises InputError if `limit` is below 1.
        """
        if limit < 1:
            raise InputError(f"--limit must be at least 1, not {limit}.")
        sources = {e.source for e in self.variants or self.standard}
        if limit >= len(sources):
            return self
        chosen = set(sorted(sources, key=lambda source: digest([seed, source]))[:limit])
        sample = self.only(e.source in chosen for e in self.standard)
        if absent := sorted(self._dialects() - sample._dialects()):
            message = f"The sample has nothing in {', '.join(absent)}. A gate needs a larger one."
            sample = replace(sample, doubts=(*self.doubts, Doubt("left-out", message)))
        return replace(sample, sampling=(limit, seed))

    def _dialects(self) -> set[str]:
        unpaired = (example.columns.get("dialect", "") for example in self.standard)
        return ({variant.dialect for variant in self.variants} or set(unpaired)) - {""}

    def only(self, kept: Iterable[bool], of_variants: Iterable[bool] | None = None) -> "Benchmark":
        """Return the standard examples for which `kept` is true, with their variants or some."""
        standard = _renumber(kept)
        wanted = zip(self.variants, of_variants or repeat(True), strict=False)
        variants = _renumber(is_kept and v.standard in standard for v, is_kept in wanted)
        theirs = (self.variants[old] for old in variants)
        return replace(
            self,
            standard=tuple(self.standard[old] for old in standard),
            variants=tuple(replace(v, standard=standard[v.standard]) for v in theirs),
            ablations={
                name: tuple(variants[old] for old in subset if old in variants)
                for name, subset in self.ablations.items()
            },
        )


def _renumber(kept: Iterable[bool]) -> dict[int, int]:
    """Return the new position of each kept row, by its old one."""
    return {old: new for new, old in enumerate(compress(count(), kept))}
