"""Read one table of predictions."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dialectgap.data.columns import ROLES, USUAL_NAMES
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.storage.tables import TextTable, read_table
from dialectgap.storage.text import Encodings
from dialectgap.systems.answers import are_probabilities
from dialectgap.systems.unknown_labels import NO_ANSWER
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts
from dialectgap.tasks.label import label_key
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


def read_prediction_table(path: Path, task: Task, encoding: Encodings) -> TextTable:
    """Return a file's table. Raises InputError if it cannot be read."""
    return read_table(path, {*USUAL_NAMES, *_PREDICTION, *task.fields}, encoding=encoding)


def prediction_column(table: TextTable) -> int:
    """Return the position of the predictions. Raises InputError if there are none."""
    # A tagger writes its answer where its input had the gold label, as in `# intent = …`.
    is_conll = table.name.lower().endswith((".conll", ".conllu"))
    remedy = "Rename the column or, if the file has no header, add one."
    return table.column((*_PREDICTION, *ROLES["label"]) if is_conll else _PREDICTION, remedy)


def predicted_rows(table: TextTable, task: Task, texts: Sequence[Texts]) -> list[PredictedRow]:
    """Return the rows that answer these items. A label that the task lacks is a wrong answer.

    Raises InputError if most labels are unknown, and for a bad probability.
    """
    answer = prediction_column(table)
    # Only a well-known task has an order that a number could refer to.
    known = task if task.convention else None
    gold = table.find(ROLES["label"]) if task.has_classes else None

    # A label means the same in every row, so each spelling is read once.
    as_label = cache(known.by_name_or_number if known else task.by_name)

    def read(raw: str, item: Texts) -> str | None:
        return as_label(raw) if task.has_classes else task.read_given(raw, item)

    answers = [cells[answer] for _, cells in table.rows]
    labels = list(map(read, answers, texts))
    if task.labels:
        _check_labels(table, answers, labels, task)
    columns = _probability_columns(table, task)
    numbers = {raw for raw in set(answers) if known and label_key(raw).isdecimal()}
    if task.convention and numbers:
        log.info(f"{table.name}: {task.convention.task.numbering()}")
    rows = []
    for (number, cells), item, raw, label in zip(table.rows, texts, answers, labels, strict=True):
        if label_key(raw) == NO_ANSWER and label not in task.labels:
            label = None
        elif task.labels:
            label = label or label_key(raw)
        given = {name: cells[position] for name, position in columns.items() if cells[position]}
        place = f"{table.name}, row {number}"
        scores = _probabilities(given, task, item, place) if given else None
        if raw in numbers and label and scores and scores[label] < max(scores.values()):
            raise InputError(
                f"{place}: prediction {raw} is {label} in XNLI's order, but another "
                "label has the highest probability. Write the labels' names."
            )
        own_gold = None if gold is None or gold == answer else read(cells[gold], item)
        rows.append(PredictedRow(table.name, number, item, label, scores, own_gold, raw in numbers))
    return rows


def check_numbering(names: str, benchmark: Benchmark, rows: Iterable[PredictedRow]) -> None:
    """Raise InputError if the predictions are numbers that the benchmark uses in another order."""
    if benchmark.renumbered and any(row.numbered for row in rows):
        raise InputError(
            f"{names}: the predictions are numbers, and {benchmark.name} does not "
            "number its labels as XNLI does. Write the labels' names."
        )


def _check_labels(
    table: TextTable, answers: Sequence[str], labels: Sequence[str | None], task: Task
) -> None:
    read = zip(table.rows, answers, labels, strict=True)
    rows = [(n, raw) for (n, _), raw, label in read if not label and label_key(raw) != NO_ANSWER]
    for number, raw in rows:
        # In a closed set of labels, a 3 beside 0, 1 and 2 shows that all the numbers are misread,
        # and "entailed" is a spelling of a label rather than a wrong answer.
        misread = (task.convention or task.has_options) and label_key(raw).isdecimal()
        misspelled = task.convention and suggestion(raw, task.labels)
        if not raw or misread or misspelled or 2 * len(rows) > len(table.rows):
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


def _probabilities(cells: dict[str, str], task: Task, item: Texts, place: str) -> dict[str, float]:
    # A column such as p_value is not a label's, so the task's own are tried first.
    for names in ([label for label in cells if label in task.labels], list(cells)):
        with suppress(ValueError):
            scores = {label: float(cells[label].replace(",", ".")) for label in names}
            if are_probabilities(scores, task):
                return scores | {
                    label: 0.0 for label in task.labels_of(item) if label not in scores
                }
    raise InputError(
        f"{place}: the p_ columns must hold a probability for each label, adding up to 1. "
        f"They hold {', '.join(map(quoted, cells.values()))}. Correct them, or remove them."
    )
