"""The prompts that users need not write: NLI's, the paper's, and one for each kind of task."""

import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import assert_never

from dialectgap.data.catalogue.entries import SOURCES
from dialectgap.systems.llm.prompt_file import PromptFile, read_prompt_file
from dialectgap.systems.llm.template import literal
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.asking import USUAL_ASKING
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.label import NLI, LabelTask
from dialectgap.tasks.score import ScoreTask
from dialectgap.tasks.task import Task, question_fields

_FIVE = ("nli-zero", "nli-few", "qa-zero", "qa-few", "chain")
NAMES = (*_FIVE, "reason", *(f"paper:{name}" for name in _FIVE))
"""The prompts that were written for NLI. The first is its default."""


def takes_nli_prompts(task: Task) -> bool:
    """Tell whether the prompts in NAMES fit a task."""
    return isinstance(task, LabelTask) and replace(task, asking=USUAL_ASKING) == NLI


def nli_prompt(name: str) -> PromptFile:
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
    names = _names(task)
    # Without a full stop, "card" would always be likelier than "card lost".
    stop = "." if any(b.startswith(a) for a, b in permutations(names.values(), 2)) else ""
    return {label: f" {name}{stop}" for label, name in names.items()}


def default_template(task: Task, *, in_json: bool) -> str:
    """Return a template for any task. `in_json` means that a reply can hold only the answer."""
    tag = None if in_json else task.asking.answer_tag
    in_tag = tag and literal(f" Put your answer between <{tag}> and </{tag}>.")
    texts = "".join(f"{field.capitalize()}: {{{field}}}\n" for field in question_fields(task))
    match task:
        case LabelTask():
            subject = "text" if len(task.fields) == 1 else "pair of texts"
            return (
                f"Classify the {subject}. Reply with one of these labels and nothing else: "
                f"{literal(', '.join(_names(task).values()))}.{in_tag or ''}\n\n{texts}Label:"
            )
        case ChoiceTask():
            return (
                "Choose the best option. Reply with its letter and nothing else."
                f"{in_tag or ''}\n\n{texts}{{choices}}\nAnswer:"
            )
        case AnswerTask():
            form = "one number" if task.match == "number" else "as few words as possible"
            comma = " Write decimals with a comma." if task.decimal == "," else ""
            ending = in_tag or ' End with a line that has "Final answer:" and the answer alone.'
            how = " Give the answer alone." if in_json else f" You may reason first.{ending}"
            return f"Answer with {form}.{comma}{how}\n\n{texts}Response:"
        case ScoreTask():
            raise AssertionError("open_system refuses an imported task")
        case _:
            assert_never(task)


def _names(task: Task) -> dict[str, str]:
    names = dict(task.asking.names)
    return {label: names.get(label, label) for label in task.labels}
