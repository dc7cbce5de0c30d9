"""A study's jobs, and the record that each keeps of how far it got."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from dialectgap.errors import InputError
from dialectgap.evaluation.translate_file import work_folder
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.resuming import Call
from dialectgap.storage.address import public_address
from dialectgap.storage.files import digest, replace_file
from dialectgap.study.spec import PredictionsEntry, Published, Resources
from dialectgap.systems.model import Model
from dialectgap.training.options import Training

Kind = Literal["translate", "train", "evaluate", "report"]
State = Literal["to do", "queued", "started", "done", "partial", "failed", "blocked"]
_URL_VARIABLE = "base_url variable"


@dataclass(frozen=True, kw_only=True)
class ImportedFunction:
    """A function as `MODULE:NAME`, and the study file's folder, where its package may be."""

    function: str
    folder: Path


@dataclass(frozen=True, kw_only=True)
class GridCell:
    """One run of the grid: a model with one strategy or prompt, a function, or prediction files."""

    model: str
    setting: str
    """The strategy or the prompt."""
    job: str
    system: Model | PredictionsEntry | ImportedFunction
    translate: Translate | None = None
    normalise: Path | None = None
    benchmarks: tuple[str, ...]
    names: tuple[str, ...]
    """The benchmarks' names in the run."""
    limit: int | None
    run: Path

    @property
    def title(self) -> str:
        """Its name in the leaderboard."""
        return f"{self.model} + {self.setting}" if isinstance(self.system, Model) else self.model

    @property
    def seed(self) -> str | None:
        """The seed of its model's fine-tuning, or its place among an entry's `seeds`, if any."""
        return "".join(self.job.split("/")[3:]).removeprefix("seed-") or None


@dataclass(frozen=True, kw_only=True)
class Translating:
    """Make a training set in another language."""

    file: Path
    options: Translate
    out: Path
    used_by: tuple[Path, ...] = ()
    """The models that are trained on it and their runs, which are set aside if it changes."""
    kind: Literal["translate"] = "translate"


@dataclass(frozen=True, kw_only=True)
class FineTuning:
    """Train one encoder."""

    options: Training
    out: Path
    kind: Literal["train"] = "train"


@dataclass(frozen=True, kw_only=True)
class Evaluating:
    """Make several runs in one process, so that an LLM is loaded once."""

    cells: tuple[GridCell, ...]
    kind: Literal["evaluate"] = "evaluate"


@dataclass(frozen=True, kw_only=True)
class Reporting:
    """Write the tables of whatever cells are done."""

    title: str
    cells: tuple[GridCell, ...]
    keys: dict[str, str]
    """The key of every other job."""
    languages: dict[str, str]
    """Each benchmark's language, or else its name."""
    published: Published
    runs: tuple[Path, ...] = ()
    """Runs from elsewhere, for the leaderboard."""
    out: Path
    kind: Literal["report"] = "report"


Work = Translating | FineTuning | Evaluating | Reporting


def loads_a_model(work: Work) -> bool:
    """Tell whether a job may run a model in its own process, and so has a use for a GPU."""
    return isinstance(work, FineTuning) or any(
        isinstance(each, ImportedFunction)
        or (isinstance(each, Model) and each.base_url is None)
        or (isinstance(each, Translate) and each.is_checkpoint)
        for each in _asked_by(work)
    )


def asks_function_or_server(work: Work) -> bool:
    """Tell whether a job's answers can change while its key stays the same."""
    return any(
        isinstance(each, ImportedFunction)
        or (isinstance(each, Model | Translate) and each.base_url)
        for each in _asked_by(work)
    )


def _asked_by(work: Work) -> list[object]:
    if isinstance(work, Evaluating):
        return [each for cell in work.cells for each in (cell.system, cell.translate)]
    return [work.options] if isinstance(work, Translating) else []


@dataclass(frozen=True)
class JobRecord:
    """How a job's last try went."""

    key: str
    state: State
    error: str | None = None
    warnings: tuple[str, ...] = ()
    finished: tuple[str, ...] = ()
    """The runs that an evaluation has completed, even if it failed on another."""
    format: Literal[1] = 1


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    """A job as `dialectgap study` lists it."""

    name: str
    kind: Kind
    model: str | None
    needs: tuple[str, ...]
    state: State
    outputs: tuple[str, ...]
    log: str
    error: str | None = None
    warnings: tuple[str, ...] = ()
    slurm_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Job:
    """One process's work. A job runs after those it needs; the report runs even if they failed."""

    name: str
    model: str | None
    key: str
    """A hash of everything that affects the result, including that of the jobs it needs."""
    needs: tuple[str, ...]
    work: Work
    outputs: tuple[Path, ...]
    resources: Resources
    study: Path
    """The study's folder."""
    reuse: bool = False
    """Whether it may use the saved answers of a function or a server."""

    @property
    def folder(self) -> Path:
        """Where the job keeps its record and its log."""
        return self.study / "jobs" / self.name

    @property
    def log(self) -> Path:
        """The file with all that the job printed, over all its tries."""
        return self.folder / "log.txt"

    def save(self) -> Path:
        """Save the job as JSON for the process that will do it, and return the file.

        An address that may hold a secret goes to that process through the environment.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / f"job-{self.key[:8]}.json"
        values = json.loads(TypeAdapter(Job).dump_json(self), object_hook=_with_hidden_address)
        replace_file(file, json.dumps(values, indent=2).encode())
        return file

    def record(self) -> JobRecord:
        """Return how its last try went."""
        return read_record(self.study, self.name, self.key)

    def update(self, **changes: Any) -> None:
        """Change some fields of its record."""
        content = TypeAdapter(JobRecord).dump_json(replace(self.record(), **changes), indent=2)
        replace_file(self.folder / "state.json", content)

    def forget_progress(self) -> None:
        """Make it a job to do from the start. It sets its earlier answers aside when it runs."""
        if self.record().state != "to do":
            self.update(**vars(JobRecord(self.key, "to do")))
        if isinstance(self.work, Translating):
            Call(work_folder(self.work.out), self.key).end()
        for cell in self.work.cells if isinstance(self.work, Evaluating) else ():
            Call(cell.run, self.key).end()

    def status(self, *, again: bool = False) -> JobStatus:
        """Return how it stands. With `again`, or if its output was deleted, it is `to do`."""
        record = JobRecord(self.key, "to do") if again else self.record()
        lost = record.state == "done" and not all(path.exists() for path in self.outputs)
        return JobStatus(
            name=self.name,
            kind=self.work.kind,
            model=self.model,
            needs=self.needs,
            state="to do" if lost else record.state,
            outputs=tuple(map(str, self.outputs)),
            log=str(self.log),
            error=record.error,
            warnings=record.warnings,
        )


def read_job(file: Path) -> Job:
    """Return the job that `Job.save` wrote. Raises InputError if an address was not passed on."""
    return TypeAdapter(Job).validate_python(
        json.loads(file.read_bytes(), object_hook=_with_address)
    )


def _with_hidden_address(options: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(url := options.get("base_url"), str):
        return options
    address = public_address(url, options.get("name") or options.get("engine", ""))
    if address == url.rstrip("/"):
        return options
    variable = f"DIALECTGAP_URL_{digest(url)[:8].upper()}"
    os.environ[variable] = url
    return options | {"base_url": address, _URL_VARIABLE: variable}


def _with_address(options: dict[str, Any]) -> dict[str, Any]:
    if (variable := options.pop(_URL_VARIABLE, None)) is None:
        return options
    if variable not in os.environ:
        raise InputError(
            f"This job gets its server's address in the variable {variable}, which is not set. "
            "Start it with `dialectgap study`, and let Slurm export the environment."
        )
    return options | {"base_url": os.environ[variable]}


def read_record(study: Path, name: str, key: str) -> JobRecord:
    """Return a job's record, or `to do` if it is absent, damaged or made with other settings."""
    try:
        record = TypeAdapter(JobRecord).validate_json(
            (study / "jobs" / name / "state.json").read_bytes()
        )
    except (FileNotFoundError, ValidationError):
        return JobRecord(key, "to do")
    return record if record.key == key else JobRecord(key, "to do")


def study_call(study: Path, keys: Mapping[str, str]) -> Call:
    """Return a study's work, by the keys of all its jobs but the report. Its report ends it."""
    return Call(study, digest(dict(keys)))


def with_dependents(jobs: Sequence[Job], is_chosen: Callable[[Job], bool]) -> list[Job]:
    """Return the chosen jobs, and all that need one of them, however indirectly."""
    found: dict[str, Job] = {}
    for job in jobs:
        if is_chosen(job) or not found.keys().isdisjoint(job.needs):
            found[job.name] = job
    return list(found.values())


def statuses_of(jobs: Sequence[Job], again: Sequence[Job] = ()) -> dict[str, JobStatus]:
    """Return each job's status by name, as if those in `again` had not been begun.

    The report, which is last, is done only if all are.
    """
    repeated = {job.name for job in again}
    statuses = {job.name: job.status(again=job.name in repeated) for job in jobs}
    wanted: set[str] = set()
    for job in reversed(jobs[:-1]):
        # A model that was deleted to make room is not trained again while nothing needs it.
        unneeded = job.work.kind != "evaluate" and job.name not in wanted | repeated
        if unneeded and job.record().state == "done":
            statuses[job.name] = replace(statuses[job.name], state="done")
        if statuses[job.name].state != "done":
            wanted.update(job.needs)
    *others, report = statuses.values()
    if report.state == "done" and any(status.state != "done" for status in others):
        statuses[report.name] = replace(report, state="to do")
    return statuses


def is_blocked(status: JobStatus, statuses: Mapping[str, JobStatus]) -> bool:
    """Tell whether an unfinished job needs one that failed. The report never waits for those."""
    failed = any(statuses[name].state in ("failed", "blocked") for name in status.needs)
    return failed and status.state != "done" and status.kind != "report"
