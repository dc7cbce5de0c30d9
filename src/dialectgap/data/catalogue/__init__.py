"""Load a benchmark by its built-in name, from its TOML file, or from a user's tables."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import update_wrapper
from pathlib import Path
from typing import ParamSpec, get_type_hints

from dialectgap.data.catalogue.entries import ENTRIES, VOCABULARY, author_key, unknown_benchmark
from dialectgap.data.layout import Layout, read_layout
from dialectgap.data.options import TableOptions
from dialectgap.data.reading import Reading, read
from dialectgap.errors import InputError
from dialectgap.storage.files import StrPath
from dialectgap.storage.text import check_encodings
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts

P = ParamSpec("P")
SAMPLE = "sample"
NAMES = tuple(ENTRIES)

TRANSLATED = {name: entry.translations for name, entry in ENTRIES.items() if entry.translations}
"""The benchmarks that have released translations."""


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

    Raises InputError, naming the file and row, if any row cannot be read.
    """
    return name if isinstance(name, Benchmark) else read_named(name).checked()


def load_labelled(name: StrPath | Benchmark) -> Benchmark:
    """Like `load_benchmark`, but also raises InputError if it has no gold answers."""
    if (benchmark := load_benchmark(name)).by_agreement:
        raise InputError(f"{benchmark.name} has no gold labels, and this command needs them.")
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
    `labelled=False` reads items without gold answers. Raises InputError, naming the file and row,
    if any row cannot be read or paired, unless `skip_bad_rows` is set.
    """
    layout = tables.layout()
    check_encodings(tables.encoding, (part.file for part in (layout.standard, *layout.variants)))
    return read_tables(tables).checked()


def with_released_translations(benchmark: Benchmark) -> Benchmark:
    """Return the benchmark with a translation of each example.

    Raises InputError unless it is one of `TRANSLATED`, complete and unchanged.
    """
    name = benchmark.name
    if name not in TRANSLATED or benchmark != ENTRIES[name].read().benchmark:
        raise InputError(
            f"There are released translations of {' and '.join(TRANSLATED)} only, not of {name}. "
            "Choose another --translate engine."
        )
    rows: dict[tuple[str, ...], list[Texts]] = defaultdict(list)
    for example in ENTRIES[name].read_with(**dict(TRANSLATED[name])).checked().examples():
        rows[author_key(example)].append(example.texts)
    notes = benchmark.notes
    if shared := sum(len(texts) for texts in rows.values() if len(texts) > 1):
        notes += (
            f"For {shared} English rows the release does not say which of one informant's "
            "rewrites they translate. They are matched in file order, which can affect the "
            "examples, distances and ablations but no total.",
        )
    standard = [replace(e, translation=rows[author_key(e)].pop(0)) for e in benchmark.standard]
    variants = [replace(v, translation=rows[author_key(v)].pop(0)) for v in benchmark.variants]
    return replace(benchmark, standard=tuple(standard), variants=tuple(variants), notes=notes)
