"""Load a benchmark by its built-in name, from its TOML file, or from a user's tables."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from dialectgap.data.catalogue.entries import ENTRIES, VOCABULARY
from dialectgap.data.layout import Layout, PairBy, Part, read_layout
from dialectgap.data.reading import Reading, read
from dialectgap.errors import InputError, suggestion
from dialectgap.storage.files import StrPath
from dialectgap.storage.text import Encodings, encoding_of
from dialectgap.storage.toml import validate
from dialectgap.tasks.benchmark import Benchmark

SAMPLE = "sample"
NAMES = tuple(ENTRIES)


def read_named(name: StrPath) -> Reading:
    """Return a built-in benchmark or a benchmark file, with the problems of its rows."""
    if isinstance(name, str) and name in ENTRIES:
        return ENTRIES[name].read()
    path = Path(name)
    if path.suffix.lower() == ".toml":
        return read(read_layout(path), VOCABULARY)
    if path.is_file():
        raise InputError(f"{path} is not a .toml benchmark file. Pass a table as --standard.")
    raise InputError(
        f'Unknown benchmark "{name}".{suggestion(str(name), NAMES)} '
        f"Use one of {', '.join(NAMES)}, or a .toml benchmark file."
    )


def load_benchmark(name: StrPath | Benchmark) -> Benchmark:
    """Return a built-in benchmark, or the one that a TOML file describes.

    Raises InputError, naming the file and row, if any row cannot be read.
    """
    return name if isinstance(name, Benchmark) else read_named(name).checked()


def read_tables(
    standard: StrPath, variants: Sequence[StrPath], encoding: Encodings = None, **keys: object
) -> Reading:
    """Like `read_named`, for tables with the usual column names. `keys` are a benchmark file's."""
    paths = [Path(file) for file in (standard, *variants)]
    first, *rest = (Part(file=path, encoding=encoding_of(path, encoding)) for path in paths)
    name = (rest[0] if len(rest) == 1 else first).file.stem or "benchmark"
    layout = validate(Layout, {"name": name, "standard": first, "variants": rest, **keys}, standard)
    return read(layout, VOCABULARY)


def read_benchmark(
    standard: StrPath,
    variants: StrPath | Sequence[StrPath] = (),
    *,
    dialect_columns: Sequence[str] = (),
    pair_by: PairBy | None = None,
    encoding: Encodings = None,
) -> Benchmark:
    """Return the benchmark in a table of standard examples and tables of their variants.

    `encoding` is `NAME` for every table, `FILE=NAME` for one, or a list of those. Raises
    InputError, naming the file and row, if any row cannot be read or paired.
    """
    files = [variants] if isinstance(variants, str | PathLike) else variants
    keys = {"dialect_columns": dialect_columns, "pair_by": pair_by}
    return read_tables(standard, files, encoding, **keys).checked()
