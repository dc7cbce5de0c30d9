"""Match the outputs of a classifier's head to a task's labels."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dialectgap.backends.adapter import head_size, tensor_shapes
from dialectgap.backends.checkpoint import CONFIG, Checkpoint
from dialectgap.errors import InputError
from dialectgap.systems.model import Model
from dialectgap.tasks.label import NLI, label_key, not_entailment
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_ANOTHER_MODEL = (
    "Choose a --model that was trained for this task, or an LLM, or make one with "
    "`dialectgap train`."
)


@dataclass(frozen=True)
class Head:
    """What each output of a classifier means."""

    names: tuple[str, ...]
    """The model's own names, in the task's spelling where it has them."""
    labels: tuple[str, ...]
    """The label that each output counts as. Several outputs may share one."""
    notes: tuple[str, ...] = ()
    """What a reader of the results should know about that."""

    def probabilities(self, outputs: Sequence[float]) -> dict[str, float]:
        """Return each label's probability: the sum over its outputs."""
        summed = dict.fromkeys(self.labels, 0.0)
        for label, probability in zip(self.labels, outputs, strict=True):
            summed[label] += probability
        return summed


def match_head(checkpoint: Checkpoint, options: Model, task: Task) -> Head:
    """Return a classifier's head, matched to the task's labels by name or by `options.labels`.

    The head may know more labels than a test set uses, unless the task's labels are a closed set.
    Raises InputError if it lacks a label, or was evidently trained for another task.
    """
    written = _configured_names(checkpoint, options.allow_pickle)
    names, given = _in_task_spelling(written, task), options.labels
    has = f"{checkpoint.name} has {len(names)} outputs ({_listed(written)})"
    needed = f"the task has {len(task.labels)} labels: {_listed(task.labels)}"
    by_name = _folded_onto_two_way(names, task) or names
    labels = by_name if given is None else _in_task_spelling(given, task)
    named = not all(re.fullmatch(r"(label_)?\d+", name) for name in names)
    unrelated = named and not _covers(by_name, task)

    if unrelated and NLI.labels[0] in names and len(task.fields) != len(NLI.fields):
        raise InputError(
            f"{has}, so it is an NLI model, which compares two texts. But {needed}. "
            f"{_ANOTHER_MODEL} If those names are out of date, correct id2label in its config.json."
        )
    if len(names) < len(task.labels):
        raise InputError(f"{has}, but {needed}. {_ANOTHER_MODEL}")
    if len(labels) != len(names):
        raise InputError(f"{has}, but --model-labels names {len(labels)}. Name one for each.")
    if given is not None and not _covers(labels, task):
        only = ", and no other" if task.convention else ""
        raise InputError(f"--model-labels must name each of {_listed(task.labels)}{only}.")
    if not _covers(labels, task):
        # No list is offered: only the user knows the order, and a guess would be pasted.
        how = "--model-labels takes the task's label for each output, in the model's own order."
        how += " Outputs that share a label are summed." if len(names) > len(task.labels) else ""
        caveat = f"{_ANOTHER_MODEL} Only if these are the same classes under other names: "
        raise InputError(f"{has}, but {needed}. {caveat if named else ''}{how}")

    pairs = _listed([f"{a} as {b}" for a, b in zip(written, labels, strict=True)])
    notes = []
    if given is None and checkpoint.base and not checkpoint.file(CONFIG):
        notes.append("The adapter names no labels, so those of its base model are assumed.")
    if labels == by_name and len(set(labels)) < len(labels):
        notes.append(f"The model's probabilities are summed, counting {pairs}.")
    elif labels != by_name and unrelated:
        notes.append(
            f"--model-labels renames the model's outputs, counting {pairs}. The scores mean "
            "nothing unless those are the same classes."
        )
        log.warning(notes[-1])
    elif labels != by_name and _covers(by_name, task):
        log.warning(f"{has}, and --model-labels overrides those names, counting {pairs}.")
    return Head(names, labels, tuple(notes))


def _configured_names(checkpoint: Checkpoint, allow_pickle: bool) -> list[str]:
    names = checkpoint.config.get("id2label") or {}
    # transformers leaves its default, two unnamed labels, out of the file.
    size = len(names) or checkpoint.config.get("num_labels", 2)
    if checkpoint.adapter is not None:
        size = head_size(tensor_shapes(checkpoint, allow_pickle)) or size
    if len(names) != size:
        return [f"LABEL_{n}" for n in range(size)]
    return [str(names[number]) for number in sorted(names, key=int)]


def _folded_onto_two_way(names: Sequence[str], task: Task) -> tuple[str, ...] | None:
    """Return an NLI head's labels on a set that only tells entailment from its absence."""
    absence = not_entailment(task.labels)
    nli = set(map(NLI.by_name, names)) == set(NLI.labels) or not_entailment(names)
    if not (absence and nli):
        return None
    return tuple(name if name in task.labels else absence for name in names)


def _covers(labels: Sequence[str], task: Task) -> bool:
    return set(labels) == set(task.labels) if task.convention else set(labels) >= set(task.labels)


def _in_task_spelling(names: Sequence[str], task: Task) -> tuple[str, ...]:
    return tuple(task.by_name(name) or label_key(name) for name in names)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", …" if names[12:] else "")
