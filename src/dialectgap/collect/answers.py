"""Read the rewrites in one returned workbook, and say what is wrong in which cell."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from openpyxl.utils import get_column_letter

from dialectgap.collect.collection import Collection, Informant, cell_text, one_line
from dialectgap.collect.wording import built_in, english_name
from dialectgap.data.checks import Finding
from dialectgap.data.suspects import garbled, misfits
from dialectgap.errors import quoted, suggestion
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.tables import MAX_CELL_CHARACTERS, column_key

_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|(VALUE|REF|NUM|NULL|DIV/0)!)|Err:\d+")
_FEW_MISFITS = 2
_SHORTEST, _LONGEST = 0.5, 1.8

Header = dict[tuple[str, str], int]
"""The position of each known column, by its role and its number."""


class Rewrite(NamedTuple):
    """One filled cell."""

    sentence: str
    text: str
    change_type: str
    place: str


@dataclass
class ReturnedWorkbook:
    """What one file holds."""

    file: str
    rewrites: list[Rewrite] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def place(self, row: int, column: int) -> str:
        """Return a cell as a spreadsheet names it, with its file."""
        return f"{self.file}, cell {get_column_letter(column + 1)}{row}"

    def report(self, level: Literal["error", "warning"], check: str, message: str) -> None:
        """Add a finding."""
        self.findings.append(Finding(level, check, message))


def read_answers(
    file: str, sheets: dict[str, list[NumberedRow]], collection: Collection, informant: Informant
) -> ReturnedWorkbook:
    """Return the rewrites on the sheets that have a workbook's headings, in any order."""
    answers = ReturnedWorkbook(file)
    tables = {title: found for title, rows in sheets.items() if (found := _table(rows))}
    if len(tables) != 1:
        fault = f"several sheets of sentences ({', '.join(tables)})" if tables else "no headings"
        remedy = "Keep one." if tables else "Copy its first row back from another workbook."
        answers.report("error", "headings", f"{file} has {fault}. {remedy}")
        return answers
    [(header, rows)] = tables.values()
    reader = _RowReader(collection, informant, header, answers)
    for number, cells in rows:
        answers.rewrites += reader.rewrites(number, cells)
    _check_texts(answers, collection, informant)
    return answers


def _table(rows: list[NumberedRow]) -> tuple[Header, list[NumberedRow]] | None:
    """Return the header, which a sort may have moved anywhere, and all other rows."""
    roles = {
        column_key(getattr(wording, role)): role
        for wording in built_in().values()
        for role in ("id", "sentence", "rewrite", "change_type", "comment")
    }
    for _, cells in rows:
        header: Header = {}
        for position, key in enumerate(map(column_key, cells)):
            name = key.rstrip("0123456789")
            if name in roles:
                header.setdefault((roles[name], key.removeprefix(name)), position)
        if {("id", ""), ("sentence", ""), ("rewrite", "1")} <= header.keys():
            return header, [row for row in rows if row[1] != cells]
    return None


class _RowReader:
    def __init__(
        self,
        collection: Collection,
        informant: Informant,
        header: Header,
        answers: ReturnedWorkbook,
    ) -> None:
        self._collection, self._header, self._answers = collection, header, answers
        self._theirs = set(informant.sentences)
        self._by_text: dict[str, list[str]] = defaultdict(list)
        for name in informant.sentences:
            self._by_text[one_line(collection.sentences[name].text)].append(name)

    def rewrites(self, row: int, raw: list[str]) -> Iterator[Rewrite]:
        cells = defaultdict(str, enumerate(map(cell_text, raw)))
        place = self._answers.place
        self._report_unused(row, cells)
        filled = [
            (column, self._header.get(("change_type", number)))
            for (role, number), column in self._header.items()
            if role == "rewrite" and _has_a_word(cells[column])
        ]
        if not filled:
            self._check_untouched(row, cells)
        elif sentence := self._sentence(row, cells):
            for column, beside in filled:
                kind = "" if beside is None else self._kind(cells[beside], place(row, beside))
                yield Rewrite(sentence, cells[column], kind, place(row, column))

    def _report_unused(self, row: int, cells: dict[int, str]) -> None:
        roles = {column: key for key, column in self._header.items()}
        for column, text in [(column, text) for column, text in sorted(cells.items()) if text]:
            role, number = roles.get(column, ("", ""))
            if not role:
                check, fault = (
                    "stray",
                    f"{quoted(text)} is under no known heading, and is not used.",
                )
            elif role == "rewrite" and not _has_a_word(text):
                check, fault = "stray", f"{quoted(text)} has no word, and is not used."
            elif role == "change_type" and not cells[self._header.get(("rewrite", number), -1)]:
                check, fault = "change-type", "it has no rewrite."
            elif role == "comment":
                check, fault = "comment", quoted(text, 300)
            else:
                continue
            self._answers.report("warning", check, f"{self._answers.place(row, column)}: {fault}")

    def _check_untouched(self, row: int, cells: dict[int, str]) -> None:
        """Notice a rewrite that was typed over its sentence, where a program ignored the lock."""
        at_text = self._header["sentence", ""]
        sentence = self._collection.sentences.get(cells[self._header["id", ""]])
        if sentence and one_line(cells[at_text]) not in ("", one_line(sentence.text)):
            fault = "the sentence was changed. If this is the rewrite, move it to the next cell."
            self._answers.report(
                "warning", "sentence", f"{self._answers.place(row, at_text)}: {fault}"
            )

    def _sentence(self, row: int, cells: dict[int, str]) -> str | None:
        """Return the id of a row's sentence, from its id, its text or both."""
        at_id, at_text = self._header["id", ""], self._header["sentence", ""]
        name, text = cells[at_id], one_line(cells[at_text])
        place, report = self._answers.place, self._answers.report
        sentence = self._collection.sentences.get(name)
        if sentence is None:
            # Also mends an id that a spreadsheet made a number of, as 007.
            if len(matches := self._by_text.get(text, [])) == 1:
                return matches[0]
            fault = f"{quoted(name)} is not the id of a sentence" if name else "the id is empty"
            remedy = "Copy in the id of the sentence that this row rewrites."
            report("error", "sentence", f"{place(row, at_id)}: {fault}. {remedy}")
            return None
        if text != one_line(sentence.text) and (text or name not in self._theirs):
            report(
                "error",
                "sentence",
                f"{place(row, at_text)}: sentence {name} is {quoted(sentence.text)}, not "
                f"{quoted(text)}. Check that the row belongs together, then empty this cell.",
            )
            return None
        if name not in self._theirs:
            fault = f"sentence {name} was not given to this informant. It counts."
            report("warning", "sentence", f"{place(row, at_id)}: {fault}")
        return name

    def _kind(self, given: str, place: str) -> str:
        known, kind = self._collection.change_types, english_name(given)
        if not given:
            self._answers.report("warning", "change-type", f"{place}: empty. The rewrite counts.")
        elif kind not in known:
            fault = f"{quoted(given)} is not one of {', '.join(known)}.{suggestion(given, known)}"
            self._answers.report("error", "change-type", f"{place}: {fault}")
        return kind


def _has_a_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _check_texts(answers: ReturnedWorkbook, collection: Collection, informant: Informant) -> None:
    sentences = collection.sentences
    first: dict[tuple[str, str, str], str] = {}
    for sentence, text, kind, place in answers.rewrites:
        if _SPREADSHEET_ERROR.fullmatch(text):
            answers.report("error", "rewrite", f"{place}: {text} is a failed formula. Retype it.")
        elif len(text) > MAX_CELL_CHARACTERS:
            limit = f"over the limit of {MAX_CELL_CHARACTERS:,} characters"
            answers.report("error", "rewrite", f"{place}: {limit}. Shorten it.")
        elif trace := garbled(text):
            answers.report("warning", "garbled", f"{place}: {trace} looks garbled.")
        elif text.rstrip(".") == sentences[sentence].text.rstrip("."):
            answers.report("warning", "unchanged", f"{place}: equals the standard. It counts.")
        elif not _SHORTEST <= len(text) / len(sentences[sentence].text) <= _LONGEST:
            fault = "its length is far from its sentence's. Is it unfinished, or two versions?"
            answers.report("warning", "length", f"{place}: {fault} It counts.")
        if (earlier := first.setdefault((sentence, text, kind), place)) != place:
            answers.report("warning", "duplicate", f"{place}: the same as {earlier}. Both count.")

    pairs = {r.place: (sentences[r.sentence].text, r.text) for r in answers.rewrites}
    suspects = misfits((sentences[name].text for name in informant.sentences), pairs)
    for suspect in suspects:
        answers.report("warning", "misaligned", f"{suspect.place}: {suspect.reason}")
    shifted = sum(suspect.fits_another for suspect in suspects)
    if shifted > max(_FEW_MISFITS, len(pairs) / 10):
        answers.report(
            "error",
            "misaligned",
            f"{answers.file}: {shifted} of {len(pairs)} rewrites fit another row's sentence. "
            "Was a row skipped, or one column sorted alone? Move them back beside their sentences.",
        )
