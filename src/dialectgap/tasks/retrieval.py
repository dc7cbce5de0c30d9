"""Retrieval: a sentence must find its own standard version among all those of its benchmark."""

from dataclasses import dataclass
from typing import ClassVar

from dialectgap.errors import counted, quoted
from dialectgap.tasks.task import NO_PROMPT_DEFAULTS, OpenTask, PromptDefaults


@dataclass(frozen=True)
class RetrievalTask(OpenTask):
    """What an embedding model is asked on pairs without labels. An answer is a candidate's text."""

    kind: ClassVar[str] = "retrieval"
    run_format: ClassVar[int] = 5

    candidates: tuple[str, ...]
    """Every standard sentence, even if only a sample is asked: with fewer, the task is easier."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("text",)

    @property
    def asking(self) -> PromptDefaults:
        return NO_PROMPT_DEFAULTS

    def description(self) -> str:
        among = counted(len(self.candidates), "sentence")
        return f"was asked to find each sentence's standard version among {among}"

    def by_name(self, raw: str) -> str | None:
        return raw if raw in self.candidates else None

    def unknown_label(self, raw: str) -> str:
        return f"{quoted(raw)} is not one of the standard sentences."

    @property
    def scoring_rules(self) -> dict[str, str]:
        return {"candidates": str(len(self.candidates))}

    @property
    def answers_survive_translation(self) -> bool:
        return False
