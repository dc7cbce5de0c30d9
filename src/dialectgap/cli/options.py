"""Options that several commands share."""

from typing import Annotated

import typer

from dialectgap.cli.flags import FlagsOf, Given
from dialectgap.data.options import TableOptions as TableOptions

BENCHMARK_HELP = "sample (the default), another name from `data list`, or a TOML file."

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Tables = Annotated[Given, FlagsOf(TableOptions, only=tuple(TableOptions.flags()))]
