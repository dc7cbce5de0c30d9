"""`dialectgap translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import tell
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.rewriters.translators.options import Translate


@with_flags
def translate(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="A table with texts, and any options.")],
    engine: Annotated[Given, FlagsOf(Translate, required=("engine", "source", "target"))],
    out: Annotated[
        Path, Option(metavar="FILE", help="A .tsv, .csv, .jsonl, .parquet or .xlsx file.")
    ],
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME", help="A column to translate. Repeatable."),
    ] = None,
    tables: Annotated[Given, FlagsOf(options.TableOptions, only=("encoding",))],
) -> None:
    """Translate a table's texts, and keep its ids, labels and other columns."""
    from dialectgap.evaluation.translate_file import translate_file

    translate_file(
        file, Translate(**engine), out, columns=columns or (), encoding=tables.get("encoding")
    )
    tell("note", f"The translation is in {out}")
