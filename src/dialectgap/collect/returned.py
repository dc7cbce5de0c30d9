"""Read the rewrites in one returned workbook, and report its problems by cell."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from dialectgap.collect.collection import Collection, Informant, cell_text, one_line
from dialectgap.collect.workbook import LANGUAGES, english_name
from dialectgap.data.checks import Problem
from dialectgap.data.misalignment import Rewrites
from dialectgap.data.suspects import garbled
from dialectgap.errors import quoted, suggestion
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.tables import MAX_CELL_CHARACTERS
from dialectgap.storage.text import column_key

_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|(VALUE|REF|NUM|NULL|DIV/0)!)|Err:\d+")
_FEW_MISFITS = 2
_SHORTEST, _LONGEST = 0.5, 1.8
_USED, _IGNORED = "It is still used.", "It is ignored."
_ROLES = {
    column_key(getattr(wording, role)): role
    for wording in LANGUAGES.values()
    for role in ("id", "sentence", "rewrite", "change_type", "comment")
}

Header = dict[tuple[str, str], int]
"""The position of each known column, by its role and its number."""
Table = tuple[Header, list[NumberedRow]]


class Rewrite(NamedTuple):
    """One filled cell."""

    row: str
    """The id of the row whose text it rewrites."""
    number: int
    """The N of its column, "Your version N"."""
    text: str
    change_type: str
    place: str


class ReturnedWorkbook:
    """One informant's rewrites and their problems. `file` is None if no workbook was found."""

    def __init__(self, collection: Collection, informant: Informant, file: str | None) -> None:
        self.informant, self.file = informant, file
        self.format: int | None = None
        self.rewrites: list[Rewrite] = []
        self.findings: list[Problem] = []
        self.assigned = dict.fromkeys(collection.rows_of(informant))
        self._collection, self._texts = collection, collection.rows
        self._by_text: dict[str, list[str]] = defaultdict(list)
        for name in self.assigned:
            self._by_text[one_line(self._texts[name])].append(name)

    @property
    def done(self) -> int:
        """How many of the informant's rows have a rewrite."""
        return len({rewrite.row for rewrite in self.rewrites} & self.assigned.keys())

    def content(self) -> Counter[tuple[str, int, str, str]]:
        """Return the rewrites without their cells, so that two copies can be compared."""
        return Counter(rewrite[:-1] for rewrite in self.rewrites)

    def read(self, tables: dict[str, Table]) -> None:
        """Read the one sheet of sentences, from those that `sentence_tables` has found."""
        if len(tables) != 1:
            fault = (
                f"several sheets of sentences ({', '.join(tables)})" if tables else "no headings"
            )
            remedy = "Keep one." if tables else "Copy its first row back from another workbook."
            self.error("headings", f"{self.file} has {fault}. {remedy}")
            return
        [(self._header, rows)] = tables.values()
        for number, cells in rows:
            self._read_row(number, defaultdict(str, enumerate(map(cell_text, cells))))
        self._check_texts()
        self._check_alignment()

    def error(self, check: str, message: str) -> None:
        """Report a problem that stops `collect build`."""
        self.findings.append(Problem("error", check, message))

    def warn(self, check: str, message: str) -> None:
        """Report a problem that does not stop it."""
        self.findings.append(Problem("warning", check, message))

    def _place(self, row: int, column: int) -> str:
        return f"{self.file}, cell {get_column_letter(column + 1)}{row}"

    def _read_row(self, row: int, cells: dict[int, str]) -> None:
        self._report_unused(row, cells)
        filled = {
            number: column
            for (role, number), column in self._header.items()
            if role == "rewrite" and _has_a_word(cells[column])
        }
        if not filled:
            self._check_untouched(row, cells)
        elif name := self._identify(row, cells):
            for number, column in filled.items():
                kind = self._change_type(name, row, cells, number)
                place = self._place(row, column)
                self.rewrites.append(Rewrite(name, int(number or 1), cells[column], kind, place))

    def _report_unused(self, row: int, cells: dict[int, str]) -> None:
        roles = {column: key for key, column in self._header.items()}
        for column, text in [(column, text) for column, text in sorted(cells.items()) if text]:
            role, number = roles.get(column, ("", ""))
            place = self._place(row, column)
            if not role:
                self.warn("stray", f"{place}: {quoted(text)} is under no known heading. {_IGNORED}")
            elif role == "rewrite" and not _has_a_word(text):
                self.warn("stray", f"{place}: {quoted(text)} has no word. {_IGNORED}")
            elif role == "change_type" and not cells[self._header.get(("rewrite", number), -1)]:
                self.warn("change-type", f"{place}: it has no rewrite.")
            elif role == "comment":
                self.warn("comment", f"{place}: {quoted(text, 300)}")

    def _check_untouched(self, row: int, cells: dict[int, str]) -> None:
        """Notice a rewrite that was typed over its sentence. Some programs ignore locked cells."""
        at_text = self._header["sentence", ""]
        sentence = self._texts.get(cells[self._header["id", ""]])
        if sentence and one_line(cells[at_text]) not in ("", one_line(sentence)):
            fault = "the sentence was changed. If this is the rewrite, move it to the next cell."
            self.warn("sentence", f"{self._place(row, at_text)}: {fault}")

    def _identify(self, row: int, cells: dict[int, str]) -> str | None:
        """Return the id of a row's sentence, from its id, its text or both."""
        at_id, at_text = self._header["id", ""], self._header["sentence", ""]
        name, text = cells[at_id], one_line(cells[at_text])
        sentence = self._texts.get(name)
        if sentence is None:
            # This also recovers an id such as 007, which a spreadsheet may turn into a number.
            if len(matches := self._by_text.get(text, [])) == 1:
                return matches[0]
            fault = f"{quoted(name)} is not the id of a sentence" if name else "the id is empty"
            remedy = "Copy in the id of the sentence that this row rewrites."
            self.error("sentence", f"{self._place(row, at_id)}: {fault}. {remedy}")
            return None
        if text != one_line(sentence) and (text or name not in self.assigned):
            fault = f"sentence {name} is {quoted(sentence)}, not {quoted(text)}"
            remedy = "Check that the id and the rewrite match, then empty this cell."
            self.error("sentence", f"{self._place(row, at_text)}: {fault}. {remedy}")
            return None
        if name not in self.assigned:
            fault = f"sentence {name} was not given to this informant. {_USED}"
            self.warn("sentence", f"{self._place(row, at_id)}: {fault}")
        return name

    def _change_type(self, name: str, row: int, cells: dict[int, str], number: str) -> str:
        if (column := self._header.get(("change_type", number))) is None:
            return ""
        given, place = cells[column], self._place(row, column)
        known, kind = self._collection.change_types, english_name(given)
        if not given and name in self._collection.sentences:
            self.warn("change-type", f"{place}: empty. The rewrite is still used.")
        elif given and kind not in known:
            fault = f"{quoted(given)} is not one of {', '.join(known)}.{suggestion(given, known)}"
            self.error("change-type", f"{place}: {fault}")
        return kind

    def _check_texts(self) -> None:
        first: dict[tuple[str, str, str], str] = {}
        for name, _, text, kind, place in self.rewrites:
            standard = self._texts[name]
            if _SPREADSHEET_ERROR.fullmatch(text):
                self.error("rewrite", f"{place}: {text} is a failed formula. Retype it.")
            elif len(text) > MAX_CELL_CHARACTERS:
                limit = f"over the limit of {MAX_CELL_CHARACTERS:,} characters"
                self.error("rewrite", f"{place}: {limit}. Shorten it.")
            elif trace := garbled(text):
                self.warn("garbled", f"{place}: {trace} looks garbled.")
            elif text.rstrip(".") == standard.rstrip(".") and name in self._collection.sentences:
                self.warn("unchanged", f"{place}: equals the standard. {_USED}")
            elif not _SHORTEST <= len(text) / len(standard) <= _LONGEST:
                fault = "its length is far from its sentence's. Is it unfinished, or two versions?"
                self.warn("length", f"{place}: {fault} {_USED}")
            if (earlier := first.setdefault((name, text, kind), place)) != place:
                self.warn("duplicate", f"{place}: the same as {earlier}. Both are used.")

    def _check_alignment(self) -> None:
        names = dict.fromkeys([*self.assigned, *(r.row for r in self.rewrites)])
        if not self.rewrites:
            return
        positions = {name: position for position, name in enumerate(names)}
        misfits = Rewrites(
            [self._texts[name] for name in names],
            [rewrite.text for rewrite in self.rewrites],
            [positions[rewrite.row] for rewrite in self.rewrites],
        ).misfits()
        for position, misfit in misfits.items():
            self.warn("misaligned", f"{self.rewrites[position].place}: {misfit.message}")
        shifted = sum(misfit.fits_another for misfit in misfits.values())
        if shifted > max(_FEW_MISFITS, len(self.rewrites) / 10):
            fault = f"{shifted} of {len(self.rewrites)} rewrites fit another row's sentence."
            remedy = "Was a row skipped, or one column sorted alone? Move them to their sentences."
            self.error("misaligned", f"{self.file}: {fault} {remedy}")


def sentence_tables(sheets: dict[str, list[NumberedRow]]) -> dict[str, Table]:
    """Return the sheets that have a workbook's headings. Rows and columns may be reordered."""
    return {title: table for title, rows in sheets.items() if (table := _table(rows))}


def _table(rows: list[NumberedRow]) -> Table | None:
    """Return the header, which a sort may have moved anywhere, and all other rows."""
    for _, cells in rows:
        header: Header = {}
        for position, key in enumerate(map(column_key, cells)):
            name = key.rstrip("0123456789")
            if name in _ROLES:
                header.setdefault((_ROLES[name], key.removeprefix(name)), position)
        if {("id", ""), ("sentence", ""), ("rewrite", "1")} <= header.keys():
            return header, [row for row in rows if row[1] != cells]
    return None


def _has_a_word(text: str) -> bool:
    return any(map(str.isalnum, text))
