"""Read one table of predictions."""

import logging
from pathlib import Path
from typing import NamedTuple

from dialectgap.data.columns import ROLES, USUAL_NAMES, text_columns
from dialectgap.errors import InputError, quoted
from dialectgap.storage.tables import read_table
from dialectgap.storage.text import Encodings
from dialectgap.systems.function import are_probabilities
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import (
    label_key,
)
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_PREDICTION = ("prediction", "predicted", "predicted_label", "pred")
_NO_ANSWER = "unk"


class PredictedRow(NamedTuple):
    """One row, with the gold label that the table itself gives, if it does."""

    file: str
    number: int
    texts: Texts
    label: str | None
    probabilities: dict[str, float] | None
    gold: str | None
    numbered: bool


def read_predicted_rows(path: Path, task: Task, encoding: Encodings) -> list[PredictedRow]:
    """Return a table's rows. Raises InputError for an unknown label or a bad probability."""
    table = read_table(path, {*USUAL_NAMES, *_PREDICTION}, encoding=encoding)
    texts = text_columns(table)
    if len(texts) != len(task.fields):
        raise InputError(f"{table.name} needs the text columns {', '.join(task.fields)}.")
    answer, gold = table.column(_PREDICTION), table.find(ROLES["label"])
    scored = {label: table.find([f"p_{label}"]) for label in task.labels}
    columns = {label: position for label, position in scored.items() if position is not None}
    # Only a well-known task has an order that a number could refer to.
    read = task.by_name_or_number if task.convention else task.by_name
    labels = {raw: read(raw) for raw in {cells[answer] for _, cells in table.rows}}
    numbers = {raw for raw in labels if task.convention and label_key(raw).isdecimal()}
    if numbers:
        log.info(f"{table.name}: {task.numbering()}")
    rows = []
    for number, cells in table.rows:
        label = labels[cells[answer]]
        if label is None and label_key(cells[answer]) != _NO_ANSWER:
            raise InputError(
                f"{table.name}, row {number}: {task.unknown_label(cells[answer])} "
                f"Write {_NO_ANSWER} where the model gave no answer."
            )
        given = {name: cells[position] for name, position in columns.items() if cells[position]}
        place, numbered = f"{table.name}, row {number}", cells[answer] in numbers
        scores = _probabilities(given, task, place) if given else None
        if numbered and label and scores and scores[label] < max(scores.values()):
            raise InputError(
                f"{place}: prediction {cells[answer]} is {label} in XNLI's order, but another "
                "label has the highest probability. Write the labels' names."
            )
        rows.append(
            PredictedRow(
                table.name,
                number,
                tuple(cells[position] for position in texts),
                label,
                scores,
                None if gold is None else read(cells[gold]),
                numbered,
            )
        )
    return rows


def _probabilities(cells: dict[str, str], task: Task, place: str) -> dict[str, float]:
    try:
        scores = {label: float(cell.replace(",", ".")) for label, cell in cells.items()}
    except ValueError:
        scores = {}
    if not are_probabilities(scores, task):
        raise InputError(
            f"{place}: the p_ columns must hold a probability for each label, adding up to 1. "
            f"They hold {', '.join(map(quoted, cells.values()))}. Correct them, or remove them."
        )
    return scores
