"""Do one job, in the process that was started for it, locally or by Slurm."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.errors import DialectgapError, IncompleteError
from dialectgap.storage.files import sole_writer
from dialectgap.study.jobs import (
    Cell,
    Evaluating,
    FineTuning,
    Job,
    Reporting,
    State,
    Translating,
    read_record,
    write_record,
)
from dialectgap.systems.model import Model

log = logging.getLogger(__name__)


def do_job(file: Path) -> None:
    """Do the job that `Job.save` wrote, or what is left of it, and record how that went."""
    job = TypeAdapter(Job).validate_json(file.read_bytes())
    with sole_writer(job.folder / "job.lock"):
        write_record(job, "started")
        try:
            state, warnings = _work(job)
        except Exception as error:
            so_far = read_record(job.study, job.name, job.key)
            write_record(job, "failed", _reason(error), so_far.warnings, so_far.finished)
            raise
        write_record(job, state, warnings=warnings)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, DialectgapError) else repr(error)


def _evaluate(job: Job, cells: Sequence[Cell]) -> list[str]:
    """Try every cell, and return the warnings. Raises at the end if any cell failed."""
    from dialectgap.evaluation.evaluate import evaluate
    from dialectgap.study.systems import system_of

    warnings: list[str] = []
    finished: list[str] = []
    failures: dict[str, list[str]] = defaultdict(list)
    for c in cells:
        try:
            results = evaluate(
                c.benchmarks,
                system_of(c),
                translate=c.translate,
                normalise=c.normalise,
                name=None if isinstance(c.system, Model) else c.model,
                limit=c.limit,
                out=c.run,
            )
        except Exception as error:
            if len(cells) == 1:
                raise
            log.error(f"{c.setting} failed.", exc_info=not isinstance(error, DialectgapError))
            failures[_reason(error)].append(c.setting)
        else:
            warnings += [f"{c.setting}, {r.benchmark}: {w}" for r in results for w in r.warnings]
            finished.append(c.run.name)
            write_record(job, "started", warnings=warnings, finished=finished)
    if failures:
        raise IncompleteError(" ".join(f"{', '.join(s)}: {why}" for why, s in failures.items()))
    return warnings


def _work(job: Job) -> tuple[State, Sequence[str]]:
    """Return the job's state, which is partial for a report with empty cells, and its warnings."""
    warnings: list[str] = []
    match job.work:
        case Translating(file=file, options=engine, out=out):
            from dialectgap.evaluation.translate_file import translate_file

            out.parent.mkdir(exist_ok=True)
            translate_file(file, engine, out)
        case FineTuning(options=training, out=out):
            from dialectgap.training.finetune import train

            warnings += train(training, out).warnings
        case Evaluating(cells=cells):
            warnings += _evaluate(job, cells)
        case Reporting(keys=keys) as work:
            from dialectgap.study.report import write_study_report

            records = {name: read_record(job.study, name, key) for name, key in keys.items()}
            write_study_report(work, records)
            if any(record.state != "done" for record in records.values()):
                return "partial", ()
    return "done", warnings
