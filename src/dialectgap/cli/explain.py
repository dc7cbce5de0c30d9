"""`dialectgap explain`."""

from pathlib import Path
from typing import Annotated

import typer

from dialectgap.cli import options, systems
from dialectgap.cli.console import print_json, show
from dialectgap.errors import InputError


def explain(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `evaluate` wrote.")],
    function: systems.FunctionName = None,
    batch_size: Annotated[
        int | None, typer.Option(metavar="N", help="Give --function lists of this many items.")
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="cpu, cuda, cuda:N or mps. [default: the run's]"),
    ] = None,
    allow_pickle: Annotated[
        bool, typer.Option("--allow-pickle", help="Load weights that are not safetensors.")
    ] = False,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The server that made the run.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The environment variable with its key.")
    ] = None,
    translate_base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The server that translated for the run.")
    ] = None,
    translate_api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The environment variable with its key.")
    ] = None,
    fresh: systems.Fresh = False,
    reuse: systems.Reuse = False,
    as_json: options.Json = False,
) -> None:
    """Find the edits that break answers: put each back into standard form and ask again."""
    from dialectgap.evaluation.explain import explain as explain_run
    from dialectgap.report.explanation import explanation_view

    if batch_size is not None and not function:
        raise InputError("--batch-size does not apply: there is no --function.")
    batches = {} if batch_size is None else {"batch_size": batch_size}
    system = systems.function_from(function, batches) if function else None
    explanations = explain_run(
        run,
        system,
        device=device,
        allow_pickle=allow_pickle,
        base_url=base_url,
        api_key_env=api_key_env,
        translate_base_url=translate_base_url,
        translate_api_key_env=translate_api_key_env,
        fresh=fresh,
        reuse=reuse,
    )
    if as_json:
        print_json(explanations.to_dict())
    else:
        show(map(explanation_view, explanations))
