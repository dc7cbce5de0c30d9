"""Tables of predictions that were made elsewhere: reading their rows, and matching them by text."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Literal, TypeVar, get_args

from dialectgap.data.columns import ROLES, TOKEN_LISTS, USUAL_NAMES, item_texts
from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.conll import TAGS
from dialectgap.storage.files import StrPath, digest
from dialectgap.storage.tables import TextTable, read_table, require_file
from dialectgap.storage.text import Encodings, clean, read_text
from dialectgap.systems.answers import NO_ANSWER, are_probabilities, misread_label
from dialectgap.systems.join import KeyedRows, dialect_and_file
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Item, Texts
from dialectgap.tasks.label import label_key
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

MatchBy = Literal["text", "id", "position"]
STANDARD = "standard"
"""The name of the standard side, before `=FILE` or in a `dialect` column."""
_Side = TypeVar("_Side", bound=Example)
_PREDICTION = "prediction", "predicted", "predicted_label", "pred"


@dataclass(frozen=True, init=False)
class Predictions:
    """Tables with a `prediction` column and, if there are any, `p_<label>`, or CoNLL files.

    A row finds its item by its text columns, its id, or its position in the benchmark's own file.
    If the rows do not show which side a file answers, write `standard=FILE` or `DIALECT=FILE`.
    """

    files: tuple[Path, ...]
    sides: tuple[str | None, ...]
    """For each file, the side that was named before it, if any."""
    encoding: Encodings
    match_by: MatchBy

    def __init__(
        self, file: StrPath, *more: StrPath, encoding: Encodings = None, match_by: MatchBy = "text"
    ) -> None:
        if match_by not in get_args(MatchBy):
            raise InputError(f"--match-by must be text, id or position, not {match_by!r}.")
        sides, files = zip(*map(dialect_and_file, (file, *more)), strict=True)
        vars(self).update(files=files, sides=sides, encoding=encoding, match_by=match_by)

    @property
    def name(self) -> str:
        """A short name for people."""
        return "+".join(sorted(file.stem for file in self.files))


@dataclass(slots=True)
class PredictedRow:
    """One row of a prediction file. Rows are equal if they give the same answer."""

    label: str | None
    where: str = field(compare=False)
    texts: Texts = field(compare=False)
    probabilities: dict[str, float] | None = field(compare=False)
    gold: str | None = field(compare=False)
    """The gold label that the file itself gives, if it does."""
    numbered: bool = field(compare=False)
    """Whether the file gives the answer as a label's number."""
    occurrence: int = field(default=0, compare=False)
    """What tells it from other rows with these texts, in a run."""


class PredictionFile(System):
    """Answers from the row with an item's texts. Raises InputError for a bad table."""

    def __init__(self, source: Predictions, task: Task) -> None:
        self._source, self._task = source, task
        self._names = ", ".join(map(str, source.files))
        self._answers: dict[Item, PredictedRow] = {}
        expected = {*USUAL_NAMES, *_PREDICTION, *task.fields}
        expected.update((*TOKEN_LISTS, TAGS) if task.has_tokens else ())
        by_line = task.writes_text and source.match_by == "position"
        tables = [
            _lines(file, source.encoding)
            if by_line and file.suffix.lower() == ".txt"
            else read_table(file, expected, encoding=source.encoding)
            for file in source.files
        ]
        self.card = SystemCard(source.name, self._read(tables))

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for item in items:
            row = self._answers[item]
            yield Prediction.of(item, row.label, probabilities=row.probabilities)

    def match(self, benchmark: Benchmark) -> Benchmark:
        """Return the benchmark with each example pointed at its own row.

        Raises InputError if an item has no row, or has differing rows that cannot be assigned.
        """
        examples = list(benchmark.examples())
        remedy = "Keep one row for these texts, or one for each such item, in the items' order."
        rows = KeyedRows(self._by_text(examples), lambda n: describe_item(examples[n]), remedy)
        if missing := rows.missing(range(len(examples)), "prediction", self._names, benchmark.name):
            raise InputError(
                f"{missing} `dialectgap data export --items` lists the items to predict. If the "
                "rows are in the benchmark's own order, pass --match-by position."
            )
        return self._answered(benchmark, [rows[n] for n in range(len(examples))], other_golds=0.5)

    def _read(self, tables: Sequence[TextTable]) -> dict[str, str]:
        """Keep what `match` needs of the tables, and return their identity."""
        contents, fingerprints = {}, []
        for table in tables:
            try:
                texts = item_texts(table, self._task)
            except InputError as error:
                remedy = "For rows without texts, pass --match-by id or --match-by position."
                raise InputError(f"{error} {remedy}") from error
            rows = predicted_rows(table, self._task, texts)
            ordered = sorted(rows, key=lambda row: row.texts)
            fingerprints.append(digest([(r.texts, r.label, r.probabilities) for r in ordered]))
            contents[fingerprints[-1]] = rows
        # Counted in the order of the contents, so that the order of the flags changes nothing.
        seen: dict[Texts, int] = {}
        files: dict[str, dict[Texts, list[PredictedRow]]] = defaultdict(dict)
        for fingerprint in sorted(contents):
            for row in contents[fingerprint]:
                files[fingerprint].setdefault(row.texts, []).append(row)
                row.occurrence = seen.get(row.texts, 0)
                seen[row.texts] = row.occurrence + 1
        self._files = [files[fingerprint] for fingerprint in fingerprints]
        return {"predictions": digest(sorted(contents))}

    def _by_text(self, examples: Sequence[Example]) -> Iterator[tuple[int, PredictedRow]]:
        """Yield the position of each example with each row that may answer it."""
        wanted: dict[Texts, list[int]] = defaultdict(list)
        for position, example in enumerate(examples):
            wanted[example.seen].append(position)
        files = [_found_loosely(file, wanted) for file in self._files]
        side = [side_of(example) for example in examples]
        shared = {t for t, n in wanted.items() for at in n if side[at] != side[n[0]]}
        only_side = {t: side[n[0]] for t, n in wanted.items() if t not in shared}
        answered = []
        for file, path, name in zip(files, self._source.files, self._source.sides, strict=True):
            # A file answers the sides whose own texts it has, in the order of their first rows.
            sides = list(dict.fromkeys(only_side[texts] for texts in file if texts in only_side))
            if name is not None and not wanted.keys().isdisjoint(file):
                if (named := named_side(name, side)) not in (sides or side):
                    raise InputError(f"{path} has the texts of {sides[0]}, not those of {named}.")
                sides = [named]
            answered.append(sides or list(dict.fromkeys(side)))
        for texts, positions in wanted.items():
            every = [row for file in files for row in file.get(texts, ())]
            if every and every.count(every[0]) == len(every):
                yield from product(positions, [min(every, key=lambda row: row.occurrence)])
                continue
            found = [(f[texts], s) for f, s in zip(files, answered, strict=True) if texts in f]
            for rows, sides in found:
                own = [n for n in positions if len(found) == 1 or side[n] in sides]
                if sides[0] != STANDARD:
                    own.sort(key=lambda n: side[n] == STANDARD)
                in_order = len(own) == len(rows)
                yield from zip(own, rows, strict=True) if in_order else product(own, rows)

    def _answered(
        self, benchmark: Benchmark, rows: Sequence[PredictedRow], *, other_golds: float
    ) -> Benchmark:
        """Return the benchmark with each example pointed at its row, and keep the answers.

        Raises InputError if the labels are in another form than the benchmark's, or if the files
        give other gold labels than it does for a larger share of the rows than `other_golds`.
        """
        if benchmark.renumbered and any(row.numbered for row in rows):
            raise InputError(
                f"{self._names}: the predictions are numbers, and {benchmark.name} does not "
                "number its labels as XNLI does. Write the labels' names."
            )
        both = zip(rows, benchmark.examples(), strict=True)
        golds = [(row, example) for row, example in both if row.gold and example.label]
        wrong = [(row, example) for row, example in golds if row.gold != example.label]
        if len(wrong) > other_golds * len(golds):
            row, example = wrong[0]
            raise InputError(
                f"{row.where}: the gold label is {quoted(row.gold or '')}, but the benchmark has "
                f"{quoted(example.label)}. {len(wrong):,} of {len(golds):,} gold labels differ, so "
                "the rows are in another order, or the labels are numbered in another."
            )
        occurrences = (row.occurrence for row in rows)
        standard = tuple(_with_occurrence(e, next(occurrences)) for e in benchmark.standard)
        variants = tuple(_with_occurrence(v, next(occurrences)) for v in benchmark.variants)
        # An unchanged benchmark keeps its cached fingerprint.
        if (standard, variants) != (benchmark.standard, benchmark.variants):
            benchmark = replace(benchmark, standard=standard, variants=variants)
        answers = {e.item: row for e, row in zip(benchmark.examples(), rows, strict=True)}
        if fault := misread_label(benchmark, {item: row.label for item, row in answers.items()}):
            raise InputError(f"{answers[fault[0]].where}: {fault[1]}")
        self._answers |= answers
        return benchmark


def _with_occurrence(example: _Side, occurrence: int) -> _Side:
    return example if example.occurrence == occurrence else replace(example, occurrence=occurrence)


def _lines(file: Path, encoding: Encodings) -> TextTable:
    """Return a file with one reply on each line as a table. An empty line is an empty reply."""
    require_file(file)
    lines = read_text(file, encoding).removesuffix("\n").split("\n")
    return TextTable(str(file), _PREDICTION[:1], [(n, [clean(t)]) for n, t in enumerate(lines, 1)])


def side_of(row: object) -> str:
    """Return the dialect of an example or a place, or else `standard`."""
    return getattr(row, "dialect", None) or STANDARD


def named_side(name: str, sides: Sequence[str]) -> str:
    """Return the side that a user names before `=FILE`. Raises InputError if there is none."""
    known = {side.casefold(): side for side in sides}
    if (key := name.strip().casefold()) not in known:
        raise InputError(
            f"{quoted(name)}, before a prediction file, is not a side of the benchmark. Use "
            f"{', '.join(known.values())}.{suggestion(name, known.values())}"
        )
    return known[key]


def describe_item(example: Example) -> str:
    """Return an example's texts, side and id, for messages."""
    its_id = f", id {quoted(example.id)}" if example.id else ""
    return f"{' / '.join(map(quoted, filter(None, example.seen)))} ({side_of(example)}{its_id})"


def _found_loosely(
    file: Mapping[Texts, list[PredictedRow]], wanted: Mapping[Texts, object]
) -> dict[Texts, list[PredictedRow]]:
    """Also find the rows that differ from an item only in spaces, or in a TSV's outer quotes."""

    def loose(texts: Texts) -> Texts:
        return tuple(" ".join(text.strip('"').split()) for text in texts)

    lacking = {loose(texts): texts for texts in wanted if texts not in file}
    return {t if t in wanted else lacking.get(loose(t), t): rows for t, rows in file.items()}


def prediction_column(table: TextTable, task: Task) -> int:
    """Return the position of the predictions. Raises InputError if there are none."""
    # A tagger writes its answer where its input had the gold label, as in `# intent = …`.
    in_conll = (TAGS,) if task.has_tokens else (*_PREDICTION, *ROLES["label"])
    remedy = "Rename the column or, if the file has no header, add one."
    return table.column(in_conll if table.is_conll else _PREDICTION, remedy, lists=task.has_tokens)


def predicted_rows(table: TextTable, task: Task, texts: Sequence[Texts]) -> list[PredictedRow]:
    """Return a table's rows as the answers to items with these texts.

    Raises InputError for an empty label, a number that names none, or a bad probability.
    """
    answer, columns = prediction_column(table, task), _probability_columns(table, task)
    gold = table.find(ROLES["label"]) if task.has_classes else None
    # Only a well-known task has an order that a number could refer to.
    as_label = cache(task.by_name_or_number if task.convention else task.by_name)
    key_of, convention, rows = cache(label_key), task.convention, []
    # In a closed set of labels, a 3 beside 0, 1 and 2 shows that all the numbers are misread.
    closed = convention or task.has_options
    for (number, cells), item in zip(table.rows, texts, strict=True):
        raw, where = cells[answer], f"{table.name}, row {number}"
        is_number = (key := key_of(raw)).isdecimal()
        if task.has_tokens:
            rows.append(PredictedRow(_tags(task, raw, item, where), where, item, None, None, False))
            continue
        label = as_label(raw) if task.has_classes else task.read_given(raw, item)
        if not task.has_open_answers and not label and (not key or (is_number and closed)):
            remedy = f"Write {NO_ANSWER} where the model gave no answer."
            raise InputError(f"{where}: {task.unknown_label(raw)} {remedy}")
        if key == NO_ANSWER and label not in task.labels and not task.writes_text:
            label = None
        elif task.labels:
            label = label or key
        given = {name: cells[at] for name, at in columns.items() if cells[at]}
        scores = _probabilities(given, task, item, where) if given else None
        numbered = is_number and bool(convention)
        if numbered and label and scores and scores[label] < max(scores.values()):
            raise InputError(
                f"{where}: prediction {raw} is {label} in XNLI's order, but another label has the "
                "highest probability. Write the labels' names."
            )
        own_gold = None if gold is None or gold == answer else as_label(cells[gold])
        rows.append(PredictedRow(label, where, item, scores, own_gold, numbered))
    if convention and any(row.numbered for row in rows):
        log.info(f"{table.name}: {convention.task.numbering()}")
    return rows


def _tags(task: Task, cell: str, item: Texts, where: str) -> str | None:
    try:
        return None if label_key(cell) == NO_ANSWER else task.read_given(cell, item)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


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


def _probabilities(cells: dict[str, str], task: Task, item: Texts, where: str) -> dict[str, float]:
    # A column such as p_value is not a label's, so the task's own are tried first.
    for names in (filter(task.labels.__contains__, cells), cells):
        try:
            scores = {label: float(cells[label].replace(",", ".")) for label in names}
        except ValueError:
            continue
        if are_probabilities(scores, task):
            for name in task.labels_of(item):
                scores.setdefault(name, 0.0)
            return scores
    raise InputError(
        f"{where}: the p_ columns must hold a probability for each label, adding up to 1. "
        f"They hold {', '.join(map(quoted, cells.values()))}. Correct them, or remove them."
    )
