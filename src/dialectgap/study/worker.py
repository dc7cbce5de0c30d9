"""Do one job, in the process that was started for it, locally or by Slurm."""

import logging
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dialectgap.errors import DialectgapError, IncompleteError
from dialectgap.evaluation.evaluate import results_of
from dialectgap.evaluation.prepare import prepare
from dialectgap.evaluation.reuse import name_clash
from dialectgap.evaluation.translate_file import translate_file
from dialectgap.storage.files import file_digest
from dialectgap.storage.folder import OutputFolder
from dialectgap.study.jobs import (
    Evaluating,
    FineTuning,
    GridCell,
    ImportedFunction,
    Job,
    Reporting,
    Translating,
    read_job,
    read_record,
    study_call,
)
from dialectgap.study.spec import PredictionsEntry
from dialectgap.systems.function import import_function
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike

log = logging.getLogger(__name__)


def do_job(file: Path) -> None:
    """Do the job that `Job.save` wrote, or what is left of it, and record how that went."""
    job = read_job(file)
    with OutputFolder(job.folder).locked():
        job.update(state="started", error=None, warnings=())
        try:
            _work(job)
        except Exception as error:
            job.update(state="failed", error=_reason(error))
            raise


def _work(job: Job) -> None:
    match job.work:
        case Translating() as work:
            _translate(job, work)
        case FineTuning(options=training, out=out):
            from dialectgap.training.finetune import train

            job.update(warnings=tuple(train(training, out).warnings))
        case Evaluating(cells=cells):
            _evaluate(job, cells)
        case Reporting(keys=keys) as work:
            from dialectgap.study.report import write_study_report

            records = {name: read_record(job.study, name, key) for name, key in keys.items()}
            write_study_report(work, records)
            if any(record.state != "done" for record in records.values()):
                job.update(state="partial")
                return
            if (call := study_call(job.study, keys)).was_interrupted():
                call.end()
    job.update(state="done", finished=())


def _translate(job: Job, work: Translating) -> None:
    work.out.parent.mkdir(exist_ok=True)
    earlier = work.out.is_file() and file_digest(work.out)
    translate_file(work.file, work.options, work.out, reuse=job.reuse)
    if earlier and earlier != file_digest(work.out):
        OutputFolder(job.study).set_aside(str(each.relative_to(job.study)) for each in work.used_by)


def _evaluate(job: Job, cells: Sequence[GridCell]) -> None:
    """Try every cell. Raises at the end if any cell failed."""
    finished = job.record().finished
    failures: dict[str, list[str]] = defaultdict(list)
    for cell in cells:
        try:
            evaluation = prepare(
                cell.benchmarks,
                _system_of(cell),
                translate=cell.translate,
                normalise=cell.normalise,
                name=None if isinstance(cell.system, Model) else cell.model,
                limit=cell.limit,
            )
            # The study file says what each benchmark now is, so an earlier one makes way.
            fresh = name_clash(evaluation, cell.run) is not None
            reuse = job.reuse or cell.run.name in finished
            results = results_of(evaluation, cell.run, fresh=fresh, reuse=reuse)
        except Exception as error:
            if len(cells) == 1:
                raise
            log.error(f"{cell.setting} failed.", exc_info=not isinstance(error, DialectgapError))
            failures[_reason(error)].append(cell.setting)
            finished = tuple(name for name in finished if name != cell.run.name)
            job.update(finished=finished)
        else:
            warnings = (f"{cell.setting}, {r.benchmark}: {w}" for r in results for w in r.warnings)
            finished = tuple(dict.fromkeys([*finished, cell.run.name]))
            job.update(warnings=(*job.record().warnings, *warnings), finished=finished)
    if failures:
        raise IncompleteError(" ".join(f"{', '.join(s)}: {why}" for why, s in failures.items()))


def _system_of(cell: GridCell) -> SystemLike:
    if isinstance(cell.system, ImportedFunction):
        sys.path.insert(0, str(cell.system.folder))
        return import_function(cell.system.function)
    return cell.system.opened() if isinstance(cell.system, PredictionsEntry) else cell.system


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, DialectgapError) else repr(error)
