"""Plan a study, and run it or say what would run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dialectgap.storage.files import StrPath, slug, sole_writer
from dialectgap.study.checks import check_jobs
from dialectgap.study.jobs import JobStatus, is_blocked, statuses_of
from dialectgap.study.local import run_locally
from dialectgap.study.plan import plan
from dialectgap.study.slurm import on_slurm
from dialectgap.study.spec import read_study


def run_study(
    file: StrPath,
    *,
    overrides: Sequence[str] = (),
    out: StrPath | None = None,
    dry_run: bool = False,
    slurm: bool = False,
) -> list[JobStatus]:
    """Do or submit what is missing of a study, and return how each job stands.

    A job's failure is in its status. Raises InputError for a wrong study file or translator
    and, in a dry run, for anything else that a job is sure to refuse.
    """
    study = read_study(Path(file), overrides)
    folder = Path("runs", f"study-{slug(study.name)}") if out is None else Path(out)
    jobs = plan(study, Path(file), folder)
    check_jobs(jobs, dry_run=dry_run)
    if dry_run:
        found = {s.name: s for s in on_slurm(jobs, submit=False)} if slurm else statuses_of(jobs)
        for name, status in found.items():
            found[name] = replace(status, state="blocked") if is_blocked(status, found) else status
        return list(found.values())
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / "study.lock"):
        return on_slurm(jobs, submit=True) if slurm else run_locally(jobs)
