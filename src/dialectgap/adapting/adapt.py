"""Learn a fix from pairs of standard and dialect text, and measure it on held-out pairs."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from dialectgap.adapting.folder import (
    credit_for,
    holding_normaliser,
    kept_licence,
    write_card,
)
from dialectgap.adapting.material import FOLDS, Material, Split
from dialectgap.adapting.systems import Distillation, FoldStudents
from dialectgap.adapting.trial import run_trial
from dialectgap.analysis.adaptation import read_adaptation
from dialectgap.data.catalogue import load_benchmark, read_named
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.errors import InputError
from dialectgap.evaluation.evaluate import BenchmarkLike, named
from dialectgap.evaluation.unseen import without_learned
from dialectgap.report.adaptation import Adaptation, adaptation_of
from dialectgap.rewriters.normaliser.pairs import usable_pairs
from dialectgap.rewriters.normalising import Normalising
from dialectgap.runs.adaptation import MODEL, RUNS
from dialectgap.storage.files import StrPath
from dialectgap.storage.lines import read_sentences
from dialectgap.storage.text import Encodings, clean
from dialectgap.systems.model import Model
from dialectgap.systems.opening import SystemLike, open_system
from dialectgap.systems.prediction_file import Predictions
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.training.distil import check_teacher

log = logging.getLogger(__name__)


def adapt(
    benchmark: BenchmarkLike,
    system: SystemLike | None = None,
    *,
    out: StrPath,
    test: BenchmarkLike | None = None,
    folds: int | None = None,
    standard_text: StrPath | Iterable[str] = (),
    encoding: Encodings = None,
    distil: bool = False,
    epochs: float | None = None,
    curve: bool = False,
    licence: str | None = None,
    name: str | None = None,
    limit: int | None = None,
    fresh: bool = False,
) -> Adaptation:
    """Learn a normaliser from a benchmark's pairs into the folder `out`, and say if it helps.

    The pairs need no labels. With a `system`, the fix is measured: on `test`, or on a built-in
    benchmark's test split, or else by cross-validation. `standard_text` is a file of standard
    sentences, or those sentences. Each other option is the `adapt` flag of the same name.

    Raises InputError for bad input, before a model is loaded wherever that is possible, and
    IncompleteError if the work stopped early; calling again resumes it.
    """
    folder = Path(out).expanduser()
    _check_options(system, distil, test=test, folds=folds, epochs=epochs, curve=curve, limit=limit)
    if test is None and folds is None:
        benchmark, test = own_splits(benchmark)
    material = Material(_pairs_in(benchmark), _lines(standard_text, encoding))
    scored = None if test is None else _with_pairs(load_benchmark(test))
    if scored:
        material = material.without_text_of(scored)
    elif system is not None and material.benchmark.labelled:
        scored, folds = material.benchmark, FOLDS if folds is None else folds
    elif system is not None and not distil:
        log.warning("The pairs have no labels, so the system is not asked. --test names some.")
    usable_pairs(material.pairs)  # So that a fault of all pairs is not blamed on holding some out.
    teacher = _teacher(system) if distil else None

    opened = split = None
    if system is not None and scored:
        opened = open_system(system, scored.task)
        opened.card = named(opened.card, name)
        scored = without_learned(scored, opened.learned, opened.card.name)
        split = _split(material, scored, folds, limit)
    # Each fold learns from fewer pairs than the whole, so this refuses too few first.
    in_folds = split.normalising() if split and split.fold_of else None

    with holding_normaliser(folder, material) as record:
        credit = credit_for(material.benchmark, kept_licence(folder, licence))
        distillation = Distillation(teacher, epochs, credit) if teacher else None
        if distillation:
            distillation.train(material, folder / MODEL)
        if opened and split:
            # Two pipelines have one identity, so only an unfinished trial of one is resumed.
            fresh = fresh or (not opened.pinned and record.trial is not None)
            replace(record, trial=None).save(folder)  # Its runs may change from here on.
            student = _student(distillation, opened, split, folder) if distillation else None
            normalising = in_folds or Normalising.stored_in(folder)
            trial = run_trial(folder, split, opened, normalising, student, curve=curve, fresh=fresh)
            replace(record, trial=trial).save(folder)
        fix = read_adaptation(folder) if opened else None
        found = adaptation_of(folder, record, fix, folder / MODEL if distil else None)
        write_card(folder, material, found, credit)
    for warning in found.warnings:
        log.warning(f"{found.benchmark}: {warning}")
    return found


def own_splits(benchmark: BenchmarkLike) -> tuple[BenchmarkLike, str | None]:
    """Return what to learn from and, if it is built in with several splits, what to test on."""
    if not isinstance(benchmark, str):
        return benchmark, None
    test, _, split = benchmark.partition(":")
    for name in [benchmark] if split else [f"{test}:train", f"{test}:dev"]:
        if name in ENTRIES:
            return name, test
    return benchmark, None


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


def _pairs_in(benchmark: BenchmarkLike) -> Benchmark:
    """Return a benchmark to learn from. Raises InputError if its pairs are not to be trusted."""
    if not isinstance(benchmark, Benchmark):
        benchmark = read_named(benchmark).checked()
    for doubt in (doubt for doubt in benchmark.doubts if doubt.voids_gap):
        raise InputError(
            f"A normaliser would learn mistakes from {benchmark.name}. {doubt.message}"
        )
    return _with_pairs(benchmark)


def _with_pairs(benchmark: Benchmark) -> Benchmark:
    if not benchmark.variants:
        raise InputError(
            f"{benchmark.name} has no pairs of standard and dialect text. Name both sides, with "
            "--standard and --variant or --dialect-column, or in a benchmark file."
        )
    return benchmark


def _lines(text: StrPath | Iterable[str], encoding: Encodings) -> tuple[str, ...]:
    if isinstance(text, str | PathLike):
        text = read_sentences(Path(text).expanduser(), encoding)
    return tuple(filter(None, map(clean, text)))


def _teacher(system: SystemLike | None) -> Model:
    if isinstance(system, str | PathLike):
        system = Model(os.fspath(system))
    if not isinstance(system, Model):
        raise InputError("--distil needs the weights of an encoder classifier. Name it as --model.")
    check_teacher(system)
    return system


def _split(material: Material, scored: Benchmark, folds: int | None, limit: int | None) -> Split:
    if folds is None:
        scored = without_learned(scored, material.hashes, "the normaliser")
    scored = scored if limit is None else scored.sample(limit)
    return Split(scored, (material,), {}) if folds is None else material.in_folds(scored, folds)


def _student(distillation: Distillation, teacher: System, split: Split, folder: Path) -> System:
    if split.fold_of:
        return FoldStudents(teacher.card, distillation, split, folder / RUNS)
    return distillation.student(folder / MODEL, split.test.task)
