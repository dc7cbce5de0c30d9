"""A prompt's template: the fields that it may have, and how an item fills them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import Formatter

from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.tasks.example import Texts
from dialectgap.tasks.replies.place import as_listed
from dialectgap.tasks.task import Task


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
    try:
        parts = list(Formatter().parse(text))
    except ValueError as error:
        raise InputError(f"{origin}: the template has a lone brace. {remedy}") from error
    found = [
        name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, name, spec, conversion in parts
        if name is not None
    ]
    known = (*wanted, *options, *(["labels"] if task.labels else []))
    if unknown := [name for name in found if name not in known]:
        raise InputError(
            f"{origin}: the template has the unknown field {quoted(f'{{{unknown[0]}}}')}."
            f"{suggestion(unknown[0], known)} {remedy}"
        )
    needed = questions if "choices" in found or set(options).isdisjoint(found) else task.fields
    if missing := [field for field in needed if field not in found]:
        raise InputError(f"{origin}: the template lacks {{{missing[0]}}}. {remedy}")
    return Template(text, task, frozenset(found))
