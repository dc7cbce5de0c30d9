"""Ask a run's system about each broken pair again, with one edit at a time put back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dialectgap.analysis.explanations import Explanations, explanation_of, questions, read_answers
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.progress import progress
from dialectgap.rewriters.translation import TranslateTest, stored_translation
from dialectgap.rewriters.translators.options import RELEASED
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.runs.run import MANIFEST, Run, load_run
from dialectgap.runs.writer import EXPLANATIONS, LOCK
from dialectgap.storage.files import StrPath, sole_writer
from dialectgap.storage.hashing import digest
from dialectgap.storage.journal import Journal
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Texts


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
    stored = load_run(folder)
    if not any(benchmark.variants for benchmark in stored.benchmarks.values()):
        raise InputError(f"The run in {folder} has no variants, so it has no edits to explain.")
    if _unasked(stored):
        _check_askable(stored)
        with sole_writer(folder / LOCK):
            stored = load_run(folder)  # It may have been started afresh before we had the lock.
            card = _for_this_user(stored.manifest.system, device, allow_pickle)
            _check_keys(card, api_key_env, own_model=system is not None)
            _ask(stored, *_reopen(stored, card, system))
    found = {name: explanation_of(stored, each) for name, each in stored.benchmarks.items()}
    return Explanations({name: each for name, each in found.items() if each})


def _unasked(run: Run) -> dict[Texts, str]:
    """Return the items that have no answer yet, each with the name of its benchmark."""
    answers = read_answers(run)
    return {
        texts: name
        for name, benchmark in run.benchmarks.items()
        for texts in questions(run, benchmark)
        if texts not in answers
    }


def _check_askable(run: Run) -> None:
    identity = run.manifest.system.identity
    if "predictions" in identity:
        raise InputError(
            f"The run in {run.folder} was made from a file of predictions, which cannot answer "
            "new sentences. Evaluate the model itself, with --model, and explain that run."
        )
    if identity.get("translate") == RELEASED:
        raise InputError(
            f"The run in {run.folder} used the released translations, which do not cover new "
            "sentences. Evaluate with another --translate engine, and explain that run."
        )


def _for_this_user(card: SystemCard, device: str | None, allow_pickle: bool) -> SystemCard:
    """A run may be someone else's: their device may be absent, and their consent is not ours."""
    ours = {"allow_pickle": allow_pickle, **({"device": device} if device else {})}
    recipe = dict(card.recipe or {})
    if translate := recipe.get("translate"):
        recipe["translate"] = {**translate, **ours}
    if "name" in recipe and not recipe.get("base_url"):
        recipe |= {**ours, **({"device_map": None} if device else {})}
    return replace(card, recipe=recipe)


def _check_keys(card: SystemCard, allowed: str | Sequence[str], *, own_model: bool) -> None:
    """Someone else's run must not choose which of our variables goes to which host."""
    recipe = card.recipe or {}
    for options in ({} if own_model else recipe, recipe.get("translate") or {}):
        variable = options.get("api_key_env")
        if variable and variable not in ([allowed] if isinstance(allowed, str) else allowed):
            raise InputError(
                f"This run sends the key in {variable} to {options.get('base_url')}. "
                f"To agree, pass --api-key-env {variable}."
            )


def _reopen(
    run: Run, card: SystemCard, named: SystemLike | None
) -> tuple[System, TranslateTest | None]:
    system = open_system(_recorded_model(run, card) if named is None else named, run.manifest.task)
    translation = stored_translation(card)
    reopened = translation.card(system.card) if translation else system.card
    old, new = card.identity, reopened.identity
    if changed := [key for key in {**old, **new} if digest(old.get(key)) != digest(new.get(key))]:
        raise InputError(
            f"{system.card.name} is not the system that made {run.folder} (it differs in: "
            f"{', '.join(changed)}). Restore that one, or evaluate this one and explain its run."
        )
    return system, translation


def _recorded_model(run: Run, card: SystemCard) -> Model:
    if function := card.identity.get("function"):
        raise InputError(
            f"The run in {run.folder} was made by the Python function {function}. Pass it to "
            "the library: dialectgap.explain(run, system=function)."
        )
    try:
        return TypeAdapter(Model).validate_python(card.recipe)
    except ValidationError as error:
        raise InputError(
            f"{run.folder / MANIFEST} is damaged. Repeat the `dialectgap evaluate` command that "
            "made the run: it rewrites the file and keeps the predictions."
        ) from error


def _ask(run: Run, system: System, translation: TranslateTest | None) -> None:
    unasked = _unasked(run)
    originals = defaultdict(list)
    for name, benchmark in run.benchmarks.items():
        items = [texts for texts, owner in unasked.items() if owner == name]
        seen = translation.items(items, benchmark, run.folder) if translation and items else items
        for shown, texts in zip(seen, items, strict=True):
            originals[shown].append(texts)

    system.load()
    journal = Journal(run.folder / EXPLANATIONS, Prediction)
    with journal.appending() as save, progress("Explaining", len(originals)) as advance:
        for prediction in system.predict(list(originals)):
            for texts in originals[prediction.texts]:
                save(replace(prediction, texts=texts))
            advance(1)
    if left := _unasked(run):
        raise IncompleteError(
            f"{counted(len(left), 'item')} got no answer. The rest is saved in {run.folder}: "
            "repeat the command to resume."
        )
