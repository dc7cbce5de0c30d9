"""Fine-tune an encoder into an ordinary model folder."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from dialectgap.backends.adapter import MERGE
from dialectgap.backends.checkpoint import Checkpoint, find_checkpoint
from dialectgap.errors import InputError, counted
from dialectgap.storage.files import StrPath
from dialectgap.storage.markdown import escape, table
from dialectgap.storage.model_folder import LEARNED, read_learned
from dialectgap.training.corpus import Corpus, read_corpus
from dialectgap.training.hub import HUB_SETS
from dialectgap.training.options import Training
from dialectgap.training.output import Trained, TrainingFolder
from dialectgap.training.overlap import find_overlap

if TYPE_CHECKING:
    from dialectgap.training.fitting import Fit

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
_STRATEGIES = {
    "model-transfer": "model transfer: trained in one language, for use in another",
    "translate-train": "translate-train: trained on data translated into the target language",
    "in-language": "in-language: trained on data written in the target language",
    None: "not stated",
}


def train(options: Training, out: StrPath) -> Trained:
    """Fine-tune a model into the folder `out`, and return how its best checkpoint did.

    An interrupted training resumes, and a finished one returns at once. Raises InputError if the
    data or the model cannot be used, `out` holds anything else, or the loss is not a number.
    """
    corpus = read_corpus(options)
    overlap = find_overlap(corpus, options)
    base = find_base(options)
    folder = TrainingFolder(Path(out), base, corpus.fingerprint(), options.settings())
    with folder.claimed() as finished:
        if not isinstance(finished, Trained):
            return _train(corpus, options, folder, overlap)
    log.info(f"{folder.path} already holds this training, so nothing is trained.")
    warnings = tuple(dict.fromkeys([*finished.warnings, *overlap]))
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


def _train(
    corpus: Corpus, options: Training, folder: TrainingFolder, overlap: list[str]
) -> Trained:
    from dialectgap.training.fitting import fitted
    from dialectgap.training.from_labels import FromLabels, reusable_head

    base = folder.base
    # Read now, so that a damaged file does not wait for the training's end.
    learned = {*corpus.hashes, *read_learned(base.file(LEARNED))}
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
    with fitted(FromLabels(corpus, options.allow_pickle), options, folder) as fit:
        kept = next(e for e in fit.evaluations if e.step == fit.best_step)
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
        folder.finish(kept.step, result, _card(corpus, options, folder, result, fit), learned)
    return result


def _card(
    corpus: Corpus, options: Training, folder: TrainingFolder, result: Trained, fit: "Fit"
) -> str:
    """Return the model card. It names files, but not their paths."""
    hubs = {name: HUB_SETS[name] for name in options.data_names if name in HUB_SETS}
    data = " and ".join(
        f"{name} ({hubs[name].repository})" if name in hubs else Path(name).name
        for name in options.data_names
    )
    splits = dict.fromkeys(hub.dev_split for hub in hubs.values())
    dev = f"its {' and '.join(splits)} split" if hubs else "set aside from it"
    implied = next((hub.strategy for name, hub in hubs.items() if name == options.data), None)
    origin = {
        "Strategy": _STRATEGIES[options.strategy or implied],
        "Texts": ", ".join(corpus.task.fields),
        "Labels": ", ".join(corpus.task.labels),
        "Training data": f"{result.train_rows:,} rows of {data}",
        "Development data": (
            f"{result.dev_rows:,} rows, {Path(options.dev).name if options.dev else dev}"
        ),
    }
    history = [
        (f"{e.step:,}", f"{e.accuracy:.1f}%", f"{e.loss:.3f}", "yes" * (e.step == result.best_step))
        for e in fit.evaluations
    ]
    introduction = [
        *(f"> **Warning.** {escape(warning)}" for warning in result.warnings),
        "Made by `dialectgap train`. Measure it with `dialectgap evaluate --model FOLDER`.",
    ]
    sections = [
        *map(escape, corpus.notes),
        "## Checkpoints",
        "The development rows chose the checkpoint, so its accuracy on them is no test result.",
        table(("Step", "Development accuracy", "Loss", "Kept"), history),
    ]
    datasets = [hub.repository for hub in hubs.values()]
    title = f"fine-tuned on {data}"
    return folder.card(title, introduction, origin, sections, fit.environment, datasets)
