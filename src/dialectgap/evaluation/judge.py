"""A judge: an LLM that grades replies by a rubric, as a system whose labels are the grades."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from dialectgap.errors import InputError
from dialectgap.evaluation.asking import ask
from dialectgap.evaluation.scorers import Case, Score, Scorer
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import JUDGES, PARTS
from dialectgap.runs.writer import RunWriter, served_models
from dialectgap.storage.files import StrPath, digest
from dialectgap.storage.toml import TomlTable, read_record
from dialectgap.systems.model import Model
from dialectgap.systems.opening import open_system
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import LabelTask, label_key
from dialectgap.tasks.task import PromptDefaults, Task, literal, template_fields

_LONGEST_SCALE = 101


class JudgeFile(TomlTable):
    """The keys of a judge's file. Any other is an option of its `Model`."""

    model_config = ConfigDict(extra="allow")

    format: int = 1
    model: str = Field(min_length=1)
    rubric: str = Field(min_length=1)
    scale: tuple[str, ...] = Field(min_length=2, max_length=_LONGEST_SCALE)
    """The lowest and the highest whole number, or else every grade from the worst to the best."""

    @property
    def grades(self) -> tuple[str, ...]:
        """Every grade, from the worst. They are spread evenly from 0 to 1."""
        if len(self.scale) > 2 or not all(map(str.isdecimal, self.scale)):
            return tuple(map(label_key, self.scale))
        low, high = map(int, self.scale)
        return tuple(map(str, range(low, min(high, low + _LONGEST_SCALE) + 1)))


class Judge(Scorer):
    """An LLM that gives each reply a grade. Raises InputError if its file has a fault."""

    def __init__(self, path: StrPath) -> None:
        self._path = Path(path).expanduser()
        self._file = file = read_record(JudgeFile, self._path)
        if not 2 <= len(set(file.grades)) == len(file.grades) <= _LONGEST_SCALE:
            raise InputError(
                f'{path}: scale must be like [1, 5] or ["bad", "fair", "good"], from the worst '
                f"grade to the best, with at most {_LONGEST_SCALE} different ones."
            )
        options: dict[str, Any] = dict(file.model_extra or {})
        options |= options.pop("options", {})  # As in a study file.
        beside = self._path.parent / file.model
        try:
            self._model = Model(str(beside) if beside.is_dir() else file.model, **options)
            self._model.refuse("prompt", "zero_shot", "candidates", because="a judge has a rubric")
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        self._systems: dict[Task, System] = {}

    def rules(self, benchmark: Benchmark) -> dict[str, str]:
        card = self.system(benchmark).card
        return {"judge": self._file.model, "judge_settings": digest(card.identity)}

    def system(self, benchmark: Benchmark) -> System:
        """Return the model, as a system whose labels are the grades."""
        if (task := self._task(benchmark)) not in self._systems:
            self._systems[task] = open_system(self._model, task)
            if "prompt" not in self._systems[task].card.identity:
                raise InputError(f"{self._path}: {self._file.model} is no LLM, so it cannot judge.")
        return self._systems[task]

    def item(self, case: Case) -> Item:
        """Return what the judge is asked."""
        return Item((*case.texts, case.reply, *filter(None, [case.gold])))

    def call(self, benchmark: Benchmark, folder: Path) -> Call:
        """Return the judge's work on a benchmark, in a run of its own within the system's."""
        key = digest([self.system(benchmark).card.identity, benchmark.name])
        return Call(folder / JUDGES / key[:8], key)

    def keeps(self, benchmark: Benchmark, folder: Path, reuse: bool) -> bool:
        """Tell whether its saved grades are used again, by the rule for any system."""
        pinned = self.system(benchmark).pinned
        return pinned or reuse or self.call(benchmark, folder).was_interrupted()

    @contextmanager
    def scoring(
        self, benchmark: Benchmark, folder: Path, *, fresh: bool, reuse: bool
    ) -> Iterator[Score]:
        system, task, call = (
            self.system(benchmark),
            self._task(benchmark),
            self.call(benchmark, folder),
        )
        values = {grade: n / (len(task.labels) - 1) for n, grade in enumerate(task.labels)}
        if not system.pinned:
            system.load()  # A missing key is found before any reply is paid for.
        call.folder.mkdir(parents=True, exist_ok=True)
        with call.working(PARTS, keep=not fresh and self.keeps(benchmark, folder, reuse)):
            writer = RunWriter(call.folder, system.card, task)

            def score(cases: Sequence[Case]) -> Mapping[Case, float | None]:
                items, saved = {case: self.item(case) for case in cases}, writer.predictions
                missing = [item for item in items.values() if item not in saved]
                ask(system, missing, writer, served_models(saved.values()), title="Judging")
                return {case: values.get(saved[item].label or "") for case, item in items.items()}

            yield score

    def _task(self, benchmark: Benchmark) -> LabelTask:
        """The texts that the rubric does not place itself follow it, each within a tag."""
        fields = (*benchmark.task.fields, "reply", *["gold"] * benchmark.labelled)
        if len(set(fields)) < len(fields):
            raise InputError(f'{benchmark.name} has a text named "reply" or "gold". Rename it.')
        known = ", ".join(f"{{{field}}}" for field in fields)
        remedy = f"With {benchmark.name}, it may hold {known}. Write any other brace twice."
        placed = template_fields(self._file.rubric, fields, f"{self._path}: the rubric", remedy)
        shown = "".join(f"<{f}>\n{{{f}}}\n</{f}>\n\n" for f in fields if f not in placed)
        grades = self._file.grades
        request = f"Grade the reply, from worst to best, as one of: {', '.join(grades)}."
        prompt = f"{self._file.rubric.strip()}\n\n{shown}{literal(request)} Give the grade alone."
        return LabelTask(fields, grades, PromptDefaults(prompt=f"{prompt}\nAnswer:"))
