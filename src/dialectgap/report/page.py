"""A self-contained page in the project's style, and the files that lie beside it."""

import base64
import hashlib
import json
import re
from importlib.metadata import version
from importlib.resources import files
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from dialectgap.errors import InputError, counted
from dialectgap.report.chart import Chart
from dialectgap.report.figures import as_pdfs
from dialectgap.report.formats import WRITERS
from dialectgap.report.phrases import RIGHT_TO_LEFT
from dialectgap.report.table import Table
from dialectgap.storage.files import replace_file, slug

PAGE = "report.html"

_OURS = b'<meta name="generator" content="dialectgap'
# Earlier releases linked to the files.
_LISTED = re.compile(rb'<a (?:href|data-file)="((?:tables|figures)/\w[\w.-]*)"')


class Page:
    """Collects tables and charts for a template, then writes them all into a folder."""

    def __init__(self, folder: Path) -> None:
        """Raises InputError if the folder has a report.html that dialectgap did not write."""
        self._path = folder / PAGE
        self._files: dict[str, bytes] = {}
        self._charts: dict[str, Chart] = {}
        self._stems: set[str] = set()
        self._earlier = {name.decode() for name in _LISTED.findall(earlier_page(self._path))}

    def add_table(self, name: str, table: Table) -> dict[str, str]:
        """Keep a table in each format, if it has rows, and return the files' paths by suffix."""
        if table.frame.empty:
            return {}
        stem = self._stem("tables", name)
        self._files |= {f"{stem}.{end}": write(table).encode() for end, write in WRITERS.items()}
        return {end: f"{stem}.{end}" for end in WRITERS}

    def add_chart(self, name: str, chart: Chart) -> str:
        """Keep a chart as a PDF, and return that file's path."""
        path = f"{self._stem('figures', name)}.pdf"
        self._charts[path] = chart
        return path

    def _stem(self, folder: str, name: str) -> str:
        stems = (f"{folder}/{slug(name)}{f'-{n}' if n > 1 else ''}" for n in count(1))
        stem = next(stem for stem in stems if stem.lower() not in self._stems)
        self._stems.add(stem.lower())
        return stem

    def write(self, template: str, **values: object) -> Path:
        """Write the files and the page, from a template that extends base.html. Return its path."""
        self._files |= as_pdfs(self._charts) if self._charts else {}
        environment = page_environment()
        environment.globals["embedded"] = lambda path: as_address(self._files[path])
        content = environment.get_template(template).render(values)
        # An earlier report's table would otherwise lie among these and pass for one of them.
        for name in self._earlier - set(self._files):
            (self._path.parent / name).unlink(missing_ok=True)
        for name, data in {**self._files, PAGE: content.encode()}.items():
            path = self._path.parent / name
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, data)
        return self._path


def earlier_page(path: Path) -> bytes:
    """Return the page that is to be replaced, if any. Raises InputError if it is not ours."""
    if path.parent.is_file():
        raise InputError(f"{path.parent} is a file. --out takes the folder for {path.name}.")
    earlier = path.read_bytes() if path.exists() else _OURS
    if _OURS not in earlier:
        raise InputError(f"{path} is not dialectgap's. Move it, or choose another --out.")
    return earlier


def as_address(content: bytes) -> str:
    """Return a file as an address, so that a page needs nothing beside it."""
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def page_environment() -> Environment:
    """Return the templates that every page shares, which escape all that they are given."""
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # A template is rendered once, so optimising it costs more than it saves.
    )
    environment.globals |= {"version": version("dialectgap"), "asset": _asset}
    environment.filters |= {"counted": counted, "sha256": _sha256, "as_data": _as_data}
    environment.filters["isolated"] = _isolated
    return environment


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _isolated(text: str) -> Markup:
    """Return a text whose right-to-left phrases cannot reorder what stands around them."""
    return Markup(RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", str(escape(text))))


def _sha256(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _as_data(value: object) -> Markup:
    """Return JSON for a `<script>` element. With no `<` in it, nothing can end the element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))
