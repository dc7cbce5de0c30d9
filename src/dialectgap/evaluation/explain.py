"""Ask a run's system about each broken pair again, with one edit at a time put back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dialectgap.analysis.diagnosis import diagnose, questions
from dialectgap.analysis.scored import Scored, scored_in
from dialectgap.errors import InputError
from dialectgap.evaluation.evaluate import require_answers
from dialectgap.evaluation.reopening import reopen
from dialectgap.progress import progress
from dialectgap.report.explanation import Explanations, explanation_of
from dialectgap.rewriters.protocol import Rewriter
from dialectgap.runs.records import Prediction
from dialectgap.runs.run import EXPLANATIONS, Run, explanation_key, load_runs
from dialectgap.runs.writer import LOCK
from dialectgap.storage.files import StrPath, sole_writer
from dialectgap.storage.journal import Journal
from dialectgap.systems.opening import SystemLike
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.imported import NOT_ASKABLE


def explain(
    run: StrPath,
    system: SystemLike | None = None,
    *,
    device: str | None = None,
    allow_pickle: bool = False,
    api_key_env: str | Sequence[str] = (),
) -> Explanations:
    """Return the edits that break a run's answers, and keep what was asked in the run.

    The run's model is opened again, on `device` if given. `system` takes its place: the function
    that made the run, or the same model where it has moved. A key is sent only if `api_key_env`
    names its variable again. Raises InputError if the system cannot be asked or is another one,
    and IncompleteError if it stopped early; calling again resumes.
    """
    folder = Path(run)
    runs = load_runs(folder, partly=True)
    if not runs[0].manifest.task.can_be_asked:
        raise InputError(f"The run in {folder} {NOT_ASKABLE}")
    if not any(each.benchmark.variants for each in scored_in(runs).values()):
        raise InputError(f"The run in {folder} has no variants, so it has no edits to explain.")
    keys = [api_key_env] if isinstance(api_key_env, str) else api_key_env
    for position, stored in enumerate(runs):
        if any(_unasked(stored)):
            with sole_writer(stored.folder / LOCK):
                stored = _reloaded(stored)  # It may have changed before we had the lock.
                opened, rewriter = reopen(
                    stored, system, keys, device=device, allow_pickle=allow_pickle
                )
                runs[position] = stored
                _ask(runs[position], opened, rewriter)
    found = {name: diagnose(each) for name, each in scored_in(runs).items()}
    return Explanations({name: explanation_of(each) for name, each in found.items() if each})


def _reloaded(run: Run) -> Run:
    return replace(load_runs(run.folder, partly=True)[0], root=run.root)


def _unasked(run: Run) -> Iterator[Benchmark]:
    """Yield each benchmark that has unanswered questions, with those in place of its examples."""
    answers = run.explanations()
    for benchmark in run.benchmarks.values():
        scored = Scored(run, benchmark)
        needed = {} if diagnose(scored) else {e.texts: e for e in questions(scored)}
        if examples := tuple(e for texts, e in needed.items() if not answers(texts)):
            yield replace(benchmark, standard=examples, variants=(), ablations={})


def _ask(run: Run, system: System, rewriter: Rewriter) -> None:
    originals: dict[Item, list[Texts]] = defaultdict(list)
    for benchmark in _unasked(run):
        for example in rewriter.rewrite(benchmark, run.folder).standard:
            originals[example.item].append(example.texts)
    system.load()
    journal = Journal(run.folder / EXPLANATIONS, Prediction)
    with journal.appending() as save, progress("Explaining", len(originals)) as advance:
        for prediction in system.predict(list(originals)):
            for texts in originals.pop(prediction.item):
                save(replace(prediction, texts=explanation_key(texts)))
            advance(1)
    require_answers(originals, run.folder)
