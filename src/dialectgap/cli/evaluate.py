"""`dialectgap evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import safe_lines, tell
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.cli.gate import GateDialects, MaxGap, MinAccuracy, print_results
from dialectgap.errors import InputError
from dialectgap.rewriters.translators.options import Translate
from dialectgap.systems.model import Model

_SERVER = ("base_url", "api_key_env", "request_options")
_TRANSLATE = ("engine", "source", "target", "max_new_tokens", *_SERVER)
_ALSO_FOR_THE_TRANSLATOR = ("device", "allow_pickle")


@with_flags
def evaluate(
    *,
    benchmarks: Annotated[
        list[str] | None,
        Argument(metavar="[BENCHMARK]...", help=options.BENCHMARK_HELP),
    ] = None,
    tables: options.Tables,
    no_labels: systems.NoLabels = False,
    limit: systems.Limit = None,
    sample_seed: Annotated[int, Option(metavar="N", help="The seed of that sample.")] = 0,
    model: systems.ModelFlags,
    predictions: Annotated[
        list[str] | None,
        Option(
            metavar="[DIALECT=]FILE",
            help="A table of predictions, in place of a model. Repeatable.",
        ),
    ] = None,
    match_by: Annotated[
        Literal["text", "id", "position"] | None,
        Option(help="How the predictions find their items. [default: text]"),
    ] = None,
    function: systems.FunctionName = None,
    name: systems.Name = None,
    show_prompt: Annotated[
        bool, Option("--show-prompt", help="Print an item's prompt or hypotheses, and stop.")
    ] = False,
    normalise: Annotated[
        Path | None,
        Option(metavar="DIR", help="First rewrite the texts with a normaliser from `adapt`."),
    ] = None,
    translate: Annotated[Given, FlagsOf(Translate, only=_TRANSLATE, prefix="--translate")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder. [default: under runs/]")
    ] = None,
    fresh: systems.Fresh = False,
    reuse: systems.Reuse = False,
    max_gap: MaxGap = None,
    min_accuracy: MinAccuracy = None,
    gate_dialects: GateDialects = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model's accuracy on standard and dialect text, and the gap between them."""
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.evaluation.evaluate import evaluate as run
    from dialectgap.report.gate import Gate
    from dialectgap.systems.opening import SystemLike, as_posed, open_system
    from dialectgap.systems.prediction_file import Predictions

    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy, dialects=gate_dialects)
    shared = {option: model[option] for option in _ALSO_FOR_THE_TRANSLATOR if option in model}
    if translate and "engine" not in translate:
        raise InputError("The --translate-… flags need --translate ENGINE.")
    translation = Translate(**translate, **shared) if translate else None
    system: SystemLike = Model(**model)
    own = {option: value for option, value in model.items() if option not in shared}
    if predictions and (own or function):
        raise InputError(systems.ONE_SYSTEM)
    if match_by and not predictions:
        raise InputError("--match-by does not apply: there is no --predictions.")
    files: tuple[Path, ...] = ()
    if predictions:
        encoding = tables.get("encoding")
        system = Predictions(*predictions, encoding=encoding, match_by=match_by or "text")
        files = system.files
    elif function:
        system = systems.function_from(function, own)

    readings = read_arguments(benchmarks, tables, files, labelled=not no_labels)
    chosen = [reading.checked() for reading in readings]
    for each in chosen:
        gate.check_applies(as_posed(each.without_labels() if no_labels else each, system))
    if show_prompt:
        if translation or normalise:
            tell("note", "This shows the item before its translation or normalisation.")
        example = (chosen[0].variants or chosen[0].standard)[0]
        prompt = open_system(system, chosen[0].task).render(example.item)
        print(safe_lines(prompt) if sys.stdout.isatty() else prompt, end="")
        return

    results = run(
        chosen,
        system,
        translate=translation,
        normalise=normalise,
        no_labels=no_labels,
        name=name,
        limit=limit,
        sample_seed=sample_seed,
        out=out,
        fresh=fresh,
        reuse=reuse,
    )
    print_results(results, gate, as_json=as_json)
