"""Set development rows aside, so that no sentence is on both sides of the split."""

from collections import defaultdict
from collections.abc import Sequence

from dialectgap.errors import InputError
from dialectgap.storage.hashing import digest
from dialectgap.tasks.example import Example


def dev_size(rows: int) -> int:
    """Return 5% of the rows, within 100 to 2,500, but never over a fifth of them."""
    return max(min(max(rows // 20, 100), 2500, rows // 5), 1)


def wording(text: str) -> str:
    """Return the form in which texts that differ only in case and spacing are equal.

    Unlike `sentence_hash`, it keeps punctuation. The splits of stored trainings depend on that.
    """
    return "".join(text.casefold().split())


def hold_out(
    examples: Sequence[Example], size: int, unused: Sequence[Example] = ()
) -> tuple[list[Example], list[Example]]:
    """Return training rows and about `size` development rows that share no first text.

    Rows with one source id stay together too, and so do those that `unused` rows connect.
    """
    train: list[Example] = []
    dev: list[Example] = []
    groups = _linked(examples, unused)
    for group in sorted(groups, key=lambda rows: digest(min(e.source for e in rows))):
        fits = len(dev) < size and len(dev) + len(group) <= len(examples) // 2
        (dev if fits else train).extend(group)
    if not dev:
        raise InputError(
            "The training rows all share one first text or source, so none can be set aside to "
            "choose the best checkpoint. Add rows, or pass --dev."
        )
    return train, dev


def _linked(examples: Sequence[Example], unused: Sequence[Example]) -> list[list[Example]]:
    """Return the groups of rows that a chain of shared first texts and source ids connects."""
    from scipy.cluster.hierarchy import DisjointSet

    sources = DisjointSet(example.source for example in (*examples, *unused))
    first_source: dict[str, str] = {}
    for e in (*examples, *unused):
        sources.merge(e.source, first_source.setdefault(wording(e.texts[0]), e.source))
    groups = defaultdict(list)
    for example in examples:
        groups[sources[example.source]].append(example)
    return list(groups.values())
