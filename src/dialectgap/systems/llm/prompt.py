"""Prompts: the built-in ones, the paper's and users' files, each with its own settings."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import permutations
from pathlib import Path
from string import Formatter
from typing import Any, Literal

from pydantic import Field

from dialectgap.backends.decoding import Decoding, Reply
from dialectgap.data.catalogue.entries import SOURCES
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.storage.toml import Section, read_toml, validate
from dialectgap.systems.model import AnswerMode, Model
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.label import NLI
from dialectgap.tasks.replies import VERSION, ReplyParser, answer_key
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

FORMAT = 1
_FIVE = ("nli-zero", "nli-few", "qa-zero", "qa-few", "chain")
_BUILT_IN = {NLI: (*_FIVE, "reason", *(f"paper:{name}" for name in _FIVE))}
"""The prompts that were written for a task. The first is its default."""
NAMES = tuple(name for names in _BUILT_IN.values() for name in names)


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

    def fill(self, texts: Texts) -> str:
        """Return the template with an item's texts in it."""
        return self.template.format_map(dict(zip(self.fields, texts, strict=True)))

    @property
    def _item_opening(self) -> str:
        """What stands before the first text on its line, such as `Premise: `."""
        return self.template.partition(f"{{{self.fields[0]}}}")[0].rpartition("\n")[2]

    def read(self, item: Item, reply: Reply) -> Prediction:
        """Return the prediction that a generated reply makes."""
        return Prediction.of(
            item,
            ReplyParser(self.answers, self._item_opening).label(
                reply.text, cut_off=reply.out_of_tokens
            ),
            reply=reply.text,
            out_of_tokens=reply.out_of_tokens,
            refused=reply.refused,
            tokens=reply.tokens,
        )

    def card(self, name: str, identity: Mapping[str, Any], options: Model) -> SystemCard:
        """Return the card of the model with this name and identity when it gets this prompt."""
        asking: dict[str, object] = {
            "prompt": digest([self.template, self.answers, self.chat]),
            "answer": "score",
        }
        if self.decoding:
            asking |= {"answer": "generate", **self.decoding.identity, "parser": VERSION}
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
        name, file = path.stem, _read(path)
    _check_fields(file.template, task, path or name)

    given = {
        k: v for k, v in asdict(options).items() if k in PromptFile.model_fields and v is not None
    }
    file = validate(PromptFile, file.model_dump() | given, "The options")
    decoding = None
    if file.answer == "generate":
        seed = file.seed if file.temperature else 0  # Greedy decoding uses no seed.
        decoding = Decoding(file.max_new_tokens, file.temperature, seed)
    else:
        because = "the answers are scored; add --answer generate"
        options.refuse("max_new_tokens", "temperature", "seed", because=because)
        if name == "reason" and path is None:
            log.warning("Scoring leaves no room to reason. Leave out --answer score for that.")
    answers = _answers(file, task, path or name)
    return Prompt(name, path, task.fields, file.template, answers, file.chat_template, decoding)


def _find(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"Prompt {quoted(name, 200)} is not a file, nor one of {', '.join(NAMES)}."
            f"{suggestion(name, NAMES)}"
        )
    return path.resolve()


def _read(path: Path) -> PromptFile:
    return validate(PromptFile, read_toml(path, FORMAT), path)


def _built_in(name: str) -> PromptFile:
    if not name.startswith("paper:"):
        return _read(Path(__file__).parent / "prompts" / f"{name}.toml")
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


def _check_fields(template: str, task: Task, origin: object) -> None:
    remedy = (
        f"It must hold {' and '.join(f'{{{field}}}' for field in task.fields)}; "
        "write any other brace twice."
    )
    try:
        parts = list(Formatter().parse(template))
    except ValueError as error:
        raise InputError(f"{origin}: the template has a lone brace. {remedy}") from error
    found = [
        name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, name, spec, conversion in parts
        if name is not None
    ]
    if unknown := [name for name in found if name not in task.fields]:
        raise InputError(
            f"{origin}: the template has the unknown field {quoted(f'{{{unknown[0]}}}')}."
            f"{suggestion(unknown[0], task.fields)} {remedy}"
        )
    if missing := [field for field in task.fields if field not in found]:
        raise InputError(f"{origin}: the template lacks {{{missing[0]}}}. {remedy}")


def _answers(file: PromptFile, task: Task, origin: object) -> dict[str, str]:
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
