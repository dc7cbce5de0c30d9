"""What every kind of task provides, and the list of kinds."""

from typing import TYPE_CHECKING, Protocol, TypeAlias

from dialectgap.tasks.example import Example
from dialectgap.tasks.label import LabelTask


class TaskKind(Protocol):
    """A frozen dataclass that says what an item asks. Runs store its fields as JSON."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of an item's texts."""

    def score(self, example: Example, answer: str | None) -> float:
        """Return how right an answer is, from 0 to 1. No other code decides this."""


Task: TypeAlias = LabelTask
"""The union of all kinds. After adding one, mypy lists the code that assumes fixed labels."""

if TYPE_CHECKING:
    _every_kind_fits: type[TaskKind] = Task
