"""Plan a study, and run its jobs on this machine, hand them to Slurm, or say what would run."""

import logging
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dialectgap.errors import counted
from dialectgap.storage.files import StrPath, slug
from dialectgap.storage.folder import OutputFolder
from dialectgap.study.checks import check_jobs
from dialectgap.study.jobs import (
    Job,
    JobStatus,
    asks_function_or_server,
    is_blocked,
    statuses_of,
    study_call,
    with_dependents,
)
from dialectgap.study.plan import plan
from dialectgap.study.slurm import on_slurm
from dialectgap.study.spec import read_study

log = logging.getLogger(__name__)


def run_study(
    file: StrPath,
    *,
    overrides: Sequence[str] = (),
    out: StrPath | None = None,
    dry_run: bool = False,
    slurm: bool = False,
    fresh: bool = False,
    reuse: bool = False,
) -> list[JobStatus]:
    """Do or submit what is missing of a study, and return how each job stands.

    Functions and servers are asked again, unless the same study has yet to finish asking them or
    `reuse` is set. `fresh` asks them again even then.

    A job's failure is in its status. Raises InputError for a wrong study file or translator
    and, in a dry run, for anything else that a job is sure to refuse.
    """
    study = read_study(Path(file), overrides)
    folder = Path("runs", f"study-{slug(study.name)}") if out is None else Path(out)
    output, reuse = OutputFolder(folder), reuse and not fresh
    jobs = [replace(job, reuse=reuse) for job in plan(study, Path(file), folder)]
    call = study_call(folder, {job.name: job.key for job in jobs[:-1]})
    resumes = call.was_interrupted() and not fresh
    unpinned = with_dependents(jobs, lambda job: asks_function_or_server(job.work))
    again = [] if reuse or resumes else unpinned
    if done := [job for job in unpinned[:-1] if job.record().state == "done"]:
        what = "done again, unless you pass --reuse" if again else "kept, unless you pass --fresh"
        log.info(
            f"{counted(len(done), 'finished job')} with a function or a server will be {what}."
        )
    statuses = statuses_of(jobs, again)
    check_jobs(jobs, statuses, dry_run=dry_run)
    if dry_run:
        if slurm:
            statuses = {each.name: each for each in on_slurm(jobs, again, submit=False)}
        for name, status in statuses.items():
            if is_blocked(status, statuses):
                statuses[name] = replace(status, state="blocked")
        return list(statuses.values())
    with output.locked():
        for job in again:
            job.forget_progress()
        if not reuse:
            call.begin()
        elif not resumes:
            call.end()  # Answers that are kept on request must not pass for a resumed study's own.
        ended = on_slurm(jobs, submit=True) if slurm else _run_locally(jobs)
        # A job that fails for another reason must not keep the servers' answers for ever.
        if {job.name for job in unpinned[:-1]} <= {e.name for e in ended if e.state == "done"}:
            call.end()
        return ended


def _run_locally(jobs: Sequence[Job]) -> list[JobStatus]:
    """Do what is not done, and return how each job stands. A failure blocks only what needs it."""
    statuses = statuses_of(jobs)
    for number, job in enumerate(jobs, 1):
        status = statuses[job.name]
        if is_blocked(status, statuses):
            status = replace(status, state="blocked", error=None)
        elif status.state != "done":
            log.info(f"Job {number} of {len(jobs)}: {job.name}. Its log is {job.log}")
            _run(job)
            status = job.status()
        statuses[job.name] = status
    return list(statuses.values())


def _run(job: Job) -> None:
    command = [sys.executable, "-m", "dialectgap", "study-job", str(job.save())]
    job.update(state="started", error=None)
    # Each job has its own process, so that its memory is freed and its crash stops no other.
    with job.log.open("ab") as output:
        ended = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT, check=False)
    if job.record().state == "started":
        job.update(state="failed", error=f"Its process ended with code {ended.returncode}.")
