"""A metric: a short vector of statistics for each item, and the figure that their sum gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from dialectgap.tasks.example import Example

if TYPE_CHECKING:  # The command line starts without NumPy.
    from dialectgap.stats.intervals import Floats


@dataclass(frozen=True)
class Metric(ABC):
    """As in sacreBLEU, items are scored once, and any group's figure comes from their sum."""

    name: str
    """What results call the figure."""

    is_mean: ClassVar[bool] = False
    """Whether the figure is a mean over items, so that each source can get the same weight. A
    corpus metric, such as an F1 over all spans, is taken over the items as they are."""

    compares_answers: ClassVar[bool] = True
    """Whether the two sides' answers can be compared. Otherwise only their statistics can."""

    needs_gold: bool = field(default=True, kw_only=True)
    """Whether it compares an answer with a gold one. Otherwise an answer brings its own score."""

    @abstractmethod
    def statistics(self, reference: Example, answer: str | None) -> Sequence[float]:
        """Return an item's statistics. `answer` is as the task stores it, or None if unanswered."""

    @abstractmethod
    def aggregate(self, sums: "Floats") -> "Floats":
        """Return the figure, from 0 to 1, for each sum of statistics along the last axis."""

    def score(self, reference: Example, answer: str | None) -> float:
        """Return the figure for a single item."""
        import numpy as np

        return float(self.aggregate(np.array(self.statistics(reference, answer), dtype=float)))


@dataclass(frozen=True)
class MeanScore(Metric):
    """The mean of a score from 0 to 1. An item's statistics are its score and a count of 1."""

    scorer: Callable[[Example, str], float]
    is_mean: ClassVar[bool] = True

    def statistics(self, reference: Example, answer: str | None) -> Sequence[float]:
        return self.score(reference, answer), 1.0

    def aggregate(self, sums: "Floats") -> "Floats":
        return sums[..., 0] / sums[..., 1]

    def score(self, reference: Example, answer: str | None) -> float:
        return 0.0 if answer is None else self.scorer(reference, answer)


ACCURACY = MeanScore("accuracy", lambda reference, answer: float(answer == reference.label))
AGREEMENT, MEAN_SCORE = "agreement", "mean score"
GIVEN_SCORE = MeanScore(MEAN_SCORE, lambda reference, _: reference.score or 0.0, needs_gold=False)
"""The mean of what a user's scorer or judge gave."""


@dataclass(frozen=True)
class Agreement(MeanScore):
    """Whether an answer is the one that the standard item got, which takes the gold one's place."""

    def score(self, reference: Example, answer: str | None) -> float:
        if answer is None or not reference.label:
            return float(answer is None and not reference.label)
        return float(answer == reference.label or self.scorer(reference, answer) == 1)
