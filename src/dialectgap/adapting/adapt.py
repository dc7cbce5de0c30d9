"""Learn a fix from pairs of standard and dialect text, and measure it on held-out pairs."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from dialectgap.adapting.distilling import Distillation, teacher_from
from dialectgap.adapting.folder import credit_for, store_licence, store_normaliser, write_card
from dialectgap.adapting.inputs import own_splits, read_lines, read_pairs, read_test
from dialectgap.adapting.measuring import Experiment
from dialectgap.adapting.raw_text import (
    Lines,
    RawText,
    with_answers_changed,
    with_corrections,
    with_rewrites,
)
from dialectgap.adapting.training_pairs import FOLDS, HeldOut, TrainingPairs
from dialectgap.analysis.adaptation import read_adaptation
from dialectgap.errors import InputError
from dialectgap.evaluation.prepare import BenchmarkLike, as_scored, named, open_scorer, prepare
from dialectgap.evaluation.scorers import ScoreFunction, Scorer
from dialectgap.evaluation.unseen import without_learned
from dialectgap.report.adaptation import Adaptation, adaptation_of
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import usable_pairs
from dialectgap.rewriters.normalising import Normalising
from dialectgap.runs.adaptation import MODEL, AdaptationRecord, read_adaptation_record
from dialectgap.storage.files import StrPath
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.text import Encodings
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.prediction_file import Predictions
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

_MEASURED_EARLIER = (
    "Nothing was measured this time. The card keeps the folder's earlier measurement, and "
    "`dialectgap report` shows it."
)


def adapt(
    benchmark: BenchmarkLike | None = None,
    system: SystemLike | None = None,
    *,
    out: StrPath,
    test: BenchmarkLike | None = None,
    folds: int | None = None,
    no_labels: bool = False,
    metric: str | None = None,
    scorer: ScoreFunction | None = None,
    judge: StrPath | None = None,
    dialect_text: Lines | Mapping[str, Lines] | None = None,
    standard_text: Lines | Benchmark = (),
    encoding: Encodings = None,
    distil: bool = False,
    epochs: float | None = None,
    curve: bool = False,
    licence: str | None = None,
    name: str | None = None,
    limit: int | None = None,
    fresh: bool = False,
    reuse: bool = False,
) -> Adaptation:
    """Learn a normaliser from a benchmark's pairs into the folder `out`, and say if it helps.

    The pairs need no labels. With a `system`, the fix is measured: on `test`, or on a built-in
    benchmark's test split, or else by cross-validation. `standard_text` is a file of standard
    sentences, or those sentences. Each other option is the `adapt` flag of the same name.

    In place of the pairs, `dialect_text` may give messages, or each dialect's: a file, or the
    texts. `standard_text` may then be a table or a benchmark too, and only `test` shows a gain.

    Raises InputError for bad input, before a model is loaded wherever that is possible, and
    IncompleteError if the work stopped early; calling again resumes it.
    """
    _check_options(system, distil, test=test, folds=folds, epochs=epochs, curve=curve, limit=limit)
    _check_options(system, False, metric=metric, scorer=scorer, judge=judge)
    own_scorer = open_scorer(scorer, judge)
    output = OutputFolder(folder := Path(out).expanduser())
    _check_unpaired(dialect_text, benchmark, folds=folds is not None, curve=curve, distil=distil)
    benchmark, own_test = (
        own_splits(benchmark) if benchmark and folds is None else (benchmark, None)
    )
    test = own_test if test is None else test
    training = _read_training(benchmark, dialect_text, standard_text, encoding)
    scored = None if test is None else read_test(test)
    training = _apart_from(scored, training, folder) if scored else training
    messages = _messages_to_ask(training, None if scored else system, metric, own_scorer)
    if (
        system is not None
        and not (scored or messages)
        and (training.benchmark.labelled or not distil)
    ):
        scored, folds = training.benchmark, FOLDS if folds is None else folds
    for each in filter(None, (training.benchmark, scored)) if distil else ():
        each.task.check_use("--distil")
    teacher = teacher_from(system) if distil else None

    opened = held_out = None
    if system is not None and scored:
        scored = as_scored(scored, system, no_labels, metric, own_scorer)
        opened = open_system(system, scored.task)
        opened.card = named(opened.card, name)
        scored = without_learned(scored, opened.learned, opened.card.name)
        held_out = _hold_out(training, scored, folds, limit)
    # Each fold learns from fewer pairs than the whole, so this refuses too few first.
    in_folds = held_out.normalising() if held_out and held_out.fold_of else None

    with output.locked():
        record, is_new = store_normaliser(output, training)
        if in_folds and not (is_new or _is_as_learned(folder, training)):
            held_out = None
        credit = credit_for(training.benchmark, store_licence(output, licence))
        distillation = Distillation(teacher, epochs, credit) if teacher else None
        if distillation and isinstance(training, TrainingPairs):
            distillation.train(training, folder / MODEL)
        fix = None
        if opened and held_out:
            student = distillation.student(opened.card, held_out, folder) if distillation else None
            normalising = in_folds or Normalising.stored_in(folder)
            experiment = Experiment(
                folder, held_out, opened, normalising, student, curve, own_scorer
            )
            experiment.complete(record, fresh=fresh, reuse=reuse)
            fix = read_adaptation(folder)
        found = adaptation_of(folder, record, fix, folder / MODEL if distil else None)
        earlier = None if fix else _earlier_result(folder, record)
        if messages and system is not None:
            paired = with_rewrites(messages, Normaliser.load(folder))
            scoring: dict[str, Any] = {"metric": metric, "scorer": scorer, "judge": judge}
            asked = prepare(paired, system, name=name, limit=limit, **scoring)
            found = with_answers_changed(found, asked, folder, fresh=fresh, reuse=reuse)
        found = with_corrections(found, folder)
        write_card(output, training, earlier or found, credit)
    if earlier:
        found = replace(found, conclusion=_MEASURED_EARLIER)
    for warning in found.warnings:
        log.warning(f"{found.benchmark}: {warning}")
    return found


def _check_options(system: SystemLike | None, distil: bool, **options: object) -> None:
    given = [name for name, value in options.items() if value is not None and value is not False]
    if "epochs" in given and not distil:
        raise InputError("--epochs is for --distil. Add that, or leave --epochs out.")
    if {"test", "folds"} <= set(given):
        raise InputError("--folds asks for cross-validation, which takes the place of --test.")
    if system is None and (needing := given + ["distil"] * distil):
        raise InputError(f"--{needing[-1]} needs a system. Name one with --model or --function.")
    if isinstance(system, Predictions):
        raise InputError(
            "A file of predictions cannot answer the normalised texts. Pass the model itself."
        )


def _read_training(
    benchmark: BenchmarkLike | None,
    dialect_text: Lines | Mapping[str, Lines] | None,
    standard_text: Lines | Benchmark,
    encoding: Encodings,
) -> TrainingPairs | RawText:
    if dialect_text is not None:
        return RawText.read(dialect_text, standard_text, encoding)
    if benchmark is None:
        raise InputError("Name what to learn from: pairs, or --dialect-text.")
    training = TrainingPairs(read_pairs(benchmark), read_lines(standard_text, encoding))
    usable_pairs(training.pairs)  # So that a fault of all pairs is not blamed on holding some out.
    return training


def _apart_from(
    test: Benchmark, training: TrainingPairs | RawText, folder: Path
) -> TrainingPairs | RawText:
    """Return what to learn without a test set's standard text, unless a stored fix has learned it.

    In that case the test set's items are left out instead, when it is scored.
    """
    stored = read_adaptation_record(folder)
    is_learned = stored is not None and stored.data == training.fingerprint()
    return training if is_learned else training.without_text_of(test)


def _messages_to_ask(
    training: TrainingPairs | RawText,
    system: SystemLike | None,
    metric: str | None,
    scorer: Scorer | None,
) -> Benchmark | None:
    """Return the raw messages for a system. Raises InputError if it cannot answer them."""
    if system is None or not isinstance(training, RawText):
        return None
    unchanged = with_rewrites(messages := training.as_benchmark(), str)
    open_system(system, as_scored(unchanged, system, False, metric, scorer).task)
    return messages


def _check_unpaired(dialect_text: object, benchmark: object, **given: bool) -> None:
    if dialect_text is None:
        return
    if benchmark is not None:
        raise InputError(
            "--dialect-text takes the place of pairs. To measure on some, pass --test."
        )
    for flag in (name for name, is_given in given.items() if is_given):
        raise InputError(f"--{flag} needs pairs to learn from, and --dialect-text has none.")


def _hold_out(
    training: TrainingPairs | RawText, scored: Benchmark, folds: int | None, limit: int | None
) -> HeldOut:
    if folds is None:
        scored = without_learned(scored, training.hashes, "the normaliser")
    scored = scored if limit is None else scored.sample(limit)
    if isinstance(training, RawText):
        return HeldOut(scored, (), {})
    return HeldOut(scored, (training,), {}) if folds is None else training.in_folds(scored, folds)


def _is_as_learned(folder: Path, training: TrainingPairs | RawText) -> bool:
    """Tell whether cross-validation, which learns its own normalisers, speaks for a stored one."""
    if Normaliser.load(folder).identity == training.learn().identity:
        return True
    log.warning(
        f"The system is not asked: the normaliser in {folder} has corrections or comes from "
        "another version, and cross-validation can only measure a newly learned one. Pass --test "
        "with other pairs, or choose a new --out."
    )
    return False


def _earlier_result(folder: Path, record: AdaptationRecord) -> Adaptation | None:
    """Return what an earlier call measured, unless its word list or its runs have changed since."""
    with suppress(InputError):
        found = adaptation_of(folder, record, read_adaptation(folder), None)
        return with_corrections(found, folder)
    return None
