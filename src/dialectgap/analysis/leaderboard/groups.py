"""Decide which runs are ranked together, and on which items."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from dialectgap.analysis.leaderboard.entries import ANSWER_HASHES, Entry
from dialectgap.errors import counted

_LEAST_SHARE = 0.5
"""A run joins a group only if that leaves this share of the items of the group's largest run."""

Keys = frozenset[int]


@dataclass(frozen=True, kw_only=True, eq=False)
class Group:
    """Runs that are ranked together. Their items are indexed by a key that all runs share."""

    name: str
    entries: tuple[Entry, ...]
    common: Keys
    apart_from: str | None = None
    """The main group of this benchmark, if this is another."""
    has_other_rule: bool = False
    """Whether it is apart for its scoring, rather than its items."""

    def common_rows(self) -> dict[Entry, pd.DataFrame]:
        """Return each run's common items, in one order and with the same sources."""
        common = pd.Index(list(self.common))
        rows = {entry: entry.items[entry.items.index.isin(common)] for entry in self.entries}
        # Runs may group the items differently. The fewest sources claim the least.
        model = min(rows.values(), key=lambda each: each["source"].nunique())
        return {e: each.loc[model.index].assign(source=model["source"]) for e, each in rows.items()}


def group_entries(entries: Sequence[Entry]) -> tuple[list[Group], list[tuple[Entry, Entry]]]:
    """Return the groups, and each entry that only repeats another, with that other one."""
    groups: list[Group] = []
    repeats: list[tuple[Entry, Entry]] = []
    for benchmark in _by_benchmark(entries):
        kept: list[Entry] = []
        for entry in _indexed(sorted(benchmark, key=lambda each: -len(each.items))):
            if original := next((each for each in kept if _repeats(entry, each)), None):
                repeats.append((entry, original))
            else:
                kept.append(entry)
        groups += _named(benchmark[0].benchmark, _split(kept), {group.name for group in groups})
    return groups, repeats


def _by_benchmark(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Group by name. A benchmark may be named by its file, so equal items also join two names."""
    named = defaultdict(list)
    for entry in entries:
        named[entry.benchmark].append(entry)
    groups: list[list[Entry]] = []
    for own in named.values():
        if same := next((group for group in groups if _is_renamed(own, group)), None):
            same += own
        else:
            groups.append(own)
    return groups


def _is_renamed(first: Sequence[Entry], second: Sequence[Entry]) -> bool:
    def contents(entries: Sequence[Entry]) -> set[Keys]:
        # Ids alone, such as 1 to 100, are the same in unrelated sets.
        return {frozenset(each.items["key"]) for each in entries if each.task.fields}

    if {each.run for each in first} & {each.run for each in second}:
        return False
    sizes = [{len(each.items) for each in side} for side in (first, second)]
    return bool(sizes[0] & sizes[1] and contents(first) & contents(second))


def _indexed(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Index the items by content, dialect and repetition, with one name for each dialect."""
    known: set[str] = set()
    dialect_of: dict[int, str] = {}
    for entry in entries:
        items, own = entry.items, set(entry.items["dialect"].unique())
        renamed: dict[str, str] = {}
        for dialect in sorted(own - known):
            keys = items["key"][items["rewritten"] & (items["dialect"] == dialect)].tolist()
            [(other, same)] = Counter(map(dialect_of.get, keys)).most_common(1) or [(None, 0)]
            if other and other not in {*own, *renamed.values()} and 2 * same > len(keys):
                renamed[dialect] = other
            else:
                known.add(dialect)
                dialect_of = dict.fromkeys(keys, dialect) | dialect_of
        dialects = [renamed.get(name, name) for name in items["dialect"].tolist()]
        items = items.assign(dialect=dialects)
        turns = items.groupby(["key", "dialect"]).cumcount().tolist()
        parts = zip(items["key"].tolist(), dialects, turns, strict=True)
        yield replace(entry, items=items.set_axis(list(map(hash, parts))))


def _repeats(entry: Entry, other: Entry) -> bool:
    """Tell whether an entry is a copy or a sample of another.

    Equal settings do not show that: a function or a server can change behind its name.
    """
    if _origin(entry) != _origin(other) or not entry.items.index.isin(other.items.index).all():
        return False
    answers = entry.items.filter(like="_prediction")
    return answers.equals(other.items.loc[answers.index, list(answers)])


def _origin(entry: Entry) -> tuple[object, ...]:
    """Return what a run has in common with a copy or a sample of it."""
    settings = {key: value for key, value in entry.settings.items() if key not in ANSWER_HASHES}
    return entry.stated_system, settings, entry.seed or entry.name, entry.matching


def _split(entries: Sequence[Entry]) -> list[Group]:
    """Return the groups of one benchmark, whose entries are sorted from the largest."""
    keys = {entry: frozenset(entry.items.index) for entry in entries}

    def joined(largest: Entry, group: Group, others: Iterable[Entry]) -> Group:
        alike = (e for e in others if (e.metric, e.matching) == (largest.metric, largest.matching))
        for entry in sorted(alike, key=lambda each: -len(keys[each] & keys[largest])):
            if len(common := group.common & keys[entry]) >= _LEAST_SHARE * len(keys[largest]):
                group = replace(group, entries=(*group.entries, entry), common=common)
        return group

    groups: list[Group] = []
    placed: list[Entry] = []
    while waiting := [entry for entry in entries if entry not in placed]:
        largest = waiting[0]
        own = joined(largest, Group(name="", entries=(), common=keys[largest]), waiting)
        # Larger runs with these items are ranked on them too, unless they would fill the table.
        systems = {entry.system for entry in own.entries}
        larger = [e for e in placed if e.system not in systems and own.common <= keys[e]]
        is_few = len({entry.system for entry in larger}) <= len(systems)
        groups.append(joined(largest, own, larger) if is_few else own)
        placed += own.entries
    return groups


def _named(benchmark: str, groups: Sequence[Group], taken: set[str]) -> Iterator[Group]:
    """Give the plain name to the group with most runs that is no sample of another."""
    samples = [
        group
        for n, group in enumerate(groups)
        if any(_is_sample(group, larger) for larger in groups[:n])
    ]
    main, *others = sorted(groups, key=lambda group: (group in samples, -len(group.entries)))
    for group in (main, *others):
        first = group.entries[0]
        size = counted(len(group.common), "pair" if first.paired else "item")
        rule = ", ".join(f"{key} {value}" for key, value in first.matching.items())
        detail = size if group in samples else f"other data, {size}"
        if other_rule := first.matching != main.entries[0].matching:
            detail = rule or "other scoring"
        name = wanted = benchmark if group is main else f"{benchmark} ({detail})"
        for number in range(2, len(taken) + 2):
            name = f"{wanted} {number}" if name in taken else name
        taken.add(name)
        apart_from = None if group is main else benchmark
        yield replace(group, name=name, apart_from=apart_from, has_other_rule=other_rule)


def _is_sample(group: Group, larger: Group) -> bool:
    own, other = group.entries[0], larger.entries[0]
    return own.matching == other.matching and bool(own.items.index.isin(other.items.index).all())
