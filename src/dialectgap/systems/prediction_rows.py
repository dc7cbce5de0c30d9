"""Read one table of predictions."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dialectgap.data.columns import ROLES, USUAL_NAMES, text_columns
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.storage.tables import TextTable, read_table
from dialectgap.storage.text import Encodings
from dialectgap.systems.function import are_probabilities
from dialectgap.systems.unknown_labels import NO_ANSWER
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import (
    label_key,
)
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_PREDICTION = ("prediction", "predicted", "predicted_label", "pred")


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
    """Return a table's rows. A label that the task lacks is kept, as a wrong answer.

    Raises InputError if most labels are unknown, and for a bad probability.
    """
    table = read_table(path, {*USUAL_NAMES, *_PREDICTION}, encoding=encoding)
    texts = text_columns(table)
    if len(texts) != len(task.fields):
        raise InputError(f"{table.name} needs the text columns {', '.join(task.fields)}.")
    answer, gold = table.column(_PREDICTION), table.find(ROLES["label"])
    # Only a well-known task has an order that a number could refer to.
    read = task.by_name_or_number if task.convention else task.by_name
    labels = {raw: read(raw) for raw in {cells[answer] for _, cells in table.rows}}
    _check_labels(table, answer, labels, task)
    labels = {raw: label or label_key(raw) for raw, label in labels.items()}
    columns = _probability_columns(table, task)
    numbers = {raw for raw in labels if task.convention and label_key(raw).isdecimal()}
    if numbers:
        log.info(f"{table.name}: {task.numbering()}")
    rows = []
    for number, cells in table.rows:
        label = labels[cells[answer]]
        label = None if label == NO_ANSWER and label not in task.labels else label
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


def _check_labels(table: TextTable, at: int, labels: Mapping[str, str | None], task: Task) -> None:
    unknown = {raw for raw, label in labels.items() if not label and label_key(raw) != NO_ANSWER}
    rows = [(number, cells[at]) for number, cells in table.rows if cells[at] in unknown]
    for number, raw in rows:
        # In a closed set of labels, a 3 beside 0, 1 and 2 shows that all the numbers are misread,
        # and "entailed" is a spelling of a label rather than a wrong answer.
        misread = task.convention and (label_key(raw).isdecimal() or suggestion(raw, task.labels))
        if not raw or misread or 2 * len(rows) > len(table.rows):
            raise InputError(
                f"{table.name}, row {number}: {task.unknown_label(raw)} "
                f"Write {NO_ANSWER} where the model gave no answer."
            )


def _probability_columns(table: TextTable, task: Task) -> dict[str, int]:
    """Return each `p_` column by its label. The model may have labels that the task lacks."""
    found = {label: table.find([f"p_{label}"]) for label in task.labels}
    own = {label: position for label, position in found.items() if position is not None}
    others = {
        label_key(name[2:]): position
        for position, name in enumerate(table.header)
        if name.lower().startswith("p_") and position not in own.values()
    }
    return own | others if own and not task.convention else own


def _probabilities(cells: dict[str, str], task: Task, place: str) -> dict[str, float]:
    # A column such as p_value is not a label's, so the task's own are tried first.
    for names in ([label for label in cells if label in task.labels], list(cells)):
        with suppress(ValueError):
            scores = {label: float(cells[label].replace(",", ".")) for label in names}
            if are_probabilities(scores, task):
                return scores | {label: 0.0 for label in task.labels if label not in scores}
    raise InputError(
        f"{place}: the p_ columns must hold a probability for each label, adding up to 1. "
        f"They hold {', '.join(map(quoted, cells.values()))}. Correct them, or remove them."
    )
