"""The flags that name a system, which several commands share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dialectgap.cli.flags import FlagsOf, Given
from dialectgap.errors import InputError
from dialectgap.systems.model import Model

if TYPE_CHECKING:
    from dialectgap.systems.function import FunctionLike

ModelFlags = Annotated[Given, FlagsOf(Model)]
FunctionName = Annotated[
    str | None,
    Option(
        metavar="MODULE:NAME",
        help="A Python function or a scikit-learn classifier, in place of a model. With "
        "--batch-size, the function takes lists.",
    ),
]
Name = Annotated[str | None, Option("--name", metavar="NAME", help="What results call the system.")]
Limit = Annotated[int | None, Option(metavar="N", help="Use a sample of N source sentences.")]
NoLabels = Annotated[
    bool,
    Option("--no-labels", help="Use no gold labels, and measure how often the answer changes."),
]
Fresh = Annotated[bool, Option("--fresh", help="Set the saved answers aside and ask again.")]
Reuse = Annotated[
    bool,
    Option("--reuse", help="Use a function's or a server's saved answers, and do not ask again."),
]

ONE_SYSTEM = "--predictions or --function takes the place of --model and its options. Use one."


def function_from(name: str, model: Given) -> "FunctionLike":
    """Return what `--function` names. Raises InputError if there is a model's flag besides."""
    from dialectgap.systems.batched import Batched
    from dialectgap.systems.function import import_function

    if model.keys() - {"batch_size"}:
        raise InputError(ONE_SYSTEM)
    function = import_function(name)
    if (size := Model(**model).batch_size) is None:
        return function
    return replace(function if isinstance(function, Batched) else Batched(function), size=size)
