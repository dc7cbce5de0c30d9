"""`dialectgap translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import tell
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.errors import InputError
from dialectgap.rewriters.translators.options import Translate


@with_flags
def translate(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="A table with texts, and any options.")],
    engine: Annotated[Given, FlagsOf(Translate, required=("engine",))],
    out: Annotated[
        Path, Option(metavar="FILE", help="A .tsv, .csv, .jsonl, .parquet or .xlsx file.")
    ],
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME", help="A column to translate. Repeatable."),
    ] = None,
    tables: Annotated[Given, FlagsOf(options.TableOptions, only=("encoding",))],
    fresh: systems.Fresh = False,
    reuse: systems.Reuse = False,
) -> None:
    """Translate a table's texts, and keep its ids, labels and other columns."""
    from dialectgap.evaluation.translate_file import translate_file

    chosen = Translate(**engine)
    if not chosen.is_normaliser and not {"source", "target"} <= engine.keys():
        raise InputError("Name both languages, with --from and --to.")
    translate_file(
        file,
        chosen,
        out,
        columns=columns or (),
        encoding=tables.get("encoding"),
        fresh=fresh,
        reuse=reuse,
    )
    tell("note", f"The translation is in {out}")
