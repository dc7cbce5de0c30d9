"""A run's stored explanation as a table."""

from dataclasses import asdict

from dialectgap.analysis.subject import Analysis, Filling, Subject, Unfillable
from dialectgap.analysis.table import Column


def _causes(subject: Subject) -> Filling:
    if not (subject.pairs["standard_correct"] & ~subject.pairs["variant_correct"]).any():
        raise Unfillable("No pair is right in the standard and wrong in dialect.")
    if subject.explanation is None:
        raise Unfillable("This needs new answers from the model: “dialectgap explain” gets them.")
    finding = " ".join([subject.explanation.conclusion, *subject.explanation.notes])
    if not subject.explanation.edits:
        raise Unfillable(finding)
    rows = [
        asdict(cause) | {"dialects": ", ".join(cause.dialects)}
        for cause in subject.explanation.edits
    ]
    columns = (
        Column("standard", "Standard", "text"),
        Column("variant", "Variant", "text"),
        Column("restored", "Restored", "count"),
        Column("tried", "Tried", "count"),
        Column("sources", "Sources", "count"),
        Column("kind", "Kind", "text"),
        Column("dialects", "In", "text"),
    )
    return Filling(finding, rows, columns, preview=10)


CAUSES = Analysis(
    "causes",
    "The edits that broke an answer",
    "For each broken pair, each edit was put back into its standard form, one at a time, and the "
    "system was asked again. These edits brought the right answer back. An answer near the "
    "boundary is restored by almost any edit, so trust those that do it in several sources.",
    _causes,
)
