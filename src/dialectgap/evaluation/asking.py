"""Ask a system for the answers that a run lacks, and save each as it comes."""

from collections.abc import Callable, Collection, Sequence, Sized
from pathlib import Path

from dialectgap.backends.advice import Terms, every_item_refused
from dialectgap.errors import IncompleteError, counted
from dialectgap.progress import progress
from dialectgap.runs.writer import RunWriter, require_same_model
from dialectgap.systems.protocol import System
from dialectgap.tasks.example import Item


def ask(
    system: System,
    items: Sequence[Item],
    writer: RunWriter,
    served: Collection[str],
    *,
    title: str = "Predicting",
    on_answer: Callable[[], None] = lambda: None,
) -> None:
    """Save a prediction for each item. `served` are the models that a server has named so far.

    Raises IncompleteError if some got none, and InputError if a server refuses all or has changed.
    """
    if not items:
        return
    with writer.attempt(system.load()) as save, progress(title, len(items)) as advance:
        for prediction in system.predict(items):
            # Refusals come last, so the first of them shows whether any item was answered.
            if prediction.refused and all(p.refused for p in writer.predictions.values()):
                raise every_item_refused(prediction.refused, Terms())
            require_same_model(prediction.served_model, served, writer.folder)
            on_answer()
            save(prediction)
            advance(1)
    require_answers([item for item in items if item not in writer.predictions], writer.folder)


def require_answers(unanswered: Sized, folder: Path) -> None:
    """Raise IncompleteError if a system has left some items without a prediction."""
    if unanswered:
        raise IncompleteError(
            f"{counted(len(unanswered), 'item')} got no answer. The rest is saved in {folder}: "
            "repeat the command to resume."
        )
