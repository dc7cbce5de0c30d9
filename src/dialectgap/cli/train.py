"""`dialectgap train`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from dialectgap.cli import options
from dialectgap.cli.console import print_json
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.errors import counted
from dialectgap.training.options import Training


@with_flags
def train(
    training: Annotated[Given, FlagsOf(Training, required=("model", "data"))],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write or resume.")],
    as_json: options.Json = False,
) -> None:
    """Fine-tune an encoder into a folder that `evaluate --model` loads."""
    from dialectgap.training import finetune
    from dialectgap.training.output import is_main_process

    if not is_main_process():
        logging.getLogger("dialectgap").setLevel(logging.ERROR)
    result = finetune.train(Training(**training), out)
    if not is_main_process():
        return
    if as_json:
        print_json({"format": 1, "model": str(out), **result.model_dump()})
    else:
        print(
            f"{out}: kept step {result.best_step:,} of {result.steps:,}, with an accuracy of "
            f"{result.dev_accuracy:.1f}% on {counted(result.dev_rows, 'development row')}."
        )
