"""`dialectgap adapt`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import print_json, show, tell
from dialectgap.cli.flags import with_flags
from dialectgap.errors import InputError
from dialectgap.systems.model import Model


@with_flags
def adapt(
    *,
    benchmark: Annotated[
        str | None,
        Argument(metavar="[BENCHMARK]", help="The pairs: a name from `data list`, or a TOML file."),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the fix.")],
    tables: options.Tables,
    standard_text: Annotated[
        Path | None,
        Option(metavar="FILE", help="More standard sentences, one on each line, as vocabulary."),
    ] = None,
    licence: Annotated[
        str | None, Option(metavar="TEXT", help="The licence of your data, for the fix's card.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="BENCHMARK", help="Labelled pairs to measure the fix on.")
    ] = None,
    folds: Annotated[
        int | None,
        Option(metavar="N", help="Cross-validate in N parts. [default: 5, with no test set]"),
    ] = None,
    curve: Annotated[
        bool, Option("--curve", help="Also measure the gain from 50, 100, 200… pairs.")
    ] = False,
    distil: Annotated[
        bool, Option("--distil", help="Also fine-tune a copy of the classifier, into DIR/model.")
    ] = False,
    epochs: Annotated[
        float | None, Option(metavar="N", help="For --distil: passes over the pairs.")
    ] = None,
    model: systems.ModelFlags,
    function: systems.FunctionName = None,
    name: systems.Name = None,
    limit: systems.Limit = None,
    fresh: systems.Fresh = False,
    as_json: options.Json = False,
) -> None:
    """Learn a fix from sentence pairs. With --model or --function, measure whether it helps."""
    from dialectgap.adapting.adapt import adapt as run
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.data.catalogue import NAMES, read_named
    from dialectgap.evaluation.evaluate import BenchmarkLike
    from dialectgap.report.adaptation import adaptation_view

    if (benchmark is None) == ("standard" not in tables):
        raise InputError("Name the pairs once: as a benchmark, or as --standard and --variant.")
    system = systems.function_from(function, model) if function else None
    pairs: BenchmarkLike
    if benchmark in NAMES and tables.keys() <= {"encoding", "skip_bad_rows", "accept"}:
        pairs = benchmark  # By name, so that its own splits are used.
    else:
        names = None if benchmark is None else [benchmark]
        [reading] = read_arguments(names, tables, [standard_text], need_labels=False)
        pairs = reading.checked()
    lenient = tables.get("skip_bad_rows", False), tables.get("accept", ())
    found = run(
        pairs,
        Model(**model) if model and system is None else system,
        out=out,
        test=None if test is None else read_named(test, *lenient).checked(),
        folds=folds,
        standard_text=standard_text or (),
        encoding=tables.get("encoding"),
        distil=distil,
        epochs=epochs,
        curve=curve,
        licence=licence,
        name=name,
        limit=limit,
        fresh=fresh,
    )
    if as_json:
        print_json(found.to_dict())
    else:
        show([adaptation_view(found)])
    flags = ["--model", found.model] if found.model else []
    use = f" To use it: {shlex.join([*flags, '--normalise', str(out)])}"
    tell("note", f"The fix is in {out}.{use if found.recommended or not found.gain else ''}")
