"""The `dialectgap` command: its subcommands, and the exit code for each way of failing."""

import atexit
import errno
import gc
import io
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from dialectgap import progress
from dialectgap.cli import collect, data
from dialectgap.cli.adapt import adapt
from dialectgap.cli.compare import compare
from dialectgap.cli.console import NoteHandler, progress_bar, tell
from dialectgap.cli.evaluate import evaluate
from dialectgap.cli.explain import explain
from dialectgap.cli.gate import gate
from dialectgap.cli.help import CommandWithPanels, GroupWithSummaries
from dialectgap.cli.importing import import_logs
from dialectgap.cli.leaderboard import leaderboard
from dialectgap.cli.report import report
from dialectgap.cli.simulate import simulate
from dialectgap.cli.study import study, study_job
from dialectgap.cli.train import train
from dialectgap.cli.translate import translate
from dialectgap.errors import IncompleteError, InputError

INCOMPLETE, BAD_INPUT = 1, 2
_RESUME = "What was done is saved: repeat the command to resume."

app = typer.Typer(
    cls=GroupWithSummaries,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(evaluate)
app.command("import")(import_logs)
app.command()(report)
app.command()(compare)
app.command()(leaderboard)
app.command()(explain)
app.command()(simulate)
app.command()(adapt)
app.command()(gate)
app.command()(train)
app.command()(translate)
app.command()(study)
app.command(hidden=True)(study_job)
app.add_typer(data.app, name="data", cls=GroupWithSummaries)
app.add_typer(collect.app, name="collect", cls=GroupWithSummaries)
for command in (c for each in (app, data.app, collect.app) for c in each.registered_commands):
    command.cls = CommandWithPanels


def _show_version(asked: bool) -> None:
    if asked:
        print(version("dialectgap"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """How much worse is a model when people write in their own dialect, why, and what helps?

    Start with `dialectgap evaluate`, and then `dialectgap report` on the run that it names.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command line and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows is not UTF-8.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("dialectgap")
    log.handlers, log.propagate = [NoteHandler()], False
    log.setLevel(logging.INFO)
    progress.display.set(progress_bar)
    gc.set_threshold(500_000)  # Most objects here live to the end, so frequent sweeps find nothing.
    atexit.register(gc.freeze)  # Nor does the last sweep.
    try:
        app(arguments, prog_name="dialectgap")
    except SystemExit as stop:
        if stop.code != 130:  # Typer's code for Ctrl-C.
            raise
        _fail(INCOMPLETE, f"Interrupted. {_RESUME}")
    except InputError as error:
        from dialectgap.cli.remedy import with_command

        _fail(BAD_INPUT, with_command(error, sys.argv[1:] if arguments is None else arguments))
    except IncompleteError as error:
        _fail(INCOMPLETE, str(error))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(INCOMPLETE, f"{error.strerror}. Make room. {_RESUME}")
        _fail(BAD_INPUT, f"{error.filename}: {error.strerror}." if error.filename else str(error))


def _fail(code: int, message: str) -> None:
    tell("error", message)
    if code == INCOMPLETE and "--fresh" in sys.argv:
        tell("note", "Leave out --fresh when you repeat it, or it starts over.")
    raise SystemExit(code)
