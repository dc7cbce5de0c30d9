"""`dialectgap simulate`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import out as terminal
from dialectgap.cli.console import tell
from dialectgap.cli.flags import FlagsOf, Given, with_flags
from dialectgap.errors import InputError, counted, printable

_TABLE_FLAGS = [
    name
    for name in options.TableOptions.flags()
    if name not in ("variants", "dialect_columns", "pair_by", "references", "languages")
]
_EXAMPLES, _LONGEST_SHOWN = 3, 200


@with_flags
def simulate(
    *,
    benchmark: Annotated[
        str | None,
        Argument(
            metavar="[BENCHMARK]", help="The test set: a name from `data list`, or a TOML file."
        ),
    ] = None,
    like: Annotated[
        str,
        Option(
            metavar="SET_OR_FIX",
            help="The dialects to imitate: a name from `data list`, a TOML file or a fix's folder.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the new benchmark.")],
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other rewrites.")] = 0,
    rewrite_only: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Rewrite only this, such as premise or options. Repeatable."),
    ] = None,
    tables: Annotated[Given, FlagsOf(options.TableOptions, only=_TABLE_FLAGS)],
) -> None:
    """Rewrite a standard test set in simulated dialect, so that `evaluate` forecasts its gap."""
    from dialectgap.adapting.simulate import simulate as run
    from dialectgap.cli.benchmarks import read_arguments
    from dialectgap.data.export import LAYOUT

    if (benchmark is None) == ("standard" not in tables):
        raise InputError("Name the test set once: as a benchmark, or as --standard.")
    [reading] = read_arguments([benchmark] if benchmark else None, tables)
    made = run(reading.checked(), like=like, out=out, seed=seed, rewrite_only=rewrite_only or ())
    dialects = ", ".join(dict.fromkeys(variant.dialect for variant in made.variants))
    lines = [f"Wrote {out / LAYOUT}: {counted(len(made.standard), 'item')}, in {dialects}."]
    lines.append(made.notes[0])
    changed = [v for v in made.variants if v.texts != made.standard[v.standard].texts]
    for variant in changed[:: len(changed) // _EXAMPLES + 1]:
        sides = zip(made.standard[variant.standard].texts, variant.texts, strict=True)
        old, new = next(both for both in sides if both[0] != both[1])
        width = max(len("Standard"), len(variant.dialect))
        lines.append("")
        for name, text in ("Standard", old), (variant.dialect, new):
            more = "…" if text[_LONGEST_SHOWN:] else ""
            lines.append(f"{name:{width}}  {' '.join(text[:_LONGEST_SHOWN].split())}{more}")
    terminal.print("\n".join(map(printable, lines)), soft_wrap=True)
    command = shlex.join(["dialectgap", "evaluate", str(out / LAYOUT)])
    tell("note", f"For a forecast of the gap, name your model after: {command}")
