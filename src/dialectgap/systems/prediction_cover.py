"""Cut a benchmark down to the sides and dialects that some predictions answer."""

from collections.abc import Mapping
from dataclasses import fields, replace

from dialectgap.errors import InputError, counted, quoted
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.place import Place


def answered_part(benchmark: Benchmark, rows: Mapping[Place | None, int], names: str) -> Benchmark:
    """Return the benchmark without any side or dialect that has no answers at all.

    `rows` has each place's row among the predictions, which becomes its `occurrence`. Raises
    InputError, with the files' `names`, if a side or a dialect is answered only in part.
    """
    dialects = {place.dialect for place in rows if place}
    if not dialects - {None}:  # Standard answers alone are more likely a mistake than a choice.
        dialects = {place.dialect for place in benchmark.places}
    wanted = [e for e in benchmark.examples() if e.place and e.place.dialect in dialects]
    if missing := [example for example in wanted if example.place not in rows]:
        first = missing[0]
        raise InputError(
            f"{names}: no prediction for {counted(len(missing), 'item')} of {benchmark.name}. The "
            f"first is {quoted(first.texts[0])} ({getattr(first, 'dialect', 'standard')}"
            f"{f', id {quoted(first.id)}' if first.id else ''}). Add the rows."
        )
    standard = [replace(e, occurrence=rows[e.place]) for e in benchmark.standard if e.place in rows]
    variants = [replace(v, occurrence=rows[v.place]) for v in benchmark.variants if v.place in rows]
    result = replace(benchmark, standard=tuple(standard), variants=tuple(variants))
    if absent := sorted({variant.dialect for variant in benchmark.variants} - dialects):
        note = f"The predictions leave out {', '.join(absent)}, and so does this result."
        result = replace(result, ablations={}, notes=(note, *result.notes))
    if standard:
        return result
    unpaired = map(_as_example, variants)
    note = "The predictions leave out the standard side. Add it to get the gap."
    return replace(
        result, standard=tuple(unpaired), variants=(), ablations={}, notes=(note, *result.notes)
    )


def _as_example(variant: Variant) -> Example:
    example = Example(**{field.name: getattr(variant, field.name) for field in fields(Example)})
    return replace(example, columns={**variant.columns, "dialect": variant.dialect})
