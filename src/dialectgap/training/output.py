"""A training's output folder: its record, its checkpoints, and the finished model with its card."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import tomli_w

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError
from dialectgap.storage.files import digest, replace_file
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.markdown import escape, table
from dialectgap.storage.model_folder import LEARNED, TRAINING_RECORD, save_learned
from dialectgap.storage.toml import TomlTable, read_toml, validate
from dialectgap.training.options import Training

_CARD, _CONFIG, _STAMP = "README.md", "config.json", "stamp"


class Trained(TomlTable):
    """The outcome of a training: the checkpoint that was kept, and how it did."""

    train_rows: int
    dev_rows: int
    steps: int
    best_step: int
    dev_accuracy: float
    """In percent."""
    warnings: tuple[str, ...] = ()


class Distilled(TomlTable):
    """The outcome of a distillation, which keeps its last checkpoint."""

    standard_rows: int
    variant_rows: int
    steps: int


Outcome = Trained | Distilled


class TrainingRecord(TomlTable):
    """Everything that affects a folder's weights, and the outcome once training has finished."""

    format: Literal[1] = 1
    model: dict[str, str]
    data: str
    settings: dict[str, object]
    result: Outcome | None = None


def is_main_process() -> bool:
    """Tell whether this is the process that writes files and logs, as under torchrun."""
    return os.environ.get("RANK", "0") == "0"


class TrainingFolder(OutputFolder):
    """The folder at `path`, for one training of `base`. `data` is the data's fingerprint."""

    def __init__(
        self, path: Path, base: Checkpoint, data: str, settings: dict[str, object]
    ) -> None:
        super().__init__(path.expanduser())
        self.base = base
        self.record = TrainingRecord(model=base.identity(), data=data, settings=settings)
        self.checkpoints = self.path / "checkpoints"
        self._stamp = digest(self.record.model_dump()).encode()

    @contextmanager
    def claimed(self) -> Iterator[Outcome | None]:
        """Lock the folder for this training, and yield its outcome if it is already finished.

        Raises InputError if the folder holds anything else, or another process is writing to it.
        """
        result = self._outcome()
        if not is_main_process() or (result and not self._saved_steps()):
            yield result
            return
        with self.locked():
            if not (result := self._outcome()):
                self.check([_CARD, _CONFIG, LEARNED, "model.safetensors"])  # Before hours of work.
                self._save_record(None)
            yield result
            self._remove_checkpoints(keep=())
            with suppress(OSError):  # It stays if the user has put something there.
                self.checkpoints.rmdir()

    def checkpoint(self, step: int) -> Path:
        """Return where the Trainer saves this step."""
        return self.checkpoints / f"checkpoint-{step}"

    def last_step(self) -> int:
        """Return the last step whose checkpoint was saved to the end, or 0."""
        return max(self._saved_steps(), default=0)

    def commit(self, step: int, keep: Collection[int]) -> None:
        """Mark a checkpoint as complete, and only then remove those that are no longer needed."""
        replace_file(self.checkpoint(step) / _STAMP, self._stamp)
        self._remove_checkpoints(keep)

    def finish(self, step: int, result: Outcome, card: str, learned: Iterable[str]) -> None:
        """Write a checkpoint's model with its card and hashes, then mark the training as finished.

        Raises InputError, and keeps the checkpoints, if that would replace a file of the user's.
        """
        from dialectgap.backends.weights import load_tokenizer

        if not is_main_process():
            return
        source = self.checkpoint(step)
        (extras := source / "extras").mkdir(exist_ok=True)
        # The training's own tokenizer remembers its padding and cut, and would save them.
        load_tokenizer(self.base).save_pretrained(extras)
        save_learned(extras, learned)
        own = (file for file in extras.iterdir() if file.is_file() and file.name[0] != ".")
        # The config goes last, so that a part of the model cannot be loaded.
        files = *own, *source.glob("model*.safetensors*"), source / _CONFIG
        self.write({_CARD: card.encode()} | {file.name: file.read_bytes() for file in files})
        self._save_record(result)

    def card(
        self,
        title: str,
        introduction: Sequence[str],
        origin: Mapping[str, object],
        sections: Sequence[str],
        environment: Mapping[str, str],
        datasets: Sequence[str] = (),
    ) -> str:
        """Return a model card with the Hub's metadata. The two sequences hold Markdown."""
        base, record = self.base, self.record
        metadata: dict[str, object] = {"library_name": "transformers"}
        metadata |= {"pipeline_tag": "text-classification", "tags": ["dialectgap"]}
        metadata |= {"base_model": base.location} if base.revision else {}
        metadata |= {"datasets": datasets} if datasets else {}
        origin = {
            "Base model": base.name,
            "Base revision or fingerprint": base.revision or record.model["weights"],
            **origin,
            "Data fingerprint": record.data,
        }
        settings = ((name.replace("_", " "), value) for name, value in record.settings.items())
        software = {"dialectgap": version("dialectgap"), **environment}
        blocks = [
            "\n".join(["---", *(f"{key}: {json.dumps(v)}" for key, v in metadata.items()), "---"]),
            f"# {escape(base.name)}, {escape(title)}",
            *introduction,
            "The licences of the base model and of the data apply to it.",
            table(("Origin", ""), origin.items()),
            *sections,
            "## Settings",
            table(("Setting", "Value"), settings),
            ", ".join(f"{name}: {value}" for name, value in software.items()) + ".",
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def _save_record(self, result: Outcome | None) -> None:
        values = self.record.model_copy(update={"result": result}).model_dump(exclude_none=True)
        content, file = tomli_w.dumps(values).encode(), self.path / TRAINING_RECORD
        if not self.may_replace(TRAINING_RECORD) and file.read_bytes() != content:
            self.set_aside([TRAINING_RECORD])
        self.write({TRAINING_RECORD: content})

    def _saved_steps(self) -> list[int]:
        stamps = self.checkpoints.glob(f"checkpoint-*/{_STAMP}")
        steps = (stamp.parent.name.removeprefix("checkpoint-") for stamp in stamps)
        return [int(step) for step in steps if step.isdecimal()]

    def _remove_checkpoints(self, keep: Collection[int]) -> None:
        for step in set(self._saved_steps()).difference(keep):
            shutil.rmtree(self.checkpoint(step))

    def _outcome(self) -> Outcome | None:
        self.require_empty_or(TRAINING_RECORD)
        if not (file := self.path / TRAINING_RECORD).exists():
            return None
        saved = validate(TrainingRecord, read_toml(file, newest_format=1), file)
        checkpoints = [self.checkpoint(step) for step in self._saved_steps()]
        # A training that failed before its first checkpoint left nothing to protect.
        if (saved.result or checkpoints) and (difference := _difference(saved, self.record)):
            raise InputError(
                f"{self.path} holds a training with {difference}. Repeat its command to resume or "
                "reuse it, choose another --out, or delete the folder."
            )
        if foreign := [c for c in checkpoints if (c / _STAMP).read_bytes() != self._stamp]:
            raise InputError(f"{foreign[0]} comes from another training. Move it away.")
        if saved.result and not any(self.path.glob("*.safetensors")):
            raise InputError(f"{self.path} has lost its weights. Delete it to train again.")
        return saved.result


def _difference(saved: TrainingRecord, wanted: TrainingRecord) -> str | None:
    old, new = (record.settings.get("method", "fine-tuning") for record in (saved, wanted))
    if old != new:
        return f"another method ({old}, not {new})"
    for option in sorted({*saved.settings, *wanted.settings}):
        old, new = (record.settings.get(option, "unset") for record in (saved, wanted))
        if old != new:
            return f"{Training.flag(option)} {old}, not {new}"
    if saved.model != wanted.model:
        return "another --model, or another revision of it"
    return "other data" if saved.data != wanted.data else None
