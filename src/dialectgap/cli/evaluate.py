"""`dialectgap evaluate`."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import print_json, safe_lines, tell
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.cli.gate import GateDialects, MaxGap, MinAccuracy, print_results
from dialectgap.errors import InputError, counted, printable
from dialectgap.rewriters.translators.options import Translate
from dialectgap.systems.model import Model

if TYPE_CHECKING:
    from dialectgap.evaluation.cost import Cost
    from dialectgap.systems.opening import SystemLike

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
    precision: Annotated[
        float | None,
        Option(metavar="POINTS", help="Stop once the gap is known to within so many points."),
    ] = None,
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
    metric: systems.MetricName = None,
    scorer: systems.ScorerName = None,
    judge: systems.JudgeFile = None,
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
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the requests that are still needed, and send none.")
    ] = False,
    fresh: systems.Fresh = False,
    reuse: systems.Reuse = False,
    max_gap: MaxGap = None,
    min_accuracy: MinAccuracy = None,
    gate_dialects: GateDialects = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model on standard and dialect text, and the gap between them."""
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.evaluation.cost import costs
    from dialectgap.evaluation.evaluate import run_evaluation
    from dialectgap.evaluation.prepare import prepare
    from dialectgap.report.gate import Gate
    from dialectgap.runs.resuming import mark_outdated

    if not (dry_run or show_prompt):
        mark_outdated(out)
    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy, dialects=gate_dialects)
    if dry_run and gate != Gate():
        raise InputError("--dry-run measures nothing, so there is nothing for a gate to check.")
    shared = {option: model[option] for option in _ALSO_FOR_THE_TRANSLATOR if option in model}
    if translate and "engine" not in translate:
        raise InputError("The --translate-… flags need --translate ENGINE.")
    translation = Translate(**translate, **shared) if translate else None
    own = {option: value for option, value in model.items() if option not in shared}
    system, files = _system(model, own, function, predictions, match_by, tables)

    is_scored = bool(scorer or judge or metric)
    labelled = systems.has_labels(no_labels, scorer or judge)
    tables = systems.for_a_scorer(tables) if is_scored else tables
    readings = read_arguments(benchmarks, tables, files, labelled=labelled)
    evaluation = prepare(
        [reading.checked() for reading in readings],
        system,
        translate=None if show_prompt else translation,
        normalise=None if show_prompt else normalise,
        no_labels=no_labels,
        metric=metric,
        scorer=systems.scorer_from(scorer),
        judge=judge,
        name=name,
        limit=limit,
        precision=precision,
        sample_seed=sample_seed,
    )
    evaluation = replace(evaluation, gated=gate != Gate())
    for each in evaluation.benchmarks:
        gate.check_applies(each)
    if show_prompt:
        if translation or normalise:
            tell("note", "This shows the item before its translation or normalisation.")
        first = evaluation.unsampled[0]
        prompt = evaluation.systems[first.task].render((first.variants or first.standard)[0].item)
        print(safe_lines(prompt) if sys.stdout.isatty() else prompt, end="")
    elif dry_run:
        _print_costs(costs(evaluation, out, fresh=fresh, reuse=reuse), as_json=as_json)
    else:
        results = run_evaluation(evaluation, out, fresh=fresh, reuse=reuse)
        print_results(results, gate, as_json=as_json)


def _system(
    model: Given,
    own: Given,
    function: str | None,
    predictions: list[str] | None,
    match_by: Literal["text", "id", "position"] | None,
    tables: Given,
) -> "tuple[SystemLike, tuple[Path, ...]]":
    """Return the system with its files. `own` are the model's flags that no translator shares."""
    from dialectgap.systems.prediction_file import Predictions

    if predictions and function:
        raise InputError("--predictions and --function each name the system. Use one.")
    if match_by and not predictions:
        raise InputError("--match-by does not apply: there is no --predictions.")
    if predictions:
        systems.refuse_beside("--predictions", own)
        read = Predictions(
            *predictions, encoding=tables.get("encoding"), match_by=match_by or "text"
        )
        return read, read.files
    return systems.function_from(function, own) if function else Model(**model), ()


def _print_costs(found: "list[Cost]", *, as_json: bool) -> None:
    if as_json:
        print_json({"format": 1, "dry_run": list(map(asdict, found))})
        return
    for cost in found:
        requests = "at most " * (not cost.exact) + counted(cost.requests, "request")
        tokens = f"about {cost.prompt_tokens:,} prompt tokens"
        print(f"The {cost.role}, {printable(cost.name)}: {requests}, {tokens}.")
    print("Nothing was sent. Replies, and second questions after unclear ones, are not counted.")
