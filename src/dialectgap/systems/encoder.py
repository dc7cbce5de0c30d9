"""A Hugging Face sequence classifier as a system."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import label_key
from dialectgap.tasks.task import Task

if TYPE_CHECKING:
    from dialectgap.systems.classifier import Classifier

log = logging.getLogger(__name__)

_FOR_LLMS = (
    *("prompt", "answer", "chat_template", "max_new_tokens", "temperature", "seed"),
    *("api_key_env", "concurrency", "timeout", "retries"),
)


class Encoder:
    """Raises InputError, before any weight is read, if the head does not fit the task."""

    def __init__(self, options: Model, checkpoint: Checkpoint, task: Task) -> None:
        options.refuse(*_FOR_LLMS, because=f"{checkpoint.name} is a classifier, not an LLM")
        self._options, self._checkpoint = options, checkpoint
        self._labels = head_labels(checkpoint, options.labels, task)
        self._classifier: Classifier | None = None
        identity: dict[str, Any] = checkpoint.identity()
        if self._labels != _in_task_spelling(_configured_labels(checkpoint), task):
            identity["labels"] = ",".join(self._labels)
        if options.max_length:
            identity["max_length"] = options.max_length
        recipe = replace(options, name=checkpoint.location, revision=checkpoint.revision)
        self.card = SystemCard(checkpoint.name, identity, asdict(recipe))

    def load(self) -> Mapping[str, str]:
        return self._loaded().settings

    def predict(self, items: Sequence[Texts]) -> Iterator[Prediction]:
        for texts, scores, truncated in self._loaded().classify(items):
            probabilities = dict(zip(self._labels, scores, strict=True))
            label = max(probabilities, key=probabilities.__getitem__)
            lost = self._loaded().cannot_read(texts)
            yield Prediction(texts, label, probabilities, truncated=truncated, unreadable=lost)

    def _loaded(self) -> "Classifier":
        from dialectgap.systems.classifier import Classifier

        self._classifier = self._classifier or Classifier(self._checkpoint, self._options)
        return self._classifier


def head_labels(checkpoint: Checkpoint, given: Sequence[str] | None, task: Task) -> tuple[str, ...]:
    """Return the label of each output of a classifier's head, matched to the task's by name.

    Outside NLI the head may know more labels than a test set uses. Raises InputError if it lacks
    one, or if only their order could tell which is which.
    """
    configured = _configured_labels(checkpoint)
    head = f"{checkpoint.name} has {len(configured)} outputs ({', '.join(configured[:12])})"
    needed = ", ".join(task.labels[:12])
    if len(configured) < len(task.labels) or (
        task.convention and len(configured) > len(task.labels)
    ):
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
