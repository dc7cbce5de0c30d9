"""A translation model, such as Marian or NLLB, as the system that is measured."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError
from dialectgap.rewriters.translators.options import Translate
from dialectgap.rewriters.translators.seq2seq import Seq2Seq
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.systems.model import Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task

_TAKEN = "name", "revision", "device", "allow_pickle", "max_new_tokens"


def only_translates(checkpoint: Checkpoint) -> bool:
    """Tell whether a model is told its languages by codes, and cannot follow a prompt."""
    kind = checkpoint.config.get("model_type")
    is_madlad = kind == "t5" and "madlad" in checkpoint.name.casefold()
    return is_madlad or kind in ("marian", "m2m_100", "nllb-moe")


class TranslationModel(System):
    """Raises InputError unless the task is a translation between languages that the model has."""

    def __init__(self, options: Model, checkpoint: Checkpoint, task: Task) -> None:
        because = f"{checkpoint.name} is a translation model"
        options.refuse(*(name for name in options.flags() if name not in _TAKEN), because=because)
        if not task.translates or task.fields[1:]:
            raise InputError(
                f"{because}. It needs --task text, one text an item, and its two languages, as "
                "in --languages de,en. To put it in front of another model, use --translate."
            )
        self._task, (self._source, target) = task, task.translates
        own = {name: getattr(options, name) for name in _TAKEN[1:]}
        self._engine = Seq2Seq(Translate(options.name, target=target, **own), checkpoint)
        self._engine.version(self._source)
        identity = checkpoint.identity() | {"languages": ",".join(task.translates)}
        limit = {"max_new_tokens": self._engine.identity["translate_tokens"]}
        recipe = replace(options, name=checkpoint.location, revision=checkpoint.revision)
        self.card = SystemCard(checkpoint.name, {**identity, **limit}, asdict(recipe))

    def load(self) -> Mapping[str, str]:
        return {"dtype": "float32"}

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for at, made in self._engine.translate([item.texts[0] for item in items], self._source):
            faults = {"out_of_tokens": made.cut_off, "unreadable": made.unreadable}
            yield Prediction.of(items[at], self._task.by_name(made.text), **faults)
