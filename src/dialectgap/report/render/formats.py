"""Write any `Table` as CSV, Markdown or LaTeX. A user's text stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping

from dialectgap.report.phrases import one_line
from dialectgap.report.table import Table
from dialectgap.storage import markdown

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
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
_LONGEST_UNWRAPPED = 32
MOST_LINES_A_PAGE = 40


def as_csv(table: Table) -> str:
    """Return every column, unrounded. A text that a spreadsheet would run gets a `'` before it."""
    file = io.StringIO()
    for row in [table.keys, *(list(row.values()) for row in table.rows)]:
        csv.writer(file).writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
    # Without the byte order mark, Excel misreads accents.
    return "\ufeff" + file.getvalue()


def as_markdown(table: Table) -> str:
    """Return the title, the finding, a pipe table and the note."""
    grid = markdown.table(
        [column.heading for column in table.columns],
        _escaped(table, str, markdown.Verbatim),
        ["left" if column.style == "text" else "right" for column in table.columns],
    )
    heading = f"### {markdown.escape(table.title)}"
    parts = heading, _paragraph(table.finding), grid, _paragraph(table.note)
    return "\n\n".join(filter(None, parts)) + "\n"


def _paragraph(text: str) -> str:
    return re.sub(r"^([-+] )", r"\\\1", markdown.escape(text))


def as_latex(table: Table) -> str:
    """Return a table to `\\input`. It needs booktabs, T1 fonts and, past 40 rows, longtable."""
    rows = _escaped(table, latex_text, latex_number)
    lengths = [max(map(len, column)) for column in zip(*table.cells(), strict=True)]
    shape = "".join(
        "r" if column.style != "text" else "l" if n <= _LONGEST_UNWRAPPED else r"p{.3\linewidth}"
        for column, n in zip(table.columns, lengths, strict=False)
    )
    head = [latex_row([latex_text(column.heading) for column in table.columns])]
    title = table.title if table.title.endswith("?") else f"{table.title}."
    caption = latex_text(f"{title} {table.note}".strip())
    body = list(map(latex_row, rows))
    return latex_table(shape, head, body, caption, is_long=len(rows) > MOST_LINES_A_PAGE)


def latex_table(
    shape: str,
    head: list[str],
    body: list[str],
    caption: str,
    *,
    is_long: bool,
    look: str = r"\small",
) -> str:
    """Return lines of LaTeX as a floating table or, if it is long, as one that takes pages."""
    head, caption = [r"\toprule", *head, r"\midrule"], rf"\caption{{{caption}}}"
    if is_long:
        start = [rf"{{{look}\begin{{longtable}}{{{shape}}}", caption + r" \\", *head]
        start += [r"\endfirsthead", *head, r"\endhead"]
        end = [r"\end{longtable}}"]
    else:
        start = [
            r"\begin{table*}[tbp]",
            rf"\centering{look}",
            rf"\begin{{tabular}}{{{shape}}}",
            *head,
        ]
        end = [r"\end{tabular}", caption, r"\end{table*}"]
    return "\n".join([*start, *body, r"\bottomrule", *end, ""])


def latex_row(cells: list[str]) -> str:
    """Return cells of LaTeX as a table's row."""
    return " & ".join(cells) + r" \\"


def latex_number(number: str) -> str:
    """Return a written number for LaTeX, with a true minus sign."""
    return latex_text(number).replace("-", "$-$")


def latex_text(text: str) -> str:
    """Return a text on one line, in a form that LaTeX prints as it is."""
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(_LATEX_SPECIALS)
    # TeX would join -- into a dash, and '' or ,, into a quotation mark.
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def _escaped(
    table: Table, text: Callable[[str], str], number: Callable[[str], str]
) -> list[list[str]]:
    escapes = [text if column.style == "text" else number for column in table.columns]
    return [[escape(c) for escape, c in zip(escapes, row, strict=True)] for row in table.cells()]


WRITERS: Mapping[str, Callable[[Table], str]] = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
"""Each writer, by its file's suffix."""
