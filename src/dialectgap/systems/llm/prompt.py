"""A prompt with its settings: how an item is asked, and how the answer is found."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dialectgap.backends.decoding import Decoding, Reply
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.storage.toml import validate
from dialectgap.systems.llm.defaults import (
    NAMES,
    nli_prompt,
    readable_answers,
    takes_nli_prompts,
)
from dialectgap.systems.llm.prompt_file import PromptFile, answers_by_label, read_prompt_file
from dialectgap.systems.llm.template import Template, check_template
from dialectgap.systems.model import Model
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.replies.open_answer import read_open_answer
from dialectgap.tasks.replies.place import AnswerPlace, answer_schema
from dialectgap.tasks.replies.reader import VERSION, ChoiceReader, ReplyReader
from dialectgap.tasks.replies.thinking import open_thought
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_JSON_TOKENS = 32
"""Room for the braces, the key and white space around an answer in JSON."""
_REASONING_TOKENS = 512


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
    place: AnswerPlace | None
    scores_options: bool
    """The options' own texts are scored, in place of their letters."""
    normalise_length: bool

    def fill(self, texts: Texts) -> str:
        """Return the template with an item's texts in it."""
        return self.template.fill(texts, self._answers_of(texts))

    def continuations(self, texts: Texts) -> dict[str, str]:
        """Return the text that is scored for each of an item's labels."""
        options = self._scored_options(texts).items()
        return {letter: f" {option}" for letter, option in options} or self._answers_of(texts)

    def comparable(self, texts: Texts, log_likelihoods: Mapping[str, float]) -> dict[str, float]:
        """Return the scores of which the highest wins: per character, if the prompt says so."""
        if not self.normalise_length:
            return dict(log_likelihoods)
        options = self._scored_options(texts).items()
        return {letter: log_likelihoods[letter] / len(option) for letter, option in options}

    def decoding_for(self, texts: Texts) -> Decoding:
        """Return the settings for generating, with a schema that fits this item if there is one."""
        assert self.decoding
        if self.decoding.schema is None:
            return self.decoding
        return replace(self.decoding, schema=answer_schema(self._answers_of(texts).values()))

    def _answers_of(self, texts: Texts) -> dict[str, str]:
        return {label: self.answers[label] for label in self.task.labels_of(texts)}

    def _scored_options(self, texts: Texts) -> dict[str, str]:
        if self.scores_options:
            return self.task.options_of(texts)
        return {}

    @cached_property
    def _label_reader(self) -> ReplyReader:
        return ReplyReader(self.answers, self.template.item_opening, self.place)

    def _answer_in(self, reply: str, texts: Texts, *, cut_off: bool) -> str | None:
        task, opening = self.task, self.template.item_opening
        if isinstance(task, AnswerTask):
            return read_open_answer(reply, task, self.place, opening, texts[0], cut_off=cut_off)
        if isinstance(task, ChoiceTask):
            letters, options = self._answers_of(texts), task.options_of(texts)
            return ChoiceReader(letters, options, opening, self.place).label(reply, cut_off=cut_off)
        return self._label_reader.label(reply, cut_off=cut_off)

    def read(self, item: Item, reply: Reply) -> Prediction:
        """Return the prediction that a generated reply makes."""
        return self.reread(
            Prediction.of(
                item,
                None,
                reply=reply.text,
                out_of_tokens=reply.out_of_tokens,
                refused=reply.refused,
                tokens=reply.tokens,
            )
        )

    def reread(self, saved: Prediction) -> Prediction:
        """Return a prediction with the label that its reply gives."""
        # Without a chat template, the reply continues the prompt itself.
        reply = ("" if self.chat else open_thought(self.template.text)) + (saved.reply or "")
        return replace(
            saved, label=self._answer_in(reply, saved.texts, cut_off=saved.out_of_tokens)
        )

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
            asking |= {"answer": mode, **settings, "parser": VERSION}
        recipe = replace(options, prompt=str(self.path)) if self.path else options
        return SystemCard(f"{name} + {self.name}", {**identity, **asking}, asdict(recipe))


def choose_prompt(options: Model, task: Task) -> Prompt:
    """Return the prompt that the options ask for. Raises InputError if it does not fit the task."""
    name, path, file = _look_up(options, task)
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
    if not decoding and (file.place or (name == "reason" and path is None)):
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
        place=None if file.answer == "json" else file.place,
        scores_options=scores_options,
        normalise_length=scores_options and file.normalise_length,
    )


def _look_up(options: Model, task: Task) -> tuple[str, Path | None, PromptFile]:
    """Return a prompt's name, its path if it is a user's file, and its keys."""
    name, asking = options.prompt, task.asking
    if (
        name is None
        and takes_nli_prompts(task)
        and not (asking.prompt or asking.names or asking.answer_tag)
    ):
        name = NAMES[0]
    if name is None:
        template = asking.prompt or task.default_template(in_json=options.answer == "json")
        return "default", None, PromptFile(template=template)
    if name not in NAMES:
        path = _find(name)
        return path.stem, path, read_prompt_file(path)
    if not takes_nli_prompts(task):
        raise InputError(
            f'Prompt "{name}" is for NLI, and this benchmark has another task or other labels. '
            "Leave out --prompt to get one that fits, or pass a prompt file."
        )
    return name, None, nli_prompt(name)


def _with_settings(file: PromptFile, options: Model, task: Task) -> PromptFile:
    """Return a prompt's keys, overridden by the options, with defaults that suit the task."""
    is_open = task.has_open_answers
    # Only an open answer is still found in a reply to a prompt that did not ask for the tag.
    tag = task.asking.answer_tag if not file.place and (is_open or not options.prompt) else None
    defaults: dict[str, object] = {}
    if is_open or tag:
        defaults = {"answer_tag": tag, "max_new_tokens": _REASONING_TOKENS}
    if defaults or file.place:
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
    room = _JSON_TOKENS + max((len(answer.encode()) for answer in answers.values()), default=0)
    limit = options.max_new_tokens or max(file.max_new_tokens, room)
    return Decoding(limit, file.temperature, seed, answer_schema(answers.values()))


def _find(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"Prompt {quoted(name, 200)} is not a file, nor one of {', '.join(NAMES)}."
            f"{suggestion(name, NAMES)}"
        )
    return path.resolve()
