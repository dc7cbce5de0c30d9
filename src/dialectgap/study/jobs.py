"""A study's jobs, and the record that each keeps of how far it got."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from dialectgap.rewriters.translators.options import Translate
from dialectgap.storage.files import replace_file
from dialectgap.study.spec import PredictionsEntry, Published, Resources
from dialectgap.systems.model import Model
from dialectgap.training.options import Training

Kind = Literal["translate", "train", "evaluate", "report"]
State = Literal["to do", "queued", "started", "done", "partial", "failed", "blocked"]


@dataclass(frozen=True, kw_only=True)
class ImportedFunction:
    """A function as `MODULE:NAME`, and the study file's folder, where its package may be."""

    function: str
    folder: Path


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One run of the grid: a model with one strategy or prompt, a function, or prediction files."""

    model: str
    setting: str
    """The strategy or the prompt."""
    job: str
    system: Model | PredictionsEntry | ImportedFunction
    translate: Translate | None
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

    @property
    def loads_a_model(self) -> bool:
        """Whether it may run a model in its own process."""
        if self.translate and self.translate.is_checkpoint:
            return True
        if isinstance(self.system, Model):
            return self.system.base_url is None
        return isinstance(self.system, ImportedFunction)


@dataclass(frozen=True, kw_only=True)
class Translating:
    """Make a training set in another language."""

    file: Path
    options: Translate
    out: Path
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

    cells: tuple[Cell, ...]
    kind: Literal["evaluate"] = "evaluate"


@dataclass(frozen=True, kw_only=True)
class Reporting:
    """Write the tables of whatever cells are done."""

    title: str
    cells: tuple[Cell, ...]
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
    """Tell whether a job runs a model in its own process, and so has a use for a GPU."""
    match work:
        case Translating(options=engine):
            return engine.is_checkpoint
        case Evaluating(cells=cells):
            return any(cell.loads_a_model for cell in cells)
    return isinstance(work, FineTuning)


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

    @property
    def folder(self) -> Path:
        """Where the job keeps its record and its log."""
        return self.study / "jobs" / self.name

    @property
    def log(self) -> Path:
        """The file with all that the job printed, over all its tries."""
        return self.folder / "log.txt"

    def save(self) -> Path:
        """Save the job as JSON for the process that will do it, and return the file."""
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / f"job-{self.key[:8]}.json"
        replace_file(file, TypeAdapter(Job).dump_json(self, indent=2))
        return file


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


def write_record(
    job: Job,
    state: State,
    error: str | None = None,
    warnings: Sequence[str] = (),
    finished: Sequence[str] = (),
) -> None:
    """Save a job's state."""
    record = JobRecord(job.key, state, error, tuple(warnings), tuple(finished))
    content = TypeAdapter(JobRecord).dump_json(record, indent=2)
    replace_file(job.folder / "state.json", content)


def read_record(study: Path, name: str, key: str) -> JobRecord:
    """Return a job's record, or `to do` if it is absent, damaged or made with other settings."""
    try:
        record = TypeAdapter(JobRecord).validate_json(
            (study / "jobs" / name / "state.json").read_bytes()
        )
    except (FileNotFoundError, ValidationError):
        return JobRecord(key, "to do")
    return record if record.key == key else JobRecord(key, "to do")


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


def status_of(job: Job) -> JobStatus:
    """Return a job's status from its folder. If its output was deleted, it is `to do` again."""
    record = read_record(job.study, job.name, job.key)
    lost = record.state == "done" and not all(path.exists() for path in job.outputs)
    return JobStatus(
        name=job.name,
        kind=job.work.kind,
        model=job.model,
        needs=job.needs,
        state="to do" if lost else record.state,
        outputs=tuple(map(str, job.outputs)),
        log=str(job.log),
        error=record.error,
        warnings=record.warnings,
    )


def statuses_of(jobs: Sequence[Job]) -> dict[str, JobStatus]:
    """Return each job's status by name. The report, which is last, is done only if all are."""
    statuses = {job.name: status_of(job) for job in jobs}
    wanted: set[str] = set()
    for job in reversed(jobs[:-1]):
        # A model that was deleted to make room is not trained again while nothing needs it.
        unneeded = job.work.kind != "evaluate" and job.name not in wanted
        if unneeded and read_record(job.study, job.name, job.key).state == "done":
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
