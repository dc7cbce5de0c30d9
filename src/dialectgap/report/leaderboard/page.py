"""The leaderboard's page, which holds all that it links to, and the same files beside it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup

from dialectgap.analysis.leaderboard.boards import Board
from dialectgap.report.drawing import render
from dialectgap.report.formats import as_csv, as_markdown
from dialectgap.report.leaderboard import figures, wording
from dialectgap.report.leaderboard.latex import leaderboard_latex
from dialectgap.report.leaderboard.tables import board_table, frame_of
from dialectgap.report.page import as_address, earlier_page, page_environment
from dialectgap.report.phrases import points
from dialectgap.report.table import Table
from dialectgap.storage.files import replace_file, slug

_FIGURE = re.compile(rb'<a download="(leaderboard-[\w.-]*\.pdf)"')
_LONGEST_LABEL = 16
"""Longer names would leave no room for the plot on a phone, so the page then uses numbers."""


@dataclass(frozen=True)
class _Download:
    name: str
    content: bytes

    @property
    def uri(self) -> str:
        return as_address(self.content)


@dataclass(frozen=True)
class _Figures:
    heat_map: _Download
    plot: _Download
    svg: Markup
    numbered: bool


class LeaderboardPage:
    """The page in a folder. Raises InputError if one is there that dialectgap did not write."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / wording.PAGE
        self._earlier = {name.decode() for name in _FIGURE.findall(earlier_page(self._path))}

    def write(self, boards: Sequence[Board], values: Mapping[str, Any]) -> Markup:
        """Write the page and its files, and return its content for use in another page.

        `values` are those of `--json`.
        """
        everything = Table(name="leaderboard", title="Leaderboard", frame=frame_of(boards))
        tables = {
            "LaTeX": ("tex", leaderboard_latex(boards)),
            "CSV": ("csv", as_csv(everything)),
            "Markdown": ("md", "\n".join(as_markdown(board_table(each)) for each in boards)),
            "JSON": ("json", json.dumps(values, indent=2)),
        }
        files = {
            k: _Download(f"leaderboard.{end}", text.encode()) for k, (end, text) in tables.items()
        }
        drawn = [
            _draw(b, stem) if b.paired else None
            for b, stem in zip(boards, _stems(boards), strict=True)
        ]
        pdfs = [pdf for each in drawn if each for pdf in (each.heat_map, each.plot)]
        environment = _environment()
        content = environment.get_template("boards.html").render(
            boards=list(zip(boards, drawn, strict=True)), files=files, left_out=values["left_out"]
        )
        page = environment.get_template("leaderboard.html").render(
            boards=boards, content=Markup(content)
        )
        folder = self._path.parent
        # An earlier figure would otherwise lie among these and pass for one of them.
        for name in self._earlier:
            (folder / "figures" / name).unlink(missing_ok=True)
        for kind, downloads in {"tables": list(files.values()), "figures": pdfs}.items():
            for each in downloads:
                (folder / kind).mkdir(parents=True, exist_ok=True)
                replace_file(folder / kind / each.name, each.content)
        replace_file(self._path, page.encode())
        return Markup(content)


def _stems(boards: Sequence[Board]) -> list[str]:
    slugs = [slug(board.benchmark).lower() for board in boards]
    return [f"leaderboard-{s}" + f"-{n}" * (slugs.count(s) > 1) for n, s in enumerate(slugs, 1)]


def _draw(board: Board, stem: str) -> _Figures:
    names = [f"{each.system} {wording.mark(each)}".strip() for each in board.standings]
    _, heat_map = render(f"{stem}-dialects", partial(figures.heat_map, board))
    svg, plot = render(f"{stem}-accuracy", partial(figures.accuracy_plot, board, names))
    if numbered := max(map(len, names)) > _LONGEST_LABEL:
        numbers = [str(n) for n, _ in enumerate(names, 1)]
        svg, _ = render(f"{stem}-numbers", partial(figures.accuracy_plot, board, numbers))
    pdfs = _Download(f"{stem}-dialects.pdf", heat_map), _Download(f"{stem}-accuracy.pdf", plot)
    return _Figures(*pdfs, Markup(svg), numbered)


def _colours(board: Board) -> list[list[str]]:
    """Return the colour of each cell of the heat map: translucent, so as to fit both themes."""
    opacities = (255 * figures.STRONGEST * figures.shades(board)).astype(int)
    hues = {True: figures.WORSE, False: figures.BETTER}
    return [[f"{hues[bool(n > 0)]}{abs(n):02x}" for n in row] for row in opacities]


def _environment() -> Environment:
    shared = page_environment()
    assert shared.loader
    shared.loader = ChoiceLoader([PackageLoader(__package__, "templates"), shared.loader])
    shared.globals |= {"say": wording, "table_of": board_table, "colours_of": _colours}
    shared.filters |= {"one_decimal": points}
    return shared
