"""Put the authors' English translations beside the examples of a built-in benchmark."""

from collections import defaultdict
from dataclasses import replace

from dialectgap.data.catalogue.entries import ENTRIES, author_key
from dialectgap.errors import InputError
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Texts

TRANSLATED = {name: entry.translations for name, entry in ENTRIES.items() if entry.translations}
"""The benchmarks that have released translations."""


def with_released_translations(benchmark: Benchmark) -> Benchmark:
    """Return the benchmark with a translation of each example.

    Raises InputError unless it is one of `TRANSLATED`, complete and unchanged.
    """
    name = benchmark.name
    if name not in TRANSLATED or benchmark != ENTRIES[name].read().benchmark:
        raise InputError(
            f"There are released translations of {' and '.join(TRANSLATED)} only, not of {name}. "
            "Choose another --translate engine."
        )
    rows: dict[tuple[str, ...], list[Texts]] = defaultdict(list)
    for example in ENTRIES[name].read_with(**dict(TRANSLATED[name])).checked().examples():
        rows[author_key(example)].append(example.texts)
    notes = benchmark.notes
    if shared := sum(len(texts) for texts in rows.values() if len(texts) > 1):
        notes += (
            f"For {shared} English rows the release does not say which of one informant's "
            "rewrites they translate. They are matched in file order, which can affect the "
            "examples, distances and ablations but no total.",
        )
    standard = [replace(e, translation=rows[author_key(e)].pop(0)) for e in benchmark.standard]
    variants = [replace(v, translation=rows[author_key(v)].pop(0)) for v in benchmark.variants]
    return replace(benchmark, standard=tuple(standard), variants=tuple(variants), notes=notes)
