"""Distil copies of a classifier for a fix: one to keep, and one for each fold to measure with."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dialectgap.adapting.training_pairs import HeldOut, TrainingPairs
from dialectgap.errors import InputError
from dialectgap.runs.adaptation import MODEL, RUNS
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.files import digest
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task
from dialectgap.training.distil import check_teacher, distil


def teacher_from(system: SystemLike | None) -> Model:
    """Return the model to distil. Raises InputError unless it is an encoder classifier."""
    if isinstance(system, str | os.PathLike):
        system = Model(os.fspath(system))
    if not isinstance(system, Model):
        raise InputError("--distil needs the weights of an encoder classifier. Name it as --model.")
    check_teacher(system)
    return system


@dataclass(frozen=True)
class Distillation:
    """The teacher, and how its copies are trained."""

    teacher: Model
    epochs: float | None
    credit: str

    def train(self, training: TrainingPairs, out: Path) -> None:
        """Distil a copy into a folder, unless that is done already."""
        pairs, hashes = training.distillation_pairs(), training.hashes
        distil(self.teacher, pairs, out, learned=hashes, credit=self.credit, epochs=self.epochs)

    def open(self, folder: Path, task: Task) -> System:
        """Return the copy in a folder, to be asked as the teacher is."""
        return open_system(replace(self.teacher, name=str(folder.resolve()), revision=None), task)

    def student(self, teacher: SystemCard, held_out: HeldOut, fix: Path) -> System:
        """Return the distilled model that has not learned from the held-out items."""
        if held_out.fold_of:
            return _FoldStudents(teacher, self, held_out, fix / RUNS)
        return self.open(fix / MODEL, held_out.test.task)


class _FoldStudents(System):
    """Answers each fold's items with a copy that was distilled on the other folds.

    A copy is trained when its answers are needed and deleted once they are saved, since each is as
    large as the teacher. An item's `occurrence` is its fold.
    """

    def __init__(
        self, teacher: SystemCard, distillation: Distillation, held_out: HeldOut, scratch: Path
    ) -> None:
        self._distillation, self._held_out = distillation, held_out
        made = digest([[part.fingerprint() for part in held_out.training], distillation.epochs])
        self.card = SystemCard(teacher.name, {**teacher.identity, "distilled": made})
        self._scratch = scratch / f"folds-{digest(self.card.identity)[:8]}"

    def match(self, benchmark: Benchmark) -> Benchmark:
        fold_of = self._held_out.fold_of
        return replace(
            benchmark,
            standard=tuple(replace(e, occurrence=fold_of[e.source]) for e in benchmark.standard),
            variants=tuple(replace(v, occurrence=fold_of[v.source]) for v in benchmark.variants),
        )

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for fold, part in enumerate(self._held_out.training):
            if own := [item for item in items if item.occurrence == fold]:
                folder = self._scratch / str(fold)
                self._distillation.train(part, folder)
                yield from self._distillation.open(folder, self._held_out.test.task).predict(own)
                shutil.rmtree(folder)
        shutil.rmtree(self._scratch)
