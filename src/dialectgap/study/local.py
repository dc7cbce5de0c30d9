"""Run a study's jobs on this machine, one after another."""

import logging
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace

from dialectgap.study.jobs import (
    Job,
    JobStatus,
    is_blocked,
    read_record,
    status_of,
    statuses_of,
    write_record,
)

log = logging.getLogger(__name__)


def job_command(job: Job) -> list[str]:
    """Return the command that does a job."""
    return [sys.executable, "-m", "dialectgap", "study-job", str(job.save())]


def run_locally(jobs: Sequence[Job]) -> list[JobStatus]:
    """Do what is not done, and return how each job stands. A failure blocks only what needs it."""
    statuses = statuses_of(jobs)
    for number, job in enumerate(jobs, 1):
        status = statuses[job.name]
        if is_blocked(status, statuses):
            status = replace(status, state="blocked", error=None)
        elif status.state != "done":
            log.info(f"Job {number} of {len(jobs)}: {job.name}. Its log is {job.log}")
            _run(job)
            status = status_of(job)
        statuses[job.name] = status
    return list(statuses.values())


def _run(job: Job) -> None:
    command = job_command(job)
    write_record(job, "started")
    # Each job has its own process, so that its memory is freed and its crash stops no other.
    with job.log.open("ab") as output:
        ended = subprocess.run(command, stdout=output, stderr=subprocess.STDOUT, check=False)
    if (record := read_record(job.study, job.name, job.key)).state == "started":
        error = f"Its process ended with code {ended.returncode}."
        write_record(job, "failed", error, record.warnings, record.finished)
