"""Check the probabilities that a function returns, or that a prediction file holds."""

import math
from collections.abc import Mapping

from dialectgap.tasks.task import Task


def are_probabilities(scores: Mapping[str, float], task: Task) -> bool:
    """Tell whether scores add up to 1 but for rounding, and cover a closed set of labels."""
    return (
        (not task.convention or set(scores) >= set(task.labels))
        and all(0 <= score <= 1 for score in scores.values())
        and math.isclose(sum(scores.values()), 1, abs_tol=0.02)
    )
