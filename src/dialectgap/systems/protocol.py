"""The protocol that every kind of system fits."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from dialectgap.errors import InputError
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item


class System(Protocol):
    """Turns items into predictions for one task. Subclass it to get the defaults.

    Making one is cheap and checks all that can be checked without the weights, so that bad input
    is refused, and a finished run is shown, without importing torch.
    """

    card: SystemCard
    pinned: bool = True
    """Whether its identity pins its weights. What stands behind a function or a server can change
    unseen, so their stored answers are reused only to resume a run, or on request."""
    learned: frozenset[str] = frozenset()
    """The hashes of the sentences that it is known to have learned from."""

    @abstractmethod
    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        """Yield a prediction for each of these distinct items, in any order, as it comes.

        Raises IncompleteError if some failed for a reason that may pass.
        """

    def load(self) -> Mapping[str, str]:
        """Get ready to predict, and return the settings to record, such as device and dtype."""
        return {}

    def match(self, benchmark: Benchmark) -> Benchmark:
        """Return a benchmark as this system is to be asked it. Raises InputError if it cannot."""
        return benchmark

    def render(self, item: Item) -> str:
        """Return the prompt that an item gets. Raises InputError if the system takes none."""
        raise InputError(f"--show-prompt does not apply: {self.card.name} takes no prompt.")
