"""A prompt with its settings: how an item is asked, and how that is signed."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dialectgap.backends.decoding import Decoding
from dialectgap.errors import InputError
from dialectgap.runs.records import SystemCard
from dialectgap.storage.files import digest
from dialectgap.storage.toml import validate
from dialectgap.systems.llm.defaults import NAMES, find_prompt, readable_answers
from dialectgap.systems.llm.prompt_file import (
    PromptFile,
    Template,
    answers_by_label,
    check_template,
)
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Texts
from dialectgap.tasks.replies.reader import answer_schema
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_PARSER = 3
"""Stands in a generating system's identity for the rules by which its replies are read."""


@dataclass(frozen=True)
class Prompt:
    """A checked prompt for one task, with the user's options applied."""

    name: str
    path: Path | None
    task: Task
    template: Template
    answers: Mapping[str, str]
    """Each label's answer string, in the task's order. Open answers have none."""
    chat: bool
    decoding: Decoding | None
    """None where the answers are scored."""
    answer_tag: str | None
    answer_pattern: str | None
    allows_reasoning: bool
    """The model may write more than the answer."""
    as_in_paper: bool
    """A reply must begin with a label, and no second question is asked."""
    scores_options: bool
    """The options' own texts are scored, in place of their letters."""
    normalise_length: bool

    def fill(self, texts: Texts) -> str:
        """Return the template with an item's texts in it."""
        return self.template.fill(texts, self.answers_of(texts))

    def continuations(self, texts: Texts) -> dict[str, str]:
        """Return the text that is scored for each of an item's labels."""
        options = self._scored_options(texts).items()
        return {letter: f" {option}" for letter, option in options} or self.answers_of(texts)

    def comparable(self, texts: Texts, log_likelihoods: Mapping[str, float]) -> dict[str, float]:
        """Return the scores of which the highest wins: per character, if the prompt says so."""
        if not self.normalise_length:
            return dict(log_likelihoods)
        options = self._scored_options(texts).items()
        return {letter: log_likelihoods[letter] / len(option) for letter, option in options}

    def answers_of(self, texts: Texts) -> dict[str, str]:
        """Return the answer string of each label that an item has."""
        return {label: self.answers[label] for label in self.task.labels_of(texts)}

    def _scored_options(self, texts: Texts) -> dict[str, str]:
        if self.scores_options:
            return self.task.options_of(texts)
        return {}

    def card(self, name: str, identity: Mapping[str, Any], options: Model) -> SystemCard:
        """Return the card of the model with this name and identity when it gets this prompt."""
        asking: dict[str, object] = {
            "prompt": digest([self.template.text, self.answers, self.chat]),
            "answer": "score",
        }
        if self.scores_options:
            asking["score"] = "options-per-character" if self.normalise_length else "options"
        if self.decoding:
            # The schema follows from the answers, which the prompt's hash covers.
            settings = replace(self.decoding, schema=None).identity
            mode = "json" if self.decoding.schema else "generate"
            asking |= {"answer": mode, **settings, "parser": _PARSER}
            reading = {"answer_tag": self.answer_tag, "answer_pattern": self.answer_pattern}
            reading["reading"] = "paper" if self.as_in_paper else None
            asking |= {key: value for key, value in reading.items() if value}
        recipe = replace(options, prompt=str(self.path)) if self.path else options
        return SystemCard(f"{name} + {self.name}", {**identity, **asking}, asdict(recipe))


def choose_prompt(options: Model, task: Task) -> Prompt:
    """Return the prompt that the options ask for. Raises InputError if it does not fit the task."""
    name, path, file = find_prompt(options, task)
    origin = path or ("asking.prompt" if options.prompt is None else name)
    template = check_template(file.template, task, origin)
    file = _with_settings(file, options, task)
    # A prompt that spells out the labels itself would not match their readable names.
    by_name = (path is None and name not in NAMES) or "labels" in template.used
    if by_name and task.labels and file.answers is None:
        file = file.model_copy(update={"answers": readable_answers(task)})
    answers = answers_by_label(file, task, origin)
    decoding = _decoding(file, options, answers)

    if file.score == "options" and not task.has_options:
        raise InputError(f'{origin}: score = "options" is for multiple choice. Remove it.')
    scores_options = file.score == "options" and not decoding
    if not scores_options:
        template.check_shows_options(origin)
    reasons = task.has_open_answers or file.places_answer or (name == "reason" and path is None)
    if reasons and not decoding:
        log.warning(
            "This prompt asks for more than the answer, which scoring leaves no room for. "
            "Use --answer generate for that."
        )
    return Prompt(
        name=name,
        path=path,
        task=task,
        template=template,
        answers=answers,
        chat=file.chat_template,
        decoding=decoding,
        answer_tag=None if file.answer == "json" else file.answer_tag,
        answer_pattern=None if file.answer == "json" else file.answer_pattern,
        allows_reasoning=reasons,
        as_in_paper=path is None and name.startswith("paper:"),
        scores_options=scores_options,
        normalise_length=scores_options and file.normalise_length,
    )


def _with_settings(file: PromptFile, options: Model, task: Task) -> PromptFile:
    """Return a prompt's keys, overridden by the options, with defaults that suit the task."""
    is_open = task.has_open_answers
    # Items with open answers may ask for the tag in their own text, whatever the prompt is.
    takes_tag = not file.places_answer and (is_open or not options.prompt)
    tag = task.asking.answer_tag if takes_tag else None
    defaults: dict[str, object] = {"answer_tag": tag}
    if is_open or tag or file.places_answer:
        defaults["answer"] = "generate"
    given = {
        k: v for k, v in asdict(options).items() if k in PromptFile.model_fields and v is not None
    }
    keys = defaults | file.model_dump(exclude_unset=True) | given
    if is_open and keys["answer"] == "score":
        raise InputError(
            "This benchmark's answers are open, so there is no list of them to score. Use "
            "--answer generate."
        )
    if task.writes_text and keys["answer"] == "json":
        raise InputError("--answer json does not apply: here the whole reply is the answer.")
    return validate(PromptFile, keys, "asking" if tag else "The options")


def _decoding(file: PromptFile, options: Model, answers: Mapping[str, str]) -> Decoding | None:
    if file.answer == "score" and options.base_url is None:  # A server can only generate.
        because = "the answers are scored; add --answer generate"
        options.refuse("max_new_tokens", "temperature", "seed", because=because)
        return None
    seed = file.seed if file.temperature else 0  # Greedy decoding uses no seed.
    if file.answer != "json":
        return Decoding(file.max_new_tokens, file.temperature, seed)
    if options.base_url is None:
        local = "is held to the answers by --answer score" if answers else "takes --answer generate"
        raise InputError(
            f"--answer json needs a server, named with --base-url. A local model {local}."
        )
    if not file.chat_template:
        raise InputError(
            "--answer json works only in a chat, and this prompt has no chat template. "
            "Add --chat-template."
        )
    return Decoding(file.max_new_tokens, file.temperature, seed, answer_schema(answers.values()))
