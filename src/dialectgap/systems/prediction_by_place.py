"""Prediction files that are matched by id or by position, as a system."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dialectgap.data.columns import item_texts
from dialectgap.errors import InputError, counted, quoted
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.hashing import digest
from dialectgap.storage.tables import TextTable
from dialectgap.systems.prediction_cover import answered_part
from dialectgap.systems.prediction_file import Predictions
from dialectgap.systems.prediction_places import Match, by_id, by_position, choose_matches, describe
from dialectgap.systems.prediction_rows import (
    PredictedRow,
    check_numbering,
    predicted_rows,
    prediction_column,
    read_prediction_table,
)
from dialectgap.systems.protocol import System
from dialectgap.systems.unknown_labels import misread_label
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.place import Place
from dialectgap.tasks.task import Task

_FEW = 0.01
"""The share of texts or gold labels that may differ, as between two releases of a set."""


class PlacedPredictions(System):
    """Answers from the row with an item's id or position. Raises InputError for a bad table."""

    def __init__(self, source: Predictions, task: Task) -> None:
        tables = (read_prediction_table(file, task, source.encoding) for file in source.files)
        self._tables = {table.name: table for table in tables}
        self._texts: dict[str, list[Texts]] = {}
        for name, table in self._tables.items():
            prediction_column(table)
            with suppress(InputError):
                self._texts[name] = item_texts(table, task)
        self._task, self._by, self._names = task, source.match_by, ", ".join(self._tables)
        self._answers: dict[Item, PredictedRow] = {}
        # The files' order and names can decide which side each answers.
        names = [file.name for file in source.files] if source.files[1:] else []
        contents = [(t.header, [cells for _, cells in t.rows]) for t in self._tables.values()]
        identity = {"predictions": digest([names, contents]), "match_by": self._by}
        self.card = SystemCard(source.name, identity)

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        for item in items:
            row = self._answers[item]
            yield Prediction.of(item, row.label, probabilities=row.probabilities)

    def match(self, benchmark: Benchmark) -> Benchmark:
        """Return the sides and dialects that the files answer, each example pointed at its row.

        Raises InputError if the rows do not fit, or answer only part of a side or a dialect.
        """
        if self._answers:
            raise InputError(f"--match-by {self._by} is for one benchmark at a time. Name one.")
        if not benchmark.places:
            raise InputError(
                f"{benchmark.name} was not read from its own files, so --match-by {self._by} has "
                "no rows to go by. Match by text."
            )
        expected = _expected_texts(benchmark)
        options = {name: self._options(name, benchmark, expected) for name in self._tables}
        matches = choose_matches(options, benchmark)
        notes = [f"{Path(n).name} answers {describe(matches[n])}" for n in self._tables]
        notes = [f"Matched by {self._by}: {'; '.join(notes)}."]
        for name, match in matches.items():
            notes += self._check_texts(name, match, expected, benchmark)
        rows = self._rows(matches, benchmark)
        check_numbering(self._names, benchmark, (row for _, row in rows.values()))
        matched = answered_part(benchmark, {p: n for p, (n, _) in rows.items()}, self._names)
        self._answers = {e.item: rows[e.place][1] for e in matched.examples() if e.place}
        if fault := misread_label(matched, {i: row.label for i, row in self._answers.items()}):
            raise InputError(f"{self._names}, {fault}")
        return replace(matched, notes=(*matched.notes, *notes))

    def _options(
        self, name: str, benchmark: Benchmark, expected: Mapping[Place, str]
    ) -> list[Match]:
        """Return the matches of a file that fit its texts best."""
        table, texts = self._tables[name], self._texts.get(name)
        if self._by == "id":
            found = by_id(table, benchmark)
        else:
            found = by_position(table, benchmark, texts is not None)
        if texts is None or len(found) == 1:
            return found
        keys = list(map(_letters, texts))
        agreeing = [sum(keys[row] == expected.get(p) for row, p in m.items()) for m in found]
        return [match for match, n in zip(found, agreeing, strict=True) if n == max(agreeing)]

    def _check_texts(
        self, name: str, match: Match, expected: Mapping[Place, str], benchmark: Benchmark
    ) -> list[str]:
        """Return a note on a few texts that differ. Raises InputError if they show a mismatch."""
        table, texts = self._tables[name], self._texts.get(name)
        if texts is None:
            if self._by == "id":
                _refuse_corrected_ids(table, match, benchmark)
            return []
        keys = {row: _letters(texts[row]) for row in sorted(match) if match[row] in expected}
        differing = [row for row, key in keys.items() if key and key != expected[match[row]]]
        if not differing:
            return []
        known = set(expected.values())
        moved = [row for row in differing if keys[row] in known]
        row = (moved or differing)[0]
        first = (
            f"row {table.rows[row][0]} has {quoted(texts[row][0])} where the benchmark has "
            f"{quoted(match[row].texts[0])}"
        )
        if moved or len(differing) > _FEW * len(keys):
            raise InputError(
                f"{name}: by {self._by}, {len(differing):,} of {len(keys):,} texts are not those "
                f"of {describe(match)}: {first}. Correct the rows' {self._by}s, or match by text."
            )
        return [
            f"In {Path(name).name}, the text differs in {counted(len(differing), 'row')}: {first}."
        ]

    def _rows(
        self, matches: Mapping[str, Match], benchmark: Benchmark
    ) -> dict[Place, tuple[int, PredictedRow]]:
        """Return the row that answers each place, with its position among all the files' rows."""
        answers: dict[Place, tuple[int, PredictedRow]] = {}
        used, start = {example.place for example in benchmark.examples()}, 0
        for name, table in self._tables.items():
            # A row that the benchmark leaves out may have any answer.
            match = {row: p for row, p in sorted(matches[name].items()) if p in used}
            kept = replace(table, rows=[table.rows[row] for row in match])
            rows = predicted_rows(kept, self._task, [place.texts for place in match.values()])
            _check_golds(rows, list(match.values()), self._by)
            for (position, place), row in zip(match.items(), rows, strict=True):
                _, first = answers.setdefault(place, (start + position, row))
                if first.label != row.label:
                    raise InputError(
                        f"{first.file}, row {first.number}, and {name}, row {row.number}, give "
                        f"two answers to {quoted(place.texts[0])}. Keep one."
                    )
            start += len(table.rows)
        return answers


def _letters(texts: Texts) -> str:
    """Return texts without case, spaces and punctuation, which taggers and releases change."""
    return re.sub(r"[\W_]+", "", " ".join(texts).casefold())


def _expected_texts(benchmark: Benchmark) -> dict[Place, str]:
    if any(example.translation for example in benchmark.examples()):
        return {e.place: _letters(e.seen) for e in benchmark.examples() if e.place}
    return {place: _letters(place.texts) for place in benchmark.places}


def _refuse_corrected_ids(table: TextTable, match: Match, benchmark: Benchmark) -> None:
    published = {(place.rows, place.published_id) for place in benchmark.places}
    for place in match.values():
        if place.id != place.published_id and (place.rows, place.id) in published:
            raise InputError(
                f"{benchmark.name} corrects the ids of {Path(place.rows.file).name}, so it is "
                f"unclear which ones {table.name} has. Add the texts, or use --match-by position."
            )


def _check_golds(rows: Sequence[PredictedRow], places: Sequence[Place], by: str) -> None:
    wrong = [(r, p) for r, p in zip(rows, places, strict=True) if r.gold and r.gold != p.label]
    if len(wrong) > _FEW * len(rows):
        row, place = wrong[0]
        raise InputError(
            f"{row.file}: by {by}, {len(wrong):,} of {len(rows):,} gold labels are not the "
            f"benchmark's: row {row.number} has {quoted(row.gold or '')} for {quoted(place.label)}"
            ". The rows are in another order, or the labels are numbered in another."
        )
