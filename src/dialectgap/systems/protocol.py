"""The one protocol that every kind of system fits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.tasks.example import Texts


class System(Protocol):
    """Turns texts into predictions for one task.

    Making one is cheap and checks all that can be checked without the weights, so that bad input
    is refused, and a finished run is shown, without importing torch.
    """

    @property
    def card(self) -> SystemCard:
        """Which system this is."""

    def load(self) -> Mapping[str, str]:
        """Get ready to predict, and return the settings to record, such as device and dtype."""

    def predict(self, items: Sequence[Texts]) -> Iterator[Prediction]:
        """Yield a prediction for each of these distinct items, in any order, as it comes.

        Raises IncompleteError if some could not be had but may be on another try.
        """
