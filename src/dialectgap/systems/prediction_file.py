"""Tables of predictions that were made elsewhere, as a system."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from dialectgap.data.columns import item_texts
from dialectgap.errors import InputError, counted, quoted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.files import StrPath
from dialectgap.storage.hashing import digest
from dialectgap.storage.text import Encodings
from dialectgap.systems.prediction_rows import (
    PredictedRow,
    check_numbering,
    predicted_rows,
    read_prediction_table,
)
from dialectgap.systems.protocol import System
from dialectgap.systems.unknown_labels import misread_label
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Item, Texts
from dialectgap.tasks.task import Task

MatchBy = Literal["text", "id", "position"]
_WITHOUT_TEXTS = "To match rows without their texts, pass --match-by id or --match-by position."


@dataclass(frozen=True, init=False)
class Predictions:
    """Tables with a `prediction` column and, if there are any, `p_<label>`, or CoNLL files.

    A row finds its item by its text columns, its id, or its position in the benchmark's own file.
    """

    files: tuple[Path, ...]
    encoding: Encodings
    match_by: MatchBy

    def __init__(
        self, file: StrPath, *more: StrPath, encoding: Encodings = None, match_by: MatchBy = "text"
    ) -> None:
        if match_by not in get_args(MatchBy):
            raise InputError(f"--match-by must be text, id or position, not {match_by!r}.")
        object.__setattr__(self, "files", tuple(Path(each) for each in (file, *more)))
        object.__setattr__(self, "encoding", encoding)
        object.__setattr__(self, "match_by", match_by)

    @property
    def name(self) -> str:
        """A short name for people."""
        return "+".join(sorted(file.stem for file in self.files))


class PredictionFile(System):
    """Answers by looking the text up. Raises InputError for a table that cannot be read whole."""

    def __init__(self, source: Predictions, task: Task) -> None:
        tables = (_read(file, task, source.encoding) for file in source.files)
        contents = {_fingerprint(rows): rows for rows in tables}
        # Ordered by content, so that an occurrence means the same in any order of the flags.
        self._files = [contents[fingerprint] for fingerprint in sorted(contents)]
        self._rows: dict[Texts, list[PredictedRow]] = defaultdict(list)
        for rows in self._files:
            for row in rows:
                self._rows[row.texts].append(row)
        self._names = ", ".join(map(str, source.files))
        self.card = SystemCard(source.name, {"predictions": digest(sorted(contents))})

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for item in items:
            row = self._rows[item.texts][item.occurrence]
            yield Prediction.of(item, row.label, probabilities=row.probabilities)

    def match(self, benchmark: Benchmark) -> Benchmark:
        """Return the benchmark with each example pointed at its own row.

        Raises InputError if an item has no row, or has differing rows that cannot be assigned.
        """
        examples = list(benchmark.examples())
        self._allow_for_quotes({example.seen for example in examples})
        self._check_cover(benchmark)
        answers = {example.item: self._rows[example.seen][0].label for example in examples}
        if fault := misread_label(benchmark, answers):
            raise InputError(f"{self._names}, {fault}")
        disputed: dict[Texts, list[int]] = defaultdict(list)
        for position, example in enumerate(examples):
            if _disagree(self._rows[example.seen]):
                disputed[example.seen].append(position)
        if not disputed:
            return benchmark
        rank = self._standard_first(benchmark)
        chosen: dict[int, int] = {}
        for texts, positions in disputed.items():
            rows = self._rows[texts]
            places = "; ".join(f"{row.file}, row {row.number}" for row in rows[:6])
            variant_files = {row.file for row in rows if rank[row.file, row.number][0]}
            if len(variant_files) > 1:
                raise InputError(
                    f"{places}: {quoted(texts[0])} has predictions that differ in several files of "
                    "variants, so it is unclear which is for which dialect. "
                    "Join them in the variants' order."
                )
            if len(rows) != len(positions):
                raise InputError(
                    f"{places}: {quoted(texts[0])} has {len(rows)} predictions that differ, but "
                    f"{counted(len(positions), 'row')} in {benchmark.name}. Keep one prediction "
                    "for it, or one for each of those rows."
                )
            order = sorted(range(len(rows)), key=lambda n: rank[rows[n].file, rows[n].number])
            chosen.update(zip(positions, order, strict=True))
        offset = len(benchmark.standard)
        standard, variants = enumerate(benchmark.standard), enumerate(benchmark.variants, offset)
        return replace(
            benchmark,
            standard=tuple(replace(e, occurrence=chosen.get(n, 0)) for n, e in standard),
            variants=tuple(replace(v, occurrence=chosen.get(n, 0)) for n, v in variants),
        )

    def _allow_for_quotes(self, wanted: set[Texts]) -> None:
        """Find the rows that differ from an item only in quotes, which a TSV leaves ambiguous."""
        if missing := wanted - self._rows.keys():
            spare = {_unquoted(t): rows for t, rows in self._rows.items() if t not in wanted}
            self._rows |= {t: spare[_unquoted(t)] for t in missing if _unquoted(t) in spare}

    def _check_cover(self, benchmark: Benchmark) -> None:
        missing = {e.seen: e for e in benchmark.examples() if e.seen not in self._rows}
        if missing:
            remedy = "Add the rows: `dialectgap data export` lists the items to predict."
            if sum(map(len, self._files)) == len(benchmark.places):
                remedy = (
                    "If the rows are in the benchmark's own order, pass --match-by position. "
                    "Otherwise `dialectgap data export` lists the items to predict."
                )
            first = _describe(next(iter(missing.values())))
            raise InputError(
                f"{self._names}: no prediction for {counted(len(missing), 'item')} of "
                f"{benchmark.name}. The first is {first}. {remedy}"
            )
        check_numbering(self._names, benchmark, (row for rows in self._files for row in rows))
        golds = [(self._rows[e.seen][0].gold, e.label) for e in benchmark.examples()]
        agree = [theirs == ours for theirs, ours in golds if theirs]
        if 2 * sum(agree) < len(agree):
            raise InputError(
                f"{self._names}: most gold labels differ from those of {benchmark.name}, so the "
                "file seems to number its labels in another order. Write the labels' names."
            )

    def _standard_first(self, benchmark: Benchmark) -> dict[tuple[str, int], tuple[bool, int]]:
        """Rank the rows so that those that answer the standard side come first.

        When a text occurs on both sides, its row could answer either. The other rows of its file
        show which side the file, or that part of it, is for.
        """
        standard, variant = (
            {e.seen for e in benchmark.standard},
            {v.seen for v in benchmark.variants},
        )
        only_standard, only_variant = standard - variant, variant - standard
        rank = {}
        for rows in self._files:
            of_standard = [row.number for row in rows if row.texts in only_standard]
            of_variant = [row.number for row in rows if row.texts in only_variant]
            leading_variants = 0
            if of_variant and of_variant[-1] < min(of_standard, default=math.inf):
                leading_variants = len(benchmark.variants) if of_standard else len(rows)
            for position, row in enumerate(rows):
                rank[row.file, row.number] = (position < leading_variants, row.number)
        return rank


def _read(file: Path, task: Task, encoding: Encodings) -> list[PredictedRow]:
    table = read_prediction_table(file, task, encoding)
    try:
        texts = item_texts(table, task)
    except InputError as error:
        raise InputError(f"{error} {_WITHOUT_TEXTS}") from error
    return predicted_rows(table, task, texts)


def _unquoted(texts: Texts) -> Texts:
    return tuple(text.strip('"') for text in texts)


def _disagree(rows: list[PredictedRow]) -> bool:
    return len(rows) > 1 and any(row.label != rows[0].label for row in rows)


def _describe(example: Example) -> str:
    return f"{' / '.join(map(quoted, example.seen))} (source {example.source})"


def _fingerprint(rows: list[PredictedRow]) -> str:
    ordered = sorted(rows, key=lambda row: row.texts)
    return digest([(row.texts, row.label, row.probabilities) for row in ordered])
