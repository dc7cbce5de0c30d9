"""`dialectgap explain`."""

from pathlib import Path
from typing import Annotated

import typer

from dialectgap.cli import options
from dialectgap.cli.console import print_json, show


def explain(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `evaluate` wrote.")],
    device: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="cpu, cuda, cuda:N or mps. [default: the run's]"),
    ] = None,
    allow_pickle: Annotated[
        bool, typer.Option("--allow-pickle", help="Load weights that are not safetensors.")
    ] = False,
    api_key_env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Let the run's server have this key again. Repeatable."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Find the edits that break answers: put each back into standard form and ask again."""
    from dialectgap.evaluation.explain import explain as explain_run
    from dialectgap.report.explanation import explanation_view

    explanations = explain_run(
        run, device=device, allow_pickle=allow_pickle, api_key_env=api_key_env or ()
    )
    if as_json:
        print_json(explanations.to_dict())
    else:
        show(map(explanation_view, explanations))
