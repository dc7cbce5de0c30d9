"""The systems that answer after a fix: the user's own again, or its distilled copies."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dialectgap.adapting.material import Material, Split
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.systems.model import Model
from dialectgap.systems.opening import open_system
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task
from dialectgap.training.distil import distil


class Remembering(System):
    """Asks a system only about texts that it has not answered in an earlier run of this trial.

    That saves most of the standard side, and an unchanged text cannot get another answer by chance.
    """

    def __init__(self, system: System, answers: Mapping[Item, Prediction]) -> None:
        self._system, self._answers = system, dict(answers)
        self.card, self.pinned = system.card, system.pinned

    def load(self) -> Mapping[str, str]:
        return self._system.load()

    def match(self, benchmark: Benchmark) -> Benchmark:
        return self._system.match(benchmark)

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        known = [self._answers[item] for item in items if item in self._answers]
        yield from sorted(known, key=lambda answer: bool(answer.refused))  # Refusals come last.
        if new := [item for item in items if item not in self._answers]:
            for prediction in self._system.predict(new):
                self._answers[prediction.item] = prediction
                yield prediction


@dataclass(frozen=True)
class Distillation:
    """The teacher, and how its copies are trained."""

    teacher: Model
    epochs: float | None
    credit: str

    def train(self, material: Material, out: Path) -> None:
        """Distil a copy into a folder, unless that is done already."""
        lessons, hashes = material.lessons(), material.hashes
        distil(self.teacher, lessons, out, learned=hashes, credit=self.credit, epochs=self.epochs)

    def student(self, folder: Path, task: Task) -> System:
        """Return the copy in a folder, to be asked as the teacher is."""
        return open_system(replace(self.teacher, name=str(folder.resolve()), revision=None), task)


class FoldStudents(System):
    """Answers each fold's items with a copy that was distilled on the other folds.

    A copy is trained when its answers are needed and deleted once they are saved, since each is as
    large as the teacher. An item's `occurrence` is its fold.
    """

    def __init__(
        self, teacher: SystemCard, distillation: Distillation, split: Split, scratch: Path
    ) -> None:
        self._distillation, self._split = distillation, split
        made = digest([[part.fingerprint() for part in split.parts], distillation.epochs])
        self.card = SystemCard(teacher.name, {**teacher.identity, "distilled": made})
        self._scratch = scratch / f"folds-{digest(self.card.identity)[:8]}"

    def match(self, benchmark: Benchmark) -> Benchmark:
        fold_of = self._split.fold_of
        return replace(
            benchmark,
            standard=tuple(replace(e, occurrence=fold_of[e.source]) for e in benchmark.standard),
            variants=tuple(replace(v, occurrence=fold_of[v.source]) for v in benchmark.variants),
        )

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for fold, part in enumerate(self._split.parts):
            if own := [item for item in items if item.occurrence == fold]:
                folder = self._scratch / str(fold)
                self._distillation.train(part, folder)
                yield from self._distillation.student(folder, self._split.test.task).predict(own)
                shutil.rmtree(folder)
        shutil.rmtree(self._scratch)
