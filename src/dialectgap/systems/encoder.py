"""A Hugging Face sequence classifier as a system."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.systems.model import PROMPT_OPTIONS, SERVER_OPTIONS, Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import label_key
from dialectgap.tasks.task import Task

if TYPE_CHECKING:
    from dialectgap.systems.classifier import Classifier

log = logging.getLogger(__name__)


class Encoder(System):
    """Raises InputError, before any weight is read, if the head does not fit the task."""

    def __init__(self, options: Model, checkpoint: Checkpoint, task: Task) -> None:
        because = f"{checkpoint.name} is a classifier, not an LLM"
        options.refuse(*PROMPT_OPTIONS, *SERVER_OPTIONS, because=because)
        self._options, self._checkpoint = options, checkpoint
        self._labels = head_labels(checkpoint, options.labels, task)
        identity: dict[str, Any] = checkpoint.identity()
        if self._labels != _in_task_spelling(_configured_labels(checkpoint), task):
            identity["labels"] = ",".join(self._labels)
        if options.max_length:
            identity["max_length"] = options.max_length
        recipe = replace(options, name=checkpoint.location, revision=checkpoint.revision)
        self.card = SystemCard(checkpoint.name, identity, asdict(recipe))

    def load(self) -> Mapping[str, str]:
        return self._classifier.settings

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for encoded, scores in self._classifier.classify(items):
            probabilities = dict(zip(self._labels, scores, strict=True))
            label = max(probabilities, key=probabilities.__getitem__)
            faults = {"truncated": encoded.truncated, "unreadable": encoded.unreadable}
            yield Prediction.of(encoded.item, label, probabilities=probabilities, **faults)

    @cached_property
    def _classifier(self) -> "Classifier":
        from dialectgap.systems.classifier import Classifier

        return Classifier(self._checkpoint, self._options)


def head_labels(checkpoint: Checkpoint, given: Sequence[str] | None, task: Task) -> tuple[str, ...]:
    """Return the label of each output of a classifier's head, matched to the task's by name.

    The head may know more labels than a test set uses, unless the task's labels are a closed set.
    Raises InputError if it lacks a label, or if its outputs have no meaningful names.
    """
    configured = _configured_labels(checkpoint)
    head = f"{checkpoint.name} has {len(configured)} outputs ({', '.join(configured[:12])})"
    needed = ", ".join(task.labels[:12])
    surplus = len(configured) - len(task.labels)
    if surplus < 0 or (surplus and task.convention):
        raise InputError(
            f"{head}, but the task has {len(task.labels)} labels: {needed}. "
            "Use a model that was trained for this task."
        )
    if given is not None and len(given) != len(configured):
        raise InputError(f"{head}, but --model-labels names {len(given)}. Name one for each.")
    labels = _in_task_spelling(given or configured, task)
    if set(labels) >= set(task.labels) and len(set(labels)) == len(labels):
        named = _in_task_spelling(configured, task)
        if labels != named and set(named) >= set(task.labels):
            log.warning(f"{head}, and --model-labels overrides those names with another order.")
        return labels
    if given:
        raise InputError(f"--model-labels {','.join(given)} must name each of {needed} once.")
    raise InputError(
        f"{head}, which do not name the labels {needed}. Say what the outputs mean, in the "
        f"model's own order, with --model-labels (such as {','.join(task.labels[:12])})."
    )


def _configured_labels(checkpoint: Checkpoint) -> list[str]:
    # transformers leaves its default, two unnamed labels, out of the file.
    names = checkpoint.config.get("id2label") or {
        str(n): f"LABEL_{n}" for n in range(checkpoint.config.get("num_labels", 2))
    }
    return [str(names[number]) for number in sorted(names, key=int)]


def _in_task_spelling(names: Sequence[str], task: Task) -> tuple[str, ...]:
    return tuple(task.by_name(name) or label_key(name) for name in names)
