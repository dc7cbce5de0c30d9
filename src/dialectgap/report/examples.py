"""The pairs of the example browser, as compact JSON values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dialectgap.analysis.spelling import KINDS
from dialectgap.analysis.subject import Subject
from dialectgap.edits.alignment import Edit, Span
from dialectgap.tasks.example import Example

Pieces = tuple[str | tuple[str, int], ...]
"""A text in order: plain strings, and `(words, position in KINDS)` for each edit."""


class _Pool(dict[Any, int]):
    """Numbers each distinct value, so that the page holds it once."""

    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, len(self))


def example_data(subjects: Mapping[Subject, str]) -> dict[str, Any]:
    """Return the pairs of some subjects, each once, with the answers of each named system.

    A pair is `[set, dialect, label, origin, texts, answers]`. `texts` has `[standard, variant]`
    for each field. An answer is `[system, standard side, variant side, restoring edits]`, and a
    side `[prediction, gold label's probability, translation]`. Strings are positions in `words`,
    and texts in `texts`.
    """
    words, texts, sets, systems = _Pool(), _Pool(), _Pool(), _Pool()
    pairs: dict[object, list[Any]] = {}
    for subject, system in subjects.items():
        benchmark, seen = subject.benchmark, Counter[object]()
        if not benchmark.variants:
            continue
        where = sets[benchmark.name, benchmark.language, benchmark.task.fields]
        restoring = _restoring(subject)
        for at, (variant, edits) in enumerate(zip(benchmark.variants, subject.edits, strict=True)):
            standard = benchmark.standard[variant.standard]
            columns = (variant.columns.get(name) for name in ("informant", "change_type"))
            origin = " · ".join(filter(None, [*columns, f"source {variant.source}"[:40]]))
            names = where, words[variant.dialect], words[variant.label], words[origin]
            # Runs may hold a benchmark's rows in another order, or a sample of them.
            key = names, standard.texts, variant.texts
            seen[key] += 1
            if (key, seen[key]) not in pairs:
                marked = map(_both_sides, standard.texts, variant.texts, edits)
                pairs[key, seen[key]] = [*names, [[texts[a], texts[b]] for a, b in marked], []]
            sides = (_side(subject, example, words) for example in (standard, variant))
            pairs[key, seen[key]][-1].append([systems[system], *sides, restoring.get(at)])
    pools = {"words": words, "texts": texts, "sets": sets, "systems": systems}
    return {name: list(pool) for name, pool in pools.items()} | {
        "kinds": KINDS,
        "pairs": list(pairs.values()),
    }


def _side(subject: Subject, example: Example, words: _Pool) -> list[int | None]:
    answer = subject.run.prediction(example)
    chance = (answer.probabilities or {}).get(example.label)
    return [
        None if answer.label is None else words[answer.label],
        None if chance is None else round(100 * chance),
        words[" | ".join(example.translation)] if example.translation else None,
    ]


def _restoring(subject: Subject) -> dict[int, list[tuple[str, str]]]:
    items = subject.explanation.items if subject.explanation else ()
    return {
        item.pair: [(t.edit.standard, t.edit.variant) for t in item.trials if t.restores]
        for item in items
    }


def _both_sides(standard: str, variant: str, edits: Sequence[Edit]) -> tuple[Pieces, Pieces]:
    return (
        tuple(_pieces(standard, [(edit.standard_span, edit) for edit in edits])),
        tuple(_pieces(variant, [(edit.variant_span, edit) for edit in edits])),
    )


def _pieces(text: str, spans: Sequence[tuple[Span, Edit]]) -> Iterator[str | tuple[str, int]]:
    done = 0
    for (start, end), edit in spans:
        if start < end:
            yield text[done:start]
            yield text[start:end], KINDS.index(edit.kind)
            done = end
    yield text[done:]
