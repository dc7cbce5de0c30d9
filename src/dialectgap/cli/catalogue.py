"""What `dialectgap data list` and `dialectgap data fetch` do."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dialectgap.data.catalogue.downloads import Source
from dialectgap.data.catalogue.entries import (
    DOWNLOADED,
    ENTRIES,
    TEST_SETS,
    BuiltIn,
    splits_of,
    unknown_benchmark,
)
from dialectgap.errors import InputError

_WIDTH = 80
_HEADINGS = "Benchmark", "Task", "Language", "Items", "Pairs", "Licence", "State"
_ALIGNMENT = "<<<>><<"
_SOURCES = list({e.source.title: e.source for e in DOWNLOADED.values() if e.source}.values())


def as_listed() -> dict[str, object]:
    """Return the catalogue as JSON values. Nothing is downloaded."""

    def split(entry: BuiltIn) -> dict[str, object]:
        size = entry.splits[entry.split].model_dump(include={"items", "pairs"})
        return {"name": entry.name, "state": entry.state(), **size, "notes": entry.notes}

    def benchmark(entry: BuiltIn) -> dict[str, object]:
        origin = {"repository", "commit", "citation"}
        return split(entry) | {
            "licence": entry.licence,
            "description": entry.description,
            "task": entry.kind.kind,
            "task_name": entry.task_name,
            "language": entry.language,
            "varieties": entry.dialects,
            "splits": list(map(split, splits_of(entry)[1:])),
            "source": entry.source and entry.source.model_dump(include=origin),
        }

    listed = list(map(benchmark, TEST_SETS.values()))
    return {"folder": str(_SOURCES[0].folder), "benchmarks": listed}


def print_catalogue() -> None:
    """Print a table of the built-in benchmarks, then their notes and their sources' terms."""
    rows = {entry.name: _cells(entry) for entry in TEST_SETS.values()}
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows.values(), strict=True)]

    def print_row(cells: Sequence[str]) -> None:
        columns = zip(cells, _ALIGNMENT, widths, strict=True)
        *others, state = (f"{cell:{side}{width}}" for cell, side, width in columns)
        print("  ".join(others), state.rstrip())

    print_row(_HEADINGS)
    noted = defaultdict(list)
    for name, entry in TEST_SETS.items():
        print_row(rows[name])
        if entry.dialects:
            _print_wrapped(", ".join(entry.dialects), indent=4)
        if others := [f"{e.name} ({e.splits[e.split].items:,})" for e in splits_of(entry)[1:]]:
            _print_wrapped(f"Other splits: {', '.join(others)}", indent=4)
        for note in entry.notes:
            noted[note].append(name)
    print("\nNotes")
    for note, names in noted.items():
        _print_wrapped(f"{', '.join(names)}: {note}", indent=2)
    print("\nSources (--json has their citations)")
    for source in _SOURCES:
        _print_wrapped(source.credit, indent=2)
        print(f"    {'Local copy' if source.local_copy else 'Cache'}: {source.folder}")


def _cells(entry: BuiltIn) -> tuple[str, ...]:
    split = entry.splits[entry.split]
    size = f"{split.items:,}", f"{split.pairs:,}"
    return entry.name, entry.task_name, entry.language_name, *size, entry.licence, entry.state()


def _print_wrapped(text: str, indent: int) -> None:
    first, later = " " * indent, " " * 4
    print(
        textwrap.fill(
            text, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
        )
    )


def fetch_benchmarks(names: Sequence[str], copy_from: Path | None) -> None:
    """Fetch the named benchmarks with their splits. Raises InputError for an unknown name.

    Without names, fetch those that `copy_from` or the local copies hold, or else all.
    """
    for name in names:
        if name not in ENTRIES:
            raise InputError(unknown_benchmark(name))
    chosen = names or [n for n, e in DOWNLOADED.items() if _is_held(e, copy_from)] or DOWNLOADED
    wanted = [ENTRIES[name] for name in dict.fromkeys(chosen) if ENTRIES[name].source]
    if not wanted:
        print("The sample comes with dialectgap: there is nothing to fetch.")
    for source in _SOURCES:
        if entries := [entry for entry in wanted if entry.source == source]:
            _fetch(source, entries, copy_from)
    others = [n for n, e in DOWNLOADED.items() if n not in chosen and e.state() == "absent"]
    if others and not names:
        print(f"Not in that copy, and so not fetched: {', '.join(others)}.")


def _is_held(entry: BuiltIn, copy_from: Path | None) -> bool:
    if entry.source and copy_from:
        return (entry.source.copy_in(copy_from) / entry.files[0]).exists()
    return bool(entry.source and entry.source.local_copy)


def _fetch(source: Source, entries: Sequence[BuiltIn], copy_from: Path | None) -> None:
    files = [file for entry in entries for split in splits_of(entry) for file in split.files]
    folder = source.fetch([*files, *source.named_files.values()], copy_from)
    print(f"Ready in {folder}: {', '.join(entry.name for entry in entries)}.")
