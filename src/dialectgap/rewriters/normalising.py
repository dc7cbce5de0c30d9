"""A learned normaliser as the rewriter in front of a system."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Self

from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.protocol import E, Rewriter, rewritten
from dialectgap.rewriters.tokens import with_edits
from dialectgap.runs.records import SystemCard
from dialectgap.storage.files import StrPath, digest
from dialectgap.storage.model_folder import LEARNED, read_learned
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

RECIPE_KEY = "normalise"
"""Where a run keeps its normaliser's folder, or None if the normaliser was not stored."""


class Normalising(Rewriter):
    """Rewrites both sides, since in production nobody says which texts are in a dialect.

    In cross-validation there is a normaliser for each fold, and `folds` gives each source's.
    """

    def __init__(
        self,
        normalisers: Sequence[Normaliser],
        folds: Mapping[str, int] | None = None,
        folder: Path | None = None,
    ) -> None:
        self._normalisers, self._folds, self._folder = normalisers, folds or {}, folder

    @classmethod
    def stored_in(cls, folder: StrPath) -> Self:
        """Return the normaliser in a folder. Raises InputError if it is absent or damaged."""
        path = Path(folder).expanduser()
        opened = cls([Normaliser.load(path)], folder=path.resolve())
        opened.learned = read_learned(path / LEARNED)
        return opened

    def card(self, system: SystemCard) -> SystemCard:
        first, *others = (normaliser.identity for normaliser in self._normalisers)
        return SystemCard(
            f"{system.name} + normaliser",
            {**system.identity, "normaliser": digest([first, *others]) if others else first},
            {**(system.recipe or {}), RECIPE_KEY: self._folder and str(self._folder)},
        )

    def prepare(self, benchmark: Benchmark) -> Benchmark:
        return benchmark

    def normalised(self, benchmark: Benchmark) -> Benchmark:
        """Return a benchmark with each text as its fold's normaliser writes it."""
        if benchmark.task.has_tokens:
            edits = [cache(each.edits) for each in self._normalisers]

            def edited(example: E) -> E:
                return with_edits(
                    example, edits[self._folds.get(example.source, 0)](*example.texts)
                )

            standard, variants = map(edited, benchmark.standard), map(edited, benchmark.variants)
            return replace(benchmark, standard=tuple(standard), variants=tuple(variants))
        once: list[Callable[[str], str]] = [cache(each) for each in self._normalisers]
        return rewritten(benchmark, lambda e, text: once[self._folds.get(e.source, 0)](text))

    def rewrite(self, benchmark: Benchmark, folder: Path) -> Benchmark:
        done = self.normalised(benchmark)
        sides = {"standard": done.standard, "variant": done.variants}
        counts = (f"{_changed(side)} {name} items" for name, side in sides.items() if side)
        note = f"The normaliser changed {' and '.join(counts)}."
        return replace(done, notes=(*done.notes, note))


def _changed(examples: Sequence[Example]) -> str:
    return f"{sum(example.seen != example.texts for example in examples):,} of {len(examples):,}"
