"""The terminal: results to standard output; progress, notes and errors to standard error."""

import json
import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.text import Text

from dialectgap.errors import printable
from dialectgap.progress import Advance

# Markup and emoji codes are off, so that a user's text is printed as it is.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_DRAW_EVERY_SECONDS, _LOG_EVERY_SECONDS = 0.1, 30
_WIDTH = 80


def print_json(value: object) -> None:
    """Print one JSON document to standard output."""
    print(json.dumps(value, indent=2, allow_nan=False))


def show(views: Iterable[RenderableType]) -> None:
    """Print results to standard output, at most 80 columns wide, each with a blank line after."""
    for view in views:
        out.print(view, "", sep="\n", width=min(out.width, _WIDTH))


def safe_lines(text: str) -> str:
    """Return a text with its line breaks, and escapes for what else a terminal would obey."""
    return "\n".join(map(printable, text.expandtabs().split("\n")))


def tell(kind: str, message: str) -> None:
    """Print a note, warning or error to standard error, on one line unless it has several."""
    style = {"error": "bold red", "warning": "yellow"}.get(kind, "dim")
    err.print(Text.assemble((f"{kind}: ", style), safe_lines(message)), soft_wrap=True)


class NoteHandler(logging.Handler):
    """Prints the library's log as notes and warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        tell("warning" if record.levelno >= logging.WARNING else "note", record.getMessage())


@contextmanager
def progress_bar(title: str, total: int, unit: str) -> Iterator[Advance]:
    """Show the rate and the time left: as a bar on a terminal, and now and then in a log."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[pace]}"),
    )
    started = logged = time.monotonic()
    done, drawn = 0, -math.inf
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(title, total=total, pace="")

        def advance(steps: int) -> None:
            nonlocal done, drawn, logged
            done += steps
            now = time.monotonic()
            # A batch's steps come all at once, so every thousandth of the work is drawn too.
            if now - drawn < _DRAW_EVERY_SECONDS and done % (total // 1000 + 1):
                return
            drawn = now
            rate = done / max(now - started, 1e-9)
            left = timedelta(seconds=round(max(total - done, 0) / rate)) if rate else "?"
            pace = f"{rate:,.1f} {unit}/s, {left} left"
            bar.update(task, completed=done, pace=pace)
            if not err.is_terminal and now - logged >= _LOG_EVERY_SECONDS:
                logged = now
                err.print(f"{title}: {done:,}/{total:,}, {pace}", soft_wrap=True)

        yield advance
