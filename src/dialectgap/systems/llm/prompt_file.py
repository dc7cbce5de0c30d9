"""The prompt file: its keys, and the checks that it fits a task."""

import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from dialectgap.errors import InputError, quoted
from dialectgap.storage.toml import Section, read_toml, validate
from dialectgap.systems.model import AnswerMode
from dialectgap.tasks.replies.mentions import answer_key
from dialectgap.tasks.replies.place import AnswerPlace
from dialectgap.tasks.task import Task

FORMAT = 1


class PromptFile(Section):
    """The keys of a prompt file, described in docs/formats.md."""

    format: Literal[1] = 1
    template: str
    answers: dict[str, str] | None = None
    answer: AnswerMode = "score"
    chat_template: bool = True
    max_new_tokens: int = Field(default=16, ge=1)
    temperature: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    seed: int = 0
    answer_tag: str | None = None
    answer_pattern: str | None = None
    score: Literal["letters", "options"] = "letters"
    normalise_length: bool = False

    @property
    def place(self) -> AnswerPlace | None:
        """Where the answer stands in a reply, if the file says so."""
        if self.answer_tag or self.answer_pattern:
            return AnswerPlace(self.answer_tag, self.answer_pattern)
        return None

    @field_validator("answer_tag")
    @classmethod
    def _is_a_name(cls, tag: str | None) -> str | None:
        if tag is not None and not re.fullmatch(r"[^\s<>/][^<>/\n]*", tag):
            raise ValueError(f'{quoted(tag)} is no tag name. For <answer>, write "answer"')
        return tag and tag.strip()

    @field_validator("answer_pattern")
    @classmethod
    def _has_one_group(cls, pattern: str | None) -> str | None:
        try:
            groups = 1 if pattern is None else re.compile(pattern).groups
        except (re.error, OverflowError) as error:
            raise ValueError(f"it is not a regular expression: {error}") from error
        if groups != 1:
            raise ValueError(
                f"it has {groups} groups. Put one around the answer, as in 'Answer: (.+)', and "
                "write any other as (?:…)"
            )
        return pattern

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.answer_tag and self.answer_pattern:
            raise ValueError("answer_tag and answer_pattern both place the answer. Keep one")
        return self

    @model_validator(mode="after")
    def _scores_one_thing(self) -> Self:
        if self.normalise_length and self.score != "options":
            raise ValueError('normalise_length needs score = "options"')
        if self.answers is not None and self.score == "options":
            raise ValueError('with score = "options", the options are the answers. Remove answers')
        return self


def read_prompt_file(path: Path) -> PromptFile:
    """Return a prompt file's keys. Raises InputError if one is wrong."""
    return validate(PromptFile, read_toml(path, FORMAT), path)


def answers_by_label(file: PromptFile, task: Task, origin: object) -> dict[str, str]:
    """Return each label's answer string. Raises InputError unless each has one of its own."""
    if task.has_open_answers:
        if file.answers is not None:
            raise InputError(f"{origin}: this benchmark's answers are open. Remove [answers].")
        return {}
    stated = {label: f" {label}" for label in task.labels} if file.answers is None else file.answers
    answers: dict[str, str] = {}
    for name, answer in stated.items():
        if (label := task.by_name(name)) is None:
            raise InputError(f"{origin}: answers: {task.unknown_label(name)}")
        if answers.setdefault(label, answer) != answer:
            raise InputError(f'{origin}: answers: "{label}" is listed twice. Keep one.')
    owners: dict[str, str] = {}
    for label in task.labels:
        if not answers.get(label, "").strip():
            raise InputError(f'{origin}: answers: "{label}" has none. Give every label an answer.')
        if (other := owners.setdefault(answer_key(answers[label]), label)) != label:
            raise InputError(
                f'{origin}: the answers for "{other}" and "{label}" cannot be told apart. '
                "Use different words for them, under [answers] in a prompt file."
            )
    # A pasted no-break space looks like a space, but would be scored as other tokens.
    return {label: answers[label].replace("\xa0", " ") for label in task.labels}
