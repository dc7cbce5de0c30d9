"""`dialectgap leaderboard`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import out as terminal
from dialectgap.cli.console import print_json, tell
from dialectgap.errors import InputError, quoted

_WIDTH = 100


def leaderboard(
    runs: Annotated[
        list[Path] | None,
        Argument(metavar="RUN...", help="Runs, or folders that hold runs at any depth."),
    ] = None,
    seeds: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=RUN",
            help="Take this run, or each in this folder, as a seed of the system NAME. Repeatable.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write a page, a LaTeX table and figures into this folder."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Rank many systems by their accuracy in dialect, on each benchmark."""
    from dialectgap.report.leaderboard.leaderboard import boards_of
    from dialectgap.report.leaderboard.leaderboard import leaderboard as rank
    from dialectgap.report.leaderboard.page import board_section
    from dialectgap.report.render.page import LEADERBOARD

    ranked = rank(runs or (), seeds=_by_system(seeds or []), out=out)
    if as_json:
        print_json(ranked.to_dict())
    else:
        for board in boards_of(ranked):
            terminal.print(board_section(board), "", sep="\n", width=min(terminal.width, _WIDTH))
    if out is not None:
        tell("note", f"The page is {out / LEADERBOARD}")


def _by_system(seeds: list[str]) -> dict[str, list[Path]]:
    systems: dict[str, list[Path]] = {}
    for value in seeds:
        system, _, run = value.partition("=")
        if not run:
            raise InputError(f"--seeds {quoted(value)} is not NAME=RUN, such as bert=runs/bert.")
        systems.setdefault(system, []).append(Path(run).expanduser())
    return systems
