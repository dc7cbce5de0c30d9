"""The protocol of a step that stands in front of a system and changes what it reads."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from dialectgap.runs.records import SystemCard
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

E = TypeVar("E", bound=Example)


class Rewriter(Protocol):
    """Sets the `translation` of each example. Making one is cheap and loads no weights."""

    pinned: bool = True
    """Whether its identity pins what it writes, as that of a server does not."""
    learned: frozenset[str] = frozenset()
    """The hashes of the sentences that it is known to have learned from."""

    def card(self, system: SystemCard) -> SystemCard:
        """Return the card of a system that has this rewriter in front of it."""

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        """See a whole benchmark before it is sampled. Raises InputError if it does not fit."""

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        """Return a prepared benchmark with its rewritten texts, and notes on how they were made.

        `folder` is the locked run, where slow work can be saved. Raises IncompleteError if some
        texts failed for a reason that may pass.
        """

    def preview(self, benchmark: Benchmark, folder: Path | None) -> tuple[Benchmark, set[str]]:
        """Like `rewrite`, but ask no model: return the texts that it would be asked, unchanged."""
        return self.rewrite(benchmark, folder or Path()), set()


class InTurn(Rewriter):
    """Rewriters that each read what the one before has written. With none, nothing changes."""

    def __init__(self, *steps: Rewriter) -> None:
        self._steps = steps
        self.pinned = all(step.pinned for step in steps)
        self.learned = frozenset().union(*(step.learned for step in steps))

    def card(self, system: SystemCard) -> SystemCard:
        for step in self._steps:
            system = step.card(system)
        return system

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        for step in self._steps:
            benchmark = step.prepare(benchmark)
        return benchmark

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        for step in self._steps:
            benchmark = step.rewrite(benchmark, folder)
        return benchmark

    def preview(self, benchmark: Benchmark, folder: Path | None) -> tuple[Benchmark, set[str]]:
        unasked: set[str] = set()
        for step in self._steps:
            benchmark, unasked = step.preview(benchmark, folder)
        return benchmark, unasked


def rewritten(benchmark: Benchmark, rewrite: Callable[[Example, str], str]) -> Benchmark:
    """Return a benchmark in which each text that may change is read as `rewrite` returns it."""

    def changed(example: E) -> E:
        texts = zip(example.seen, benchmark.task.rewritable(example.texts), strict=True)
        translation = tuple(rewrite(example, text) if free else text for text, free in texts)
        return replace(example, translation=translation)

    standard, variants = map(changed, benchmark.standard), map(changed, benchmark.variants)
    return replace(benchmark, standard=tuple(standard), variants=tuple(variants))
