"""Ask a run's system about each broken pair again, with one edit at a time put back."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dialectgap.analysis.explanations import Explanations, explanation_of, questions, read_answers
from dialectgap.data.benchmark import Texts, digest
from dialectgap.data.catalogue import StrPath
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.progress import progress
from dialectgap.runs.files import Journal, sole_writer
from dialectgap.runs.records import Prediction
from dialectgap.runs.run import MANIFEST, Run, load_run
from dialectgap.runs.writer import EXPLANATIONS, LOCK
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.protocol import System

log = logging.getLogger(__name__)


def explain(
    run: StrPath,
    system: SystemLike | None = None,
    *,
    device: str | None = None,
    allow_pickle: bool = False,
) -> Explanations:
    """Return the edits that break a run's answers, and keep what was asked in the run.

    The run's model is opened again, on `device` if given. `system` takes its place: the function
    that made the run, or the same model where it has moved. Raises InputError if that cannot be
    asked or is another system, and IncompleteError if it stopped early; calling again resumes.
    """
    folder = Path(run)
    stored = load_run(folder)
    if not any(benchmark.variants for benchmark in stored.benchmarks.values()):
        raise InputError(f"The run in {folder} has no variants, so it has no edits to explain.")
    if _unasked(stored):
        _check_askable(stored)
        with sole_writer(folder / LOCK):
            stored = load_run(folder)  # It may have been started afresh before we had the lock.
            named = _recorded_model(stored, device, allow_pickle) if system is None else system
            _ask(stored, _same_system(stored, named), _unasked(stored))
    found = {name: explanation_of(stored, each) for name, each in stored.benchmarks.items()}
    return Explanations({name: each for name, each in found.items() if each})


def _unasked(run: Run) -> list[Texts]:
    answers = read_answers(run)
    needed = (texts for each in run.benchmarks.values() for texts in questions(run, each))
    return list(dict.fromkeys(texts for texts in needed if texts not in answers))


def _check_askable(run: Run) -> None:
    if "predictions" in run.manifest.system.identity:
        raise InputError(
            f"The run in {run.folder} was made from a file of predictions, which cannot answer "
            "new sentences. Evaluate the model itself, with --model, and explain that run."
        )


def _recorded_model(run: Run, device: str | None, allow_pickle: bool) -> Model:
    card = run.manifest.system
    if card.recipe is None:
        raise InputError(
            f"The run in {run.folder} was made by the Python function {card.name}. Pass it to "
            "the library: dialectgap.explain(run, system=function)."
        )
    try:
        model = TypeAdapter(Model).validate_python(card.recipe)
    except ValidationError as error:
        raise InputError(
            f"{run.folder / MANIFEST} is damaged. Repeat the `dialectgap evaluate` command that "
            "made the run: it rewrites the file and keeps the predictions."
        ) from error
    # A run may be someone else's, and their consent to a pickle is not this user's.
    model = replace(model, allow_pickle=allow_pickle)
    return replace(model, device=device, device_map=None) if device else model


def _same_system(run: Run, named: SystemLike) -> System:
    system = open_system(named, run.manifest.task)
    old, new = run.manifest.system.identity, system.card.identity
    if changed := [key for key in {**old, **new} if digest(old.get(key)) != digest(new.get(key))]:
        raise InputError(
            f"{system.card.name} is not the system that made {run.folder} (it differs in: "
            f"{', '.join(changed)}). Restore that one, or evaluate this one and explain its run."
        )
    return system


def _ask(run: Run, system: System, unasked: Sequence[Texts]) -> None:
    system.load()
    journal = Journal(run.folder / EXPLANATIONS, Prediction)
    with journal.appending() as save, progress("Explaining", len(unasked)) as advance:
        for prediction in system.predict(unasked):
            save(prediction)
            advance(1)
    if left := _unasked(run):
        raise IncompleteError(
            f"{counted(len(left), 'item')} got no answer. The rest is saved in {run.folder}: "
            "repeat the command to resume."
        )
