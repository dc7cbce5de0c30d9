"""Decide which runs are seeds of one system, and give each system a name of its own."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from dialectgap.analysis.leaderboard.entries import Entry
from dialectgap.analysis.leaderboard.groups import Group
from dialectgap.runs.records import MODEL_KEYS

_WORD = re.compile(r"[\W_]*[^\W_]+|[\W_]+")
_READABLE = re.compile(r"(?![0-9a-f]{8})[\w./+-]{1,24}")


@dataclass(frozen=True, eq=False)
class _Row:
    group: Group
    seeds: tuple[Entry, ...]


def systems_of(groups: Sequence[Group]) -> dict[Group, dict[str, tuple[Entry, ...]]]:
    """Return the runs of each system in each group, by a name that no other system has."""
    names = defaultdict(list)
    for entry in (entry for group in groups for entry in group.entries):
        names[entry.system].append(entry.stated_system or entry.name)
    namesakes = defaultdict(list)
    for group in groups:
        for runs in _grouped(group.entries, lambda entry: entry.system):
            for seeds in _seeds(runs):
                # A group may lack some seeds, and the system's name must not depend on that.
                own = names[runs[0].system] if len(seeds) == len(runs) else [seeds[0].name]
                namesakes[_common_name(own)].append(_Row(group, seeds))
    systems: dict[Group, dict[str, tuple[Entry, ...]]] = {group: {} for group in groups}
    for name, rows in sorted(namesakes.items()):
        for row, detail in zip(rows, _details(name, rows), strict=True):
            label = f"{name} ({detail})" if detail else name
            while label in systems[row.group]:
                label += "′"
            systems[row.group][label] = row.seeds
    return systems


def _grouped(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def _seeds(runs: Sequence[Entry]) -> Iterator[tuple[Entry, ...]]:
    """Yield the rows for runs with equal settings. A seed that occurs twice means two systems."""

    def are_seeds(entries: Sequence[Entry]) -> bool:
        distinct = len({entry.seed for entry in entries}) == len(entries)
        return distinct or bool(entries[0].stated_system)

    def order(entry: Entry) -> tuple[int, str, Path]:
        return len(entry.seed or ""), entry.seed or "", entry.run

    for named in [runs] if are_seeds(runs) else _grouped(runs, lambda entry: entry.name):
        if are_seeds(named):
            yield tuple(sorted(named, key=order))
        else:
            yield from ((entry,) for entry in named)


def _common_name(names: Sequence[str]) -> str:
    """Return the words that all names have: `bert-eu` for `bert-eu-seed-1` and `bert-eu-seed-2`."""
    first, *others = sorted(set(names))
    words = [_WORD.findall(name) for name in (first, *others)]
    if not others or len(set(map(len, words))) > 1:
        return first
    same = (each[0] for each in zip(*words, strict=True) if len(set(each)) == 1)
    name = "".join(word for word in same if word.strip("-_ ").lower() != "seed").strip("-_ ")
    return name if name[:1].isalnum() else first


def _details(name: str, rows: Sequence[_Row]) -> list[str]:
    """Return the least that tells the systems of one name apart: nothing, a setting or a folder."""
    entries = [row.seeds[0] for row in rows]
    keys = sorted({key for entry in entries for key in entry.settings})
    values = {key: [str(entry.settings.get(key, "unset")) for entry in entries] for key in keys}
    told = [k for k, v in values.items() if len(set(v)) > 1 and all(map(_READABLE.fullmatch, v))]
    folders = [entry.run.resolve() for entry in entries]
    choices = (
        ["" for _ in rows],
        [", ".join(f"{key} {values[key][n]}" for key in told) for n in range(len(rows))],
        [folder.name.removeprefix(f"{name}-") for folder in folders],
        [f"{folder.parent.name}/{folder.name}" for folder in folders],
    )
    pairs = combinations(range(len(rows)), 2)
    different = [(a, b) for a, b in pairs if _are_different(rows[a], rows[b])]
    enough = (each for each in choices if all(each[a] != each[b] for a, b in different))
    return next(enough, list(map(str, folders)))


def _are_different(first: _Row, second: _Row) -> bool:
    """Tell whether two rows of one name are two systems, and not one system on two benchmarks."""
    a, b = first.seeds[0], second.seeds[0]
    if first.group is second.group:
        return True
    if a.known_by_name or b.known_by_name:
        return False
    keys = {*a.settings, *b.settings}
    if a.task != b.task:
        keys &= {*MODEL_KEYS, "training", "code"}
    return any(a.settings.get(key) != b.settings.get(key) for key in keys)
