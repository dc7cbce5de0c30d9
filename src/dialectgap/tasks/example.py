"""Items, which a system is asked, and examples, which also have the gold answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from dialectgap.tasks.place import Place

Texts = tuple[str, ...]

_RESERVED = re.compile(r"\d.*|option_.|choices|options?|label|prediction|score|correct|p_gold|")


def field_name(column: str) -> str:
    """Return a column's name in lower case, with `_` for spaces and punctuation."""
    return re.sub(r"[\s!-/:-@\[-`{-~]+", "_", column.casefold()).strip("_")


def field_names(columns: Sequence[str]) -> tuple[str, ...]:
    """Return the names for an item's texts, in a form that a prompt can have between braces."""
    names = list(map(field_name, columns))
    unfit = (_RESERVED.fullmatch(name) or names.count(name) > 1 for name in names)
    return tuple(f"text{n}" if bad else names[n - 1] for n, bad in enumerate(unfit, 1))


@dataclass(frozen=True, slots=True)
class Item:
    """One question for a system. Equal items are asked once and share their prediction."""

    texts: Texts
    """They end in its options, if it has any."""
    occurrence: int = 0
    """Tells equal texts apart where a prediction file gives them different answers."""
    id: str = field(default="", compare=False)
    """The id of an example that asks this question."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    """A row of a benchmark: an item's texts, its gold answer, and where it comes from."""

    texts: Texts
    label: str
    source: str
    """The source sentence's id. Examples that share it count as one in the statistics."""
    id: str = ""
    alternatives: tuple[str, ...] = ()
    """Further gold answers, in a task with open answers."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The row's other cells, such as `informant` and `change_type`."""
    translation: Texts | None = None
    """What a rewriter made of the texts."""
    token_map: tuple[tuple[int, int], ...] = ()
    """For each token, the start and the end of the tokens that it has become in `translation`."""
    score: float | None = None
    """What the benchmark's scorer gave the run's answer."""
    occurrence: int = 0
    place: Annotated[Place | None, Field(exclude=True)] = field(
        default=None, compare=False, repr=False
    )
    """Its row in the benchmark's own file. Runs do not store it."""

    @property
    def seen(self) -> Texts:
        """The texts that the system reads, after any rewriting."""
        return self.translation or self.texts

    @property
    def item(self) -> Item:
        """What the system is asked. It does not hold the gold answer."""
        return Item(self.seen, self.occurrence, self.id)


@dataclass(frozen=True, slots=True, kw_only=True)
class Variant(Example):
    """A standard example, rewritten in a dialect."""

    dialect: str
    standard: int
    """The position in `Benchmark.standard` of the example that this one rewrites."""
