"""`dialectgap evaluate`."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from dialectgap.cli import options
from dialectgap.cli.console import out as terminal
from dialectgap.cli.console import tell
from dialectgap.cli.gate import MaxGap, MinAccuracy, enforce
from dialectgap.errors import InputError
from dialectgap.rewriters.translators.options import Translate
from dialectgap.systems.model import DEFAULT_MODEL, Answer, Dtype, Model


def _text(metavar: str, description: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=description)


def evaluate(
    context: typer.Context,
    benchmarks: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BENCHMARK]...",
            help=options.BENCHMARK_HELP,
        ),
    ] = None,
    standard: options.Standard = None,
    variants: options.Variants = None,
    dialect_columns: options.DialectColumns = None,
    pair_by: options.PairBy = None,
    encoding: options.Encoding = None,
    limit: Annotated[int | None, _text("N", "Use a sample of N source sentences.")] = None,
    sample_seed: Annotated[int, _text("N", "The seed of that sample.")] = 0,
    model: Annotated[
        str | None, _text("NAME_OR_FOLDER", f"The model. [default: {DEFAULT_MODEL}]")
    ] = None,
    predictions: Annotated[
        list[Path] | None, _text("FILE", "A table of predictions, in place of a model. Repeatable.")
    ] = None,
    model_labels: Annotated[
        str | None, _text("A,B,C", "What a classifier's outputs mean, in its own order.")
    ] = None,
    revision: Annotated[str | None, _text("REF", "A branch, tag or commit on the Hub.")] = None,
    max_length: Annotated[int | None, _text("N", "Cut inputs to N tokens.")] = None,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Load weights that are not safetensors.")
    ] = False,
    prompt: Annotated[str | None, _text("NAME_OR_FILE", "An LLM's prompt.")] = None,
    answer: Annotated[
        Answer | None, Option(help="Score each label's answer, or generate a reply and parse it.")
    ] = None,
    chat_template: Annotated[
        bool | None, Option(help="Override the prompt's use of the model's chat template.")
    ] = None,
    max_new_tokens: Annotated[int | None, _text("N", "The longest reply.")] = None,
    temperature: Annotated[float | None, _text("T", "0 is greedy decoding.")] = None,
    seed: Annotated[int | None, _text("N", "The seed for sampled replies.")] = None,
    show_prompt: Annotated[
        bool, Option("--show-prompt", help="Print what an LLM would get for one item, and stop.")
    ] = False,
    base_url: Annotated[str | None, _text("URL", "An OpenAI-compatible server.")] = None,
    api_key_env: Annotated[
        str | None, _text("NAME", "The environment variable that holds its key.")
    ] = None,
    concurrency: Annotated[int, _text("N", "Requests at a time.")] = Model.concurrency,
    timeout: Annotated[float, _text("SECONDS", "The wait for one request.")] = Model.timeout,
    retries: Annotated[int, _text("N", "Further tries of a failed request.")] = Model.retries,
    translate: Annotated[
        str | None, _text("ENGINE", "Translate first: released, apertium, or a model's name.")
    ] = None,
    translate_from: Annotated[
        str | None, _text("LANG", "The texts' language. [default: the benchmark's]")
    ] = None,
    translate_to: Annotated[
        str | None, _text("LANG", "A language, or with an LLM `standard`. [default: en]")
    ] = None,
    translate_base_url: Annotated[str | None, _text("URL", "The translating LLM's server.")] = None,
    translate_api_key_env: Annotated[
        str | None, _text("NAME", "The environment variable that holds its key.")
    ] = None,
    translate_max_new_tokens: Annotated[int | None, _text("N", "The longest translation.")] = None,
    device: Annotated[str | None, _text("NAME", "cpu, cuda, cuda:N or mps.")] = None,
    device_map: Annotated[str | None, _text("auto", "Spread a model over several GPUs.")] = None,
    dtype: Annotated[Dtype | None, Option(help="The precision. [default: by device]")] = None,
    batch_size: Annotated[int | None, _text("N", "Items a batch. [default: by length]")] = None,
    out: Annotated[Path | None, _text("DIR", "The run folder. [default: under runs/]")] = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Set the saved answers aside and ask again.")
    ] = False,
    max_gap: MaxGap = None,
    min_accuracy: MinAccuracy = None,
    as_json: options.Json = False,
) -> None:
    """Measure a model's accuracy on standard and dialect text, and the gap between them."""
    from dialectgap.analysis.gate import Gate
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.evaluation.evaluate import evaluate as run
    from dialectgap.report.terminal import WIDTH, result_view
    from dialectgap.systems.opening import SystemLike, render_prompt
    from dialectgap.systems.prediction_file import Predictions

    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy)
    translation = _translation(context.params)
    flags = {f.name: context.params[f.name] for f in fields(Model) if f.name in context.params}
    labels = None if model_labels is None else tuple(model_labels.split(","))
    system: SystemLike = Model(DEFAULT_MODEL if model is None else model, labels=labels, **flags)
    if predictions:
        if model or system != Model(device=device, allow_pickle=allow_pickle):
            raise InputError("--predictions takes the place of --model and its options. Use one.")
        system = Predictions(*predictions, encoding=encoding)
    elif base_url and not model:
        raise InputError("--base-url needs --model, the model's name on that server.")

    chosen = [
        reading.checked()
        for reading in read_arguments(
            benchmarks, standard, variants, dialect_columns, pair_by, encoding, predictions or ()
        )
    ]
    if show_prompt:
        if translation:
            tell("note", "This shows the item before its translation.")
        print(render_prompt(system, chosen[0]), end="")
        return
    results = run(
        chosen,
        system,
        translate=translation,
        limit=limit,
        sample_seed=sample_seed,
        out=out,
        fresh=fresh,
    )
    if not as_json:
        for result in results:
            terminal.print(result_view(result), "", sep="\n", width=min(terminal.width, WIDTH))
    tell("note", f"The run is in {results.folder}")
    enforce(gate, results, results.to_dict() if as_json else None)


def _translation(flags: dict[str, Any]) -> Translate | None:
    names = {"from": "source", "to": "target"}
    given = {
        flag.removeprefix("translate_"): value
        for flag, value in flags.items()
        if flag.startswith("translate_") and value is not None
    }
    if flags["translate"] is None:
        if given:
            raise InputError(
                f"--translate-{min(given).replace('_', '-')} needs --translate ENGINE."
            )
        return None
    return Translate(
        flags["translate"],
        device=flags["device"],
        allow_pickle=flags["allow_pickle"],
        **{names.get(flag, flag): value for flag, value in given.items()},
    )
