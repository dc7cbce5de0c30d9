"""Match the outputs of a classifier's head to a task's labels."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dialectgap.backends.adapter import head_size, tensor_shapes
from dialectgap.backends.checkpoint import CONFIG, Checkpoint
from dialectgap.errors import InputError
from dialectgap.systems.model import Model
from dialectgap.systems.remedies import (
    AN_LLM_CAN,
    NAME_THE_LABELS,
    USE_THE_DEFAULT_MODEL,
    UnfitModelError,
    nli_model_refused,
)
from dialectgap.tasks.label import NLI, label_key, not_entailment
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

ENTAILMENT = NLI.labels[0]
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
    written = configured_names(checkpoint, options.allow_pickle)
    needs_two_texts = _has_entailment(written) and len(task.fields) != len(NLI.fields)
    if not task.has_classes or (needs_two_texts and not task.labels):
        raise _has_no_fixed_labels(checkpoint, written, options, task)
    names, given = _in_task_spelling(written, task), options.labels
    has = _outputs(checkpoint, written)
    needed = f"the task has {len(task.labels)} labels: {_listed(task.labels)}"
    by_name = _folded_onto_two_way(names, task) or names
    labels = by_name if given is None else _in_task_spelling(given, task)
    too_few = len(names) < len(task.labels)
    unrelated = _are_named(names) and not _covers(by_name, task)

    nli = unrelated and _has_entailment(written) and not is_nli(task)
    if nli and (too_few or len(task.fields) != len(NLI.fields)):
        cause = (
            f"{has}, so it is an NLI model, which tells whether one text follows from another. "
            f"But {needed}. If the model's names are out of date, correct id2label in its "
            "config.json."
        )
        raise nli_model_refused(cause, task)
    if too_few:
        raise UnfitModelError(f"{has}, but {needed}. {_ANOTHER_MODEL}")
    _check_count(has, names, labels)
    if given is not None and not _covers(labels, task):
        only = ", and no other" if task.convention else ""
        raise InputError(f"--model-labels must name each of {_listed(task.labels)}{only}.")
    if not _covers(labels, task):
        raise _other_labels(f"{has}, but {needed}.", names, task)

    notes = []
    if given is None and checkpoint.base and not checkpoint.file(CONFIG):
        notes.append("The adapter names no labels, so those of its base model are assumed.")
    pairs = _listed([f"{a} as {b}" for a, b in zip(written, labels, strict=True)])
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


def nli_head(checkpoint: Checkpoint, options: Model) -> Head:
    """Return a head in which one output is entailment. Raises InputError for any other."""
    written = configured_names(checkpoint, options.allow_pickle)
    names, has = _in_nli_spelling(written), _outputs(checkpoint, written)
    labels = names if options.labels is None else _in_nli_spelling(options.labels)
    _check_count(has, names, labels)
    if options.labels is not None and not _has_entailment(labels):
        raise InputError(
            "With --zero-shot, --model-labels names the NLI model's own outputs, and exactly one "
            "of them must be entailment. It does not name the task's labels."
        )
    if not _has_entailment(labels):
        raise UnfitModelError(
            f"--zero-shot does not apply: it needs one output named entailment, and {has}. If it "
            "is an NLI model, name its outputs with --model-labels, in its own order. Otherwise "
            "choose one that is, such as the default model.",
            USE_THE_DEFAULT_MODEL,
        )
    if not _are_named(names) or names[labels.index(ENTAILMENT)] == ENTAILMENT:
        return Head(names, labels)
    note = (
        f"--model-labels counts the model's output {written[labels.index(ENTAILMENT)]} as "
        "entailment. The scores mean nothing unless it is."
    )
    log.warning(note)
    return Head(names, labels, (note,))


def is_nli(task: Task) -> bool:
    """Tell whether a task is three-way or two-way NLI."""
    pairs = task.has_classes and len(task.fields) == len(NLI.fields)
    return pairs and (set(task.labels) == set(NLI.labels) or bool(not_entailment(task.labels)))


def _has_no_fixed_labels(
    checkpoint: Checkpoint, written: Sequence[str], options: Model, task: Task
) -> InputError:
    if task.has_classes:
        return InputError(
            f"{checkpoint.name} is an NLI model, which needs two texts, and these items have one. "
            f"Name your own --model, or let it choose a label with --zero-shot. {NAME_THE_LABELS}"
        )
    # Even outputs named A and B are refused: a letter means something else in every item.
    asks = "each item has its own options" if task.labels else "the answer is a number or a text"
    given = options.labels or ()
    keep_labels = len(given) == len(written) and _has_entailment(given)
    nli = keep_labels or _has_entailment(written)
    cause = (
        f"{checkpoint.name} is {'an NLI model' if nli else 'a classifier'}, with fixed labels "
        f"({_listed(written)}). But in this task {asks}."
    )
    if nli:
        return nli_model_refused(cause, task, keep_labels=keep_labels)
    return UnfitModelError(f"{cause} {AN_LLM_CAN}")


def _other_labels(cause: str, names: Sequence[str], task: Task) -> InputError:
    # No list is offered: only the user knows the order, and a guess would be pasted.
    how = "--model-labels takes the task's label for each output, in the model's own order."
    how += " Outputs that share a label are summed." if len(names) > len(task.labels) else ""
    if not _are_named(names):
        return InputError(f"{cause} {how}")
    zero_shot = " As an NLI model, it can also judge a hypothesis for each label: --zero-shot."
    offered = zero_shot if _has_entailment(names) and not is_nli(task) else ""
    return UnfitModelError(
        f"{cause} {_ANOTHER_MODEL}{offered} Only if these are the same classes under other names: "
        f"{how}"
    )


def _check_count(has: str, names: Sequence[str], labels: Sequence[str]) -> None:
    if len(labels) != len(names):
        raise InputError(f"{has}, but --model-labels names {len(labels)}. Name one for each.")


def _outputs(checkpoint: Checkpoint, written: Sequence[str]) -> str:
    return f"{checkpoint.name} has {len(written)} outputs ({_listed(written)})"


def _are_named(names: Sequence[str]) -> bool:
    return not all(re.fullmatch(r"(label_)?\d+", name) for name in names)


def _in_nli_spelling(names: Sequence[str]) -> tuple[str, ...]:
    # Like transformers' pipeline, this also takes "entails" and "entailed".
    return tuple(ENTAILMENT if key.startswith("entail") else key for key in map(label_key, names))


def _has_entailment(names: Sequence[str]) -> bool:
    return _in_nli_spelling(names).count(ENTAILMENT) == 1


def configured_names(checkpoint: Checkpoint, allow_pickle: bool) -> list[str]:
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
