"""Read a plain table that has an id and a score for each item."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dialectgap.data.columns import ROLES, USUAL_NAMES, text_columns
from dialectgap.errors import InputError, quoted
from dialectgap.importing.log import (
    MAX_BYTES_AT_ONCE,
    Log,
    LoggedItem,
    Selection,
    as_score,
    by_id,
    check_bytes,
    check_count,
    choose,
    has_word,
)
from dialectgap.storage.tables import TextTable, read_table

_IDS = "id", *(n for n in ROLES["id"] if n != "id"), "sample_id", "question_id", "doc_id"
_SCORES = "score", "correct", "is_correct", "acc", "accuracy", "exact_match", "f1", "passed"
_SCORE_WORDS = r"score|correct|acc|accuracy|match|em|f1|pass|passed|bleu|chrf|rouge\w?|comet"
# Neither `prompt`, which differs between models, nor `answer`, which may be the model's.
_QUESTIONS = "context", "passage", "question", "input"
_GOLDS = "gold", "gold_label", "gold_answer", "label", "target", "reference"
_SUMMARIES = "total", "sum", "mean", "average", "avg", "overall"
_REPLIES = "reply", "response", "completion", "output", "prediction"


def read_score_table(path: Path, selection: Selection) -> Log:
    """Return a table's scores. Raises InputError for a missing column, a bad score or a repeat."""
    selection.refuse(path, "a table", "filter", "scorer", "reducer")
    check_bytes(path, path.stat().st_size, MAX_BYTES_AT_ONCE, "Keep only the ids and scores.")
    named = selection.metric, selection.id_field, selection.source_field, selection.dialect_field
    expected = {*_IDS, *_SCORES, *USUAL_NAMES, *filter(None, named), *selection.text_fields}
    table = read_table(path, expected, encoding=selection.encoding)
    check_count(path, len(table.rows))

    def position(name: str | None, flag: str, usual: Sequence[str]) -> int | None:
        return table.column([name], f"Correct {flag}.") if name else table.find(usual)

    ids = [selection.id_field] if selection.id_field else _IDS
    columns = {
        "id": table.column(ids, "Name the column with --id-field."),
        "source": position(selection.source_field, "--source-field", ROLES["source"]),
        "dialect": position(selection.dialect_field, "--dialect-field", ROLES["dialect"]),
        "informant": table.find(ROLES["informant"]),
        "gold": table.find(_GOLDS, lists=True),
        "reply": table.find(_REPLIES, lists=True),
    }
    texts = _text_columns(table, selection.text_fields)
    score = _score_column(table, selection.metric, {*columns.values(), *texts})
    keyed = []
    for number, cells in table.rows:
        where = f"{path}, row {number}"
        values: dict[str, Any] = {k: cells[n] for k, n in columns.items() if n not in (None, score)}
        if not values.get("id"):
            raise InputError(f"{where}: the id is empty. Fill it in, or remove the row.")
        values["score"] = as_score(cells[score], table.header[score], where)
        item = LoggedItem(file=path, number=number, texts=tuple(cells[n] for n in texts), **values)
        keyed.append(((item.id, item.dialect, item.informant), item))
    if item.id.casefold().rstrip(":") in _SUMMARIES:
        raise InputError(f"{item.where}: {quoted(item.id)} sums up the other rows. Remove it.")
    items = list(by_id(keyed).values())
    right = [item.score for item in items if item.gold and item.gold == item.reply]
    if not selection.metric and 2 * (right.count(1) + right.count(None)) < len(right):
        raise InputError(
            f"{path}: {quoted(table.header[score])} is below 1 where the prediction is the gold "
            "answer, so it may be the model's confidence. Score the predictions with `evaluate "
            "--predictions`. If the column does say how right they are, name it with --metric."
        )
    scoring = {"metric": selection.metric or table.header[score].casefold()}
    return Log(path=path, tool="table", items=items, scoring=scoring)


def _score_column(table: TextTable, metric: str | None, taken: set[int | None]) -> int:
    usual = [name for name in _SCORES if table.find([name]) is not None]
    others = [name for at, name in enumerate(table.header) if name and at not in taken]
    if metric is None and usual:
        metric = choose("metric", None, usual, Path(table.name))
    elif metric is None and len(others) == 1:
        [metric] = others
        if not has_word(metric, _SCORE_WORDS):
            raise InputError(
                f"{table.name}: the name {quoted(metric)} does not show that a higher value is "
                "better. If it is, name the column with --metric. If it is an error rate, import 1 "
                "minus each value, in a column named score."
            )
    position = table.column([metric or _SCORES[0]], "Name the score's column with --metric.")
    if position == table.find(_IDS):
        raise InputError(f"{table.name}: --metric names the id column. Name that of the score.")
    return position


def _text_columns(table: TextTable, names: tuple[str, ...]) -> tuple[int, ...]:
    if names:
        return tuple(table.column([name], "Correct --text-field.", lists=True) for name in names)
    found = [table.find([name], lists=True) for name in _QUESTIONS]
    with suppress(InputError):
        found += text_columns(table)
    return tuple(position for position in found if position is not None)
