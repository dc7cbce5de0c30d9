"""When a training stops to evaluate and save, and which of those checkpoints is best."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from dialectgap.training.options import Training

_PAPER_INTERVAL = 5000
_FEWEST_EVALUATIONS = 4


@dataclass(frozen=True)
class Evaluation:
    """How one checkpoint did on the development rows."""

    step: int
    accuracy: float
    """In percent."""
    loss: float
    labels_predicted: int


def evaluation_steps(rows: int, options: Training) -> list[int]:
    """Return the steps after which to evaluate. Every epoch's last step is among them."""
    steps = ceil(rows / options.batch_size)
    often_enough = ceil(steps / ceil(_FEWEST_EVALUATIONS / options.epochs))
    interval = options.eval_every or min(_PAPER_INTERVAL, often_enough)
    within = [*range(interval, steps, interval), steps]
    return [epoch * steps + step for epoch in range(options.epochs) for step in within]


def rows_seen(step: int, rows: int, options: Training) -> int:
    """Return how many rows have been through the model after a step, over all epochs."""
    epochs, steps = divmod(step, ceil(rows / options.batch_size))
    return epochs * rows + steps * options.batch_size


def best(evaluations: Sequence[Evaluation]) -> Evaluation:
    """Return the most accurate, and among equals the one with the lowest loss."""
    return max(evaluations, key=lambda e: (e.accuracy, -e.loss))
