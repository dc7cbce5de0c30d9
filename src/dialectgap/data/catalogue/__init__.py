"""Load a benchmark by its built-in name, from its TOML file, or from a user's tables."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from dialectgap.data.catalogue.entries import ENTRIES, VOCABULARY, unknown_benchmark
from dialectgap.data.layout import FramePart, Kind, Layout, PairBy, Part, read_layout
from dialectgap.data.reading import Reading, read
from dialectgap.errors import InputError
from dialectgap.storage.files import StrPath
from dialectgap.storage.text import Encodings, encoding_of
from dialectgap.storage.toml import validate
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.choice import GoldForm
from dialectgap.tasks.matching import Match

SAMPLE = "sample"
NAMES = tuple(ENTRIES)
TableLike: TypeAlias = StrPath | Any
"""A file, a pandas DataFrame, or one split of a Hugging Face data set."""
Variants: TypeAlias = TableLike | Sequence[TableLike] | Mapping[str, TableLike]


def read_named(name: StrPath, skip_bad_rows: bool = False, accept: Sequence[str] = ()) -> Reading:
    """Return a built-in benchmark or a benchmark file, with the problems of its rows."""

    def also(layout: Layout) -> dict[str, object]:
        skip = layout.skip_bad_rows or skip_bad_rows
        return {"skip_bad_rows": skip, "accept": (*layout.accept, *accept)}

    if isinstance(name, str) and name.removesuffix(":test") in ENTRIES:
        name = name.removesuffix(":test")
        return ENTRIES[name].read(**also(ENTRIES[name]))
    path = Path(name)
    if path.suffix.lower() == ".toml":
        layout = read_layout(path)
        return read(layout.model_copy(update=also(layout)), VOCABULARY)
    if (path / "manifest.json").is_file():
        raise InputError(f"{path} is a run, not a benchmark. `dialectgap report` analyses it.")
    if path.is_file():
        raise InputError(f"{path} is not a .toml benchmark file. Pass a table as --standard.")
    raise InputError(f"{unknown_benchmark(str(name))} Your own is a .toml benchmark file.")


def load_benchmark(name: StrPath | Benchmark) -> Benchmark:
    """Return a built-in benchmark, or the one that a TOML file describes.

    Raises InputError, naming the file and row, if any row cannot be read, or if it has no labels.
    """
    benchmark = name if isinstance(name, Benchmark) else read_named(name).checked()
    if not benchmark.labelled:
        raise InputError(
            f"{benchmark.name} has no gold labels, so no answer to it can be scored. "
            "`dialectgap adapt` can learn a fix from its pairs."
        )
    return benchmark


def read_tables(
    standard: TableLike, variants: Variants, encoding: Encodings = None, **keys: object
) -> Reading:
    """Like `read_named`, for tables with the usual column names. `keys` are `read_benchmark`'s."""

    def part(table: TableLike, name: str, dialect: str | None = None) -> Part:
        if not isinstance(table, str | PathLike):
            return FramePart(file=Path(name), frame=table, dialect=dialect)
        return Part(file=Path(table), encoding=encoding_of(Path(table), encoding), dialect=dialect)

    if isinstance(variants, Mapping):
        rest = [part(table, str(dialect), str(dialect)) for dialect, table in variants.items()]
    elif isinstance(variants, Sequence) and not isinstance(variants, str):
        rest = [part(table, f"variant {n}") for n, table in enumerate(variants, 1)]
    else:
        rest = [part(variants, "variant")]
    first = part(standard, "standard")
    name = (rest[0] if len(rest) == 1 else first).file.stem or "benchmark"
    options = {"texts": "text_columns", "label": "label_column", "choices": "choice_columns"}
    columns = {key: keys.pop(option, None) or None for key, option in options.items()}
    values = {"name": name, "standard": first, "variants": rest, "columns": columns, **keys}
    return read(validate(Layout, values, first.file), VOCABULARY)


def read_benchmark(
    standard: TableLike,
    variants: Variants = (),
    *,
    dialect_columns: Sequence[str] = (),
    task: Kind | None = None,
    text_columns: str | Sequence[str] = (),
    label_column: str | None = None,
    labelled: bool = True,
    choice_columns: str | Sequence[str] = (),
    gold: GoldForm | None = None,
    match: Match | None = None,
    pair_by: PairBy | None = None,
    encoding: Encodings = None,
    skip_bad_rows: bool = False,
    accept: str | Sequence[str] = (),
) -> Benchmark:
    """Return the benchmark in a table of standard examples and tables of their variants.

    A table is a path, a DataFrame or a Hugging Face data set, and `variants` may map each dialect
    to its table. `encoding` is `NAME` for every table, `FILE=NAME` for one, or a list of those.
    `labelled=False` reads plain sentences, for `adapt`. `accept` names the checks whose doubts you
    have looked into. Raises InputError, naming the file and row, if any row cannot be read or
    paired, unless `skip_bad_rows` is set.
    """
    return read_tables(
        standard,
        variants,
        encoding,
        dialect_columns=dialect_columns,
        task=task,
        text_columns=text_columns,
        label_column=label_column,
        labelled=labelled,
        choice_columns=choice_columns,
        gold=gold,
        match=match,
        pair_by=pair_by,
        skip_bad_rows=skip_bad_rows,
        accept=[accept] if isinstance(accept, str) else accept,
    ).checked()
