"""Turn what a user names into the system of the right kind."""

import os

from dialectgap.backends.checkpoint import find_checkpoint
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
    checkpoint = find_checkpoint(options.name, options.revision)
    architectures = checkpoint.config.get("architectures") or ()
    if any(name.endswith("ForSequenceClassification") for name in architectures):
        return Encoder(options, checkpoint, task)
    from dialectgap.systems.llm.local import LocalLLM

    return LocalLLM(options, checkpoint, task)
