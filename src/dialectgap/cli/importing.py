"""`dialectgap import`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dialectgap.cli import options
from dialectgap.cli.gate import GateDialects, MaxGap, MinAccuracy, print_results


def _named(described: str, *flag: str) -> Any:
    return Option(*flag, metavar="NAME", help=described)


def import_logs(
    *,
    standard: Annotated[
        list[Path],
        Option(
            metavar="LOG", help="The standard log, or a folder or 'pattern*' of logs. Repeatable."
        ),
    ],
    variants: Annotated[
        list[str],
        Option("--variant", metavar="[DIALECT=]LOG", help="A dialect's, likewise. Repeatable."),
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder to write.")],
    metric: Annotated[
        str | None, _named("The harness's metric, Inspect's scorer or key, or a table's column.")
    ] = None,
    filter_name: Annotated[str | None, _named("The harness's filter.", "--filter")] = None,
    scorer: Annotated[str | None, _named("Inspect's scorer.")] = None,
    reducer: Annotated[str | None, _named("Inspect's reducer of epochs.")] = None,
    name: Annotated[
        str | None, _named("The system's name. [default: the model's]", "--name")
    ] = None,
    benchmark: Annotated[str | None, _named("The benchmark's name. [default: the task's]")] = None,
    id_field: Annotated[str | None, _named("The field by which items are paired.")] = None,
    source_field: Annotated[str | None, _named("The field that names an item's source.")] = None,
    dialect_field: Annotated[str | None, _named("The field that names an item's dialect.")] = None,
    text_fields: Annotated[
        list[str] | None, _named("A field with an item's text. Repeatable.", "--text-field")
    ] = None,
    encoding: Annotated[str | None, _named("The encoding of tables. [default: utf-8]")] = None,
    skip_bad_rows: Annotated[
        bool,
        Option("--skip-bad-rows", help="Leave out the items that do not pair, and count them."),
    ] = False,
    accept: Annotated[
        list[str] | None,
        Option(metavar="CHECK", help="Pass over a check that you have looked into. Repeatable."),
    ] = None,
    max_gap: MaxGap = None,
    min_accuracy: MinAccuracy = None,
    gate_dialects: GateDialects = False,
    as_json: options.Json = False,
) -> None:
    """Make a run from the logs of lm-evaluation-harness or Inspect, or from tables of scores."""
    from dialectgap.importing.importer import import_logs as run
    from dialectgap.report.gate import Gate

    gate = Gate(max_gap=max_gap, min_accuracy=min_accuracy, dialects=gate_dialects)
    results = run(
        standard,
        variants,
        out=out,
        name=name,
        benchmark=benchmark,
        metric=metric,
        filter=filter_name,
        scorer=scorer,
        reducer=reducer,
        id_field=id_field,
        source_field=source_field,
        dialect_field=dialect_field,
        text_fields=text_fields or (),
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        accept=accept or (),
    )
    print_results(results, gate, as_json=as_json)
