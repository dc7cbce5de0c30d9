"""What every kind of task provides, and the list of kinds."""

from typing import TYPE_CHECKING, ClassVar, Protocol, TypeAlias

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.asking import Asking
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.example import Example, Texts
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.score import ScoreTask


class TaskKind(Protocol):
    """A frozen dataclass that says what an item asks. Runs store its fields as JSON."""

    kind: ClassVar[str]

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of an item's texts."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The possible answers, or none if they are open."""

    @property
    def asking(self) -> Asking:
        """How the benchmark wants its items put to a model."""

    def by_name(self, raw: str) -> str | None:
        """Return an answer in the form in which it is stored and scored, or None if it is none."""

    def score(self, example: Example, answer: str | None) -> float:
        """Return how right an answer is, from 0 to 1. No other code decides this."""


Task: TypeAlias = LabelTask | ChoiceTask | AnswerTask | ScoreTask
"""The union of all kinds. After adding one, mypy lists the code that must handle it."""

if TYPE_CHECKING:
    _every_kind_fits: tuple[type[TaskKind], ...] = LabelTask, ChoiceTask, AnswerTask, ScoreTask


def question_fields(task: Task) -> tuple[str, ...]:
    """Return the names of an item's texts, without its options."""
    return task.questions if isinstance(task, ChoiceTask) else task.fields


def rewritable(task: Task, texts: Texts) -> list[bool]:
    """Tell for each of an item's texts whether a rewriter may change it."""
    fixed = task.asking.untranslated
    return [bool(text) and name not in fixed for name, text in zip(task.fields, texts, strict=True)]
