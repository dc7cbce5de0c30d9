"""Load a benchmark by its built-in name, from its TOML file, or from a user's tables."""

import inspect
from collections.abc import Callable, Sequence
from functools import update_wrapper
from pathlib import Path
from typing import ParamSpec, get_type_hints

from dialectgap.data.catalogue.entries import ENTRIES, VOCABULARY, unknown_benchmark
from dialectgap.data.layout import Layout, read_layout
from dialectgap.data.options import TableOptions
from dialectgap.data.reading import Reading, read
from dialectgap.errors import InputError
from dialectgap.storage.files import StrPath
from dialectgap.tasks.benchmark import Benchmark

P = ParamSpec("P")
SAMPLE = "sample"
NAMES = tuple(ENTRIES)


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


def read_tables(tables: TableOptions) -> Reading:
    """Like `read_named`, for a user's own tables."""
    return read(tables.layout(), VOCABULARY)


def _with_parameters_of(
    options: Callable[P, TableOptions],
) -> Callable[[Callable[[TableOptions], Benchmark]], Callable[P, Benchmark]]:
    """Let a function of a record take the record's fields, for type checkers and `help` too."""

    def decorate(function: Callable[[TableOptions], Benchmark]) -> Callable[P, Benchmark]:
        def with_fields(*values: P.args, **named: P.kwargs) -> Benchmark:
            return function(options(*values, **named))

        update_wrapper(with_fields, function, ("__name__", "__qualname__", "__doc__"))
        types = get_type_hints(options)  # Without the flags, which would fill a page of help.
        fields = inspect.signature(options).parameters.values()
        parameters = [field.replace(annotation=types[field.name]) for field in fields]
        signature = inspect.Signature(parameters, return_annotation=Benchmark)
        with_fields.__signature__ = signature  # type: ignore[attr-defined]
        return with_fields

    return decorate


@_with_parameters_of(TableOptions)
def read_benchmark(tables: TableOptions) -> Benchmark:
    """Return the benchmark in a table of standard examples and tables of their variants.

    A table is a path, a DataFrame or a Hugging Face data set, and `variants` may map each dialect
    to its table. The keywords are the flags of `data check`; a repeatable one takes a list.
    `labelled=False` reads plain sentences, for `adapt`. Raises InputError, naming the file and row,
    if any row cannot be read or paired, unless `skip_bad_rows` is set.
    """
    return read_tables(tables).checked()
