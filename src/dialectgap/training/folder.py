"""The output folder: which training it holds, its checkpoints, and the record of the result."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import tomli_w

from dialectgap.errors import InputError
from dialectgap.storage.files import replace_file, sole_writer
from dialectgap.storage.hashing import digest
from dialectgap.storage.toml import Section, read_toml, validate
from dialectgap.tasks.learned import save_learned
from dialectgap.training.options import Training

# Not JSON, which would count towards the fingerprint of the model's weights.
RECORD = "training.toml"
_LOCK = ".lock"
_STAMP = "stamp"


class Trained(Section):
    """The outcome of a training: the checkpoint that was kept, and how it did."""

    train_rows: int
    dev_rows: int
    steps: int
    best_step: int
    dev_accuracy: float
    """In percent."""
    warnings: tuple[str, ...] = ()


class Distilled(Section):
    """The outcome of a distillation, which keeps its last checkpoint."""

    standard_rows: int
    variant_rows: int
    steps: int


Outcome = Trained | Distilled


class TrainingRecord(Section):
    """Everything that affects a folder's weights, and the outcome once training has finished."""

    format: Literal[1] = 1
    model: dict[str, str]
    data: str
    settings: dict[str, object]
    result: Outcome | None = None


def is_main_process() -> bool:
    """Tell whether this is the process that writes files and logs, as under torchrun."""
    return os.environ.get("RANK", "0") == "0"


class Folder:
    """The folder at `path`, for the training that `record` describes."""

    def __init__(self, path: Path, record: TrainingRecord) -> None:
        self.path = path
        self.record = record
        self.checkpoints = path / "checkpoints"
        self._stamp = digest(record.model_dump()).encode()

    @contextmanager
    def claimed(self) -> Iterator[Outcome | None]:
        """Lock the folder for this training, and yield its outcome if it is already finished.

        Raises InputError if the folder holds anything else, or another process is writing to it.
        """
        result = self._outcome()
        if not is_main_process() or (result and not self.checkpoints.exists()):
            yield result
            return
        self.path.mkdir(parents=True, exist_ok=True)
        with sole_writer(self.path / _LOCK):
            if not (result := self._outcome()):
                self._save_record(None)
            yield result
            shutil.rmtree(self.checkpoints, ignore_errors=True)

    def finish(self, result: Outcome, card: str, learned: Iterable[str]) -> None:
        """Write the model card and the hashes, and only then mark the training as finished."""
        if is_main_process():
            replace_file(self.path / "README.md", card.encode())
            save_learned(self.path, learned)
            self._save_record(result)

    def checkpoint(self, step: int) -> Path:
        """Return where the Trainer saves this step."""
        return self.checkpoints / f"checkpoint-{step}"

    def last_step(self) -> int:
        """Return the last step whose checkpoint was saved to the end, or 0."""
        steps = (stamp.parent.name.removeprefix("checkpoint-") for stamp in self._stamps())
        return max(map(int, filter(str.isdecimal, steps)), default=0)

    def commit(self, step: int, keep: Collection[int]) -> None:
        """Mark a checkpoint as complete, and only then remove those that are no longer needed."""
        replace_file(self.checkpoint(step) / _STAMP, self._stamp)
        for old in set(self.checkpoints.glob("checkpoint-*")) - {*map(self.checkpoint, keep)}:
            shutil.rmtree(old)

    def publish(self, step: int) -> None:
        """Copy a checkpoint's model into the folder. The config goes last, so no part can load."""
        source = self.checkpoint(step)
        for file in (*source.glob("model*.safetensors*"), source / "config.json"):
            shutil.copyfile(file, self.path / file.name)

    def _save_record(self, result: Outcome | None) -> None:
        values = self.record.model_copy(update={"result": result}).model_dump(exclude_none=True)
        replace_file(self.path / RECORD, tomli_w.dumps(values).encode())

    def _stamps(self) -> list[Path]:
        return list(self.checkpoints.glob(f"checkpoint-*/{_STAMP}"))

    def _outcome(self) -> Outcome | None:
        file = self.path / RECORD
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file. Name a new folder.")
        found = {entry.name for entry in self.path.glob("*")}
        if RECORD not in found:
            if found - {_LOCK, f"{RECORD}.part", ".DS_Store"}:
                raise InputError(f"{self.path} holds other files. Choose a new folder as --out.")
            return None
        saved = validate(TrainingRecord, read_toml(file, newest_format=1), file)
        # A training that failed before its first checkpoint left nothing to protect.
        if (saved.result or self._stamps()) and (difference := _difference(saved, self.record)):
            raise InputError(
                f"{self.path} holds a training with {difference}. Repeat its command to resume or "
                "reuse it, choose another --out, or delete the folder."
            )
        if foreign := [s.parent for s in self._stamps() if s.read_bytes() != self._stamp]:
            raise InputError(f"{foreign[0]} comes from another training. Move it away.")
        if saved.result and not any(name.endswith(".safetensors") for name in found):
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
