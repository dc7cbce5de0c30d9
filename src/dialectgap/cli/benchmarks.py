"""Turn the arguments that name benchmarks into their readings."""

from pathlib import Path

from dialectgap.data.catalogue import SAMPLE, files_layout, read_named
from dialectgap.data.layout import PairBy
from dialectgap.data.reading import Reading, read
from dialectgap.errors import InputError


def read_arguments(
    names: list[str] | None,
    standard: Path | None,
    variants: list[Path] | None,
    dialect_columns: list[str] | None,
    pair_by: PairBy | None,
    encoding: str | None,
) -> list[Reading]:
    """Return the named benchmarks and the one in the user's tables; with neither, the sample."""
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
    layout = files_layout(
        standard,
        variants or (),
        dialect_columns=dialect_columns or (),
        pair_by=pair_by,
        encoding=encoding,
    )
    return [*map(read_named, names or ()), read(layout)]
