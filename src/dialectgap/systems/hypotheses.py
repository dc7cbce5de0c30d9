"""Turn an item into a premise and one hypothesis for each answer, for an NLI model to judge."""

import json
from dataclasses import dataclass

import regex

from dialectgap.errors import InputError, quoted
from dialectgap.storage.files import digest
from dialectgap.tasks.example import Texts
from dialectgap.tasks.task import Task, template_fields

_FOR_LABELS = "This example is {label}."  # As in transformers' pipeline.
_FOR_OPTIONS = "The answer is: {label}"
_WORD_BREAK = regex.compile(r"_|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")


@dataclass(frozen=True)
class Hypotheses:
    """A checked template, and the words that it gets for each label."""

    task: Task
    template: str
    premise: tuple[str, ...]
    """The texts that make up the premise: those that the template does not name."""
    names: dict[str, str]
    """Each label's name. It is empty for a choice task, whose items bring their own options."""

    def pairs(self, texts: Texts) -> dict[str, Texts]:
        """Return the premise and the hypothesis for each of an item's possible answers."""
        named = dict(zip(self.task.fields, texts, strict=True))
        premise = " ".join(named[field] for field in self.premise if named[field])
        words = self.names or self.task.options_of(texts)
        return {
            answer: (premise, self.template.format_map({**named, "label": text}))
            for answer, text in words.items()
        }

    def identity(self) -> dict[str, str]:
        """Return hashes of the wording, for the system's identity."""
        names = {"names": digest(sorted(self.names.items()))} if self.names else {}
        return {"hypothesis": digest(self.template), **names}


def hypotheses_for(task: Task, template: str | None = None) -> Hypotheses:
    """Return the hypotheses of this template, or else of the benchmark's or the default one.

    Raises InputError for a wrong template, and for labels that cannot be put into words.
    """
    origin = "The benchmark's asking.hypothesis" if template is None else "--hypothesis"
    if task.has_options:
        fields, usual, names = task.questions, _FOR_OPTIONS, {}
    else:
        fields, usual, names = task.fields, _FOR_LABELS, _label_names(task)
    if template is None:
        template = task.asking.hypothesis or usual
    template, used = _parse(template, fields, origin)
    if not (premise := tuple(field for field in fields if field not in used)):
        raise InputError(
            f"{origin} names every text of an item, so none is left for the premise. Take one out."
            if fields
            else "--zero-shot needs a premise, and these items have no text but their options."
        )
    return Hypotheses(task, template, premise, names)


def readable(label: str) -> str:
    """Return `play music` for `PlayMusic`, and `cancel alarm` for `alarm/cancel_alarm`."""
    parts = [_WORD_BREAK.sub(" ", part).lower().split() for part in label.split("/")]
    group, *rest = parts
    repeated = {form for part in rest for word in part for form in (word, word.removesuffix("s"))}
    return "/".join(" ".join(part) for part in (rest if set(group) <= repeated else parts) if part)


def _label_names(task: Task) -> dict[str, str]:
    given = dict(task.asking.names)
    names = {label: given.get(label) or readable(task.spelling(label)) for label in task.labels}
    wordless = (n for n in names if not regex.search(r"\p{L}", names[n].removeprefix("label ")))
    if unnamed := [label for label in wordless if not given.get(label)]:
        fault = f"The label {quoted(unnamed[0])} is not a word"
        raise InputError(
            f"{fault}, so a hypothesis cannot say what it means. {_how_to_name(unnamed)}"
        )
    for name in names.values():
        if (alike := [label for label in names if names[label] == name])[1:]:
            fault = f"The labels {' and '.join(map(quoted, alike))} are both called {quoted(name)}"
            raise InputError(f"{fault}, so no hypothesis tells them apart. {_how_to_name(alike)}")
    return names


def _how_to_name(labels: list[str]) -> str:
    table = ", ".join(f'{json.dumps(label, ensure_ascii=False)} = "…"' for label in labels[:12])
    return (
        "Write words in the label column, or name each label in a benchmark file: "
        f"asking.names = {{ {table} }}"
    )


def _parse(template: str, fields: tuple[str, ...], origin: str) -> tuple[str, list[str]]:
    """Return the template with `{label}` in place of the pipeline's `{}`, and its fields."""
    known = "label", *fields
    remedy = (
        f"It may have {', '.join(f'{{{name}}}' for name in known)}; write any other brace twice."
    )
    # Doubled braces are matched too, so that {{}} stays as it is.
    template = regex.sub(r"\{\{|\}\}|(\{\})", lambda m: "{label}" if m[1] else m[0], template)
    used = template_fields(template, known, origin, remedy)
    if "label" not in used:
        raise InputError(
            f"{origin} lacks {{label}}, so every answer would get the same hypothesis. "
            'Write one such as "This text is about {label}."'
        )
    return template, used
