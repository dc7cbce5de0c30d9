"""Turn what a user names into the system of the right kind."""

import os

from dialectgap.backends.adapter import check_adapter, head_size, tensor_shapes
from dialectgap.backends.checkpoint import Checkpoint, NotACheckpointError, find_checkpoint
from dialectgap.errors import InputError
from dialectgap.storage.files import StrPath
from dialectgap.systems.encoder import Encoder
from dialectgap.systems.function import Classify, Function
from dialectgap.systems.model import Model
from dialectgap.systems.prediction_file import PredictionFile, Predictions
from dialectgap.systems.protocol import System
from dialectgap.tasks.task import Task

SystemLike = StrPath | Model | Predictions | Classify


def open_system(system: SystemLike, task: Task) -> System:
    """Return the system, with no weights loaded. Raises InputError if it cannot do the task."""
    if isinstance(system, Predictions):
        return PredictionFile(system, task)
    if callable(system):
        return Function(system, task)
    options = system if isinstance(system, Model) else Model(os.fspath(system))
    if options.base_url is not None:
        from dialectgap.systems.llm.server import ServerLLM

        return ServerLLM(options, task)
    try:
        checkpoint = find_checkpoint(options.name, options.revision)
    except NotACheckpointError as error:
        raise InputError(
            f"{error} For another kind of model, pass --function MODULE:NAME with a Python "
            "function that calls it, or --base-url with a server that runs it."
        ) from error
    return open_checkpoint(options, checkpoint, task)


def open_checkpoint(options: Model, checkpoint: Checkpoint, task: Task) -> System:
    """Return a classifier or a local LLM, as `open_system` does."""
    architectures = checkpoint.config.get("architectures") or ()
    classifies = any(name.endswith("ForSequenceClassification") for name in architectures)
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
        return Encoder(options, checkpoint, task)
    from dialectgap.systems.llm.local import LocalLLM

    return LocalLLM(options, checkpoint, task)
