"""The protocol of a step that stands in front of a system and changes what it reads."""

from pathlib import Path
from typing import Protocol

from dialectgap.runs.records import SystemCard
from dialectgap.tasks.benchmark import Benchmark


class Rewriter(Protocol):
    """Sets the `translation` of each example. Making one is cheap and loads no weights."""

    def card(self, system: SystemCard) -> SystemCard:
        """Return the card of a system that has this rewriter in front of it."""

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        """See a whole benchmark before it is sampled. Raises InputError if it does not fit."""

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        """Return a prepared benchmark with its rewritten texts, and notes on how they were made.

        `folder` is the locked run, where slow work can be saved. Raises IncompleteError if some
        texts failed for a reason that may pass.
        """


class Unchanged:
    """The rewriter of a system that reads the texts as they are."""

    def card(self, system: SystemCard) -> SystemCard:
        return system

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        return benchmark

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        return benchmark
