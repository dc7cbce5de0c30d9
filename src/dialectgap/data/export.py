"""Write a benchmark as one paired table, or as the list of items to predict."""

import json
from collections.abc import Iterable
from contextlib import suppress

from dialectgap.errors import InputError
from dialectgap.storage.text import column_key
from dialectgap.tasks.answer import gold_answers
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.task import NO_GOLD, Task

Cells = list[dict[str, str]]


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
    more_golds = any(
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
