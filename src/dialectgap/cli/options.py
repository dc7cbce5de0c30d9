"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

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
    str | None, typer.Option(metavar="NAME", help="The tables' encoding. [default: utf-8]")
]
