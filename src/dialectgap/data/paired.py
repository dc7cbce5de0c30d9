"""A benchmark's rows once they are paired: those that are used, and those that are left out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from dialectgap.data.layout import Layout
from dialectgap.data.rows import FileRow
from dialectgap.errors import counted
from dialectgap.tasks.task import Task


class Sides(NamedTuple):
    """Some standard rows and some variant rows."""

    standard: list[FileRow]
    variants: list[FileRow]

    def split(self, is_out: Callable[[FileRow], object]) -> tuple["Sides", "Sides"]:
        """Return the rows that stay and those that go. A pair goes from both sides.

        So a variant goes with its standard row, and a standard row with its last variant.
        """
        gone = {row for row in self.variants if is_out(row) or is_out(row.original)}
        emptied = {row.original for row in gone}
        emptied -= {row.original for row in self.variants if row not in gone}
        gone |= emptied.union(filter(is_out, self.standard))
        staying, going = (
            [[r for r in side if (r in gone) == out] for side in self] for out in (0, 1)
        )
        return Sides(*staying), Sides(*going)


@dataclass(frozen=True)
class PairedRows:
    """What the checks look at."""

    layout: Layout
    task: Task
    standard: list[FileRow]
    variants: list[FileRow]
    skipped: Sides
    without_gold: Sides
    source_fields: list[int]
    """The positions of the texts that define a source."""

    @classmethod
    def of(
        cls,
        layout: Layout,
        task: Task,
        standard: Sequence[FileRow],
        variants: Sequence[FileRow],
        source_fields: list[int],
    ) -> Self:
        """Sort all of a benchmark's rows into those to use and those to leave out."""
        sound, skipped = Sides(list(standard), list(variants)).split(lambda row: row.problem)
        used, without_gold = sound.split(lambda row: not row.has_gold)
        return cls(layout, task, *used, skipped, without_gold, source_fields)

    @property
    def used(self) -> list[FileRow]:
        """The rows of the benchmark: standard, then variants."""
        return [*self.standard, *self.variants]


def notes_on(rows: PairedRows) -> Iterator[str]:
    """Yield what was left out."""
    left_out = {"Dropped for having no gold label": rows.without_gold}
    if rows.layout.skip_bad_rows:
        left_out["Skipped for being in error"] = rows.skipped
    for why, (standard, variants) in left_out.items():
        if standard or variants:
            sides = counted(len(standard), "standard row"), counted(len(variants), "variant row")
            yield f"{why}: {sides[0]} and {sides[1]}."
