"""Hand a study's jobs to Slurm through submitit. Slurm schedules them by their dependencies."""

import getpass
import logging
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from dialectgap.errors import InputError, require
from dialectgap.storage.files import digest
from dialectgap.study.jobs import Job, JobStatus, State, statuses_of
from dialectgap.study.worker import do_job

log = logging.getLogger(__name__)


class _Queued(NamedTuple):
    id: str
    key: str
    running: bool


@dataclass(frozen=True)
class _Resumable:
    """submitit requeues a preempted or timed-out job only if it has `checkpoint`."""

    file: Path

    def __call__(self) -> None:
        package = logging.getLogger("dialectgap")
        package.addHandler(logging.StreamHandler())
        package.setLevel(logging.INFO)
        do_job(self.file)

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)  # Every job saves its own progress as it goes.


def on_slurm(jobs: Sequence[Job], again: Sequence[Job] = (), *, submit: bool) -> list[JobStatus]:
    """Return how each job stands, after submitting those that are neither done nor in the queue.

    Those in `again` count as not begun. Raises InputError if Slurm is absent or refuses a job.
    """
    require("submitit", "--slurm")
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs Slurm's sbatch on the PATH. Run this on a login node.")
    # The queue is read first: a job that ends meanwhile is then seen as done, not as missing.
    queue = _queue(jobs[0].study)
    statuses = statuses_of(jobs, again)
    submitted: set[str] = set()
    keys = {job.name: job.key[:8] for job in jobs}
    for job in jobs:
        status, queued = statuses[job.name], queue.get(job.name)
        # A queued job is stale if its settings changed, or a job that it needs was resubmitted.
        stale = queued and (queued.key != keys[job.name] or submitted & set(job.needs))
        if status.state != "done" and queued and not stale:
            state: State = "started" if queued.running else "queued"
            status = replace(status, state=state, error=None, slurm_id=queued.id)
        elif status.state != "done" and submit:
            if status.state in ("failed", "started"):
                cause = status.error or "Its Slurm job ended before it was done."
                log.warning(f"{job.name} is submitted again. {cause} Its log is {job.log}")
            waits = [id for name in job.needs if (id := statuses[name].slurm_id)]
            id = _submit(job, waits, replaces=queued and queued.id)
            status = replace(status, state="queued", error=None, slurm_id=id)
            submitted.add(job.name)
        elif status.state == "started":
            status = replace(
                status, state="failed", error="Its Slurm job ended before it was done."
            )
        statuses[job.name] = status
    for name, queued in queue.items() if submit else ():
        if name not in statuses or (statuses[name].state == "done" and queued.key != keys[name]):
            _call("scancel", queued.id)  # It belongs to settings that the study no longer has.
    return list(statuses.values())


def _tag(study: Path) -> str:
    return digest(str(study))[:8]


def _queue(study: Path) -> dict[str, _Queued]:
    """Return this study's queued jobs, found by their Slurm names so that no crash loses them."""
    listing = _call(
        "squeue", "--all", "--noheader", f"--user={getpass.getuser()}", "--format=%i %T %j"
    )
    queue = {}
    for line in listing.splitlines():
        id, state, title = line.split(maxsplit=2)
        if title.endswith(f"@{_tag(study)}") and state != "COMPLETING":
            name, key, _ = title.split("@")
            queue[name] = _Queued(id, key, running=state == "RUNNING")
    return queue


def _submit(job: Job, waits: list[str], replaces: str | None) -> str:
    import submitit
    from submitit.core.utils import FailedJobError

    after = "afterany" if job.work.kind == "report" else "afterok"
    conditions = [f"{after}:{id}" for id in waits]
    if replaces:
        _call("scancel", replaces)
        conditions.append(f"afterany:{replaces}")
    file, wanted = job.save(), job.resources
    executor = submitit.SlurmExecutor(job.folder / "slurm", max_num_timeout=20)
    executor.update_parameters(
        job_name=f"{job.name}@{job.key[:8]}@{_tag(job.study)}",
        partition=wanted.partition,
        account=wanted.account,
        gpus_per_node=wanted.gpus or None,
        cpus_per_task=wanted.cpus,
        mem=wanted.memory,
        time=wanted.minutes,
        dependency=",".join(conditions) or None,
        additional_parameters={"kill_on_invalid_dep": "yes", "requeue": True, **wanted.sbatch},
        srun_args=["--open-mode=append", "--output", str(job.log), "--error", str(job.log)],
    )
    try:
        return str(executor.submit(_Resumable(file)).job_id)
    except FailedJobError as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"Slurm refused {job.name}: {reason} Check [slurm] in the study."
        ) from error


def _call(*command: str) -> str:
    # A user's SQUEUE_PARTITION and the like would hide jobs, which would then be sent twice.
    unfiltered = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    done = subprocess.run(command, env=unfiltered, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"{command[0]} failed: {' '.join(done.stderr.split())}")
    return done.stdout
