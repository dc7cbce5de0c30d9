"""Fine-tune an encoder into an ordinary model folder."""

import logging
from pathlib import Path

from dialectgap.backends.adapter import MERGE
from dialectgap.backends.checkpoint import Checkpoint, find_checkpoint
from dialectgap.errors import InputError, counted, require
from dialectgap.storage.files import StrPath
from dialectgap.tasks.learned import LEARNED, read_learned, save_learned
from dialectgap.training.card import model_card
from dialectgap.training.corpus import Corpus, read_corpus
from dialectgap.training.folder import Folder, Trained, TrainingRecord, is_main_process
from dialectgap.training.options import Training
from dialectgap.training.overlap import HAS_THE, find_overlap
from dialectgap.training.schedule import best

log = logging.getLogger(__name__)

_ONE_LABEL = (
    "THE MODEL PREDICTS ONE LABEL for every development row: it has not learned the task, and "
    "will show a gap of zero for that reason alone. Try more rows or epochs, another "
    "--learning-rate or --seed, or --warmup 0.1."
)
_ALREADY_TUNED = (
    "was already fine-tuned for these labels, and keeps its head. The strategy describes only "
    "this further training, and the model may have seen the development or test rows before."
)
_NO_HASHES = (
    f"has no {LEARNED}, so `evaluate` cannot leave out the items that the model has seen. "
    "To add it, repeat `dialectgap train` with --add-hashes."
)


def train(options: Training, out: StrPath) -> Trained:
    """Fine-tune a model into the folder `out`, and return how its best checkpoint did.

    An interrupted training resumes, and a finished one returns at once. Raises InputError if the
    data or the model cannot be used, `out` holds anything else, or the loss is not a number.
    """
    corpus = read_corpus(options)
    overlap = find_overlap(corpus, options)
    base = find_base(options)
    record = TrainingRecord(
        model=base.identity(), data=corpus.fingerprint(), settings=options.settings()
    )
    folder = Folder(Path(out).expanduser(), record)
    with folder.claimed() as finished:
        if not isinstance(finished, Trained):
            return _train(base, corpus, options, folder, overlap)
    log.info(f"{folder.path} already holds this training, so nothing is trained.")
    if not (folder.path / LEARNED).is_file() and is_main_process():
        if options.add_hashes:
            save_learned(folder.path, _learned(base, corpus))
            log.info(f"Added {LEARNED}, so `evaluate` now leaves out the items that it has seen.")
        else:
            log.warning(f"{folder.path} {_NO_HASHES}")
    # An earlier release counted and worded the same overlap differently.
    checked = tuple(warning.partition(HAS_THE)[0] + HAS_THE for warning in overlap)
    stored = [old for old in finished.warnings if old in overlap or not old.startswith(checked)]
    warnings = tuple(dict.fromkeys([*stored, *overlap]))
    for warning in warnings:
        log.warning(warning)
    return finished.model_copy(update={"warnings": warnings})


def find_base(options: Training) -> Checkpoint:
    """Return the model to start from. Raises InputError if there is none, or it is an adapter."""
    base = find_checkpoint(options.model, options.revision)
    if base.adapter is not None:
        raise InputError(
            f"{base.name} is a PEFT adapter, and training needs a whole model. {MERGE}"
        )
    return base


def _learned(base: Checkpoint, corpus: Corpus) -> set[str]:
    return {*corpus.hashes, *read_learned(base.file(LEARNED))}


def _train(
    base: Checkpoint, corpus: Corpus, options: Training, folder: Folder, overlap: list[str]
) -> Trained:
    require("accelerate", "Training")
    from dialectgap.training.fitting import fitted
    from dialectgap.training.from_labels import FromLabels
    from dialectgap.training.head import reusable_head

    learned = _learned(base, corpus)  # A damaged file should not wait for the training's end.
    warnings = list(overlap)
    if reusable_head(base, corpus.task):
        warnings.append(f"{base.name} {_ALREADY_TUNED}")
    for warning in warnings:
        log.warning(warning)
    for note in corpus.notes:
        log.info(note)
    log.info(
        f"Training {base.name} on {counted(len(corpus.train), 'row')} for "
        f"{counted(options.epochs, 'epoch')}, with {counted(len(corpus.dev), 'development row')} "
        f"and {counted(len(corpus.task.labels), 'label')}."
    )
    with fitted(base, FromLabels(corpus, options.allow_pickle), options, folder) as fit:
        kept = best(fit.evaluations)
        if kept.labels_predicted == 1 and len(corpus.dev) > 1:
            warnings.insert(0, _ONE_LABEL)
            log.warning(_ONE_LABEL)
        result = Trained(
            train_rows=len(corpus.train),
            dev_rows=len(corpus.dev),
            steps=fit.steps,
            best_step=kept.step,
            dev_accuracy=kept.accuracy,
            warnings=tuple(warnings),
        )
        card = model_card(
            base, corpus, options, folder.record, result, fit.evaluations, fit.environment
        )
        folder.finish(result, card, learned)
    return result
