"""`dialectgap collect assign | status | build`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import out as terminal
from dialectgap.cli.console import print_json
from dialectgap.cli.data import print_findings, stop_at_errors
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.errors import InputError, counted, printable

app = typer.Typer(no_args_is_help=True, help="Build a new variant set with informants.")

_TABLE_FLAGS = (
    *("standard", "encoding", "task", "labels", "gold", "match", "decimal"),
    *("text_columns", "label_column", "choice_columns", "id_column", "source_column"),
    *("skip_bad_rows", "accept"),
)

CollectionFolder = Annotated[
    Path, Argument(metavar="DIR", help="The folder that `collect assign` wrote.")
]


@app.command()
@with_flags
def assign(
    *,
    informants: Annotated[
        Path, Option(metavar="FILE", help="A table with id, dialect and demographics such as age.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The collection's folder.")],
    benchmark: Annotated[
        str | None,
        Argument(metavar="[BENCHMARK]", help="A name or TOML file, whose standard side is used."),
    ] = None,
    tables: Annotated[Given, FlagsOf(options.TableOptions, only=_TABLE_FLAGS)],
    shared: Annotated[
        int, Option(metavar="N", min=0, help="Sentences that every informant gets.")
    ] = 0,
    every_dialect: Annotated[
        bool, Option("--every-dialect", help="Give every dialect every sentence.")
    ] = False,
    allocation: Annotated[
        Path | None, Option(metavar="FILE", help="Your own table of informant and source_id.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Use a sample of N source sentences.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed for sampling and shuffling.")] = 0,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The set's language. [default: the benchmark's]")
    ] = None,
    guidelines: Annotated[
        str | None,
        Option(metavar="CODE_OR_FILE", help="en, es, eu or a text file. [default: by language]"),
    ] = None,
    change_types: Annotated[
        list[str] | None,
        Option("--change-type", metavar="NAME", help="A choice in the drop-down. Repeatable."),
    ] = None,
    rewrites: Annotated[
        int, Option(metavar="N", min=1, max=20, help="Room for N rewrites of each sentence.")
    ] = 3,
    rewrite_only: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Send only this text, such as premise or options. Repeatable."),
    ] = None,
    publish_columns: Annotated[
        list[str] | None,
        Option(
            "--publish-column",
            metavar="NAME",
            help="A further column of the standard set or the informants to publish. Repeatable.",
        ),
    ] = None,
) -> None:
    """Divide a standard set's sentences among informants, and write a workbook for each."""
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.collect import assign as assigning
    from dialectgap.collect.collection import WORKBOOKS
    from dialectgap.collect.informants import Design
    from dialectgap.report.render.terminal import new_table, plain

    if (benchmark is None) == ("standard" not in tables):
        raise InputError("Name one standard set: a benchmark, or a table as --standard.")
    names = None if benchmark is None else [benchmark]
    others = informants, allocation
    [reading] = read_arguments(names, tables, others, labelled=None)
    design = Design(
        informants=informants,
        allocation=allocation,
        encoding=tables.get("encoding"),
        shared=shared,
        every_dialect=every_dialect,
        limit=limit,
        seed=seed,
        language=language,
        guidelines=guidelines,
        change_types=tuple(change_types or ()),
        rewrites=rewrites,
        rewrite_only=tuple(rewrite_only or ()),
        publish_columns=tuple(publish_columns or ()),
    )
    # The reader's own notes may quote rows and paths, so only the benchmark file's are published.
    standard = replace(reading.checked(), notes=tuple(reading.rows.layout.notes))
    collection, written = assigning.assign(standard, design, out)
    table = new_table("Informant", " Dialect", " Sentences", " Workbook")
    for i in collection.informants:
        state = "written" if i.id in written else "kept"
        table.add_row(i.id, plain(f" {i.dialect}"), f"{len(collection.rows_of(i)):,}", state)
    terminal.print(table)
    print(f"\nSend out the workbooks in {out / WORKBOOKS}, and put the returned ones there.")


@app.command()
def status(folder: CollectionFolder, as_json: options.Json = False) -> None:
    """Show each informant's progress, and the problems in their workbooks."""
    from dialectgap.collect.status import status as read_status
    from dialectgap.report.render.terminal import new_table, plain

    state = read_status(folder)
    rows = [
        {
            "id": work.informant.id,
            "dialect": work.informant.dialect,
            "sentences": len(work.assigned),
            "done": work.done,
            "rewrites": len(work.rewrites),
            "file": work.file,
        }
        for work in state.work
    ]
    if as_json:
        print_json({"format": 1, "informants": rows, "findings": list(map(asdict, state.findings))})
    else:
        table = new_table("Informant", " Dialect", " Sentences", " Done", " Rewrites")
        for row in rows:
            counts = (f"{row[key]:,}" for key in ("sentences", "done", "rewrites"))
            table.add_row(plain(str(row["id"])), plain(f" {row['dialect']}"), *counts)
        terminal.print(table, "", sep="\n")
        print_findings(state.findings)
    stop_at_errors(state.findings, "collect build")


@app.command()
def build(
    folder: CollectionFolder,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. [default: DIR/benchmark]")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier build. Edited files are set aside.")
    ] = False,
) -> None:
    """Turn the returned workbooks into a benchmark and its data card."""
    from dialectgap.collect import build as building
    from dialectgap.data.export import LAYOUT

    out = out or folder / "benchmark"
    variants = building.build(folder, out, overwrite=overwrite).variants
    dialects = counted(len({variant.dialect for variant in variants}), "dialect")
    print(f"{out / LAYOUT}: {counted(len(variants), 'pair')} in {printable(dialects)}.")
    print(f"Its data card is {out / building.CARD}.")
