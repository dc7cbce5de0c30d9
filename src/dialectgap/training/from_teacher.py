"""The objective of distillation: a teacher's outputs on standard text. This imports torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, Trainer, TrainerCallback

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.shortcuts import trim_relative_positions
from dialectgap.backends.weights import load_weights
from dialectgap.progress import progress
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Texts
from dialectgap.training.batches import Collator, TeacherRow

_TEACHER_BATCH = 16
# An output that hardly varies, as with a single standard item, must not take over the loss.
_LEAST_VARIANCE = 1e-3


@dataclass
class FromTeacher:
    """Squared error between the student's outputs and the teacher's on the standard side."""

    teacher: Checkpoint
    options: Model
    rows: Sequence[TeacherRow]
    teacher_share: float
    """The teacher's part in the final weights."""

    if_out_of_memory = "Lower --max-length, or choose another --device."
    if_not_a_number = "Check that the model's weights are sound, or try --device cpu."

    def load(self, checkpoint: Checkpoint) -> Any:
        auto_class = AutoModelForSequenceClassification
        model = load_weights(auto_class, checkpoint, self.options, "float32")
        trim_relative_positions(model)
        return model

    def trainer(self, model: Any, collator: Collator, **shared: Any) -> Any:
        collator.tokenizer.padding_side = "right"  # `_outputs` reads the first position.
        standard = sorted({row.standard for row in self.rows}, key=lambda t: (len("".join(t)), t))
        position = {texts: at for at, texts in enumerate(standard)}
        outputs = self._teach(standard, collator)
        targets, scale = torch.cat(outputs, dim=1), torch.cat([*map(_scale, outputs)])

        def batch(rows: Sequence[TeacherRow]) -> Any:
            return collator(
                [row.texts for row in rows],
                targets=targets[[position[row.standard] for row in rows]],
                weights=torch.outer(torch.tensor([row.weight for row in rows]), scale),
            )

        averaging = _Averaging(partial(self.load, self.teacher), self.teacher_share)
        return _Student(model=model, data_collator=batch, callbacks=[averaging], **shared)

    @torch.no_grad()
    def _teach(self, items: Sequence[Texts], collator: Collator) -> list[torch.Tensor]:
        """Return each of the teacher's outputs, with a row for each item."""
        teacher, batches = self.load(self.teacher), []
        with progress("Asking the teacher", len(items)) as advance:
            for at in range(0, len(items), _TEACHER_BATCH):
                inputs = collator(items[at : at + _TEACHER_BATCH]).to(teacher.device)
                batches.append([output.cpu() for output in _outputs(teacher, inputs)])
                advance(len(inputs["input_ids"]))
        return [torch.cat(parts) for parts in zip(*batches, strict=True)]


class _Student(Trainer):  # type: ignore[misc]
    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        targets, weights = inputs.pop("targets"), inputs.pop("weights")
        model.eval()  # The teacher answered without dropout.
        errors = torch.cat(_outputs(model, inputs), dim=1) - targets
        loss: torch.Tensor = (weights * errors.square()).sum(dim=1).mean()
        return loss


@dataclass(eq=False)
class _Averaging(TrainerCallback):  # type: ignore[misc]
    """Moves the weights part of the way back to the teacher's, before the last checkpoint.

    On development data this halved the change on standard text, and kept the gain on
    normalised text.
    """

    load_teacher: Callable[[], Any]
    share: float

    @torch.no_grad()
    def on_step_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if state.global_step == state.max_steps:
            teacher = self.load_teacher()
            for own, original in zip(more["model"].parameters(), teacher.parameters(), strict=True):
                own.lerp_(original, self.share)


def _outputs(model: Any, inputs: Any) -> list[torch.Tensor]:
    """Return the logits, and the last layer's state of the first token and of the average token.

    The two sides of a pair have different tokens, so those cannot be compared one by one.
    """
    outputs = model(**inputs, output_hidden_states=True)
    states, mask = outputs.hidden_states[-1].float(), inputs["attention_mask"].unsqueeze(-1)
    average = (states * mask).sum(dim=1) / mask.sum(dim=1)
    return [outputs.logits.float(), states[:, 0].clone(), average]


def _scale(output: torch.Tensor) -> torch.Tensor:
    """Return the factors that make an output's squared error a share of its variance over items.

    So the outputs count equally, whatever the model's size and its number of labels.
    """
    variance = output.var(dim=0, correction=0).mean().clamp(min=_LEAST_VARIANCE)
    return (1 / (variance * output.size(1))).expand(output.size(1))
