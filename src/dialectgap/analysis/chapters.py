"""Every analysis, in the order in which a reader meets them."""

from collections.abc import Sequence
from dataclasses import dataclass

from dialectgap.analysis.ablations import ABLATIONS, TESTS
from dialectgap.analysis.breakdowns import MOST_GROUPS, breakdown, confusion, recall
from dialectgap.analysis.causes import CAUSES
from dialectgap.analysis.contrasts import CONTRASTS, SHARED_CONTRASTS
from dialectgap.analysis.dialects import COMPOSITION, POOLED, SENTENCES
from dialectgap.analysis.distances import DISTANCE_BANDS, DISTANCES
from dialectgap.analysis.overlap import OVERLAP, OVERLAP_TEST
from dialectgap.analysis.sensitivity import PROBABILITY, power
from dialectgap.analysis.spelling import EDIT_KINDS, EDIT_MIX, RESPELLINGS
from dialectgap.analysis.subject import Analysis, Subject
from dialectgap.analysis.table import Table
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.storage.text import column_key

_USUAL_COLUMNS = "change_type", "informant", "label"


@dataclass(frozen=True)
class Chapter:
    """Analyses that answer one question."""

    name: str
    title: str
    analyses: Sequence[Analysis]


def chapters(subjects: Sequence[Subject], by: str | Sequence[str], detect: float) -> list[Chapter]:
    """Return the analyses, with those of the columns in `by`.

    Raises InputError if no subject has such a column or it has too many values, and for a gap to
    `detect` that is out of range.
    """
    asked = [_column(name, subjects) for name in ([by] if isinstance(by, str) else by)]
    breakdowns = dict.fromkeys(c for c in (*_USUAL_COLUMNS, *asked) if c != "dialect")
    by_label = (of(c) for c in dict.fromkeys(["dialect", *asked]) for of in (recall, confusion))
    dialects = breakdown("dialect"), SENTENCES, CONTRASTS, SHARED_CONTRASTS, COMPOSITION, POOLED
    return [
        Chapter("dialects", "Dialects", dialects),
        Chapter("breakdowns", "Breakdowns", [*map(breakdown, breakdowns), *by_label]),
        Chapter("edits", "Edits", [EDIT_MIX, EDIT_KINDS, RESPELLINGS, CAUSES]),
        Chapter("distance", "Distance", [DISTANCES, DISTANCE_BANDS, OVERLAP, OVERLAP_TEST]),
        Chapter("certainty", "Certainty", [PROBABILITY, power(detect), ABLATIONS, TESTS]),
    ]


def tables_of(subject: Subject, plan: Sequence[Chapter]) -> dict[str, Table]:
    """Return the table of each analysis, by its name."""
    return {each.name: each.table(subject) for chapter in plan for each in chapter.analyses}


def _column(name: str, subjects: Sequence[Subject]) -> str:
    """Return the column that a user means, however its name is cased or spaced."""
    values: dict[str, int] = {}
    for subject in subjects:
        answers = {f"{side}_{c}" for side in subject.sides for c in subject.answer_columns}
        for column in subject.items.columns.difference(list(answers)):
            values[column] = max(values.get(column, 0), subject.items[column].nunique())
    matches = [column for column in values if column_key(column) == column_key(name)]
    if not matches:
        raise InputError(
            f"--by {quoted(name)} is not a column.{suggestion(name, values)} "
            f"The columns are {', '.join(values)}."
        )
    column = name if name in matches else matches[0]
    if values[column] > MOST_GROUPS:
        raise InputError(
            f"--by {quoted(name)} has {values[column]:,} values, and a breakdown takes up to "
            f"{MOST_GROUPS}. Add a column that groups them."
        )
    return column
