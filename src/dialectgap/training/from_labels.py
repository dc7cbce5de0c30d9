"""The objective of fine-tuning: the labels of a corpus. This module imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from transformers import Trainer

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.tasks.example import Example
from dialectgap.tasks.task import Task
from dialectgap.training.batches import Collator
from dialectgap.training.corpus import Corpus
from dialectgap.training.head import load_classifier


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
