"""Every analysis, in the order of the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dialectgap.analysis.chapters import breakdowns, certainty, dialects, distance, edits
from dialectgap.analysis.chapters.output import NotApplicable, Output
from dialectgap.analysis.chapters.span_types import span_types
from dialectgap.analysis.scored import ScoredRun

_USUAL_COLUMNS = "change_type", "informant", "label"
_DESCRIPTIVE = (
    *(breakdowns.breakdown, breakdowns.recall, breakdowns.confusion),
    *(edits.edit_mix, edits.respellings, edits.causes, distance.distances, distance.overlap),
)
_NEED_GOLD = (
    *(breakdowns.recall, breakdowns.confusion, dialects.sentences),
    *(certainty.probability, certainty.power, certainty.tests, certainty.ablations),
    distance.overlap_test,
)


@dataclass(frozen=True)
class Analysis:
    """A function of a `ScoredRun` with its options. The report looks up its wording by its name."""

    function: Callable[..., Output[Any]]
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The key in `--json`, such as `power`, `by_dialect` or `recall_by_dialect`."""
        by = f"_by_{self.options['column']}" if "column" in self.options else ""
        return f"{self.function.__name__}{by}".removeprefix("breakdown_")

    def apply(self, scored: ScoredRun) -> Output[Any]:
        """Return the output. Raises NotApplicable if the run lacks what it needs."""
        # Only the analyses by a column can do without pairs.
        if not scored.benchmark.variants and "column" not in self.options:
            raise NotApplicable("This needs pairs, and the benchmark has no variants.")
        needs_texts = self.function.__module__ in (edits.__name__, distance.__name__)
        if needs_texts and not scored.benchmark.task.fields:
            raise NotApplicable("This needs the items' texts, and the imported scores have none.")
        if scored.benchmark.simulation and self.function not in _DESCRIPTIVE:
            raise NotApplicable(
                "This tests a claim about real dialect text, and this is simulated."
            )
        needs_gold = self.function in _NEED_GOLD or self.options.get("column") == "label"
        if scored.benchmark.by_agreement and needs_gold:
            raise NotApplicable("This needs labels, and the benchmark has none.")
        return self.function(scored, **self.options)


Plan = dict[str, list[Analysis]]
"""The analyses of each chapter."""


def plan(columns: Sequence[str], detect: float) -> Plan:
    """Return every analysis, with breakdowns by the usual columns and by `columns`."""
    usual = [{"column": c} for c in dict.fromkeys(["dialect", *_USUAL_COLUMNS, *columns])]
    asked = [{"column": c} for c in dict.fromkeys(["dialect", *columns])]
    by_label = [Analysis(f, by) for by in asked for f in (breakdowns.recall, breakdowns.confusion)]
    return {
        "dialects": [
            Analysis(breakdowns.breakdown, usual[0]),
            *_each(dialects.sentences, dialects.contrasts, dialects.shared_contrasts),
            *_each(dialects.composition, dialects.pooled),
        ],
        "breakdowns": [
            *(Analysis(breakdowns.breakdown, by) for by in usual[1:]),
            *by_label,
            Analysis(span_types),
        ],
        "edits": _each(edits.edit_mix, edits.edit_kinds, edits.respellings, edits.causes),
        "distance": _each(
            distance.distances, distance.distance_bands, distance.overlap, distance.overlap_test
        ),
        "certainty": [
            Analysis(certainty.probability),
            Analysis(certainty.power, {"target": detect}),
            *_each(certainty.ablations, certainty.tests),
        ],
    }


def _each(*functions: Callable[[ScoredRun], Output[Any]]) -> list[Analysis]:
    return [Analysis(function) for function in functions]
