"""`dialectgap adapt`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dialectgap.cli import options, systems
from dialectgap.cli.console import print_json, show, tell
from dialectgap.cli.flags import Given, with_flags
from dialectgap.errors import InputError
from dialectgap.systems.model import Model

if TYPE_CHECKING:
    from dialectgap.evaluation.prepare import BenchmarkLike

_FOR_ANY_BENCHMARK = {"encoding", "skip_bad_rows", "accept"}


@with_flags
def adapt(
    *,
    benchmark: Annotated[
        str | None,
        Argument(metavar="[BENCHMARK]", help="The pairs: a name from `data list`, or a TOML file."),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the fix.")],
    tables: options.Tables,
    dialect_text: Annotated[
        list[str] | None,
        Option(
            metavar="[DIALECT=]FILE",
            help="With no pairs: messages to learn from, one on each line, or in a table's "
            "column `message`, `text` or --text-column. Repeatable.",
        ),
    ] = None,
    standard_text: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="More standard sentences, one on each line. --dialect-text needs them, and "
            "takes a table too.",
        ),
    ] = None,
    licence: Annotated[
        str | None, Option(metavar="TEXT", help="The licence of your data, for the fix's card.")
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(
            metavar="BENCHMARK|FILE",
            help="Labelled pairs to measure the fix on: a benchmark, or a table with "
            "--dialect-column. Or repeat it: the standard table, then those of its variants.",
        ),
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
    no_labels: systems.NoLabels = False,
    metric: systems.MetricName = None,
    scorer: systems.ScorerName = None,
    judge: systems.JudgeFile = None,
    name: systems.Name = None,
    limit: systems.Limit = None,
    fresh: systems.Fresh = False,
    reuse: systems.Reuse = False,
    as_json: options.Json = False,
) -> None:
    """Learn a fix from pairs or from messages. With a system, measure whether it helps."""
    from dialectgap.adapting.adapt import adapt as run
    from dialectgap.adapting.raw_text import read_messages
    from dialectgap.report.adaptation import adaptation_view
    from dialectgap.systems.join import dialect_and_file

    if sum(map(bool, (benchmark, "standard" in tables, dialect_text))) != 1:
        raise InputError(
            "Name what to learn from once: a benchmark, --standard and --variant, or "
            "--dialect-text, repeated for each file."
        )
    system = systems.function_from(function, model) if function else None
    tables = systems.for_a_scorer(tables) if scorer or judge or metric else tables
    labelled = systems.has_labels(no_labels, scorer or judge)
    files = [
        ((d or "").strip(), f.expanduser()) for d, f in map(dialect_and_file, dialect_text or [])
    ]
    paths = [file for _, file in files]
    pairs, test_set = _read_data(benchmark, test or [], tables, standard_text, paths, labelled)
    messages: dict[str, list[str]] = {}
    for dialect, file in files:
        own = read_messages(file, tables.get("encoding"), tables.get("text_columns", ()))
        messages.setdefault(dialect, []).extend(own)
    found = run(
        None if files else pairs,
        Model(**model) if model and system is None else system,
        out=out,
        test=test_set,
        folds=folds,
        no_labels=no_labels,
        metric=metric,
        scorer=systems.scorer_from(scorer),
        judge=judge,
        dialect_text=messages or None,
        standard_text=(pairs if files else standard_text) or (),
        encoding=tables.get("encoding"),
        distil=distil,
        epochs=epochs,
        curve=curve,
        licence=licence,
        name=name,
        limit=limit,
        fresh=fresh,
        reuse=reuse,
    )
    if as_json:
        print_json(found.to_dict())
    else:
        show([adaptation_view(found)])
    flags = ["--model", found.model] if found.model else []
    use = f" To use it: {shlex.join([*flags, '--normalise', str(out)])}"
    tell("note", f"The fix is in {out}.{use if found.recommended or not found.gain else ''}")


def _read_data(
    name: str | None,
    test: list[str],
    flags: Given,
    standard_text: Path | None,
    messages: list[Path],
    labelled: bool | None,
) -> tuple["BenchmarkLike | None", "BenchmarkLike | None"]:
    """Return the pairs and the test set. The flags on columns describe the tables of both.

    With files of dialect messages, the standard text's table takes the place of the pairs.
    """
    from dialectgap.adapting.inputs import read_pairs, refuse_too_many_rows
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.data.catalogue import NAMES, read_named
    from dialectgap.data.layout import Part
    from dialectgap.storage.tables import plain_sentences
    from dialectgap.storage.text import check_encodings, encoding_of

    lenient = flags.get("skip_bad_rows", False), flags.get("accept", ())
    files = [Path(each) for each in test]
    tables = files if any(f.is_file() and f.suffix.lower() != ".toml" for f in files) else []
    if test[1:] and not tables:
        raise InputError("--test takes one benchmark, or else tables: the standard one first.")
    own = [*filter(None, [flags.get("standard")]), *flags.get("variants", ())]
    others = [standard_text, *messages, *own, *tables]
    check_encodings(flags.get("encoding"), others)

    def read(paths: list[Path], *, need_labels: bool) -> "BenchmarkLike":
        given = {**flags, "standard": paths[0], "variants": paths[1:]}
        # --text-column may be meant for a table of messages, beside plain standard text.
        is_standard_text = messages and not need_labels
        is_plain = is_standard_text and plain_sentences(paths[0], flags.get("encoding"))
        given |= {"text_columns": ()} if is_plain else {}
        if tables and (paths[1:] or is_standard_text):
            given.pop("dialect_columns", None)
        if tables and not need_labels and "task" not in flags:
            given.pop("label_column", None)
        has_labels = labelled if need_labels or not labelled else None
        return read_arguments(None, given, others, labelled=has_labels)[0].checked()

    pairs: BenchmarkLike | None
    if messages:
        if own:
            raise InputError("--variant does not apply: --dialect-text learns without pairs.")
        pairs = standard_text and read([standard_text], need_labels=False)
    elif name is None:
        first, *rest = (Part(file=f, encoding=encoding_of(f, flags.get("encoding"))) for f in own)
        refuse_too_many_rows(first, rest, flags.get("dialect_columns", ()))
        pairs = read(own, need_labels=False)
    elif flags.keys() - _FOR_ANY_BENCHMARK and (own or not tables):
        raise InputError(f"The flags for tables do not apply to {name}, which is a benchmark.")
    else:  # A built-in set goes by name, so that its own splits are used.
        pairs = name if name in NAMES else read_pairs(name, *lenient)
    if tables:
        return pairs, read(tables, need_labels=True)
    return pairs, read_named(test[0], *lenient).checked() if test else None
