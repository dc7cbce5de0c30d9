"""Put a classification head with the task's labels on an encoder. This module imports torch."""

import logging
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.speedups import trim_relative_positions
from dialectgap.backends.weights import load_pretrained
from dialectgap.errors import InputError
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)


def reusable_head(checkpoint: Checkpoint, task: Task) -> list[str] | None:
    """Return the task's labels in the order of the model's head, if it has a head for them."""
    names = checkpoint.config.get("id2label") or {}
    own = [task.by_name(str(names[number])) or "" for number in sorted(names, key=int)]
    return own if sorted(own) == sorted(task.labels) else None


def load_classifier(checkpoint: Checkpoint, task: Task, allow_pickle: bool) -> Any:
    """Return the model in float32. It keeps its head if that has the task's labels, in any order.

    Raises InputError if it does not load, or if its encoder lacks weights.
    """
    own = reusable_head(checkpoint, task)
    labels = own or task.labels
    model, loaded = load_pretrained(
        AutoModelForSequenceClassification,
        checkpoint,
        allow_pickle,
        dtype="float32",
        id2label=dict(enumerate(labels)),
        label2id={label: number for number, label in enumerate(labels)},
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    )
    fresh = {*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])}
    encoder = f"{model.base_model_prefix}."
    if lacking := sorted(k for k in fresh if k.startswith(encoder) and ".pooler." not in k):
        raise InputError(
            f"{checkpoint.name} has no weights for {', '.join(lacking[:3])}. Use a whole encoder."
        )
    name, output = _output_layer(model)
    if not own and f"{name}.weight" not in loaded["missing_keys"]:
        # A head of the right size was loaded although its outputs mean other labels.
        torch.nn.init.normal_(output.weight, std=0.02)
        if output.bias is not None:
            torch.nn.init.zeros_(output.bias)
        log.info(f"{checkpoint.name} has a head for other labels, so a new one is trained.")
    trim_relative_positions(model)
    return model


def _output_layer(model: Any) -> tuple[str, torch.nn.Linear]:
    layers = [(n, m) for n, m in model.named_modules() if isinstance(m, torch.nn.Linear)]
    return [(n, m) for n, m in layers if m.out_features == model.config.num_labels][-1]
