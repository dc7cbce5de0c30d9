"""Do one job, in the process that was started for it, locally or by Slurm."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.errors import DialectgapError
from dialectgap.storage.files import sole_writer
from dialectgap.study.jobs import (
    Evaluating,
    FineTuning,
    Job,
    Reporting,
    State,
    Translating,
    read_record,
    write_record,
)


def do_job(file: Path) -> None:
    """Do the job that `Job.save` wrote, or what is left of it, and record how that went."""
    job = TypeAdapter(Job).validate_json(file.read_bytes())
    with sole_writer(job.folder / "job.lock"):
        write_record(job, "started")
        try:
            state, warnings = _work(job)
        except Exception as error:
            reason = str(error) if isinstance(error, DialectgapError) else repr(error)
            write_record(job, "failed", reason)
            raise
        write_record(job, state, warnings=warnings)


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
            from dialectgap.evaluation.evaluate import evaluate

            for c in cells:
                results = evaluate(
                    c.benchmarks, c.system, translate=c.translate, limit=c.limit, out=c.run
                )
                warnings += [
                    f"{c.setting}, {r.benchmark}: {w}" for r in results for w in r.warnings
                ]
        case Reporting(keys=keys) as work:
            from dialectgap.study.report import write_study_report

            records = {name: read_record(job.study, name, key) for name, key in keys.items()}
            write_study_report(work, records)
            if any(record.state != "done" for record in records.values()):
                return "partial", ()
    return "done", warnings
