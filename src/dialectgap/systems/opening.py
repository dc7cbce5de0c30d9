"""Turn what a user names into the system of the right kind."""

import logging
import os
from collections.abc import Iterable

from dialectgap.backends.adapter import check_adapter, head_size, tensor_shapes
from dialectgap.backends.checkpoint import Checkpoint, NotACheckpointError, find_checkpoint
from dialectgap.errors import InputError
from dialectgap.storage.files import StrPath
from dialectgap.storage.model_folder import LEARNED, TRAINING_RECORD, read_learned
from dialectgap.systems.embedding import MODULES, Embedder, as_retrieval
from dialectgap.systems.encoder import Encoder, ZeroShot
from dialectgap.systems.function import Function, FunctionLike, is_function_like
from dialectgap.systems.head import is_nli, match_head
from dialectgap.systems.hypotheses import hypotheses_for
from dialectgap.systems.model import PROMPT_OPTIONS, SERVER_OPTIONS, Model
from dialectgap.systems.prediction_by_place import PlacedPredictions
from dialectgap.systems.prediction_file import PredictionFile, Predictions
from dialectgap.systems.protocol import System
from dialectgap.systems.remedies import AN_LLM_CAN, NAME_THE_LABELS, USE_AN_LLM, UnfitModelError
from dialectgap.systems.tagger import NEEDS_A_TAGGER, Tagger, tags_tokens
from dialectgap.systems.translating import TranslationModel, only_translates
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.imported import NOT_ASKABLE
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

SystemLike = StrPath | Model | Predictions | FunctionLike
_NO_EMBEDDER = "it needs an embedding model that sentence-transformers has saved"
_PROMPTED = "An LLM gets a prompt instead, so leave the flag out"


def as_posed(benchmark: Benchmark, system: SystemLike) -> Benchmark:
    """Return a benchmark with the task that a system is given. Raises InputError if it has none.

    On pairs without labels, an embedding model without candidates must find the standard sentence.
    """
    if not benchmark.by_agreement:
        return benchmark
    if not benchmark.variants:
        raise InputError(
            f"{benchmark.name} has neither gold labels nor variants, so an answer has nothing to "
            "be compared with."
        )
    if benchmark.task.writes_text:
        raise InputError(
            f"{benchmark.name} has no references, and generated texts are hardly ever equal. Give "
            "references with --reference, or score the replies with --scorer or --judge."
        )
    options = Model(os.fspath(system)) if isinstance(system, str | os.PathLike) else system
    if not isinstance(options, Model) or options.base_url or options.candidates:
        return benchmark
    checkpoint = _checkpoint_of(options)
    return as_retrieval(benchmark) if _embeds(checkpoint) else benchmark


def open_systems(
    system: SystemLike, tasks: Iterable[Task], checkpoint: Checkpoint | None = None
) -> dict[Task, System]:
    """Return the system for each distinct task, as `open_system` does.

    `checkpoint` stands in for the one that a local model's name would find.
    """
    opened, unfit = {}, []
    for task in dict.fromkeys(tasks):
        try:
            if checkpoint and isinstance(system, Model):
                opened[task] = _open_checkpoint(system, checkpoint, task)
            else:
                opened[task] = open_system(system, task)
        except UnfitModelError as error:
            unfit.append(error)
    if unfit:  # The remedy must serve all the tasks, and an LLM does every kind.
        raise next((error for error in unfit if error.remedy is USE_AN_LLM), unfit[0])
    return opened


def open_system(system: SystemLike, task: Task) -> System:
    """Return the system, with no weights loaded. Raises InputError if it cannot do the task."""
    if not task.can_be_asked:
        raise InputError(f"This benchmark {NOT_ASKABLE}")
    if isinstance(system, Predictions):
        return (PredictionFile if system.match_by == "text" else PlacedPredictions)(system, task)
    if is_function_like(system):
        return Function(system, task)
    if not isinstance(system, Model | str | os.PathLike):
        raise InputError(
            f"A {type(system).__name__} is not a system. Pass a model's name or folder, a "
            "function, or an object with a predict method."
        )
    options = system if isinstance(system, Model) else Model(os.fspath(system))
    if options.base_url is not None:
        if task.has_tokens:
            raise InputError(f"A server only generates text. {NEEDS_A_TAGGER}")
        because = f"it needs an NLI classifier, and a server only generates text. {_PROMPTED}"
        _check_llm(options, task, because)
        from dialectgap.systems.llm.server import ServerLLM

        return ServerLLM(options, task)
    checkpoint = _checkpoint_of(options)
    opened = _open_checkpoint(options, checkpoint, task)
    for each in filter(None, (checkpoint, checkpoint.base)):
        opened.learned |= read_learned(hashes := each.file(LEARNED))
        if hashes is None and each.file(TRAINING_RECORD):
            log.warning(
                f"{each.name} has no {LEARNED}, so items that it was trained on cannot be left "
                "out. Train again into a new --out to get that file."
            )
    return opened


def _checkpoint_of(options: Model) -> Checkpoint:
    try:
        return find_checkpoint(options.name, options.revision)
    except NotACheckpointError as error:
        raise InputError(
            f"{error} For another kind of model, pass --function MODULE:NAME with a Python "
            "function that calls it, or --base-url with a server that runs it."
        ) from error


def _embeds(checkpoint: Checkpoint) -> bool:
    classifies = checkpoint.has_head("SequenceClassification")
    return not (classifies or checkpoint.adapter) and bool(checkpoint.file(MODULES))


def _open_checkpoint(options: Model, checkpoint: Checkpoint, task: Task) -> System:
    """Return a local model of any kind, as `open_system` does."""
    if task.has_tokens or tags_tokens(checkpoint):
        return Tagger(options, checkpoint, task)
    if _embeds(checkpoint):
        others = "labels", "zero_shot", "hypothesis", "device_map", *PROMPT_OPTIONS, *SERVER_OPTIONS
        options.refuse(*others, because=f"{checkpoint.name} is an embedding model")
        return Embedder(options, checkpoint, task)
    options.refuse("candidates", because=_NO_EMBEDDER)
    if only_translates(checkpoint):
        return TranslationModel(options, checkpoint, task)
    classifies = checkpoint.has_head("SequenceClassification")
    if checkpoint.adapter is not None:
        check_adapter(checkpoint)
        head = head_size(tensor_shapes(checkpoint, options.allow_pickle))
        if checkpoint.adapter.get("task_type") == "SEQ_CLS" and not (head or classifies):
            raise InputError(
                f"Neither the adapter {checkpoint.name} nor its base model has a classification "
                "head. Save the adapter with its head listed in modules_to_save."
            )
        classifies |= bool(head)
    if classifies:
        return _open_classifier(options, checkpoint, task)
    because = f"it needs an NLI classifier, and {checkpoint.name} is no classifier. {_PROMPTED}"
    _check_llm(options, task, because)
    from dialectgap.systems.llm.local import LocalLLM

    return LocalLLM(options, checkpoint, task)


def _check_llm(options: Model, task: Task, why_not_zero_shot: str) -> None:
    options.refuse("zero_shot", "hypothesis", because=why_not_zero_shot)
    options.refuse("candidates", because=_NO_EMBEDDER)
    if task.has_classes and not task.labels:
        raise InputError(
            f"The benchmark has no labels, so the LLM has none to choose from. {NAME_THE_LABELS} "
            "If its texts are questions, pass --task answer."
        )


def _open_classifier(options: Model, checkpoint: Checkpoint, task: Task) -> System:
    because = f"{checkpoint.name} is a classifier, not an LLM"
    options.refuse(*PROMPT_OPTIONS, *SERVER_OPTIONS, because=because)
    if not options.zero_shot:
        options.refuse("hypothesis", because="there is no --zero-shot")
    elif is_nli(task):
        # This is no error, so that one command can mix NLI with other tasks.
        log.info("An NLI benchmark has its own hypotheses, so --zero-shot changes nothing there.")
    elif task.has_classes and not task.labels:
        raise InputError(f"--zero-shot needs labels to choose from. {NAME_THE_LABELS}")
    elif not task.labels:
        raise UnfitModelError(
            "--zero-shot does not apply: it chooses among labels or options, and in this task the "
            f"answer is a number or a text. {AN_LLM_CAN}"
        )
    else:
        return ZeroShot(options, checkpoint, hypotheses_for(task, options.hypothesis))
    return Encoder(options, checkpoint, match_head(checkpoint, options, task))
