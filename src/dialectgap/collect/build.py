"""Join the returned rewrites to their labels, and write the benchmark."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

import tomli_w

from dialectgap.collect.card import card
from dialectgap.collect.status import Status, status
from dialectgap.data.export import example_cells, with_columns
from dialectgap.data.reading import as_variant
from dialectgap.errors import InputError, counted
from dialectgap.storage.files import replace_file
from dialectgap.storage.writing import table_bytes
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

log = logging.getLogger(__name__)

LAYOUT, CARD, _STANDARD, _VARIANTS = "benchmark.toml", "README.md", "standard.tsv", "variants.tsv"


def build(folder: Path, out: Path, *, overwrite: bool = False) -> Benchmark:
    """Write a collection's benchmark and data card into `out`, and return the benchmark.

    Raises InputError, and writes nothing, if a workbook has an error or a file would be replaced.
    """
    for name in (LAYOUT, CARD, _STANDARD, _VARIANTS):
        if (out / name).exists() and not overwrite:
            raise InputError(f"{out / name} exists. Choose another --out, or pass --overwrite.")
    state = status(folder)
    _check(state, folder)
    benchmark = _join(state, folder.resolve().name)
    task = benchmark.task
    standard = with_columns((example_cells(e, task), e) for e in benchmark.standard)
    variants = with_columns(
        ({"dialect": v.dialect, **example_cells(v, task)}, v) for v in benchmark.variants
    )
    files = {
        _STANDARD: table_bytes(out / _STANDARD, standard),
        _VARIANTS: table_bytes(out / _VARIANTS, variants),
        CARD: card(benchmark, state).encode(),
        LAYOUT: _layout(benchmark).encode(),
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        replace_file(out / name, content)
    return benchmark


def _check(state: Status, folder: Path) -> None:
    listing = f"`dialectgap collect status {folder}` lists"
    if errors := [finding for finding in state.findings if finding.level == "error"]:
        more = f" ({counted(len(errors) - 1, 'more error')}: {listing} all.)" if errors[1:] else ""
        raise InputError(errors[0].message + more)
    if not any(work.rewrites for work in state.work):
        raise InputError(f"No workbook has a rewrite yet. Put the returned ones in {folder}.")
    if kinds := Counter(finding.check for finding in state.findings):
        found = ", ".join(f"{number} {check}" for check, number in kinds.items())
        log.warning(f"{listing} {counted(kinds.total(), 'warning')}: {found}.")
    if behind := [w for w in state.work if w.done < len(w.informant.sentences)]:
        shares = (f"{w.informant.id} ({w.done} of {len(w.informant.sentences)})" for w in behind)
        log.warning(f"Not finished: {', '.join(shares)}.")


def _join(state: Status, name: str) -> Benchmark:
    collection = state.collection
    standard = _with_ids(collection.standard)
    variants = []
    for work in state.work:
        for sentence, text, kind, _ in work.rewrites:
            for at in collection.sentences[sentence].examples:
                e, author = standard[at], {"informant": work.informant.id, "change_type": kind}
                example = replace(e, texts=(text, *e.texts[1:]), columns={**author, **e.columns})
                variants.append(as_variant(example, work.informant.dialect, at))
    return Benchmark(
        name=name,
        task=collection.task,
        standard=standard,
        # In an order that no sorting of a workbook changes.
        variants=tuple(sorted(variants, key=lambda v: (v.standard, *v.columns.values(), v.texts))),
        language=collection.language,
        notes=collection.notes,
    )


def _with_ids(standard: tuple[Example, ...]) -> tuple[Example, ...]:
    """Give each example an id to be paired by, unless all have their own."""
    if len({example.id for example in standard} - {""}) == len(standard):
        return standard
    used: Counter[str] = Counter()
    numbered = []
    for example in standard:
        used[example.source] += 1
        columns = {**example.columns, **({"original_id": example.id} if example.id else {})}
        name = f"{example.source}-{used[example.source]}"
        numbered.append(replace(example, id=name, columns=columns))
    return tuple(numbered)


def _layout(benchmark: Benchmark) -> str:
    """Name every column, so that none of the user's other columns is taken for one of them."""
    task = benchmark.task
    options = task.fields[len(task.questions) :]
    columns = _filled({"texts": task.questions, "choices": options})
    label = {"label": "label"} if benchmark.labelled else {}
    layout = {
        "format": 1,
        "name": benchmark.name,
        "language": benchmark.language,
        "notes": benchmark.notes,
        **task.benchmark_keys(),
        "pair_by": "id",
        "columns": columns | label | {"id": "id", "source": "source_id"},
        "asking": _filled(asdict(task.asking) | {"names": dict(task.asking.names)}),
        "standard": {"file": _STANDARD, "quotes": "csv"},
        "variants": [{"file": _VARIANTS, "quotes": "csv"}],
    }
    return tomli_w.dumps(_filled(layout) | ({} if benchmark.labelled else {"labelled": False}))


def _filled(table: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in table.items() if value}
