"""What to run instead, when a classifier does not fit the task."""

from collections.abc import Mapping
from dataclasses import dataclass

from dialectgap.errors import InputError
from dialectgap.systems.hypotheses import hypotheses_for
from dialectgap.tasks.task import Task

SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class Remedy:
    """A change to a `Model`'s options. The command line prints the user's command with it."""

    purpose: str
    drop: tuple[str, ...]
    add: Mapping[str, str | bool]


_OF_THE_MODEL = ("name", "revision", "labels")
USE_AN_LLM = Remedy(
    "To try a small LLM",
    (*_OF_THE_MODEL, "max_length", "zero_shot", "hypothesis"),
    {"name": SMALL_LLM},
)
USE_THE_DEFAULT_MODEL = Remedy("To use the default NLI model", _OF_THE_MODEL, {})
NAME_THE_LABELS = "List the possible ones with --labels A,B,C, or as labels in a benchmark file."
AN_LLM_CAN = f"An LLM can do it, such as --model {SMALL_LLM}."


class UnfitModelError(InputError):
    """A model cannot do the task as it was asked to. The message is complete without `remedy`."""

    def __init__(self, message: str, remedy: Remedy = USE_AN_LLM) -> None:
        super().__init__(message)
        self.remedy = remedy


def nli_model_refused(cause: str, task: Task, *, keep_labels: bool = False) -> InputError:
    """Return the error for an NLI model on another task, with --zero-shot if that would work."""
    if not task.labels:
        return UnfitModelError(f"{cause} {AN_LLM_CAN}")
    try:
        hypotheses_for(task)
    except InputError as obstacle:
        if not task.questions:
            return UnfitModelError(f"{cause} {AN_LLM_CAN}")
        return InputError(f"{cause} --zero-shot can do this task, after one fix. {obstacle}")
    return UnfitModelError(
        f"{cause} With --zero-shot (the option zero_shot, in Python or a study), it judges a "
        "hypothesis for each answer.",
        Remedy("To do that", () if keep_labels else ("labels",), {"zero_shot": True}),
    )
