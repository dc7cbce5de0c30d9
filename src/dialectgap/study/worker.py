"""Do one job, in the process that was started for it, locally or by Slurm."""

from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.errors import DialectgapError
from dialectgap.runs.files import sole_writer
from dialectgap.study.jobs import (
    Evaluating,
    FineTuning,
    Job,
    Reporting,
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
            whole = _work(job)
        except Exception as error:
            reason = str(error) if isinstance(error, DialectgapError) else repr(error)
            write_record(job, "failed", reason)
            raise
        write_record(job, "done" if whole else "partial")


def _work(job: Job) -> bool:
    """Return whether the result is whole: a report is not while some of its cells are empty."""
    match job.work:
        case Translating(file=file, options=engine, out=out):
            from dialectgap.evaluation.translate_file import translate_file

            out.parent.mkdir(exist_ok=True)
            translate_file(file, engine, out)
        case FineTuning(options=training, out=out):
            from dialectgap.training.finetune import train

            train(training, out)
        case Evaluating(cells=cells):
            from dialectgap.evaluation.evaluate import evaluate

            for c in cells:
                evaluate(c.benchmarks, c.system, translate=c.translate, limit=c.limit, out=c.run)
        case Reporting(keys=keys) as work:
            from dialectgap.study.report import write_study_report

            done = {n for n, key in keys.items() if read_record(job.study, n, key).state == "done"}
            write_study_report(work, done)
            return len(done) == len(keys)
    return True
