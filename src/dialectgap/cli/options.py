"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

BENCHMARK_HELP = "sample (the default), another name from `data list`, or a TOML file."

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Standard = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of standard examples.")
]
Variants = Annotated[
    list[Path] | None,
    typer.Option("--variant", metavar="FILE", help="A table of their variants. Repeatable."),
]
DialectColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--dialect-column",
        metavar="NAME",
        help="A column of --standard that holds one dialect's rewrites. Repeatable.",
    ),
]
PairBy = Annotated[
    Literal["id", "text", "position"] | None,
    typer.Option(help="How variants find their standard rows. [default: id, else text]"),
]
Encoding = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[FILE=]NAME",
        help="The encoding of one table, or of all. Repeatable. [default: utf-8]",
    ),
]
