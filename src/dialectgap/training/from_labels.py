"""The objective of fine-tuning: a classification head and its labels. This imports torch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, Trainer

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.shortcuts import trim_relative_positions
from dialectgap.backends.weights import load_pretrained
from dialectgap.errors import InputError
from dialectgap.tasks.example import Example
from dialectgap.tasks.task import Task
from dialectgap.training.batches import Collator
from dialectgap.training.corpus import Corpus

log = logging.getLogger(__name__)


@dataclass
class FromLabels:
    """Cross-entropy on the training rows, and accuracy on the development rows."""

    corpus: Corpus
    allow_pickle: bool

    if_out_of_memory = (
        "Pass --low-memory or --freeze-embeddings, lower --batch-size or --max-length, or share "
        "the batch among more GPUs with torchrun."
    )
    if_not_a_number = (
        "Train again into a new --out, with a lower --learning-rate or --dtype float32."
    )

    @property
    def rows(self) -> Sequence[Example]:
        return self.corpus.train

    def load(self, checkpoint: Checkpoint) -> Any:
        return load_classifier(checkpoint, self.corpus.task, self.allow_pickle)

    def trainer(self, model: Any, collator: Collator, **shared: Any) -> Any:
        labels = [model.config.id2label[number] for number in range(model.config.num_labels)]
        dev = sorted(self.corpus.dev, key=lambda e: sum(map(len, e.texts)))

        def batch(examples: Sequence[Example]) -> Any:
            numbers = [labels.index(example.label) for example in examples]
            return collator([example.texts for example in examples], labels=numbers)

        return Trainer(
            model=model,
            data_collator=batch,
            eval_dataset=dev,
            compute_metrics=partial(_metrics, self.corpus.task, dev, labels),
            preprocess_logits_for_metrics=_predictions,
            **shared,
        )


def _predictions(outputs: Any, labels: torch.Tensor) -> torch.Tensor:
    logits: torch.Tensor = outputs[0] if isinstance(outputs, tuple) else outputs
    return logits.argmax(-1)


def _metrics(task: Task, dev: list[Example], labels: list[str], outcome: Any) -> dict[str, float]:
    answers = [labels[number] for number in outcome.predictions]
    correct = sum(task.metric.score(*each) for each in zip(dev, answers, strict=True))
    return {"accuracy": 100 * correct / len(dev), "labels_predicted": len(set(answers))}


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
    layers = [(n, m) for n, m in model.named_modules() if isinstance(m, torch.nn.Linear)]
    name, output = [(n, m) for n, m in layers if m.out_features == len(labels)][-1]
    if not own and f"{name}.weight" not in loaded["missing_keys"]:
        # A head of the right size was loaded although its outputs mean other labels.
        torch.nn.init.normal_(output.weight, std=0.02)
        if output.bias is not None:
            torch.nn.init.zeros_(output.bias)
        log.info(f"{checkpoint.name} has a head for other labels, so a new one is trained.")
    trim_relative_positions(model)
    return model
