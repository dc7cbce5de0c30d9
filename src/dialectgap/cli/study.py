"""`dialectgap study`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text
from typer import Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import out as terminal
from dialectgap.cli.console import print_json, tell
from dialectgap.errors import IncompleteError, counted

if TYPE_CHECKING:
    from dialectgap.study.jobs import JobStatus

_STYLES = {"done": "green", "failed": "bold red", "blocked": "red", "partial": "yellow"}


def study(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A study's TOML file.")],
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a key; KEY= removes it. Repeatable."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the jobs and do nothing.")] = False,
    slurm: Annotated[bool, Option("--slurm", help="Submit the jobs to Slurm.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The study's folder. [default: under runs/]")
    ] = None,
    fresh: Annotated[
        bool,
        Option("--fresh", help="Ask functions and servers again, even in an unfinished study."),
    ] = False,
    reuse: systems.Reuse = False,
    as_json: options.Json = False,
) -> None:
    """Run a grid of trainings and evaluations from one file, and write its tables."""
    from dialectgap.study.running import run_study

    jobs = run_study(
        file,
        overrides=overrides or (),
        out=out,
        dry_run=dry_run,
        slurm=slurm,
        fresh=fresh,
        reuse=reuse,
    )
    if as_json:
        print_json({"format": 1, "jobs": [asdict(job) for job in jobs]})
    else:
        _show(jobs)
    for job in jobs:
        for warning in job.warnings:
            tell("warning", f"{job.name}: {warning}")
    failed = [job for job in jobs if job.state == "failed"]
    for job in failed:
        tell("warning", f"{job.name} failed: {job.error} Its log is {job.log}")
    if failed and not dry_run:
        raise IncompleteError(
            f"{counted(len(failed), 'job')} failed. Repeat the command to do what is missing."
        )


def study_job(file: Path) -> None:
    """Do one job of a study. `study` starts this."""
    from dialectgap.study.worker import do_job

    do_job(file)


def _show(jobs: "list[JobStatus]") -> None:
    width = max(len(job.name) for job in jobs)
    for job in jobs:
        state = (f"{job.state:8}", _STYLES.get(job.state, ""))
        details = " ".join(filter(None, [job.model, job.slurm_id and f"(Slurm {job.slurm_id})"]))
        line = Text.assemble(state, f"{job.name:{width}}  ", (details, "dim"))
        line.rstrip()
        terminal.print(line, soft_wrap=True)
    counts = Counter(job.state for job in jobs)
    terminal.print(f"\n{', '.join(f'{number} {state}' for state, number in counts.items())}.")
    if jobs[-1].state in ("done", "partial"):
        terminal.print(f"The report is {jobs[-1].outputs[0]}", soft_wrap=True)
