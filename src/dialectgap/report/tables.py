"""Write any `Table` as CSV, Markdown or LaTeX. A user's text stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping

from dialectgap.analysis.numbers import interval, p_value, points
from dialectgap.analysis.table import Column, Row, Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|$&~#]")
_LATEX_SPECIALS = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    # In braces these cannot be taken for an option of the line break before them.
    | {c: f"{{{c}}}" for c in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        "→": r"$\rightarrow$",
    }
)
_LONGEST_UNWRAPPED, _MOST_ROWS_A_PAGE = 32, 40


def one_line(text: str) -> str:
    """Return a text without line breaks or other control characters."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Zl", "Zp") else c for c in text)


def cells(table: Table, limit: int | None = None) -> list[list[str]]:
    """Return the rows as people read them: the table's chosen columns, rounded."""
    return [[_cell(row, column) for column in table.columns] for row in table.rows[:limit]]


def _cell(row: Row, column: Column) -> str:
    if column.style == "interval":
        # A row with no estimate has no interval to miss.
        if row.get(f"{column.key}points", 0) is None:
            return ""
        return interval(row[f"{column.key}low"], row[f"{column.key}high"])
    value = row[column.key]
    if value is None:
        return ""
    return _STYLES[column.style](value)


_STYLES: Mapping[str, Callable[..., str]] = {
    "text": lambda value: one_line(str(value)),
    "count": "{:,.0f}".format,
    "points": points,
    "hundredths": "{:.2f}".format,
    "written": str,
    "p": p_value,
}


def as_csv(table: Table) -> str:
    """Return every column, unrounded. A text that a spreadsheet would run gets a `'` before it."""
    file = io.StringIO()
    for row in [list(table.frame), *(list(row.values()) for row in table.rows)]:
        csv.writer(file).writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
    # Without the byte order mark, Excel misreads accents.
    return "\ufeff" + file.getvalue()


def as_markdown(table: Table) -> str:
    """Return the title, the finding, a pipe table and the note."""

    def line(row: list[str]) -> str:
        return f"| {' | '.join(row)} |"

    lines = [
        line([_markdown(column.heading) for column in table.columns]),
        line([":--" if column.style == "text" else "--:" for column in table.columns]),
        *(line(row) for row in _escaped(table, _markdown, str)),
    ]
    heading = f"### {_markdown(table.title)}"
    parts = heading, _paragraph(table.finding), "\n".join(lines), _paragraph(table.note)
    return "\n\n".join(filter(None, parts)) + "\n"


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", one_line(text))


def _paragraph(text: str) -> str:
    return re.sub(r"^([-+] )", r"\\\1", _markdown(text))


def as_latex(table: Table) -> str:
    """Return a table to `\\input`. It needs booktabs, T1 fonts and, past 40 rows, longtable."""
    rows = _escaped(table, _latex, lambda number: _latex(number).replace("-", "$-$"))
    lengths = [max(map(len, column)) for column in zip(*cells(table), strict=True)]
    shape = "".join(
        "r" if column.style != "text" else "l" if n <= _LONGEST_UNWRAPPED else r"p{.3\linewidth}"
        for column, n in zip(table.columns, lengths, strict=False)
    )
    headings, *body = (
        " & ".join(row) + r" \\" for row in [[_latex(c.heading) for c in table.columns], *rows]
    )
    title = table.title if table.title.endswith("?") else f"{table.title}."
    caption = rf"\caption{{{_latex(f'{title} {table.note}'.strip())}}}"
    head = [r"\toprule", headings, r"\midrule"]
    if len(body) > _MOST_ROWS_A_PAGE:
        start = [rf"{{\small\begin{{longtable}}{{{shape}}}", caption + r" \\", *head]
        start += [r"\endfirsthead", *head, r"\endhead"]
        end = [r"\end{longtable}}"]
    else:
        start = [
            r"\begin{table*}[tbp]",
            r"\centering\small",
            rf"\begin{{tabular}}{{{shape}}}",
            *head,
        ]
        end = [r"\end{tabular}", caption, r"\end{table*}"]
    return "\n".join([*start, *body, r"\bottomrule", *end, ""])


def _latex(text: str) -> str:
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(_LATEX_SPECIALS)
    # TeX would join -- into a dash, and '' or ,, into a quotation mark.
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def _escaped(
    table: Table, text: Callable[[str], str], number: Callable[[str], str]
) -> list[list[str]]:
    escapes = [text if column.style == "text" else number for column in table.columns]
    return [[escape(c) for escape, c in zip(escapes, row, strict=True)] for row in cells(table)]


WRITERS: Mapping[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
"""Each writer, by its file's suffix."""
