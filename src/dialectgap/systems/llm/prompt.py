"""Prompts: the built-in ones, the paper's and users' files, each with its own settings."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any

from dialectgap.backends.decoding import Decoding, Reply
from dialectgap.data.catalogue.entries import SOURCES
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.runs.records import FIRST_READER, Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.storage.toml import validate
from dialectgap.systems.llm.prompt_file import (
    PromptFile,
    answers_by_label,
    check_fields,
    read_prompt_file,
)
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.label import NLI
from dialectgap.tasks.replies.place import AnswerPlace, answer_schema
from dialectgap.tasks.replies.reader import VERSION, ReplyReader
from dialectgap.tasks.replies.thinking import open_thought
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_SCORER = "score-2"
"""The reader of scores. Unlike the first, it scores where the chat template puts an answer."""
_JSON_TOKENS = 32
"""Room for the braces, the key and white space around an answer in JSON."""
_FIVE = ("nli-zero", "nli-few", "qa-zero", "qa-few", "chain")
_BUILT_IN: dict[Task, tuple[str, ...]] = {
    NLI: (*_FIVE, "reason", *(f"paper:{name}" for name in _FIVE))
}
"""The prompts that were written for a task. The first is its default."""
NAMES = tuple(name for names in _BUILT_IN.values() for name in names)


@dataclass(frozen=True)
class Prompt:
    """A checked prompt for one task, with the user's options applied."""

    name: str
    path: Path | None
    fields: tuple[str, ...]
    template: str
    answers: Mapping[str, str]
    """Each label's answer string, in the task's order."""
    chat: bool
    decoding: Decoding | None
    """None where the answers are scored."""
    place: AnswerPlace | None = None

    def fill(self, texts: Texts) -> str:
        """Return the template with an item's texts in it."""
        return self.template.format_map(dict(zip(self.fields, texts, strict=True)))

    @property
    def reader(self) -> str:
        """The name that a run records for the way in which this prompt's answers are read."""
        if not self.decoding:
            return _SCORER
        return f"{VERSION}-{digest(asdict(self.place))[:8]}" if self.place else str(VERSION)

    @cached_property
    def _reply_reader(self) -> ReplyReader:
        # What stands before the first text on its line, such as "Premise: ".
        item_opening = self.template.partition(f"{{{self.fields[0]}}}")[0].rpartition("\n")[2]
        return ReplyReader(self.answers, item_opening, self.place)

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
        reply = ("" if self.chat else open_thought(self.template)) + (saved.reply or "")
        return replace(saved, label=self._reply_reader.label(reply, cut_off=saved.out_of_tokens))

    def card(self, name: str, identity: Mapping[str, Any], options: Model) -> SystemCard:
        """Return the card of the model with this name and identity when it gets this prompt."""
        asking: dict[str, object] = {
            "prompt": digest([self.template, self.answers, self.chat]),
            "answer": "score",
        }
        if self.decoding:
            # The schema follows from the answers, which the prompt's hash covers.
            settings = replace(self.decoding, schema=None).identity
            mode = "json" if self.decoding.schema else "generate"
            asking |= {"answer": mode, **settings, "parser": FIRST_READER}
        recipe = replace(options, prompt=str(self.path)) if self.path else options
        return SystemCard(f"{name} + {self.name}", {**identity, **asking}, asdict(recipe))


def choose_prompt(options: Model, task: Task) -> Prompt:
    """Return the prompt that the options ask for. Raises InputError if it does not fit the task."""
    own, path = _BUILT_IN.get(task, ()), None
    name = next(iter(own), None) if options.prompt is None else options.prompt
    if name is None:
        name, file = "default", _generic(task)
    elif name in own:
        file = _built_in(name)
    elif name in NAMES:
        raise InputError(
            f'Prompt "{name}" is for NLI, and this benchmark has other labels. Leave out '
            "--prompt to have one built from them, or pass a prompt file."
        )
    else:
        path = _find(name)
        name, file = path.stem, read_prompt_file(path)
    check_fields(file.template, task, path or name)
    answers = answers_by_label(file, task, path or name)

    given = {
        k: v for k, v in asdict(options).items() if k in PromptFile.model_fields and v is not None
    }
    file = validate(PromptFile, file.model_dump() | given, "The options")
    decoding = _decoding(file, options, answers)
    if not decoding and (file.place or (name == "reason" and path is None)):
        log.warning(
            "This prompt asks for more than the answer, which scoring leaves no room for. "
            "Use --answer generate for that."
        )
    place = None if file.answer == "json" else file.place
    return Prompt(
        name, path, task.fields, file.template, answers, file.chat_template, decoding, place
    )


def _decoding(file: PromptFile, options: Model, answers: Mapping[str, str]) -> Decoding | None:
    if file.answer == "score" and options.base_url is None:  # A server can only generate.
        because = "the answers are scored; add --answer generate"
        options.refuse("max_new_tokens", "temperature", "seed", because=because)
        return None
    seed = file.seed if file.temperature else 0  # Greedy decoding uses no seed.
    if file.answer != "json":
        return Decoding(file.max_new_tokens, file.temperature, seed)
    if options.base_url is None:
        raise InputError(
            "--answer json needs a server, named with --base-url. A local model is held to the "
            "answers by --answer score."
        )
    if not file.chat_template:
        raise InputError(
            "--answer json works only in a chat, and this prompt has no chat template. "
            "Add --chat-template."
        )
    room = _JSON_TOKENS + max(len(answer.encode()) for answer in answers.values())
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


def _built_in(name: str) -> PromptFile:
    if not name.startswith("paper:"):
        return read_prompt_file(Path(__file__).parent / "prompts" / f"{name}.toml")
    config = json.loads(SOURCES["xnlivar"].fetch_named("prompts").read_bytes())
    wording = config["prompts"]["trilabel"][name.removeprefix("paper:")]["preffix"]
    # The layout and the settings are those of the authors' script, for Basque and Spanish alike.
    layout = " {premise} -> {hypothesis}: "
    if name == "paper:chain":
        layout = "\n Premisa: {premise}\n Hipotesia: {hypothesis}\n Answer: "
    return PromptFile(
        template=wording + layout,
        answers={label: f" <{label}>" for label in NLI.labels},
        answer="generate",
        chat_template=False,
        max_new_tokens=5,
        temperature=0.3,
        seed=5,
    )


def _generic(task: Task) -> PromptFile:
    subject = "text" if len(task.fields) == 1 else "pair of texts"
    labels = ", ".join(task.labels).replace("{", "{{").replace("}", "}}")
    texts = "".join(f"{field.capitalize()}: {{{field}}}\n" for field in task.fields)
    # Without a full stop, "card" would always be likelier than "card lost".
    stop = "." if any(b.startswith(a) for a, b in permutations(task.labels, 2)) else ""
    return PromptFile(
        template=f"Classify the {subject}. Reply with one of these labels and nothing else: "
        f"{labels}.\n\n{texts}Label:",
        answers={label: f" {label}{stop}" for label in task.labels},
    )
