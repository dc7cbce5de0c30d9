"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic.dataclasses import dataclass

from dialectgap.cli.flags import FlagsOf, Given
from dialectgap.data.layout import Kind, PairBy
from dialectgap.options import CONFIG, Flag, Options
from dialectgap.tasks.choice import GoldForm
from dialectgap.tasks.matching import Match

BENCHMARK_HELP = "sample (the default), another name from `data list`, or a TOML file."

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


@dataclass(frozen=True, kw_only=True, config=CONFIG)
class TableOptions(Options):
    """The user's own tables, and how a benchmark's rows are read."""

    standard: Annotated[Path | None, Flag("FILE", "A table of standard examples.")] = None
    variants: Annotated[
        list[Path] | None, Flag("FILE", "A table of their variants. Repeatable.", "--variant")
    ] = None
    dialect_columns: Annotated[
        list[str] | None,
        Flag(
            "NAME",
            "A column of --standard that holds one dialect's rewrites. Repeatable.",
            "--dialect-column",
        ),
    ] = None
    task: Annotated[
        Kind | None, Flag(None, "Fixed labels, multiple choice or open answers. [default: label]")
    ] = None
    text_columns: Annotated[
        list[str] | None, Flag("NAME", "A column with a text. Repeatable.", "--text-column")
    ] = None
    label_column: Annotated[str | None, Flag("NAME", "The column with the gold answer.")] = None
    choice_columns: Annotated[
        list[str] | None,
        Flag("NAME", "A column with an option, or with all. Repeatable.", "--choice-column"),
    ] = None
    gold: Annotated[GoldForm | None, Flag(None, "How the label column names the right option.")] = (
        None
    )
    match: Annotated[Match | None, Flag(None, "How an open answer is compared.")] = None
    pair_by: Annotated[
        PairBy | None,
        Flag(None, "How variants find their standard rows. [default: id, else text]"),
    ] = None
    encoding: Annotated[
        list[str] | None,
        Flag("[FILE=]NAME", "The encoding of one table, or of all. Repeatable. [default: utf-8]"),
    ] = None
    skip_bad_rows: Annotated[
        bool, Flag(None, "Leave out the pairs that are in error, and count them.")
    ] = False
    accept: Annotated[
        list[str] | None,
        Flag("CHECK", "Turn a check's doubt, which you have looked into, into a note. Repeatable."),
    ] = None


Tables = Annotated[Given, FlagsOf(TableOptions)]
