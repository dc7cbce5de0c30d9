"""Read the benchmarks and tables that a command's arguments name."""

from collections.abc import Sequence
from pathlib import Path

from dialectgap.data.catalogue import SAMPLE, read_named, read_tables
from dialectgap.data.layout import PairBy
from dialectgap.data.reading import Reading
from dialectgap.errors import InputError
from dialectgap.storage.text import Encodings, check_encodings


def read_arguments(
    names: list[str] | None,
    standard: Path | None,
    variants: list[Path] | None,
    dialect_columns: list[str] | None,
    pair_by: PairBy | None,
    encoding: Encodings,
    other_tables: Sequence[Path | None] = (),
) -> list[Reading]:
    """Return the named benchmarks and the one in the user's tables; with neither, the sample.

    `other_tables` are the rest of the command's tables, which --encoding may also name.
    """
    check_encodings(encoding, [standard, *(variants or ()), *other_tables])
    if standard is None and variants:
        if variants[1:]:
            raise InputError("Several --variant files need the --standard file that they rewrite.")
        standard, variants = variants[0], None
    if standard is None:
        if dialect_columns or pair_by:
            raise InputError(
                "--dialect-column and --pair-by describe --standard, which is missing."
            )
        return [read_named(name) for name in names or [SAMPLE]]
    keys = {"dialect_columns": dialect_columns or (), "pair_by": pair_by}
    return [*map(read_named, names or ()), read_tables(standard, variants or (), encoding, **keys)]
