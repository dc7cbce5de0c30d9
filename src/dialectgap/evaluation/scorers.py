"""Score replies with a user's function, or with a judge model, in place of the task's metric.

A scorer sees the standard item on both sides, so that its own trouble with a dialect is not
blamed on the system.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field

from dialectgap.errors import InputError, counted, quoted
from dialectgap.evaluation.asking import ask
from dialectgap.runs.records import Prediction
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import JUDGES, PARTS
from dialectgap.runs.writer import RunWriter, served_models
from dialectgap.storage.files import StrPath, digest
from dialectgap.storage.toml import TomlTable, read_record
from dialectgap.systems.function import identity_of
from dialectgap.systems.model import Model
from dialectgap.systems.opening import open_system
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark, Doubt
from dialectgap.tasks.example import Example, Item, Texts
from dialectgap.tasks.label import LabelTask, label_key
from dialectgap.tasks.task import PromptDefaults, Task, literal, template_fields

ScoreFunction = Callable[[Mapping[str, str], str, str | None], Any]
"""Takes the standard texts by name, a reply and any gold answer. Returns 0 to 1, or None."""

_FEW_UNSCORED = 0.02
_LONGEST_SCALE = 101


class Case(NamedTuple):
    """All that a scorer sees. It does not show which side the reply is from."""

    texts: Texts
    reply: str
    gold: str


Score = Callable[[Sequence[Case]], Mapping[Case, float | None]]


class Scorer(ABC):
    """Gives each reply a score from 0 to 1, or none."""

    @abstractmethod
    def rules(self, benchmark: Benchmark) -> dict[str, str]:
        """Return what is signed. Raises InputError if it cannot score this benchmark."""

    @abstractmethod
    def scoring(
        self, benchmark: Benchmark, folder: Path, *, fresh: bool, reuse: bool
    ) -> AbstractContextManager[Score]:
        """Return a context in which it scores a benchmark of the locked run in a folder."""


class FunctionScorer(Scorer):
    """A Python function. It is asked again on every call."""

    def __init__(self, function: ScoreFunction) -> None:
        self._function, self._identity = function, identity_of(function)

    def rules(self, benchmark: Benchmark) -> dict[str, str]:
        return {"scorer": self._identity["function"], "scorer_code": self._identity.get("code", "")}

    def scoring(
        self, benchmark: Benchmark, folder: Path, *, fresh: bool, reuse: bool
    ) -> AbstractContextManager[Score]:
        known: dict[Case, float | None] = {}

        def score(cases: Sequence[Case]) -> Mapping[Case, float | None]:
            known.update((c, self._score(c, benchmark.task)) for c in cases if c not in known)
            return known

        return nullcontext(score)

    def _score(self, case: Case, task: Task) -> float | None:
        item = dict(zip(task.fields, case.texts, strict=True))
        value = self._function(item, case.reply, case.gold or None)
        value = value.item() if hasattr(value, "item") else value  # A scalar of NumPy or torch.
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise InputError(
                f"The scorer returned {quoted(repr(value))} for the reply {quoted(case.reply)}. "
                "Return a number from 0 to 1, or None. The replies are saved."
            )
        return float(value)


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
        keep = not fresh and (system.pinned or reuse or call.was_interrupted())
        with call.working(PARTS, keep=keep):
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
        remedy = f"It may hold {known}; write any other brace twice."
        placed = template_fields(self._file.rubric, fields, f"{self._path}: the rubric", remedy)
        shown = "".join(f"<{f}>\n{{{f}}}\n</{f}>\n\n" for f in fields if f not in placed)
        grades = self._file.grades
        request = f"Grade the reply, from worst to best, as one of: {', '.join(grades)}."
        prompt = f"{self._file.rubric.strip()}\n\n{shown}{literal(request)} Give the grade alone."
        return LabelTask(fields, grades, PromptDefaults(prompt=f"{prompt}\nGrade:"))


def open_scorer(function: ScoreFunction | None, judge: StrPath | None) -> Scorer | None:
    """Return the scorer that a user names, if any. Raises InputError for two."""
    if function and judge:
        raise InputError("--scorer and --judge both score the replies. Use one.")
    if function is not None and not callable(function):
        raise InputError("A scorer is a function of an item, a reply and a gold answer.")
    return FunctionScorer(function) if function else Judge(judge) if judge else None


def cases_of(benchmark: Benchmark, answers: Mapping[Item, Prediction]) -> list[Case | None]:
    """Return what a scorer gets for each example, or None where there is no reply."""
    originals = (*benchmark.standard, *(benchmark.standard[v.standard] for v in benchmark.variants))
    replies = (answers[e.item].label if e.item in answers else None for e in benchmark.examples())
    return [
        Case(original.texts, reply, original.label) if reply else None
        for original, reply in zip(originals, replies, strict=True)
    ]


def with_scores(
    benchmark: Benchmark, answers: Mapping[Item, Prediction], score: Score
) -> Benchmark:
    """Return a benchmark with each example's score. A missing reply scores 0.

    A pair is left out if either reply got no score. Raises InputError if that leaves none.
    """
    cases = cases_of(benchmark, answers)
    given = score(list(dict.fromkeys(filter(None, cases))))
    scores = (given[case] if case else 0.0 for case in cases)
    standard = tuple(replace(e, score=next(scores)) for e in benchmark.standard)
    variants = tuple(replace(v, score=next(scores)) for v in benchmark.variants)
    scored = replace(benchmark, standard=standard, variants=variants)
    lacking = [sum(not _is_scored(example) for example in side) for side in (standard, variants)]
    if not any(lacking):
        return scored
    rest = scored.only(map(_is_scored, standard), map(_is_scored, variants))
    said = (
        f"The scorer gave no readable score to {lacking[0]:,} standard and {lacking[1]:,} variant "
        f"replies, so {counted(len(variants) - len(rest.variants), 'pair')} are left out."
    )
    if not (rest.variants if variants else rest.standard):
        raise InputError(f"{said} Nothing remains of {benchmark.name}. The replies are saved.")
    if any(n > _FEW_UNSCORED * len(s) for n, s in zip(lacking, (standard, variants), strict=True)):
        doubt = Doubt("unscored", f"{said} They may be the worst ones.")
        return replace(rest, doubts=(*rest.doubts, doubt))
    return replace(rest, notes=(*rest.notes, said))


def _is_scored(example: Example) -> bool:
    return example.score is not None
