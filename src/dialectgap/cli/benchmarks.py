"""Read the benchmarks and tables that a command's arguments name."""

from collections.abc import Sequence
from pathlib import Path

from dialectgap.cli.flags import Given
from dialectgap.data.catalogue import SAMPLE, read_named, read_tables
from dialectgap.data.options import TableOptions
from dialectgap.data.reading import Reading
from dialectgap.errors import InputError
from dialectgap.storage.text import check_encodings

_FOR_ANY_BENCHMARK = {"encoding", "skip_bad_rows", "accept"}


def read_arguments(
    names: list[str] | None,
    given: Given,
    other_tables: Sequence[Path | None] = (),
    *,
    labelled: bool | None = True,
) -> list[Reading]:
    """Return the named benchmarks and the one in the user's tables; with neither, the sample.

    `other_tables` are the rest of the command's tables, which --encoding may also name. With
    `labelled` None, the user's tables show whether they have labels.
    """
    keys = dict(given)
    standard, variants = keys.pop("standard", None), keys.pop("variants", [])
    check_encodings(keys.get("encoding"), [standard, *variants, *other_tables])
    if standard is None and variants:
        if variants[1:]:
            raise InputError("Several --variant files need the --standard file that they rewrite.")
        standard, variants = variants[0], []
    if standard is None:
        for flag in sorted(map(TableOptions.flag, keys.keys() - _FOR_ANY_BENCHMARK)):
            raise InputError(f"{flag} does not apply: it describes --standard, which is missing.")
        names = names or [SAMPLE]
    skip, accept = keys.get("skip_bad_rows", False), keys.get("accept", ())
    readings = [read_named(name, skip, accept) for name in names or ()]
    if standard:
        tables = TableOptions(standard, variants, labelled=labelled, **keys)
        readings.append(read_tables(tables))
    return readings
