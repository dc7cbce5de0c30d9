"""An informant's workbook: its words in each language, from `languages/`, and its layout."""

import io
import math
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Protection, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from dialectgap.collect.collection import Collection, Informant, one_line
from dialectgap.errors import InputError
from dialectgap.storage.text import read_text
from dialectgap.storage.toml import TomlTable, read_record
from dialectgap.storage.writing import put_text
from dialectgap.tasks.label import label_key

FORMAT = 2
"""Format 2 adds the rows of further texts."""
MAX_GUIDELINES_BYTES = 30_000
STAMP_SHEET = "dialectgap"
"""A hidden sheet that says whose workbook this is, so that the file may be renamed."""

_TEXT_WIDTH, _PAGE_WIDTH, _LINE_POINTS, _MAX_ROW_POINTS = 48, 100, 15, 409
_WRAP = Alignment(wrap_text=True, vertical="top")
_LINE = Side(style="thin", color="BFBFBF")
_BORDER = Border(left=_LINE, right=_LINE, top=_LINE, bottom=_LINE)
_HEADING, _LOCKED, _ASKED = (
    PatternFill("solid", fgColor=c) for c in ("1F3864", "F2F2F2", "FFF8D6")
)


class ChangeType(TomlTable):
    """A change type as informants see it."""

    name: str
    meaning: str = ""


class Wording(TomlTable):
    """One language's sheet names, column headings and guidelines."""

    guidelines_sheet: str
    sentences_sheet: str
    id: str
    sentence: str
    rewrite: str
    change_type: str
    comment: str
    informant: str
    choose: str
    credit: str
    guidelines: str
    further_rows: str
    """What is added to any guidelines if a sentence has further texts."""
    change_types: dict[str, ChangeType]
    usual_change_types: tuple[str, ...]
    """Those that a set in this language offers, unless the user names others."""
    age: str
    """The heading of the age column in a table of informants."""
    demographics: tuple[str, ...]
    """The headings of that table whose totals are published without being asked for."""


_FILES = sorted(Path(__file__).parent.glob("languages/*.toml"))
LANGUAGES = {path.stem: read_record(Wording, path) for path in _FILES}


def built_in(language: str | None) -> Wording:
    """Return a language's wording, or the English one if there is none."""
    return LANGUAGES.get(language or "", LANGUAGES["en"])


def choose_wording(language: str | None, guidelines: str | None) -> Wording:
    """Return the wording for a set's language, or the one that `guidelines` names or holds.

    Raises InputError if that is neither a built-in language nor a short text file.
    """
    if guidelines is None or guidelines in LANGUAGES:
        return built_in(guidelines or language)
    path = Path(guidelines)
    if not path.is_file():
        raise InputError(f'--guidelines "{path}" is not {", ".join(LANGUAGES)} or a text file.')
    if path.stat().st_size > MAX_GUIDELINES_BYTES or not (text := read_text(path).strip()):
        raise InputError(f"{path} must hold plain text, of {MAX_GUIDELINES_BYTES:,} bytes at most.")
    return built_in(language).model_copy(update={"guidelines": text, "credit": ""})


def english_name(change_type: str) -> str:
    """Return the English name of a change type in any language. Benchmarks store that name."""
    key = label_key(change_type)
    known = (item for wording in LANGUAGES.values() for item in wording.change_types.items())
    return next((english for english, local in known if local.name == key), key)


def workbook_bytes(
    collection: Collection, informant: Informant, wording: Wording, rewrites: int
) -> bytes:
    """Return an xlsx file with the guidelines, and a row for each of an informant's texts."""
    book, content = Workbook(), io.BytesIO()
    book.remove(book.worksheets[0])
    kinds = [wording.change_types.get(n) or ChangeType(name=n) for n in collection.change_types]
    title = f"{wording.informant}: {informant.id} ({informant.dialect})"
    texts = {name: collection.rows[name] for name in collection.rows_of(informant)}
    paragraphs = [
        *wording.guidelines.splitlines(),
        wording.further_rows if len(texts) > len(informant.sentences) else "",
        *(f"{wording.change_type} “{k.name}”: {k.meaning}." for k in kinds if k.meaning),
        wording.credit,
    ]
    _guidelines(book.create_sheet(wording.guidelines_sheet), title, paragraphs)
    sheet = book.create_sheet(wording.sentences_sheet)
    _sentences(sheet, texts, wording, rewrites)
    _drop_down(sheet, len(kinds), wording, rewrites)
    _stamp(book.create_sheet(STAMP_SHEET), collection.key, informant.id, kinds)
    for sheet in book.worksheets:
        _lock(sheet)
    book.save(content)
    return content.getvalue()


def _put(sheet: Worksheet, row: int, column: int, text: str) -> Cell:
    cell = sheet.cell(row, column)
    assert isinstance(cell, Cell)  # Nothing is merged.
    cell.alignment = _WRAP
    return put_text(cell, text)


def _lock(sheet: Worksheet) -> None:
    """Prevent accidental edits, with no password. In xlsx, True means forbidden."""
    sheet.protection.sheet = True
    sheet.protection.formatColumns = sheet.protection.formatRows = False
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    sheet.page_setup.fitToPage = True


def _make_room(sheet: Worksheet, row: int, text: str, width: int) -> None:
    """Make a row tall enough for its text, since previews and phones do not resize rows."""
    lines = math.ceil(len(text) / width) + 1
    sheet.row_dimensions[row].height = min(lines * _LINE_POINTS, _MAX_ROW_POINTS)


def _guidelines(sheet: Worksheet, title: str, paragraphs: list[str]) -> None:
    _put(sheet, 1, 1, title).font = Font(name="Calibri", bold=True, size=14)
    sheet.row_dimensions[1].height = 2 * _LINE_POINTS
    for row, text in enumerate(filter(None, map(one_line, paragraphs)), 2):
        _put(sheet, row, 1, text)
        _make_room(sheet, row, text, _PAGE_WIDTH)
    sheet.column_dimensions["A"].width = _PAGE_WIDTH
    sheet.sheet_view.showGridLines = False


def _sentences(sheet: Worksheet, texts: dict[str, str], wording: Wording, rewrites: int) -> None:
    columns = [(wording.id, 14), (wording.sentence, _TEXT_WIDTH)]
    for number in range(1, rewrites + 1):
        columns += [
            (f"{wording.rewrite} {number}", _TEXT_WIDTH),
            (f"{wording.change_type} {number}", 20),
        ]
    columns.append((wording.comment, 30))
    for column, (heading, width) in enumerate(columns, 1):
        cell = _put(sheet, 1, column, heading)
        cell.font, cell.fill = Font(name="Calibri", bold=True, size=11, color="FFFFFF"), _HEADING
        sheet.column_dimensions[get_column_letter(column)].width = width
    for row, (name, sentence) in enumerate(texts.items(), 2):
        for column, text in enumerate([name, sentence, *[""] * (len(columns) - 2)], 1):
            cell = _put(sheet, row, column, text)
            cell.border, cell.protection = _BORDER, Protection(locked=bool(text))
            if column <= 4:  # Only the first rewrite and its change type are asked for.
                cell.fill = _LOCKED if text else _ASKED
        _make_room(sheet, row, sentence, _TEXT_WIDTH)
    sheet.freeze_panes = "C2"
    sheet.sheet_view.selection[-1].activeCell = sheet.sheet_view.selection[-1].sqref = "C2"


def _drop_down(sheet: Worksheet, choices: int, wording: Wording, rewrites: int) -> None:
    # A range, since a list written into the rule can hold no comma and only 255 characters.
    rule = DataValidation(
        type="list",
        formula1=f"{STAMP_SHEET}!$C$1:$C${choices}",
        allow_blank=True,
        showErrorMessage=True,
        error=wording.choose,
    )
    for letter in map(get_column_letter, range(4, 2 * rewrites + 3, 2)):
        rule.add(f"{letter}2:{letter}{sheet.max_row}")
    sheet.add_data_validation(rule)


def _stamp(sheet: Worksheet, collection: str, informant: str, kinds: list[ChangeType]) -> None:
    stamp = {"format": str(FORMAT), "collection": collection, "informant": informant}
    for row, (key, value) in enumerate(stamp.items(), 1):
        _put(sheet, row, 1, key)
        _put(sheet, row, 2, value)
    for row, kind in enumerate(kinds, 1):
        _put(sheet, row, 3, kind.name)
    sheet.sheet_state = "hidden"
