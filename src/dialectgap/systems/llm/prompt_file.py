"""The prompt file: its keys and its template, and the checks that they fit a task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from dialectgap.errors import InputError, quoted
from dialectgap.storage.toml import TomlTable, read_toml, validate
from dialectgap.systems.model import AnswerMode
from dialectgap.tasks.example import Texts
from dialectgap.tasks.replies.stated import answer_key, as_listed
from dialectgap.tasks.task import Task, template_fields

FORMAT = 1


class PromptFile(TomlTable):
    """The keys of a prompt file, described in docs/reference.md."""

    format: Literal[1] = 1
    template: str
    answers: dict[str, str] | None = None
    answer: AnswerMode = "score"
    chat_template: bool = True
    max_new_tokens: int | None = Field(default=None, ge=1)
    temperature: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    seed: int = 0
    answer_tag: str | None = None
    answer_pattern: str | None = None
    score: Literal["letters", "options"] = "letters"
    normalise_length: bool = False

    @property
    def places_answer(self) -> bool:
        """Whether the file says where the answer stands in a reply."""
        return bool(self.answer_tag or self.answer_pattern)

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


@dataclass(frozen=True)
class Template:
    """A text with fields that fit a task. `check_template` makes one."""

    text: str
    task: Task
    used: frozenset[str]
    """The fields that it has."""

    @property
    def item_opening(self) -> str:
        """What stands before the first text on its line, such as `Premise: `."""
        before, found, _ = self.text.partition(f"{{{self.task.fields[0]}}}")
        return before.rpartition("\n")[2] if found else ""

    def fill(self, texts: Texts, answers: Mapping[str, str]) -> str:
        """Return the text with an item's texts and its answer strings in it."""
        values = {"labels": ", ".join(map(as_listed, answers.values()))}
        if self.task.has_options:
            options = self.task.options_of(texts).items()
            values["choices"] = "\n".join(f"{letter}. {option}" for letter, option in options)
        return self.text.format_map(values | dict(zip(self.task.fields, texts, strict=True)))

    def check_shows_options(self, origin: object) -> None:
        """Raise InputError if the task has options, and the model would not see them."""
        if self.task.has_options and self.used.isdisjoint({"choices", self.task.fields[-1]}):
            raise InputError(
                f"{origin}: the template lacks {{choices}}, so the model would not see the "
                'options. Add it, or have a local model score them with score = "options" in a '
                "prompt file."
            )


def check_template(text: str, task: Task, origin: object) -> Template:
    """Return the template. Raises InputError if it has an unknown field, or leaves out a text."""
    questions = task.questions
    options = task.fields[len(questions) :]
    if len(questions) == 1:
        # Doubled braces are matched too, so that {{text}} stays as it is.
        own = {"{text}": f"{{{questions[0]}}}"}
        text = re.sub(r"\{\{|\}\}|\{text\}", lambda found: own.get(found[0], found[0]), text)
    wanted = (*questions, "choices") if options else questions
    remedy = (
        f"It must hold {' and '.join(f'{{{field}}}' for field in wanted)}; "
        "write any other brace twice."
    )
    known = (*wanted, *options, *(["labels"] if task.labels else []))
    found = template_fields(text, known, f"{origin}: the template", remedy)
    needed = questions if "choices" in found or set(options).isdisjoint(found) else task.fields
    if missing := [field for field in needed if field not in found]:
        raise InputError(f"{origin}: the template lacks {{{missing[0]}}}. {remedy}")
    return Template(text, task, frozenset(found))
