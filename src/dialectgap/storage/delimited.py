"""Split TSV and CSV text into rows. A stray quote is an error, and never merges two rows."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from typing import Literal

from dialectgap.errors import InputError, counted

log = logging.getLogger(__name__)

Quotes = Literal["csv", "plain"]
TabQuotes = Literal["csv", "probably csv", "probably plain", "plain"]
"""What the quotes of a TSV with one row on each line look like."""
NumberedRow = tuple[int, list[str]]
"""A row's number as an editor shows it, and its cells."""

_QUOTED_CELL = re.compile(r'"[^"]*(?:""[^"]*)*"')


def split_rows(
    name: str,
    lines: list[str],
    first: int,
    separator: str,
    quotes: Quotes | None,
    seen: TabQuotes | None,
) -> Iterator[NumberedRow]:
    """Yield the header, which is at `lines[first]`, and the rows below it.

    Raises InputError where a quote is unbalanced and the rows cannot be told apart.
    """
    body = lines[first:]
    if quotes == "plain" or (quotes is None and separator == "\t" and _one_row_per_line(body)):
        rows = (line.split(separator) for line in body)
        if seen in ("csv", "probably csv"):
            rows = (list(map(_unquoted, cells)) for cells in rows)
        return enumerate(rows, first + 1)
    return _by_csv_rules(name, body, first, separator, trusted=quotes == "csv")


def _one_row_per_line(lines: list[str]) -> bool:
    """Tell whether every line with a quote has as many cells as the header."""
    tabs = lines[0].count("\t")
    quoted = (line for line in lines if '"' in line)
    return all(line.rstrip("\t").count("\t") <= tabs <= line.count("\t") for line in quoted)


def tab_quotes(lines: list[str]) -> TabQuotes | None:
    """Tell whether a TSV's quotes follow CSV rules or are part of the text. None if it has none."""
    if lines[0].startswith('"') or not _one_row_per_line(lines):
        return "csv"
    cells = [cell for line in lines if '"' in line for cell in line.split("\t") if '"' in cell]
    wrapped = [cell[1:-1] for cell in cells if _QUOTED_CELL.fullmatch(cell)]
    if any('""' in inner for inner in wrapped):
        return "csv"
    if len(wrapped) < len(cells):
        return "plain"
    # Spreadsheets also wrap a cell that holds a comma, and leave no other quote bare.
    if all(re.search("[,;]", inner) for inner in wrapped):
        return "probably csv" if cells else None
    return "probably plain"


def common_quotes(seen: set[TabQuotes | None]) -> Quotes | None:
    """Return how to read those of several related TSVs whose own quotes leave it open."""
    if "csv" in seen:
        return None if "plain" in seen else "csv"
    return "plain" if seen & {"plain", "probably plain"} else None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(cell) else cell


def _by_csv_rules(
    name: str, lines: list[str], first: int, separator: str, *, trusted: bool
) -> Iterator[NumberedRow]:
    reader = csv.reader(
        io.StringIO("\n".join(lines)), delimiter=separator, strict=True, skipinitialspace=True
    )
    separators = lines[0].count(separator)
    start, spanning = 0, []
    try:
        for cells in reader:
            if reader.line_num - start > 1:
                tabbed = separator == "\t" and any("\n" in c and "\t" in c for c in cells)
                spanned = lines[start : reader.line_num]
                if not trusted and (tabbed or _are_rows(spanned, separator, separators)):
                    raise csv.Error("it would include the rows below")
                spanning.append(first + start + 1)
            yield first + start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        raise InputError(
            f'{name}, row {first + start + 1}: a cell that opens with " is too long or does not '
            f'close where it should ({error}). Wrap the cell in " and double each " inside it, or '
            'set quotes = "plain" or "csv" in a benchmark file.'
        ) from error
    if spanning:
        cells_found = counted(len(spanning), "quoted cell")
        log.info(f"{name}: read {cells_found} with line breaks, the first at row {spanning[0]}.")


def _are_rows(lines: list[str], separator: str, separators: int) -> bool:
    """Tell whether each line that a quoted cell spans looks like a complete row."""
    opening, *rest = (line.count(separator) for line in lines if line.strip())
    return opening >= separators > 0 and all(count == separators for count in rest)
