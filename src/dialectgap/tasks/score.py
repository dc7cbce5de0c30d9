"""Imported scores: another tool has asked the model and has scored each item."""

from dataclasses import dataclass
from typing import ClassVar

from dialectgap.errors import quoted
from dialectgap.tasks.asking import USUAL_ASKING, Asking
from dialectgap.tasks.example import Example

NOT_ASKABLE = (
    "holds scores that were imported from another tool, not questions that dialectgap can ask "
    "and score. Run that tool again, and then `dialectgap import`."
)


@dataclass(frozen=True)
class ScoreTask:
    """A task whose stored answer is the item's score, from 0 to 1, written as text.

    What the model said is in `Prediction.reply`. An example's label is the gold answer as the log
    gives it, or empty. Both are there to be read by people, and neither decides the score.
    """

    kind: ClassVar[str] = "score"
    convention: ClassVar[None] = None
    labels: ClassVar[tuple[str, ...]] = ()
    asking: ClassVar[Asking] = USUAL_ASKING

    has_text: bool
    """False if the items are known by their ids alone."""
    scoring: tuple[tuple[str, str], ...] = ()
    """Which of the tool's scores this is: its metric, filter, scorer or reducer, each by name."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The name of an item's one text, if the logs have texts."""
        return ("text",) if self.has_text else ()

    def by_name(self, raw: str) -> str | None:
        """Return a score in the form in which it is stored, or None if it is not from 0 to 1."""
        try:
            score = float(raw)
        except ValueError:
            return None
        return repr(abs(score)).removesuffix(".0") if 0 <= score <= 1 else None

    def score(self, example: Example, answer: str | None) -> float:
        """Return the stored score."""
        return float(answer or 0)

    def unknown_label(self, raw: str) -> str:
        """Return the message for a value that is no score."""
        return f"{quoted(raw)} is not a score from 0 to 1."
