"""`dialectgap translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dialectgap.cli import options
from dialectgap.cli.console import tell


def translate(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with one or two text columns.")],
    engine: Annotated[
        str,
        Option(
            "--engine",
            metavar="ENGINE",
            help="apertium, a translation model's name or folder, or an LLM's name at --base-url.",
        ),
    ],
    source: Annotated[str, Option("--from", metavar="LANG", help="Its language, such as en.")],
    target: Annotated[
        str, Option("--to", metavar="LANG", help="The language to write. An LLM takes standard.")
    ],
    out: Annotated[
        Path, Option(metavar="FILE", help="A .tsv, .csv, .jsonl, .parquet or .xlsx file.")
    ],
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME", help="A column to translate. Repeatable."),
    ] = None,
    encoding: options.Encoding = None,
    max_new_tokens: Annotated[
        int | None, Option(metavar="N", help="The longest translation.")
    ] = None,
    revision: Annotated[
        str | None, Option(metavar="REF", help="A branch, tag or commit on the Hub.")
    ] = None,
    allow_pickle: Annotated[
        bool, Option("--allow-pickle", help="Load weights that are not safetensors.")
    ] = False,
    device: Annotated[str | None, Option(metavar="NAME", help="cpu, cuda, cuda:N or mps.")] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="An OpenAI-compatible server.")
    ] = None,
    api_key_env: Annotated[
        str | None, Option(metavar="NAME", help="The environment variable that holds its key.")
    ] = None,
    concurrency: Annotated[int, Option(metavar="N", help="Requests at a time.")] = 8,
) -> None:
    """Translate a table's texts, and keep its ids, labels and other columns."""
    from dialectgap.evaluation.translate_file import translate_file
    from dialectgap.rewriters.translators.options import Translate

    chosen = Translate(
        engine,
        source=source,
        target=target,
        max_new_tokens=max_new_tokens,
        revision=revision,
        allow_pickle=allow_pickle,
        device=device,
        base_url=base_url,
        api_key_env=api_key_env,
        concurrency=concurrency,
    )
    translate_file(file, chosen, out, columns=columns or (), encoding=encoding)
    tell("note", f"The translation is in {out}")
