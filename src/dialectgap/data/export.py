"""Write a benchmark as one paired table, or as the list of items to predict."""

from collections.abc import Iterable

from dialectgap.storage.text import column_key
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

Cells = list[dict[str, str]]


def item_rows(benchmark: Benchmark) -> Cells:
    """Return each distinct item once, with an empty prediction and no gold label."""
    items = dict.fromkeys(example.texts for example in benchmark.examples())
    fields = benchmark.task.fields
    return [{**dict(zip(fields, texts, strict=True)), "prediction": ""} for texts in items]


def pair_rows(benchmark: Benchmark) -> Cells:
    """Return a row for each pair, then one for each standard example that has no variant."""
    fields, standard = benchmark.task.fields, benchmark.standard
    if not benchmark.variants:
        return with_columns((example_cells(e, fields), e) for e in standard)

    def cells(original: Example, dialect: str, texts: Iterable[str]) -> dict[str, str]:
        return {
            **example_cells(original, [f"standard_{name}" for name in fields]),
            **dict(zip((f"variant_{name}" for name in fields), texts, strict=True)),
            "dialect": dialect,
        }

    paired = {variant.standard for variant in benchmark.variants}
    rows: list[tuple[dict[str, str], *tuple[Example, ...]]] = [
        (cells(standard[v.standard], v.dialect, v.texts), standard[v.standard], v)
        for v in benchmark.variants
    ]
    alone = (example for position, example in enumerate(standard) if position not in paired)
    rows += [(cells(example, "", [""] * len(fields)), example) for example in alone]
    return with_columns(rows)


def example_cells(example: Example, fields: Iterable[str]) -> dict[str, str]:
    """Return an example's ids, label and texts, under names that the reader knows."""
    return {
        **({"id": example.id} if example.id else {}),
        "source_id": example.source,
        "label": example.label,
        **dict(zip(fields, example.texts, strict=True)),
    }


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
