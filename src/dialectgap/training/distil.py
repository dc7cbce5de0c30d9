"""Teach a copy of a classifier to answer on dialect text as the original does on standard text."""

import logging
import math
from collections.abc import Collection, Sequence
from itertools import cycle, islice
from pathlib import Path

from dialectgap.backends.adapter import MERGE
from dialectgap.backends.checkpoint import Checkpoint, find_checkpoint
from dialectgap.errors import InputError, counted
from dialectgap.storage.files import digest
from dialectgap.storage.model_folder import LEARNED, read_learned
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Texts
from dialectgap.training.batches import TeacherRow
from dialectgap.training.options import Training
from dialectgap.training.output import Distilled, TrainingFolder

log = logging.getLogger(__name__)

_EPOCHS, _ROWS_IN_ALL = 2, 10_000
_RATE, _RATE_IS_FOR_WIDTH = 7e-5, 384
_BATCH_SIZE, _WARMUP, _LONGEST = 16, 0.1, 512
_TEACHER_SHARE, _STANDARD_SHARE = 0.4, 1 / 3
_TITLE = "distilled for dialect text"
_INTRODUCTION = (
    "Made by `dialectgap adapt --distil`. It is a copy of the base model that was trained, with no "
    "labels, to answer on both sides of a pair as the base model does on the standard side."
)
_NEEDS = "--distil needs the weights of an encoder classifier"
_LEAVE_OUT = "Leave --distil out: the normaliser works in front of any system."


def check_teacher(model: Model) -> None:
    """Raise InputError unless the model is a whole encoder classifier. No weights are loaded."""
    _check_encoder(_find_teacher(model))


def distil(
    model: Model,
    pairs: Sequence[tuple[Texts, Texts]],
    out: Path,
    *,
    learned: Collection[str],
    credit: str = "",
    epochs: float | None = None,
    seed: int = 0,
) -> None:
    """Train a copy of the model into the folder `out`. No labels are used.

    A pair is an item's standard texts, and texts that must get the same answer. `learned` has
    the hashes of their sentences, and `credit` is Markdown on the data and its licence.

    An interrupted distillation resumes, and a finished one returns at once. Raises InputError if
    the model or the pairs cannot be used, or `out` holds anything else.
    """
    teacher, rows = _find_teacher(model), weighted_rows(pairs)
    if epochs is None:
        epochs = round(max(min(_EPOCHS, _ROWS_IN_ALL / len(rows)), 1), 1)
    elif not 0 < epochs < math.inf:
        raise InputError(f"--epochs must be above 0, not {epochs}.")
    # A model that continues another has learned from that one's sentences too.
    hashes = {*learned, *read_learned(teacher.file(LEARNED))}
    options = Training(
        model=teacher.location,
        data="pairs",
        epochs=1,  # The rows are repeated instead, which allows a part of an epoch.
        learning_rate=_learning_rate(teacher),
        warmup=_WARMUP,
        batch_size=_BATCH_SIZE,
        max_length=model.max_length or _LONGEST,
        seed=seed,
        freeze_embeddings=True,
    )
    settings = {"method": "distillation", **options.settings(), "epochs": float(epochs)}
    del settings["noise"]
    data = digest([(row.standard, row.texts) for row in rows])
    folder = TrainingFolder(out, teacher, data, settings | {"teacher_share": _TEACHER_SHARE})
    with folder.claimed() as finished:
        if finished:
            log.info(f"{folder.path} already holds this distillation, and is left as it is.")
            return
        _check_encoder(teacher)
        from dialectgap.backends.weights import choose_device, load_tokenizer
        from dialectgap.training.fitting import fitted, longest_input
        from dialectgap.training.from_teacher import FromTeacher

        standard = sum(row.texts == row.standard for row in rows)
        dialect = len(rows) - standard
        log.info(
            f"Distilling {teacher.name} on {counted(dialect, 'dialect row')} and "
            f"{counted(standard, 'standard row')}, for {epochs:g} epoch{'s' * (epochs != 1)}."
        )
        device = choose_device(model.device)
        here = {
            "device": "cpu" if device.type == "cpu" else None,
            "max_length": min(options.max_length, longest_input(teacher, load_tokenizer(teacher))),
        }
        repeated = list(islice(cycle(rows), max(round(epochs * len(rows)), 1)))
        objective = FromTeacher(teacher, model, repeated, _TEACHER_SHARE)
        with fitted(objective, options.model_copy(update=here), folder, device) as fit:
            result = Distilled(standard_rows=standard, variant_rows=dialect, steps=fit.steps)
            origin = {"Standard rows": standard, "Dialect rows": dialect, "Steps": fit.steps}
            card = folder.card(_TITLE, [_INTRODUCTION], origin, [credit.strip()], fit.environment)
            folder.finish(fit.best_step, result, card, hashes)


def weighted_rows(pairs: Sequence[tuple[Texts, Texts]]) -> list[TeacherRow]:
    """Return each distinct (standard, variant) pair, and each standard item paired with itself.

    The order does not depend on that of `pairs`. Raises InputError if there is nothing to learn.
    """
    if len({len(texts) for pair in pairs for texts in pair}) > 1:
        raise InputError("The items to distil from must all have the same number of texts.")
    standard = {texts for texts, _ in pairs}
    # A variant that reads like some standard item must keep that item's answer.
    variants = {(own, texts) for own, texts in pairs if texts not in standard}
    if not variants:
        raise InputError(
            "No dialect text differs from the standard texts, so there is nothing to distil. "
            "Check that the pairs have both sides."
        )
    # Without this, many dialects for each sentence would drown out the standard language.
    heavier = max(len(variants) / len(standard) * _STANDARD_SHARE / (1 - _STANDARD_SHARE), 1)
    mean = (len(variants) + heavier * len(standard)) / (len(variants) + len(standard))
    rows = [TeacherRow(texts, own, 1 / mean) for own, texts in variants]
    rows += [TeacherRow(texts, texts, heavier / mean) for texts in standard]
    return sorted(rows, key=lambda row: digest([row.standard, row.texts]))


def _find_teacher(model: Model) -> Checkpoint:
    if model.base_url is not None:
        raise InputError(f"{_NEEDS}, and a server does not give them. {_LEAVE_OUT}")
    if model.zero_shot:
        raise InputError(
            "--distil does not work with --zero-shot. Leave --distil out, or first make a "
            "classifier for the task with `dialectgap train`."
        )
    teacher = find_checkpoint(model.name, model.revision)
    if teacher.adapter is not None:
        raise InputError(f"{_NEEDS}, and {teacher.name} is a PEFT adapter. {MERGE}")
    if not teacher.has_head("SequenceClassification"):
        raise InputError(f"{_NEEDS}, and {teacher.name} is no classifier. {_LEAVE_OUT}")
    return teacher


def _check_encoder(teacher: Checkpoint) -> None:
    """Make the checks that import transformers, which a finished distillation can do without."""
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

    from dialectgap.backends.weights import load_config

    config = load_config(teacher)
    kind = type(config)
    decoder = kind in MODEL_FOR_CAUSAL_LM_MAPPING and kind not in MODEL_FOR_MASKED_LM_MAPPING
    if decoder or config.is_encoder_decoder:
        raise InputError(f"{_NEEDS}, and {teacher.name} has a decoder. {_LEAVE_OUT}")


def _learning_rate(teacher: Checkpoint) -> float:
    """Return a lower rate for a wider model, as is usual in fine-tuning."""
    width = teacher.config.get("hidden_size") or teacher.config.get("dim") or 768
    return float(f"{_RATE * (_RATE_IS_FOR_WIDTH / width) ** 1.5:.2g}")
