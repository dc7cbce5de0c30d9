"""`dialectgap train`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from dialectgap.cli.console import print_json
from dialectgap.errors import InputError, counted
from dialectgap.systems.model import Dtype, flag


def train(
    context: typer.Context,
    model: Annotated[str, Option(metavar="NAME_OR_FOLDER", help="The encoder to start from.")],
    data: Annotated[
        str,
        Option(
            metavar="FILE_OR_NAME",
            help="A table, a .toml benchmark file, or mnli-en, mnli-es or mnli-eu from the Hub.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write or resume.")],
    revision: Annotated[str | None, Option(help="The model's commit, tag or branch.")] = None,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Load pickled weights, which can run code.")
    ] = False,
    dev: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Rows that choose the best checkpoint. By default, some of --data are set aside.",
        ),
    ] = None,
    encoding: Annotated[str | None, Option(help="The tables' encoding, if not UTF-8.")] = None,
    max_rows: Annotated[
        int | None, Option(help="Train on a fixed random sample of this many rows.")
    ] = None,
    benchmarks: Annotated[
        list[str] | None,
        Option(
            "--benchmark",
            metavar="FILE",
            help="A test set of your own, only checked for overlap with the data. Repeatable.",
        ),
    ] = None,
    strategy: Annotated[
        str | None,
        Option(help="For the card: model-transfer, translate-train or in-language."),
    ] = None,
    epochs: Annotated[int, Option(help="Passes over the data.")] = 10,
    learning_rate: Annotated[float, Option(help="The peak; it falls linearly to 0.")] = 1e-5,
    warmup: Annotated[float, Option(help="The share of steps over which the rate rises.")] = 0,
    batch_size: Annotated[int, Option(help="Rows in a step, over all devices together.")] = 32,
    max_length: Annotated[int, Option(help="Tokens to which a row is cut.")] = 128,
    seed: Annotated[int, Option(help="For the new head, the order, dropout and noise.")] = 23,
    eval_every: Annotated[
        int | None,
        Option(
            metavar="STEPS",
            help="Evaluate and save this often, and after every epoch. By default 5,000 steps, "
            "or a quarter of a short training.",
        ),
    ] = None,
    freeze_embeddings: Annotated[
        bool,
        Option("--freeze-embeddings", help="Leave the word embeddings alone: faster and smaller."),
    ] = False,
    noise: Annotated[
        float,
        Option(metavar="RATE", help="The share of words to misspell afresh each epoch, as 0.15."),
    ] = 0,
    device: Annotated[
        str | None, Option(metavar="cpu", help="Train on the CPU even if there is a GPU.")
    ] = None,
    dtype: Annotated[
        Dtype | None,
        Option(help="Mixed precision. By default bfloat16 on a GPU that has it, else float32."),
    ] = None,
    low_memory: Annotated[
        bool,
        Option("--low-memory", help="Recompute activations: slower, with the same result."),
    ] = False,
    json: Annotated[bool, Option("--json", help="Print the outcome as JSON.")] = False,
) -> None:
    """Fine-tune an encoder into a folder that `evaluate --model` loads."""
    from pydantic import ValidationError

    from dialectgap.training import finetune
    from dialectgap.training.folder import is_main_process
    from dialectgap.training.options import Training

    given = {name: context.params[name] for name in Training.model_fields}
    try:
        options = Training.model_validate({**given, "benchmarks": benchmarks or ()})
    except ValidationError as failure:
        error = failure.errors()[0]
        reason = error["msg"].partition(" ")[2]
        raise InputError(
            f'{flag(str(error["loc"][0]))} {reason}, not "{error["input"]}".'
        ) from None
    if not is_main_process():
        logging.getLogger("dialectgap").setLevel(logging.ERROR)
        finetune.train(options, out)
        return
    result = finetune.train(options, out)
    if json:
        print_json({"format": 1, "model": str(out), **result.model_dump()})
    else:
        print(
            f"{out}: kept step {result.best_step:,} of {result.steps:,}, with an accuracy of "
            f"{result.dev_accuracy:.1f}% on {counted(result.dev_rows, 'development row')}."
        )
