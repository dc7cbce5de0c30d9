"""Imported scores: another tool has asked the model and has scored each item."""

from dataclasses import dataclass
from typing import ClassVar

from dialectgap.errors import quoted
from dialectgap.tasks.metric import MEAN_SCORE, MeanScore, Metric
from dialectgap.tasks.task import NO_PROMPT_DEFAULTS, OpenTask, PromptDefaults

NOT_ASKABLE = (
    "holds scores that were imported from another tool, not questions that dialectgap can ask "
    "and score. Run that tool again, and then `dialectgap import`."
)


@dataclass(frozen=True)
class ImportedTask(OpenTask):
    """A task whose stored answer is the item's score, from 0 to 1, written as text.

    What the model said is in `Prediction.reply`. An example's label is the gold answer as the log
    gives it, or empty. Both are there to be read by people, and neither decides the score.
    """

    kind: ClassVar[str] = "score"
    run_format: ClassVar[int] = 3
    can_be_asked: ClassVar[bool] = False

    has_text: bool
    """False if the items are known by their ids alone."""
    scoring: tuple[tuple[str, str], ...] = ()
    """Which of the tool's scores this is: its metric, filter, scorer or reducer, each by name."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("text",) if self.has_text else ()

    @property
    def asking(self) -> PromptDefaults:
        return NO_PROMPT_DEFAULTS

    def description(self) -> str:
        by = ", ".join(f"{key} {value}" for key, value in self.scoring)
        return "was asked and scored by another tool" + (f" ({by})" if by else "")

    def by_name(self, raw: str) -> str | None:
        try:
            score = float(raw)
        except ValueError:
            return None
        return repr(abs(score)).removesuffix(".0") if 0 <= score <= 1 else None

    def unknown_label(self, raw: str) -> str:
        return f"{quoted(raw)} is not a score from 0 to 1."

    @property
    def metric(self) -> Metric:
        name = "F1" if self.scoring_rules.get("metric") == "f1" else MEAN_SCORE
        return MeanScore(name, lambda _, stored: float(stored), needs_gold=False)

    @property
    def scoring_rules(self) -> dict[str, str]:
        return dict(self.scoring)
