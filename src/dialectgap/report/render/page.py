"""Draw a document as a page that needs nothing beside it, and write it with its files."""

import base64
import hashlib
import json
import re
from collections import Counter
from importlib.resources import files
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dialectgap.report.document import Chart, Files, Section
from dialectgap.report.phrases import RIGHT_TO_LEFT, with_minus
from dialectgap.report.render.formats import WRITERS
from dialectgap.report.table import Table
from dialectgap.storage.files import slug
from dialectgap.storage.folder import OutputFolder

REPORT, LEADERBOARD = "report.html", "leaderboard.html"

_TEMPLATES = "dialectgap.report.render"
_FILE_FOLDERS = "tables", "figures"
_LEADERBOARD_FILE = re.compile(r"\w+/leaderboard(\.\w+|-.*-(dialects|accuracy)(-\d+)?\.pdf)")
# Pages with a version in this tag were written before folders had a list of hashes.
_UNLISTED_PAGE = re.compile(rb'<meta name="generator" content="dialectgap \d')


class Page:
    """A page in a folder, and its tables and figures. A report and a leaderboard may share one.

    Raises InputError if a page of this name is there that is not as dialectgap wrote it.
    """

    def __init__(self, folder: Path, name: str = REPORT) -> None:
        self._folder, self._name = OutputFolder(folder), name
        self._files: dict[str, bytes] = {}
        self._stems: set[str] = set()
        if not self._unlisted_files():
            self._folder.check([name])
        self._environment = _environment()
        self._environment.globals["page"] = self

    def add_table(self, name: str, table: Table) -> Files:
        """Keep a table in each format, if it has rows, and return those files."""
        stem, writers = self._stem("tables", name), WRITERS if table.rows else {}
        contents = {f"{stem}.{end}": write(table).encode() for end, write in writers.items()}
        return self.add_files(Files(table.title, contents))

    def add_chart(self, chart: Chart) -> Files:
        """Keep a chart as a PDF, and return that file."""
        from dialectgap.report.render.figures import as_pdf  # matplotlib is slow to import.

        path = f"{self._stem('figures', chart.name)}.pdf"
        return self.add_files(Files(chart.title or chart.name, {path: as_pdf(chart)}))

    def add_files(self, added: Files) -> Files:
        """Keep some files, to write them beside the page, and return them."""
        self._files |= added.contents
        return added

    def html(self, document: Section) -> Markup:
        """Return a document's blocks as HTML, and keep their files."""
        parts = self._environment.get_template("parts.html").module
        return Markup(parts.blocks(document, 2))  # type: ignore[attr-defined]

    def write(self, template: str, **values: object) -> Path:
        """Write the page, from a template that extends base.html, and its files. Return its path.

        Files that only an earlier page had are removed, or they would pass for this one's. Raises
        InputError, and replaces nothing, if a file in the way is not as dialectgap wrote it.
        """
        content = self._environment.get_template(template).render(values).encode()
        with self._folder.locked():
            self._folder.set_aside(self._unlisted_files())
            self._folder.write({**self._files, self._name: content})
            earlier = filter(self._belongs_here, self._folder.written())
            self._folder.remove(name for name in earlier if name not in self._files)
        return self._folder.path / self._name

    def _stem(self, folder: str, name: str) -> str:
        stems = (f"{folder}/{slug(name)}{f'-{n}' if n > 1 else ''}" for n in count(1))
        stem = next(stem for stem in stems if stem.lower() not in self._stems)
        self._stems.add(stem.lower())
        return stem

    def _belongs_here(self, name: str) -> bool:
        """Tell whether a path is that of a table or a figure of this kind of page."""
        is_leaderboards = bool(_LEADERBOARD_FILE.fullmatch(name))
        return name.split("/")[0] in _FILE_FOLDERS and is_leaderboards == (
            self._name == LEADERBOARD
        )

    def _unlisted_files(self) -> list[str]:
        """Return the files of a page that was written before folders had a list of hashes.

        They are those that it links to, and those in the way. If the page itself is gone, they are
        known by a table that is there in every format.
        """
        root, listed = self._folder.path, set(self._folder.written())
        page = (root / self._name).read_bytes() if (root / self._name).is_file() else b""
        in_the_way = [name for name in self._files if name not in listed and (root / name).exists()]
        formats = Counter(name.rpartition(".")[0] for name in in_the_way)
        if not (
            _UNLISTED_PAGE.search(page)
            if page
            else max(formats.values(), default=0) >= len(WRITERS)
        ):
            return []
        linked = set(re.findall(rb'<a [^>]*?(?:href|download)="(?:\w+/)?([\w.-]+)"', page))
        beside = (file for folder in _FILE_FOLDERS for file in (root / folder).glob("*"))
        names = (f"{f.parent.name}/{f.name}" for f in beside if f.name.encode() in linked)
        return [*{*filter(self._belongs_here, names), *in_the_way}, self._name]


def _environment() -> Environment:
    """Return the templates, which escape all that they are given."""
    environment = Environment(
        loader=PackageLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # A template is rendered once, so optimising it costs more than it saves.
    )
    environment.globals["asset"] = _asset
    environment.filters |= {"isolated": _isolated, "with_minus": with_minus, "as_data": _as_data}
    environment.filters |= {"base64": _base64, "sha256": _sha256}
    return environment


def _asset(name: str) -> Markup:
    return Markup((files(_TEMPLATES) / "templates" / name).read_text(encoding="utf-8"))


def _isolated(text: str) -> Markup:
    """Return a text whose right-to-left phrases cannot reorder what stands around them."""
    return Markup(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(text))))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _sha256(text: str) -> str:
    return _base64(hashlib.sha256(text.encode()).digest())


def _as_data(value: object) -> Markup:
    """Return JSON for a `<script>` element. With no `<` in it, nothing can end the element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))
