"""Read the benchmarks and tables that a command's arguments name."""

from collections.abc import Sequence
from pathlib import Path

from dialectgap.cli.flags import Given
from dialectgap.cli.options import TableOptions
from dialectgap.data.catalogue import SAMPLE, read_named, read_tables
from dialectgap.data.reading import Reading
from dialectgap.errors import InputError
from dialectgap.storage.text import check_encodings


def read_arguments(
    names: list[str] | None,
    given: Given,
    other_tables: Sequence[Path | None] = (),
    *,
    need_labels: bool = True,
) -> list[Reading]:
    """Return the named benchmarks and the one in the user's tables; with neither, the sample.

    `other_tables` are the rest of the command's tables, which --encoding may also name.
    """
    tables = TableOptions(**given)
    standard, variants = tables.standard, tables.variants or []
    check_encodings(tables.encoding, [standard, *variants, *other_tables])
    if standard is None and variants:
        if variants[1:]:
            raise InputError("Several --variant files need the --standard file that they rewrite.")
        standard, variants = variants[0], []
    if standard is None:
        describing = set(given) - {"encoding", "skip_bad_rows", "accept"}
        tables.refuse(*describing, because="it describes --standard, which is missing")
        names = names or [SAMPLE]
    readings = [read_named(n, tables.skip_bad_rows, tables.accept or ()) for n in names or ()]
    if standard:
        keys = {key: value for key, value in given.items() if key not in ("standard", "variants")}
        readings.append(read_tables(standard, variants, labelled=need_labels or None, **keys))
    return readings
