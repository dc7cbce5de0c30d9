"""Any `Table` for a terminal of 80 columns."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as Grid

from dialectgap.analysis.table import Table
from dialectgap.errors import counted
from dialectgap.report.tables import cells
from dialectgap.report.terminal import plain


def table_view(table: Table) -> RenderableType:
    """Return the title, the finding and the first rows; or the title and why there are none."""
    if table.frame.empty:
        return Group(plain(table.title, "bold"), plain(table.finding, "dim"))
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0))
    for column in table.columns:
        if column.style == "text":
            grid.add_column(plain(f"{column.heading} "), overflow="fold")
        else:
            heading = column.heading if column.style == "interval" else _stacked(column.heading)
            grid.add_column(heading, justify="right", no_wrap=True)
    for row in cells(table, table.preview):
        spaced = zip(table.columns, row, strict=True)
        grid.add_row(
            *(plain(f"{c} " if column.style == "text" else f" {c}") for column, c in spaced)
        )
    parts: list[RenderableType] = [plain(table.title, "bold"), plain(table.finding), grid]
    if (more := len(table.frame) - table.preview) > 0:
        parts.append(plain(f"… and {counted(more, 'more row')} in the report.", "dim"))
    return Group(*parts)


def _stacked(heading: str) -> str:
    return "\n".join(heading.rsplit(" ", 1))
