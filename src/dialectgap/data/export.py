"""Write a benchmark as a benchmark file with its tables, as one table, or as the list of items."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import tomli_w

from dialectgap.errors import InputError
from dialectgap.storage.text import column_key
from dialectgap.storage.writing import table_bytes
from dialectgap.tasks.answer import gold_answers
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.task import NO_GOLD, Task

Cells = list[dict[str, str]]

LAYOUT, _STANDARD, _VARIANTS = BENCHMARK_FILES = "benchmark.toml", "standard.tsv", "variants.tsv"


def benchmark_files(
    benchmark: Benchmark, folder: Path, accept: Sequence[str] = ()
) -> dict[str, bytes]:
    """Return the contents of `BENCHMARK_FILES` by name, for a benchmark whose examples have ids.

    `accept` names the checks whose doubts do not apply.
    """
    task = benchmark.task
    standard = with_columns((example_cells(e, task), e) for e in benchmark.standard)
    variants = with_columns(
        ({"dialect": v.dialect, **example_cells(v, task)}, v) for v in benchmark.variants
    )
    return {
        _STANDARD: table_bytes(folder / _STANDARD, standard),
        _VARIANTS: table_bytes(folder / _VARIANTS, variants),
        LAYOUT: _layout(benchmark, accept).encode(),
    }


def item_rows(benchmark: Benchmark) -> Cells:
    """Return each distinct item once, with an empty prediction and no gold label."""
    items = dict.fromkeys(example.texts for example in benchmark.examples())
    fields = benchmark.task.fields
    return [{**dict(zip(fields, texts, strict=True)), "prediction": ""} for texts in items]


def pair_rows(benchmark: Benchmark) -> Cells:
    """Return a row for each pair, then one for each standard example that has no variant."""
    task, standard = benchmark.task, benchmark.standard
    if not benchmark.variants:
        return with_columns((example_cells(e, task), e) for e in standard)
    more_golds = not task.variants_keep_gold or any(
        v.alternatives != standard[v.standard].alternatives for v in benchmark.variants
    )

    def cells(original: Example, variant: Variant | None) -> dict[str, str]:
        texts = variant.texts if variant else [""] * len(task.fields)
        return {
            **example_cells(original, task, "standard_"),
            **dict(zip((f"variant_{name}" for name in task.fields), texts, strict=True)),
            **({"variant_label": _gold_cell(variant, task)} if variant and more_golds else {}),
            "dialect": variant.dialect if variant else "",
        }

    paired = {variant.standard for variant in benchmark.variants}
    rows: list[tuple[dict[str, str], *tuple[Example, ...]]] = [
        (cells(standard[v.standard], v), standard[v.standard], v) for v in benchmark.variants
    ]
    alone = (example for position, example in enumerate(standard) if position not in paired)
    rows += [(cells(example, None), example) for example in alone]
    return with_columns(rows)


def example_cells(example: Example, task: Task, prefix: str = "") -> dict[str, str]:
    """Return an example's ids, gold answers and texts, under names that the reader knows."""
    return {
        **({"id": example.id} if example.id else {}),
        "source_id": example.source,
        **({"label": _gold_cell(example, task)} if example.label else {}),
        **dict(zip((prefix + name for name in task.fields), example.texts, strict=True)),
    }


def _gold_cell(example: Example, task: Task) -> str:
    """Return the gold answer, or a JSON list if there are several or it would be misread."""
    golds = [example.label, *example.alternatives]
    with suppress(InputError):
        if task.labels or (gold_answers(example.label) == golds and example.label != NO_GOLD):
            return example.label
    return json.dumps(golds, ensure_ascii=False)


def with_columns(rows: Iterable[tuple[dict[str, str], *tuple[Example, ...]]]) -> Cells:
    """Add the other columns of each row's examples, except those whose name is already used."""
    listed = list(rows)
    taken = {column_key(name) for name in {name for cells, *_ in listed for name in cells}}
    names = {name for _, *examples in listed for e in examples for name in e.columns}
    free = {name for name in names if column_key(name) not in taken}
    return [
        cells | {name: text for e in examples for name, text in e.columns.items() if name in free}
        for cells, *examples in listed
    ]


def with_ids(standard: tuple[Example, ...]) -> tuple[Example, ...]:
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


def _layout(benchmark: Benchmark, accept: Sequence[str]) -> str:
    """Name every column, so that none of the user's other columns is taken for one of them."""
    task = benchmark.task
    options = task.fields[len(task.questions) :]
    columns = _filled({"texts": task.questions, "choices": options})
    label = {"label": "label"} if benchmark.labelled else {}
    layout = {
        "format": 2 if benchmark.simulation else 1,
        "name": benchmark.name,
        "language": benchmark.language,
        "notes": benchmark.notes,
        **task.benchmark_keys(),
        "pair_by": "id",
        "accept": accept,
        "simulation": benchmark.simulation and asdict(benchmark.simulation),
        "columns": columns | label | {"id": "id", "source": "source_id"},
        "asking": _filled(asdict(task.asking) | {"names": dict(task.asking.names)}),
        "standard": {"file": _STANDARD, "quotes": "csv"},
        "variants": [{"file": _VARIANTS, "quotes": "csv"}],
    }
    if "labels" in layout:  # With the capitals that mark their words, as in PlayMusic.
        layout["labels"] = list(map(task.spelling, task.labels))
    return tomli_w.dumps(_filled(layout) | ({} if benchmark.labelled else {"labelled": False}))


def _filled(table: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in table.items() if value}
