"""What an analysis gives: its output, or the reason why it cannot be made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from dialectgap.analysis.gap import Row

S = TypeVar("S")

Reason = Literal[
    "no_variants",
    "no_labels",
    "no_column",
    "too_many_groups",
    "one_dialect",
    "no_shared_sources",
    "no_shared_sources_with",
    "no_informants_or_change_types",
    "no_texts",
    "no_edits",
    "no_respellings",
    "nothing_broken",
    "not_explained",
    "equal_distances",
    "one_text",
    "more_texts",
    "equal_overlap",
    "no_probabilities",
    "some_probabilities_missing",
]


@dataclass(frozen=True)
class Output(Generic[S]):
    """The figures for each group, and a summary that the analysis's docstring describes."""

    rows: Sequence[Row]
    summary: S


class NotApplicable(Exception):
    """The run lacks something that an analysis needs. `details` has the names or counts."""

    def __init__(self, reason: Reason, **details: object) -> None:
        super().__init__(reason)
        self.reason, self.details = reason, details
