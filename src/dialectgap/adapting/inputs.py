"""Choose and read what `adapt` learns from and measures on, and refuse what it cannot use."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from dialectgap.data.catalogue import load_benchmark, read_named
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.data.layout import Part, read_layout
from dialectgap.errors import InputError
from dialectgap.evaluation.prepare import BenchmarkLike
from dialectgap.rewriters.normaliser.pairs import MAX_PAIRS
from dialectgap.storage.files import StrPath
from dialectgap.storage.tables import plain_table, read_sentences
from dialectgap.storage.text import Encodings, clean
from dialectgap.tasks.benchmark import Benchmark


def own_splits(benchmark: BenchmarkLike) -> tuple[BenchmarkLike, str | None]:
    """Return what to learn from and, if it is built in with several splits, what to test on."""
    if not isinstance(benchmark, str):
        return benchmark, None
    test, _, split = benchmark.partition(":")
    for name in [benchmark] if split else [f"{test}:train", f"{test}:dev"]:
        if name in ENTRIES:
            return name, test
    return benchmark, None


def read_pairs(
    benchmark: BenchmarkLike, skip_bad_rows: bool = False, accept: Sequence[str] = ()
) -> Benchmark:
    """Return a benchmark to learn from. Raises InputError if its pairs are not to be trusted."""
    if not isinstance(benchmark, Benchmark):
        if Path(benchmark).suffix.lower() == ".toml":
            layout = read_layout(Path(benchmark))
            refuse_too_many_rows(layout.standard, layout.variants, layout.dialect_columns)
        benchmark = read_named(benchmark, skip_bad_rows, accept).checked()
    _refuse_simulated(benchmark)
    for doubt in (doubt for doubt in benchmark.doubts if doubt.voids_gap):
        raise InputError(
            f"A normaliser would learn mistakes from {benchmark.name}. {doubt.message}"
        )
    if not benchmark.variants:
        raise InputError(
            f"{benchmark.name} has no pairs of standard and dialect text. Name both sides, with "
            "--standard and --variant or --dialect-column, or in a benchmark file."
        )
    return benchmark


def read_test(test: BenchmarkLike) -> Benchmark:
    """Return a benchmark to measure on. Raises InputError if it lacks real pairs."""
    if not (benchmark := load_benchmark(test)).variants:
        raise InputError(
            f"The test set {benchmark.name} has no pairs of standard and dialect text. Pass --test "
            "once for the standard table and again for each table of variants, or name the "
            "table's dialect columns with --dialect-column."
        )
    _refuse_simulated(benchmark)
    return benchmark


def _refuse_simulated(benchmark: Benchmark) -> None:
    if benchmark.simulation:
        raise InputError(
            f"{benchmark.name} is simulated, so it can neither teach a fix nor show that one "
            "helps. Use sentences that speakers wrote."
        )


def read_lines(text: StrPath | Iterable[str] | Benchmark, encoding: Encodings) -> tuple[str, ...]:
    """Return a file's sentences, a benchmark's standard ones or those given, but no empty one."""
    if isinstance(text, Benchmark):
        text = [sentence for example in text.standard for sentence in example.texts]
    elif isinstance(text, str | PathLike):
        text = read_sentences(Path(text).expanduser(), encoding)
    return tuple(filter(None, map(clean, text)))


def refuse_too_many_rows(
    standard: Part, variants: Sequence[Part], dialect_columns: Sequence[str]
) -> None:
    """Raise InputError for too many variants, before the slow work of pairing and checking them."""
    count = 0
    with suppress(InputError):  # The full reader reports a faulty table better.
        for part in (part for part in variants if not part.where):
            count += len((plain_table(part.file, ["text"], part.encoding) or part.table(())).rows)
        if dialect_columns and not standard.where:
            table = standard.table(dialect_columns)
            columns = [table.column([name]) for name in dialect_columns]
            count += sum(bool(cells[at]) for _, cells in table.rows for at in columns)
    if count > MAX_PAIRS:
        raise InputError(
            f"Too many pairs: the tables have {count:,}, and a normaliser learns from at most "
            f"{MAX_PAIRS:,}. Use a sample of them."
        )
