"""Find which of a benchmark's rows each row of a prediction file answers, by position or id."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations
from pathlib import Path

from dialectgap.data.columns import ROLES
from dialectgap.errors import InputError, counted, quoted
from dialectgap.storage.tables import TextTable
from dialectgap.storage.text import number_key
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.place import Place, RowSet

Match = dict[int, Place]
"""For each row of a prediction file, counted from 0, the row that it answers."""


@dataclass(frozen=True)
class _Block:
    """Rows of a benchmark's file that a prediction file may answer in order."""

    size: int
    places: Match


def by_position(table: TextTable, benchmark: Benchmark, has_texts: bool) -> list[Match]:
    """Return each way in which a file's rows can be those of the benchmark's files, in order.

    Raises InputError if no file, and no run of files, has that many rows.
    """
    whole: dict[tuple[str, str], _Block] = {}
    selected: dict[RowSet, _Block] = {}
    for place in benchmark.places:
        rows = place.rows
        block = whole.setdefault((rows.file, rows.column), _Block(rows.file_size, {}))
        block.places[place.file_position] = place
        selected.setdefault(rows, _Block(rows.size, {})).places[place.position] = place
    found = list(_runs(list(whole.values()), len(table.rows)))
    # Where one file holds both sides, only texts could show that its order was not kept.
    if has_texts or not found:
        found += [m for m in _runs(list(selected.values()), len(table.rows)) if m not in found]
    if not found:
        sizes = ", ".join(
            f"{describe(b.places, rows=False)} has {b.size:,}" for b in whole.values()
        )
        raise InputError(
            f"{table.name} has {counted(len(table.rows), 'prediction')}, but {sizes}. By position, "
            "every row of the benchmark's own file needs one, even with --limit. An empty line "
            "is no prediction: write unk."
        )
    return found


def _runs(blocks: Sequence[_Block], size: int) -> Iterator[Match]:
    starts = [0, *accumulate(block.size for block in blocks)]
    for first, last in combinations(range(len(starts)), 2):
        if starts[last] - starts[first] == size:
            yield {
                starts[n] - starts[first] + position: place
                for n in range(first, last)
                for position, place in blocks[n].places.items()
            }


def by_id(table: TextTable, benchmark: Benchmark) -> list[Match]:
    """Return each way in which a file's ids can be the benchmark's.

    Raises InputError if either has no ids, or if an id fits several rows of one dialect.
    """
    at = table.column(ROLES["id"][::-1], "Rename the column, or use --match-by position.")
    candidates = _with_id(table, at, benchmark)
    if not candidates:
        example = next((p.published_id for p in benchmark.places if p.published_id), None)
        known = f"Its ids are like {quoted(example)}." if example else "It has no ids."
        raise InputError(f"{table.name}: no id is one of {benchmark.name}'s. {known}")
    _narrow(table, candidates, "informant", lambda place: {place.informant})
    _narrow(table, candidates, "dialect", lambda p: {p.dialect} if p.dialect else {"", "standard"})
    if all(len(places) == 1 for places in candidates.values()):
        return [{row: places[0] for row, places in candidates.items()}]
    # The sides share their ids, so the whole file must be for one side or one dialect.
    groups: dict[object, dict[int, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for row, places in candidates.items():
        for place in places:
            groups[place.dialect][row].append(place)
            if place.dialect:
                groups[place.rows.file, place.rows.column][row].append(place)
    found: list[Match] = []
    for group in groups.values():
        match = {row: places[0] for row, places in group.items() if len(places) == 1}
        if len(set(match.values())) == len(candidates) and match not in found:
            found.append(match)
    if not found:
        number, cells = table.rows[next(row for row, p in candidates.items() if len(p) > 1)]
        raise InputError(
            f"{table.name}, row {number}: several rows of {benchmark.name} have the id "
            f'{quoted(cells[at])}. Add a dialect column, with "standard" for that side, and an '
            "informant column if a dialect has several. Or use --match-by position."
        )
    return found


def _with_id(table: TextTable, at: int, benchmark: Benchmark) -> dict[int, list[Place]]:
    published: dict[str, list[Place]] = defaultdict(list)
    used: dict[str, list[Place]] = defaultdict(list)
    for place in benchmark.places:
        published[place.published_id].append(place)
        used[place.id].append(place)
    found = {}
    for row, (_, cells) in enumerate(table.rows):
        names = (
            index.get(n) for n in (cells[at], number_key(cells[at])) for index in (published, used)
        )
        if cells[at] and (places := next(filter(None, names), None)):
            found[row] = places
    return found


def _narrow(
    table: TextTable, found: dict[int, list[Place]], role: str, names: Callable[[Place], set[str]]
) -> None:
    """Choose by a column where an id is not enough. Elsewhere that column may be a prediction."""
    at = table.find(ROLES[role])
    if at is None or not any(cells[at] for _, cells in table.rows):
        return
    for row, places in found.items():
        cell = number_key(table.rows[row][1][at]).casefold()
        found[row] = [p for p in places if cell in map(str.casefold, names(p))] or places


def choose_matches(
    options: Mapping[str, Sequence[Match]], benchmark: Benchmark
) -> dict[str, Match]:
    """Return one match for each file: its only one, the one that its name says, or else by order.

    Raises InputError if the order has to decide, and the files do not answer the whole benchmark.
    """
    chosen = {name: matches[0] for name, matches in options.items() if len(matches) == 1}
    rest = {name: matches for name, matches in options.items() if name not in chosen}
    taken = {place for match in chosen.values() for place in match.values()}
    named = {name: _named(name, matches) for name, matches in rest.items()}
    places = [place for match in named.values() for place in match.values()]
    if all(named.values()) and len(taken.union(places)) == len(taken) + len(places):
        return chosen | named
    for name, matches in rest.items():
        chosen[name] = next((m for m in matches if taken.isdisjoint(m.values())), {})
        taken.update(chosen[name].values())
    whole = all(chosen.values()) and len(taken) == len(benchmark.places)
    for name, matches in rest.items():
        if not whole or named[name] not in ({}, chosen[name]):
            raise InputError(
                f"{name} could answer {' or '.join(describe(match) for match in matches[:6])}. "
                "Name each prediction file after the file or the dialect that it answers, or give "
                "one for each, in the benchmark's order with the standard first."
            )
    return chosen


def _named(file: str, matches: Sequence[Match]) -> Match:
    """Return the match whose file or dialect a file's name has in it. `de-ba` comes before `de`."""
    words = _words(Path(file).stem)

    def longest(match: Match) -> int:
        places = match.values()
        files = {p.rows.column or Path(p.rows.file).name.split(".")[0] for p in places}
        dialects = {p.dialect or "standard" for p in places}
        names = [_words(next(iter(each))) for each in (files, dialects) if len(each) == 1]
        return max((len(name) for name in names if name in words), default=0)

    lengths = list(map(longest, matches))
    unique = max(lengths) > 0 and lengths.count(max(lengths)) == 1
    return matches[lengths.index(max(lengths))] if unique else {}


def _words(name: str) -> str:
    return " " + re.sub(r"[\W_]+", " ", name.casefold()).strip() + " "


def describe(match: Match, *, rows: bool = True) -> str:
    """Return the benchmark's files that a match is for, and which rows if it is not for all."""
    sets = list(dict.fromkeys(place.rows for place in match.values()))
    files = [each.file for each in sets]
    short = len({Path(file).name for file in files}) == len(set(files))
    names = []
    for each in sets:
        alone = rows and files.count(each.file) == 1
        which = each.column or (each.selection if alone else "")
        names.append((Path(each.file).name if short else each.file) + f" ({which})" * bool(which))
    return " + ".join(dict.fromkeys(names))
