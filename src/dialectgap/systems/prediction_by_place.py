"""Prediction files that are matched by id or by position in the benchmark's own files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from itertools import accumulate, combinations
from pathlib import Path

from dialectgap.data.columns import ROLES, item_texts
from dialectgap.errors import InputError, counted, quoted
from dialectgap.storage.files import digest
from dialectgap.storage.tables import TextTable
from dialectgap.storage.text import number_key
from dialectgap.systems.join import KeyedRows
from dialectgap.systems.prediction_file import (
    STANDARD,
    PredictedRow,
    PredictionFile,
    describe_item,
    named_side,
    predicted_rows,
    prediction_column,
    side_of,
)
from dialectgap.tasks.benchmark import Benchmark, Doubt
from dialectgap.tasks.example import Example, Texts
from dialectgap.tasks.place import Place

Match = dict[int, Place]
"""For each row of a prediction file, counted from 0, the benchmark's row that it answers."""
_FEW = 0.01
"""The share of texts or gold labels that may differ, as between two releases of a set."""


class PlacedPredictions(PredictionFile):
    """Answers from the row with an item's id or position. Raises InputError for a bad table."""

    def match(self, benchmark: Benchmark) -> Benchmark:
        """Return the sides and dialects that the files answer, each example pointed at its row.

        Raises InputError if the rows do not fit, or answer only part of a side or a dialect.
        """
        by = self._source.match_by
        if self._answers:
            raise InputError(f"--match-by {by} is for one benchmark at a time. Name one.")
        if not benchmark.places:
            raise InputError(
                f"{benchmark.name} was not read from its own files, so --match-by {by} has no rows "
                "to go by. Match by text."
            )
        matches = self._matches(benchmark)
        found = [f"{Path(t.name).name} answers {_sides(m.values())}" for t, m in matches]
        notes = [f"Matched by {by}: {'; '.join(found)}."]
        for table, match in matches:
            notes += self._check_texts(table, match, benchmark)
        examples = {example.place: example for example in benchmark.examples()}
        keyed = self._rows(matches, examples)
        rows = KeyedRows(keyed, lambda place: describe_item(examples[place]), "Keep one.")
        part = _answered_part(benchmark, set(map(side_of, rows)))
        places = [example.place for example in part.examples()]
        if missing := rows.missing(places, "prediction", self._names, benchmark.name):
            raise InputError(f"{missing} Add the rows.")
        part = replace(part, notes=(*part.notes, *notes))
        return self._answered(part, [rows[place] for place in places], other_golds=_FEW)

    def _read(self, tables: Sequence[TextTable]) -> dict[str, str]:
        self._tables, self._texts = tables, {}
        for table in tables:
            prediction_column(table, self._task)
            with suppress(InputError):
                self._texts[table.name] = item_texts(table, self._task)
        names = [file.name for file in self._source.files] if tables[1:] else []
        contents = [(table.header, [cells for _, cells in table.rows]) for table in tables]
        return {"predictions": digest([names, contents]), "match_by": self._source.match_by}

    def _matches(self, benchmark: Benchmark) -> list[tuple[TextTable, Match]]:
        """Return each file's one match. Raises InputError if its rows leave its side open."""
        files = zip(self._tables, self._source.sides, strict=True)
        options = [self._options(table, side, benchmark) for table, side in files]
        taken: set[Place] = set()
        for at in sorted(range(len(options)), key=lambda at: len(options[at])):
            options[at] = [m for m in options[at] if taken.isdisjoint(m.values())] or options[at]
            if options[at][1:]:
                name, sides = self._tables[at].name, (_sides(m.values()) for m in options[at][:6])
                raise InputError(
                    f"{name} could answer {' or '.join(sides)}. Write the side before each "
                    f"prediction file, as in {side_of(next(iter(options[at][0].values())))}={name}."
                )
            taken.update(options[at][0].values())
        return [(table, match) for table, [match] in zip(self._tables, options, strict=True)]

    def _options(self, table: TextTable, name: str | None, benchmark: Benchmark) -> list[Match]:
        """Return the matches that fit a file's side, if it is named, and its texts best."""
        places, texts = benchmark.places, self._texts.get(table.name)
        side = None if name is None else named_side(name, list(map(side_of, places)))
        if self._source.match_by == "id":
            found = _by_id(table, [p for p in places if side in (None, side_of(p))], benchmark.name)
        else:
            found = _by_position(table, places, side, has_texts=texts is not None)
        found = list({frozenset(match.items()): match for match in found}.values())
        if texts is None or len(found) == 1:
            return found
        keys = list(map(_letters, texts))
        agreeing = [sum(keys[row] == _letters(p.texts) for row, p in m.items()) for m in found]
        return [match for match, n in zip(found, agreeing, strict=True) if n == max(agreeing)]

    def _check_texts(self, table: TextTable, match: Match, benchmark: Benchmark) -> list[str]:
        """Return a note on a few texts that differ. Raises InputError if they show a mismatch."""
        by, texts = self._source.match_by, self._texts.get(table.name)
        if texts is None:
            if by == "id":
                _refuse_corrected_ids(table, match, benchmark)
            return []
        keys = {row: _letters(texts[row]) for row in sorted(match)}
        differing = [row for row, key in keys.items() if key and key != _letters(match[row].texts)]
        if not differing:
            return []
        known = {_letters(place.texts) for place in benchmark.places}
        moved = [row for row in differing if keys[row] in known]
        row, count = (moved or differing)[0], f"{len(differing):,} of {len(keys):,} texts"
        fault = (
            f"{count} are not those of {_sides(match.values())}: row {table.rows[row][0]} has "
            f"{quoted(texts[row][0])} where the benchmark has {quoted(match[row].texts[0])}."
        )
        if moved or len(differing) > _FEW * len(keys):
            raise InputError(f"In {table.name}, {fault} Correct the rows' {by}s, or match by text.")
        return [f"In {Path(table.name).name}, {fault}"]

    def _rows(
        self, matches: Sequence[tuple[TextTable, Match]], used: Mapping[Place | None, Example]
    ) -> Iterator[tuple[Place | None, PredictedRow]]:
        """Yield each place with a row that answers it, numbered among all the files' rows."""
        start = 0
        for table, whole in matches:
            # A row that the benchmark leaves out may have any answer.
            match = {row: place for row, place in sorted(whole.items()) if place in used}
            kept = replace(table, rows=[table.rows[row] for row in match])
            rows = predicted_rows(kept, self._task, [place.texts for place in match.values()])
            for (position, place), row in zip(match.items(), rows, strict=True):
                row.occurrence = start + position
                yield place, row
            start += len(table.rows)


def _by_position(
    table: TextTable, places: Sequence[Place], side: str | None, *, has_texts: bool
) -> list[Match]:
    """Return each way in which a file's rows can be those of the benchmark's files, in order."""
    whole: dict[object, Match] = defaultdict(dict)
    selected: dict[object, Match] = defaultdict(dict)
    for place in places:
        whole[place.rows.file, place.rows.column][place.file_position] = place
        selected[place.rows][place.position] = place
    files = [(next(iter(m.values())).rows.file_size, m) for m in whole.values()]
    parts = [(next(iter(m.values())).rows.size, m) for m in selected.values()]
    if side:
        files = [(size, m) for size, m in files if _sides(m.values()) == side]
        own = dict(enumerate(place for place in places if side_of(place) == side))
        parts = [(len(own), own)]
    found = list(_runs(files, len(table.rows)))
    # Where one file holds both sides, only texts could show that its order was not kept.
    if has_texts or not found:
        found += _runs(parts, len(table.rows))
    if not found:
        sizes = ", ".join(f"{_sides(m.values())} has {size:,}" for size, m in files or parts)
        raise InputError(
            f"{table.name} has {counted(len(table.rows), 'prediction')}, but {sizes}. By position, "
            "every row of the benchmark's own file needs one, even with --limit. An empty line "
            "is no prediction: write unk."
        )
    return found


def _runs(blocks: Sequence[tuple[int, Match]], rows: int) -> Iterator[Match]:
    """Yield the match for each run of neighbouring blocks whose sizes add up to `rows`."""
    starts = [0, *accumulate(size for size, _ in blocks)]
    for first, last in combinations(range(len(starts)), 2):
        if starts[last] - starts[first] == rows:
            run = range(first, last)
            yield {starts[n] - starts[first] + at: p for n in run for at, p in blocks[n][1].items()}


def _by_id(table: TextTable, places: Sequence[Place], benchmark: str) -> list[Match]:
    """Return each way in which a file's ids can be those of these places."""
    at = table.column(ROLES["id"][::-1], "Rename the column, or use --match-by position.")
    published: dict[str, list[Place]] = defaultdict(list)
    corrected: dict[str, list[Place]] = defaultdict(list)
    for place in places:
        published[place.published_id].append(place)
        corrected[place.id].append(place)
    candidates: dict[int, list[Place]] = {}
    for row, (_, cells) in enumerate(table.rows):
        spellings = (cells[at], number_key(cells[at])) if cells[at] else ()
        found = (index.get(name) for name in spellings for index in (published, corrected))
        if own := next(filter(None, found), None):
            candidates[row] = own
    if not candidates:
        example = next(filter(None, published), None)
        known = f"Its ids are like {quoted(example)}." if example else "It has no ids."
        raise InputError(f"{table.name}: no id is one of {benchmark}'s. {known}")
    _narrow(table, candidates, "informant")
    _narrow(table, candidates, "dialect")
    if all(len(own) == 1 for own in candidates.values()):
        return [{row: own[0] for row, own in candidates.items()}]
    # The sides share their ids, so the whole file must be for one side or one file of variants.
    groups: dict[object, list[tuple[int, Place]]] = defaultdict(list)
    for row, own in candidates.items():
        for place in own:
            for group in {side_of(place), place.rows if place.dialect else STANDARD}:
                groups[group].append((row, place))
    whole = [g for g in groups.values() if [row for row, _ in g] == list(candidates)]
    if matches := [dict(g) for g in whole if len({place for _, place in g}) == len(g)]:
        return matches
    number, cells = table.rows[next(row for row, own in candidates.items() if own[1:])]
    raise InputError(
        f"{table.name}, row {number}: several rows of {benchmark} have the id {quoted(cells[at])}. "
        'Add a dialect column, with "standard" for that side, and an informant column if a '
        "dialect has several. Or use --match-by position."
    )


def _narrow(table: TextTable, candidates: dict[int, list[Place]], role: str) -> None:
    """Choose by a column where an id is not enough. Elsewhere that column may be a prediction."""
    at = table.find(ROLES[role])
    if at is None or not any(cells[at] for _, cells in table.rows):
        return
    for row, own in candidates.items():
        cell = number_key(table.rows[row][1][at]).casefold() or STANDARD
        candidates[row] = [
            p for p in own if (getattr(p, role) or STANDARD).casefold() == cell
        ] or own


def _refuse_corrected_ids(table: TextTable, match: Match, benchmark: Benchmark) -> None:
    published = {(place.rows, place.published_id) for place in benchmark.places}
    for place in match.values():
        if place.id != place.published_id and (place.rows, place.id) in published:
            raise InputError(
                f"{benchmark.name} corrects the ids of {Path(place.rows.file).name}, so it is "
                f"unclear which ones {table.name} has. Add the texts, or use --match-by position."
            )


def _answered_part(benchmark: Benchmark, sides: set[str]) -> Benchmark:
    """Return the benchmark without the sides that have no predictions at all, which is a doubt."""
    if sides <= {STANDARD}:  # Standard answers alone are more likely a mistake than a choice.
        return benchmark
    variants = tuple(variant for variant in benchmark.variants if variant.dialect in sides)
    if absent := sorted({variant.dialect for variant in benchmark.variants} - sides):
        message = f"The predictions leave out {', '.join(absent)}, and so does this result."
        doubts = *benchmark.doubts, Doubt("left-out", f"{message} A gate needs every side.")
        benchmark = replace(benchmark, variants=variants, ablations={}, doubts=doubts)
    if STANDARD in sides:
        return benchmark
    unpaired = []
    for variant in variants:
        example = Example(**{each.name: getattr(variant, each.name) for each in fields(Example)})
        unpaired.append(replace(example, columns={**variant.columns, "dialect": variant.dialect}))
    message = "The predictions leave out the standard side. Add it to get the gap."
    doubts = *benchmark.doubts, Doubt("left-out", message)
    return replace(benchmark, standard=tuple(unpaired), variants=(), ablations={}, doubts=doubts)


def _sides(places: Iterable[Place]) -> str:
    return " + ".join(dict.fromkeys(map(side_of, places)))


def _letters(texts: Texts) -> str:
    """Return texts without case, spaces and punctuation, which taggers and releases change."""
    return re.sub(r"[\W_]+", "", " ".join(texts).casefold())
