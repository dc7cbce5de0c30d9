"""Draw a document for a terminal of 80 columns."""

from collections.abc import Iterator
from itertools import groupby

from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from dialectgap.errors import counted
from dialectgap.report.document import Block, Paragraph, Section
from dialectgap.report.phrases import RIGHT_TO_LEFT, one_line
from dialectgap.report.table import Table

_WIDTH, _WRAPPED_TEXT = 80, 20
_STYLES = {"headline": "bold", "conclusion": "bold", "note": "dim", "signature": "dim"}
_BLANK = ""


def plain(text: str, style: str = "") -> Text:
    """Return a user's text with nothing in it that a terminal would act on."""
    if RIGHT_TO_LEFT.search(text):
        # Between right-to-left words, an arrow would otherwise point at what came before it.
        text = text.replace("→", "\u200e→")
    return Text(one_line(text), style)


def new_table(first: str, *numeric: str) -> RichTable:
    """Return an empty table with one column of names and several of numbers."""
    table = _empty_table(padding=0)
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def renderable(section: Section) -> RenderableType:
    """Return a section for a rich console, with one blank line around each table."""
    parts: list[RenderableType] = []
    for is_blank, some in groupby(_parts(section), key=lambda part: part == _BLANK):
        parts += [_BLANK] if is_blank else some
    return Group(*(parts[:-1] if parts[-1:] == [_BLANK] else parts))


def _parts(block: Block) -> Iterator[RenderableType]:
    match block:
        case Section(layout="plain" | "list"):
            if block.title:
                yield plain(" · ".join(filter(None, [block.title, block.tag])), "bold")
            for each in block.blocks:
                yield from _parts(each)
        case Paragraph():
            yield from [_BLANK] * (block.role == "conclusion")
            yield _paragraph(block)
        case Table():
            yield from (_BLANK, _table(block))
            if more := len(block.records) - len(block.records[: block.preview]):
                yield plain(f"… and {counted(more, 'more row')} in --json.", "dim")
            yield _BLANK


def _paragraph(paragraph: Paragraph) -> Text:
    label = f"{paragraph.label}: " if paragraph.label else "  " * (paragraph.role == "command")
    text = plain(label + "".join(s.text for s in paragraph.spans), _STYLES.get(paragraph.role, ""))
    if paragraph.role == "command":  # It stays on one line, so that it can be pasted.
        text.no_wrap, text.overflow = True, "ignore"
    return text


def _table(table: Table) -> RichTable:
    """Return a table. If it is too wide, its headings take two lines, and then it loses padding."""
    rows, headings = table.cells(table.preview), [column.heading for column in table.columns]
    if _width(table, headings) > _WIDTH:
        headings = [
            c.heading if c.style in ("text", "interval") else "\n".join(c.heading.rsplit(" ", 1))
            for c in table.columns
        ]
    drawn = _empty_table(padding=int(_width(table, headings) <= _WIDTH))
    for column, heading in zip(table.columns, headings, strict=True):
        header = Text("\n").join(map(plain, heading.split("\n")))
        if column.style == "text":
            drawn.add_column(header, overflow="fold")
        else:
            drawn.add_column(header, justify="right", no_wrap=True)
    for n, row in enumerate(rows):
        drawn.add_row(*map(plain, row), style="bold" if n in table.bold else "")
    return drawn


def _width(table: Table, headings: list[str]) -> int:
    """Return the columns that a padded table needs, if its long texts are wrapped."""
    total, rows = -2, table.cells(table.preview)
    for column, heading, *cells in zip(table.columns, headings, *rows, strict=True):
        widest = max(map(cell_len, [*heading.split("\n"), *cells]))
        total += 2 + (min(widest, _WRAPPED_TEXT) if column.style == "text" else widest)
    return total


def _empty_table(padding: int) -> RichTable:
    edges = 0, 0, 0, padding
    return RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=edges)
