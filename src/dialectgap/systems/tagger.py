"""A Hugging Face token classifier as a system for spans."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError
from dialectgap.runs.records import Prediction
from dialectgap.systems.encoder import Encoder
from dialectgap.systems.head import Head, configured_names
from dialectgap.systems.model import PROMPT_OPTIONS, SERVER_OPTIONS, Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.spans import OUTSIDE
from dialectgap.tasks.task import Task

if TYPE_CHECKING:
    from dialectgap.systems.token_classifier import TokenClassifier

NEEDS_A_TAGGER = (
    "Spans need one tag for each given token. Name a token classifier with --model, or pass "
    "--function or --predictions."
)


def tags_tokens(checkpoint: Checkpoint) -> bool:
    """Tell whether a checkpoint is a token classifier."""
    if checkpoint.adapter and checkpoint.adapter.get("task_type") == "TOKEN_CLS":
        return True
    return checkpoint.has_head("TokenClassification")


class Tagger(Encoder):
    """Raises InputError, before any weight is read, unless model and task are both for spans."""

    def __init__(self, options: Model, checkpoint: Checkpoint, task: Task) -> None:
        if not tags_tokens(checkpoint):
            raise InputError(f"{checkpoint.name} is not a token classifier. {NEEDS_A_TAGGER}")
        because = f"{checkpoint.name} is a token classifier"
        if not task.has_tokens:
            raise InputError(f"{because}, so it needs a benchmark with --task spans.")
        others = "zero_shot", "hypothesis", "candidates", *PROMPT_OPTIONS, *SERVER_OPTIONS
        options.refuse(*others, because=because)
        super().__init__(options, checkpoint, _head(options, checkpoint, task))

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for item, outputs, unreadable in self._classifier.tag(items):
            tokens = range(len(item.texts[0].split()))
            tags = (self._head.labels[outputs[n]] if n in outputs else OUTSIDE for n in tokens)
            yield Prediction.of(item, " ".join(tags), unreadable=unreadable)

    @cached_property
    def _classifier(self) -> "TokenClassifier":
        from dialectgap.systems.token_classifier import TokenClassifier

        return TokenClassifier(self._checkpoint, self._options)


def _head(options: Model, checkpoint: Checkpoint, task: Task) -> Head:
    """Return the tag of each output. Raises InputError if they are not BIO, or for other spans."""
    names = configured_names(checkpoint, options.allow_pickle)
    given = [name.strip() for name in options.labels or names]
    has = f"{checkpoint.name} has the {len(names)} outputs {', '.join(names)}"
    remedy = "Name them all, in that order, with --model-labels. O drops a type."
    if len(given) != len(names):
        raise InputError(f"{has}, but --model-labels names {len(given)}.")
    tags = tuple(task.by_name(name) or "" for name in given)
    for name in (name for name, tag in zip(given, tags, strict=True) if not tag or " " in tag):
        raise InputError(f"{has}, and {task.unknown_label(name)} {remedy}")
    types, known = {tag[2:] for tag in tags}, list(task.sub_metrics)
    if types.isdisjoint(known):
        raise InputError(
            f"{has}, and none of these types is the benchmark's: {', '.join(known)}. If they only "
            f"have other names, {remedy[0].lower()}{remedy[1:]}"
        )
    lacking = ", ".join(name for name in known if name not in types)
    notes = (f"The model has no output for these types, so it misses them all: {lacking}.",)
    return Head(tuple(names), tags, notes if lacking else ())
