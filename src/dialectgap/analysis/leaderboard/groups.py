"""Decide which runs are ranked together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dialectgap.analysis.leaderboard.entries import ANSWER_HASHES, Entry
from dialectgap.analysis.scores import align
from dialectgap.errors import counted

_LEAST_SHARE = 0.5
"""A run joins a group only if that leaves this share of the items of the group's largest run."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Group:
    """Runs that are ranked together."""

    name: str = ""
    entries: tuple[Entry, ...] = ()
    common: Counter[int]
    """The keys of the items that they all have."""
    apart_from: str | None = None
    """The main group of this benchmark, if this is another."""
    has_other_rule: bool = False
    """Whether it is apart for its scoring, rather than its items."""


def group_entries(entries: Sequence[Entry]) -> tuple[list[Group], list[tuple[Entry, Entry]]]:
    """Return the groups, and each entry that only repeats another, with that other one."""
    groups: list[Group] = []
    repeats: list[tuple[Entry, Entry]] = []
    for benchmark in _by_benchmark(entries):
        kept: list[Entry] = []
        for entry in sorted(benchmark, key=lambda each: -len(each.scores)):
            if original := next((each for each in kept if _repeats(entry, each)), None):
                repeats.append((entry, original))
            else:
                kept.append(entry)
        groups += _named(benchmark[0].benchmark, _split(kept), {group.name for group in groups})
    return groups, repeats


def _by_benchmark(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Group by name. A benchmark may be named by its file, so equal items also join two names."""
    first_name: dict[int, Entry] = {}
    renamed: dict[str, str] = {}
    # Ids alone, such as 1 to 100, are the same in unrelated sets.
    for entry in (each for each in entries if each.task.fields):
        first = first_name.setdefault(hash(frozenset(entry.keys)), entry)
        # A run that has both names holds two benchmarks.
        if not any(e.run == entry.run and e.benchmark == first.benchmark for e in entries):
            renamed.setdefault(entry.benchmark, renamed.get(first.benchmark, first.benchmark))
    groups = defaultdict(list)
    for entry in entries:
        groups[renamed.get(entry.benchmark, entry.benchmark)].append(entry)
    return list(groups.values())


def _repeats(entry: Entry, other: Entry) -> bool:
    """Tell whether an entry is a copy or a sample of another.

    Equal settings do not show that: a function or a server can change behind its name.
    """
    if _origin(entry) != _origin(other) or not entry.keys <= other.keys:
        return False
    ours, theirs = align([entry.scores, other.scores])
    return np.array_equal(ours.answers, theirs.answers)


def _origin(entry: Entry) -> tuple[object, ...]:
    """Return what a run has in common with a copy or a sample of it."""
    settings = {key: value for key, value in entry.settings.items() if key not in ANSWER_HASHES}
    return entry.stated_system, settings, entry.seed or entry.name, entry.scoring_rules


def _split(entries: Sequence[Entry]) -> list[Group]:
    """Return the groups of one benchmark, whose entries are sorted from the largest."""

    def joined(largest: Entry, group: Group, others: Iterable[Entry]) -> Group:
        alike = (each for each in others if each.scoring == largest.scoring)
        for entry in sorted(alike, key=lambda each: -(each.keys & largest.keys).total()):
            common = group.common & entry.keys
            if common.total() >= _LEAST_SHARE * len(largest.scores):
                group = replace(group, entries=(*group.entries, entry), common=common)
        return group

    groups: list[Group] = []
    placed: list[Entry] = []
    while waiting := [entry for entry in entries if entry not in placed]:
        largest = waiting[0]
        own = joined(largest, Group(common=largest.keys), waiting)
        # Larger runs with these items are ranked on them too, unless they would fill the table.
        systems = {entry.system for entry in own.entries}
        larger = [e for e in placed if e.system not in systems and own.common <= e.keys]
        is_few = len({entry.system for entry in larger}) <= len(systems)
        groups.append(joined(largest, own, larger) if is_few else own)
        placed += own.entries
    return groups


def _named(benchmark: str, groups: Sequence[Group], taken: set[str]) -> Iterator[Group]:
    """Give the plain name to the group with most runs that is no sample of another."""
    firsts = [group.entries[0] for group in groups]
    samples = [
        group
        for n, (group, own) in enumerate(zip(groups, firsts, strict=True))
        if any(own.scoring == larger.scoring and own.keys <= larger.keys for larger in firsts[:n])
    ]
    main, *others = sorted(groups, key=lambda group: (group in samples, -len(group.entries)))
    for group in (main, *others):
        first, rules = group.entries[0], group.entries[0].scoring_rules
        size = counted(group.common.total(), "pair" if first.scores.paired else "item")
        detail = size if group in samples else f"other data, {size}"
        if other_rule := rules != main.entries[0].scoring_rules:
            detail = ", ".join(map(" ".join, rules.items())) or "other scoring"
        name = wanted = benchmark if group is main else f"{benchmark} ({detail})"
        for number in range(2, len(taken) + 2):
            name = f"{wanted} {number}" if name in taken else name
        taken.add(name)
        apart_from = None if group is main else benchmark
        yield replace(group, name=name, apart_from=apart_from, has_other_rule=other_rule)
