"""Which cells of a table `translate` changes, and the texts that each of them holds."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from dialectgap.data.columns import (
    ANSWERS,
    QUESTIONS,
    ROLES,
    option_columns,
    options_in,
    text_columns,
)
from dialectgap.errors import InputError
from dialectgap.storage.records import listed_in
from dialectgap.storage.tables import TextTable
from dialectgap.tasks.choice import LETTERS, ChoiceTask

_MOST_CODES = 3


class TranslatedCells:
    """The columns that are named, or else the usual ones. Raises InputError if there are none."""

    def __init__(self, table: TextTable, names: Sequence[str]) -> None:
        self._table = table
        self._options: tuple[int, ...] = ()
        with suppress(InputError):
            self._options = option_columns(table, None)
        self._list = None if self._options[1:] else next(iter(self._options), None)
        self.columns = sorted({*map(self._named, names)} or self._usual())
        self._gold = self._gold_as_text()

    @property
    def kept(self) -> list[str]:
        """The names of the columns that stay as they are."""
        changed = {*self.columns, self._gold}
        return [name for at, name in enumerate(self._table.header) if name and at not in changed]

    def texts(self) -> Iterator[tuple[int, str]]:
        """Yield each text to translate, with its row's number."""
        for number, cells in self._table.rows:
            for at in self.columns:
                texts = listed_in(cells[at]) if at == self._list else [cells[at]]
                yield from ((number, text) for text in texts)

    def translated(self, cells: Sequence[str], made: Mapping[str, str]) -> list[str]:
        """Return a row with the translations in place."""
        row = list(cells)
        for at in self.columns:
            if at == self._list:
                options = [made[option] for option in listed_in(cells[at])]
                row[at] = json.dumps(options, ensure_ascii=False)
            else:
                row[at] = made[cells[at]]
        if self._gold is not None and (option := self._option(cells, self._gold)):
            row[self._gold] = made[option]
        return row

    def _named(self, name: str) -> int:
        is_list = self._table.find([name], lists=True) == self._list
        return self._table.column([name], "Check --column.", lists=is_list)

    def _usual(self) -> set[int]:
        table, usual = self._table, set[int]()
        with suppress(InputError):
            usual.update(text_columns(table))
        if self._options or not usual:
            found = (table.find([name]) for name in QUESTIONS)
            questions = {at for at in found if at is not None and not self._holds_codes(at)}
            # A premise without options is half of an NLI item, whose other half must be named.
            if self._options or table.find(ANSWERS, lists=True) is not None:
                usual |= questions
        if not usual:
            raise InputError(
                f"{table.name}: no text columns. Expected premise and hypothesis, sentence1 and "
                f"sentence2, text, or a question with options or an answer. Found: "
                f"{table.columns_found()}. Name each with --column."
            )
        return usual.union(self._options)

    def _holds_codes(self, at: int) -> bool:
        """Tell whether a column repeats a few single words, as COPA's `cause` and `effect` do."""
        values = {cells[at] for _, cells in self._table.rows}
        few = len(values) <= min(_MOST_CODES, len(self._table.rows) - 1)
        return few and all(value.isascii() and value.isalpha() for value in values)

    def _gold_as_text(self) -> int | None:
        """Return the gold column if it repeats an option, since it must then change with it."""
        table = self._table
        if not self._options or not set(self._options) <= set(self.columns):
            return None
        if (at := table.find((*ANSWERS, *ROLES["label"]), lists=True)) is None:
            return None
        repeats = sum(bool(self._option(cells, at)) for _, cells in table.rows)
        return at if 2 * repeats > len(table.rows) else None

    def _option(self, cells: Sequence[str], at: int) -> str | None:
        """Return the option of a row whose text is in one of its cells."""
        options = tuple(options_in(cells, self._options)[: len(LETTERS)])
        letter = ChoiceTask((), len(options)).by_text(cells[at], options)
        return letter and options[LETTERS.index(letter)]
