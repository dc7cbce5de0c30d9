"""`dialectgap explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import print_json, show
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.errors import InputError
from dialectgap.rewriters.translators.options import Translate
from dialectgap.systems.model import Model

_MODEL = ("batch_size", "device", "allow_pickle", "base_url")
_TRANSLATE = ("base_url", "api_key_env")


@with_flags
def explain(
    *,
    run: Annotated[Path, Argument(metavar="RUN", help="A folder that `evaluate` wrote.")],
    function: systems.FunctionName = None,
    model: Annotated[Given, FlagsOf(Model, only=_MODEL)],
    api_key_env: Annotated[
        list[str] | None, Option(metavar="NAME", help="The variable with that server's key.")
    ] = None,
    translate: Annotated[Given, FlagsOf(Translate, only=_TRANSLATE, prefix="--translate")],
    fresh: systems.Fresh = False,
    reuse: systems.Reuse = False,
    as_json: options.Json = False,
) -> None:
    """Find the edits that break answers: put each back into standard form and ask again."""
    from dialectgap.evaluation.explain import explain as explain_run
    from dialectgap.report.explanation import explanation_view

    batches = {"batch_size": model.pop("batch_size")} if "batch_size" in model else {}
    if batches and not function:
        raise InputError("--batch-size does not apply: there is no --function.")
    system = systems.function_from(function, batches) if function else None
    translating = {f"translate_{option}": value for option, value in translate.items()}
    explanations = explain_run(
        run, system, api_key_env=api_key_env or (), **model, **translating, fresh=fresh, reuse=reuse
    )
    if as_json:
        print_json(explanations.to_dict())
    else:
        show(map(explanation_view, explanations))
