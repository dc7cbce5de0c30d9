"""Turn a benchmark's name, its TOML file or a user's tables into a benchmark."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from dialectgap.data.layout import Layout, PairBy, Part, read_layout
from dialectgap.data.reading import Reading, read
from dialectgap.data.xnlivar import SETS, read_released
from dialectgap.errors import InputError, suggestion
from dialectgap.storage.files import StrPath
from dialectgap.storage.toml import validate
from dialectgap.tasks.benchmark import Benchmark

SAMPLE = "sample"
NAMES = (SAMPLE, *SETS)


def read_named(name: StrPath) -> Reading:
    """Return the reading of a built-in benchmark or of a benchmark file."""
    if name == SAMPLE:
        return read(read_layout(Path(__file__).parent / "sample" / "sample.toml"))
    if isinstance(name, str) and name in SETS:
        return read_released(name)
    path = Path(name)
    if path.suffix.lower() == ".toml":
        return read(read_layout(path))
    if path.is_file():
        raise InputError(f"{path} is not a .toml benchmark file. Pass a table as --standard.")
    raise InputError(
        f'Unknown benchmark "{name}".{suggestion(str(name), NAMES)} '
        f"Use one of {', '.join(NAMES)}, or a .toml benchmark file."
    )


def load_benchmark(name: StrPath | Benchmark) -> Benchmark:
    """Return a built-in benchmark, or the one that a TOML file describes.

    Raises InputError, naming the file and row, if it cannot be read whole.
    """
    return name if isinstance(name, Benchmark) else read_named(name).checked()


def files_layout(
    standard: StrPath,
    variants: StrPath | Sequence[StrPath] = (),
    *,
    dialect_columns: Sequence[str] = (),
    pair_by: PairBy | None = None,
    encoding: str | None = None,
) -> Layout:
    """Return the layout of tables with the usual column names."""
    files = [variants] if isinstance(variants, str | PathLike) else list(variants)
    values = {
        "name": Path(files[0] if len(files) == 1 else standard).stem or "benchmark",
        "standard": Part(file=Path(standard), encoding=encoding),
        "variants": [Part(file=Path(file), encoding=encoding) for file in files],
        "dialect_columns": dialect_columns,
        "pair_by": pair_by,
    }
    return validate(Layout, values, standard)


def read_benchmark(
    standard: StrPath,
    variants: StrPath | Sequence[StrPath] = (),
    *,
    dialect_columns: Sequence[str] = (),
    pair_by: PairBy | None = None,
    encoding: str | None = None,
) -> Benchmark:
    """Return the benchmark in a table of standard examples and tables of their variants.

    Raises InputError, naming the file and row, if they cannot be read whole and paired.
    """
    layout = files_layout(
        standard, variants, dialect_columns=dialect_columns, pair_by=pair_by, encoding=encoding
    )
    return read(layout).checked()
