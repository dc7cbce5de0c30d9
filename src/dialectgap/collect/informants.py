"""Who the informants are, who rewrites which sentences, and what that design confounds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dialectgap.collect.collection import Collection, Informant, one_line
from dialectgap.data.catalogue.entries import VOCABULARY
from dialectgap.data.columns import ROLES
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.storage.files import digest
from dialectgap.storage.tables import read_table
from dialectgap.storage.text import Encodings

_INFORMANT_COLUMNS = (*VOCABULARY.names("informant"), "informant_id")
_ID = re.compile(r"\w[\w.-]{0,39}")

Allocation = dict[str, set[str]]
"""Sentence ids by informant id."""


@dataclass(frozen=True, kw_only=True)
class Design:
    """The options of `collect assign`."""

    informants: Path
    allocation: Path | None = None
    encoding: Encodings = None
    shared: int = 0
    every_dialect: bool = False
    limit: int | None = None
    seed: int = 0
    language: str | None = None
    guidelines: str | None = None
    change_types: tuple[str, ...] = ()
    rewrites: int = 3
    rewrite_only: tuple[str, ...] = ()
    publish_columns: tuple[str, ...] = ()


def read_informants(path: Path, encoding: Encodings) -> list[Informant]:
    """Return the informants, ordered by id, with all their other cells as demographics.

    Raises InputError for a missing dialect, or an id that is repeated or cannot name a file.
    """
    ids, dialects = ("id", *_INFORMANT_COLUMNS), VOCABULARY.names("dialect")
    table = read_table(path, {*ids, *dialects}, encoding=encoding)
    who, where = table.column(ids), table.column(dialects)
    others = {
        one_line(name).casefold(): position
        for position, name in enumerate(table.header)
        if name and position not in (who, where)
    }
    dialect = first_spellings([one_line(cells[where]) for _, cells in table.rows])
    informants: dict[str, Informant] = {}
    for number, cells in table.rows:
        place, name = f"{table.name}, row {number}", cells[who]
        if not _ID.fullmatch(name):
            raise InputError(
                f"{place}: {quoted(name)} cannot be an id. It names a file and is published: "
                "use a code such as inf01, of up to 40 letters, digits, dots and hyphens."
            )
        if name.casefold() in informants:
            raise InputError(f"{place}: the id {quoted(name)} is used twice. Make the ids unique.")
        if not cells[where]:
            raise InputError(f"{place}: the dialect is empty. Fill it in on every row.")
        informants[name.casefold()] = Informant(
            id=name,
            dialect=dialect[one_line(cells[where]).casefold()],
            demographics={column: cells[at] for column, at in others.items() if cells[at]},
        )
    return [informants[key] for key in sorted(informants)]


def first_spellings(names: Sequence[str]) -> dict[str, str]:
    """Return the first spelling of each name, by its lower-case form."""
    return {name.casefold(): name for name in reversed(names)}


def shuffled(sentences: Iterable[str], *seed: object) -> list[str]:
    """Return ids in a random order that depends only on the seed, not on the given order."""
    return sorted(sentences, key=lambda name: digest([*seed, name]))


def deal(sentences: Iterable[str], informants: Sequence[Informant], design: Design) -> Allocation:
    """Give everyone the shared sentences, and divide the rest evenly, overall or by dialect.

    Raises InputError if there are too few sentences for that.
    """
    deck, shared = shuffled(sentences, design.seed), design.shared
    if shared > len(deck):
        raise InputError(f"--shared is {shared}, but there are {counted(len(deck), 'sentence')}.")
    groups: dict[str, list[str]] = defaultdict(list)
    for informant in informants:
        groups[informant.dialect if design.every_dialect else ""].append(informant.id)
    allocation = {
        name: {*deck[:shared], *deck[shared + turn :: len(group)]}
        for group in groups.values()
        for turn, name in enumerate(group)
    }
    if not all(allocation.values()):
        raise InputError(
            f"{counted(len(deck), 'sentence')} cannot be dealt to {len(informants)} informants. "
            "Give some to everyone with --shared N."
        )
    return allocation


def read_allocation(
    path: Path, encoding: Encodings, informants: Sequence[Informant], collection: Collection
) -> Allocation:
    """Return the allocation in a table of informants and source ids, or else item ids.

    Raises InputError for an informant or an id that is unknown.
    """
    names = (*ROLES["source"], "source", *ROLES["id"])
    table = read_table(path, {*_INFORMANT_COLUMNS, *names}, encoding=encoding)
    who, what = table.column(_INFORMANT_COLUMNS), table.column(names)
    people = {informant.id.casefold(): informant.id for informant in informants}
    by_source: dict[str, set[str]] = defaultdict(set)
    by_item: dict[str, set[str]] = defaultdict(set)
    for name, sentence in collection.sentences.items():
        by_source[name].add(name)
        for example in (collection.standard[position] for position in sentence.examples):
            by_source[example.source].add(name)
            by_item[example.id].add(name)
    by_item.pop("", None)
    items_first = table.find(ROLES["id"]) == what
    known = {**by_source, **by_item} if items_first else {**by_item, **by_source}
    allocation: Allocation = {informant.id: set() for informant in informants}
    for number, cells in table.rows:
        place = f"{table.name}, row {number}"
        if cells[who].casefold() not in people:
            raise InputError(
                f"{place}: {quoted(cells[who])} is not in the table of informants."
                f"{suggestion(cells[who], people.values())}"
            )
        if cells[what] not in known:
            raise InputError(
                f"{place}: the standard set has no id {quoted(cells[what])}. Its ids look like "
                f"{quoted(next(iter(by_source)))}; `dialectgap data export` lists them."
            )
        allocation[people[cells[who].casefold()]] |= known[cells[what]]
    return allocation


def confounds(informants: Iterable[Informant]) -> list[str]:
    """Return a warning for each way in which the design confounds dialect with something else."""
    dialects: dict[str, list[Informant]] = defaultdict(list)
    for informant in informants:
        if informant.sentences:
            dialects[informant.dialect].append(informant)
    covered = [{name for i in group for name in i.sentences} for group in dialects.values()]
    found = []
    if covered and (common := set.intersection(*covered)) != (used := set.union(*covered)):
        found.append(
            f"The dialects have {len(common):,} of {counted(len(used), 'sentence')} in common, "
            "so a difference between dialects may be due to their different sentences."
        )
    if alone := sorted(dialect for dialect, group in dialects.items() if len(group) == 1):
        found.append(
            f"One informant stands for a whole dialect ({', '.join(alone)}), so the dialect "
            "cannot be separated from that person's own style."
        )
    return found
