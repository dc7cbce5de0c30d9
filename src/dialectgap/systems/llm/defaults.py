"""Find a prompt by name: one of NLI's or the paper's, a user's file, or the task's default."""

import json
from itertools import permutations
from pathlib import Path

from dialectgap.data.catalogue.entries import SOURCES
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.systems.llm.prompt_file import PromptFile, read_prompt_file
from dialectgap.systems.model import Model
from dialectgap.tasks.label import NLI
from dialectgap.tasks.task import Task

_FIVE = ("nli-zero", "nli-few", "qa-zero", "qa-few", "chain")
NAMES = (*_FIVE, "reason", *(f"paper:{name}" for name in _FIVE))
"""The prompts that were written for NLI. The first is its default."""


def find_prompt(options: Model, task: Task) -> tuple[str, Path | None, PromptFile]:
    """Return a prompt's name, its path if it is a user's file, and its keys."""
    name, asking = options.prompt, task.asking
    if (
        name is None
        and _takes_nli_prompts(task)
        and not (asking.prompt or asking.names or asking.answer_tag)
    ):
        name = NAMES[0]
    if name is None:
        template = asking.prompt or task.default_template(in_json=options.answer == "json")
        return "default", None, PromptFile(template=template)
    if name not in NAMES:
        path = _find_file(name)
        return path.stem, path, read_prompt_file(path)
    if not _takes_nli_prompts(task):
        raise InputError(
            f'Prompt "{name}" is for NLI, and this benchmark has another task or other labels. '
            "Leave out --prompt to get one that fits, or pass a prompt file."
        )
    return name, None, _nli_prompt(name)


def _find_file(name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"Prompt {quoted(name, 200)} is not a file, nor one of {', '.join(NAMES)}."
            f"{suggestion(name, NAMES)}"
        )
    return path.resolve()


def _takes_nli_prompts(task: Task) -> bool:
    """Tell whether the prompts in NAMES fit a task."""
    return task.has_classes and (task.fields, task.labels) == (NLI.fields, NLI.labels)


def _nli_prompt(name: str) -> PromptFile:
    """Return the prompt with one of the NAMES."""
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


def readable_answers(task: Task) -> dict[str, str]:
    """Return each label's answer string, made from its readable name if it has one."""
    names = task.label_names()
    # Without a full stop, "card" would always be likelier than "card lost".
    stop = "." if any(b.startswith(a) for a, b in permutations(names.values(), 2)) else ""
    return {label: f" {name}{stop}" for label, name in names.items()}
