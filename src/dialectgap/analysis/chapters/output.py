"""What an analysis gives: its output, or the reason why it cannot be made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from dialectgap.analysis.gap import Row

S = TypeVar("S")

NO_LABELS = "This needs fixed labels or options, and the task has none."


@dataclass(frozen=True)
class Output(Generic[S]):
    """The figures for each group, and a summary that the analysis's docstring describes."""

    rows: Sequence[Row]
    summary: S


class NotApplicable(Exception):
    """The run lacks something that an analysis needs. The report shows the message."""
