"""The flags that name a system, which several commands share."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
MetricName = Annotated[
    str | None, Option(metavar="chrf|bleu", help="How generated text is scored. [default: chrf]")
]
ScorerName = Annotated[
    str | None,
    Option(metavar="MODULE:NAME", help="A function of an item, a reply and the gold: 0 to 1."),
]
JudgeFile = Annotated[
    Path | None, Option(metavar="FILE", help="A TOML file with a model, a rubric and a scale.")
]
Fresh = Annotated[bool, Option("--fresh", help="Set the saved answers aside and ask again.")]
Reuse = Annotated[
    bool,
    Option("--reuse", help="Use a function's or a server's saved answers, and do not ask again."),
]


def refuse_beside(system: str, options: Iterable[str]) -> None:
    """Raise InputError if a model's options are given beside the flag of another system."""
    if flags := ", ".join(map(Model.flag, options)):
        raise InputError(f"{system} takes the place of --model and its options. Leave out {flags}.")


def scorer_from(name: str | None) -> Any:
    """Return what `--scorer` names, if it is given. Raises InputError if there is no such thing."""
    from dialectgap.systems.function import import_function

    return import_function(name, "--scorer") if name else None


def has_labels(no_labels: bool, scorer: object) -> bool | None:
    """Tell whether the user's tables have gold answers, or return None if they need not."""
    return False if no_labels else None if scorer else True


def for_a_scorer(tables: Given) -> Given:
    """Return the flags of the user's tables, with the task that a scorer implies."""
    is_open = "standard" in tables and not tables.keys() & {"task", "match", "decimal"}
    return {**tables, "task": "text"} if is_open else tables


def function_from(name: str, model: Given) -> "FunctionLike":
    """Return what `--function` names. Raises InputError if there is a model's flag besides."""
    from dialectgap.systems.batched import Batched
    from dialectgap.systems.function import import_function

    refuse_beside("--function", (option for option in model if option != "batch_size"))
    function = import_function(name)
    if (size := Model(**model).batch_size) is None:
        return function
    return replace(function if isinstance(function, Batched) else Batched(function), size=size)
