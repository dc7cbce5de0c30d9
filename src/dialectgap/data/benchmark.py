"""Tasks, examples and benchmarks: what every other package is about."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from dialectgap.errors import InputError

Texts = tuple[str, ...]


def digest(value: object) -> str:
    """Return the SHA-256 of a JSON value, the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Task:
    """The names of an example's one or two texts, and its labels in their numeric order."""

    fields: tuple[str, ...]
    labels: tuple[str, ...]


NLI = Task(("premise", "hypothesis"), ("entailment", "neutral", "contradiction"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    """One or two texts and a gold label."""

    texts: Texts
    label: str
    source: str
    """The source sentence's id. Examples that share it count as one in the statistics."""
    id: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The row's other cells, such as `informant` and `change_type`."""
    translation: Texts | None = None
    occurrence: int = 0
    """Which answer is this example's, where a prediction file has several for its text."""

    @property
    def seen(self) -> Texts:
        """The texts that the model gets."""
        return self.translation or self.texts


@dataclass(frozen=True, slots=True, kw_only=True)
class Variant(Example):
    """A standard example, rewritten in a dialect."""

    dialect: str
    standard: int
    """The position in `Benchmark.standard` of the example that this one rewrites."""


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """Standard examples, and variants that are each paired with one of them."""

    name: str
    task: Task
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
    """Its files number NLI's labels in another order than XNLI's."""

    def examples(self) -> Iterator[Example]:
        """Yield the standard examples, then the variants."""
        yield from self.standard
        yield from self.variants

    def fingerprint(self) -> str:
        """Return a hash of all that moves a result, whatever the order of the rows."""
        standard = sorted((e.texts, e.label, e.source) for e in self.standard)
        pairs = sorted(
            (v.texts, self.standard[v.standard].texts, v.source, v.dialect) for v in self.variants
        )
        return digest([standard, pairs])

    def sample(self, limit: int, seed: int = 0) -> "Benchmark":
        """Return `limit` source sentences with all their pairs.

        A larger sample with the same seed contains a smaller one. Raises InputError below 1.
        """
        if limit < 1:
            raise InputError(f"--limit must be at least 1, not {limit}.")
        sources = {e.source for e in self.variants or self.standard}
        if limit >= len(sources):
            return self
        chosen = set(sorted(sources, key=lambda source: digest([seed, source]))[:limit])
        standard = _renumber(self.standard, chosen)
        variants = _renumber(self.variants, chosen)
        return replace(
            self,
            standard=tuple(self.standard[old] for old in standard),
            variants=tuple(
                replace(v, standard=standard[v.standard])
                for v in self.variants
                if v.source in chosen
            ),
            ablations={
                name: tuple(variants[old] for old in subset if old in variants)
                for name, subset in self.ablations.items()
            },
            sampling=(limit, seed),
        )


def _renumber(examples: tuple[Example, ...], sources: set[str]) -> dict[int, int]:
    kept = (old for old, example in enumerate(examples) if example.source in sources)
    return {old: new for new, old in enumerate(kept)}
