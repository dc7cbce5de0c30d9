"""The pairs of the example browser, as compact JSON values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

from dialectgap.analysis.diagnosis import Diagnosis
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import SIDES, whole_if_possible
from dialectgap.edits.alignment import KINDS, Edit, Span
from dialectgap.edits.words import fold
from dialectgap.report.analysed import AnalysedResult, language_of
from dialectgap.report.document import ExampleBrowser, Section
from dialectgap.tasks.example import Example

Pieces = tuple[str | tuple[str, int], ...]
"""A text in order: plain strings, and `(words, position in KINDS)` for each edit."""


class _Pool(dict[Any, int]):
    """Numbers each distinct value, so that the page holds it once."""

    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, len(self))


def examples_link(of: AnalysedResult | None = None, **filters: str) -> str:
    """Return the address, within the page, of the pairs that some filters of examples.js select."""
    own = {"set": of.result.benchmark, "system": of.system} if of else {}
    return f"#examples?{urlencode(own | filters)}"


def examples_section(results: Sequence[AnalysedResult], *, is_fix: bool) -> Section | None:
    """Return the browser for the pairs of some results, if they have any."""
    if not (paired := [each for each in results if each.result.gap]):
        return None
    browser = ExampleBrowser(_example_data(paired) | {"is_fix": is_fix})
    return Section(browser, title="Examples", anchor="examples", menu="Examples")


def _example_data(results: Sequence[AnalysedResult]) -> dict[str, Any]:
    """Return the pairs of some results, each once, with the answers of each system.

    A pair is `[set, dialect, golds, origin, texts, answers]`. `golds` has each side's gold answers,
    and `texts` has `[standard, variant]` for each field. An answer is `[system, standard side,
    variant side, restoring edits]`, and a side `[prediction, gold label's probability, rewritten
    text, score]`. Strings are positions in `words`, and texts in `texts`. A set is `[name, language
    code, language, metric, fields, options' letters, has_classes, can_be_asked]`, and a system
    `[name, what its rewriter does]`.
    """
    words, texts, sets, systems = _Pool(), _Pool(), _Pool(), _Pool()
    pairs: dict[object, list[Any]] = {}
    for each in results:
        scored, seen = each.headline.scored, Counter[object]()
        benchmark, task = scored.benchmark, scored.benchmark.task
        about = benchmark.name, benchmark.language, language_of(benchmark), scored.metric
        letters = task.labels if task.has_options else ()
        where = sets[*about, task.fields, letters, task.has_classes, task.can_be_asked]
        is_normalised = "normaliser" in scored.run.manifest.system.identity
        who = systems[each.system, "Normalised" if is_normalised else "Translated"]
        restoring = _restoring(each.diagnosis)
        scores = list(zip(*(scored.scores.of_items(side)[0] for side in SIDES), strict=True))
        for at, (variant, edits) in enumerate(zip(benchmark.variants, scored.edits, strict=True)):
            standard = benchmark.standard[variant.standard]
            columns = (variant.columns.get(name) for name in ("informant", "change_type"))
            origin = " · ".join(filter(None, [*columns, f"source {variant.source}"[:40]]))
            golds = tuple(_golds(example, words) for example in (standard, variant))
            names = where, words[variant.dialect], golds, words[origin]
            # Runs may hold a benchmark's rows in another order, or a sample of them.
            key = names, standard.texts, variant.texts
            seen[key] += 1
            if (key, seen[key]) not in pairs:
                marked = map(_both_sides, standard.texts, variant.texts, edits)
                pairs[key, seen[key]] = [*names, [[texts[a], texts[b]] for a, b in marked], []]
            both = zip((standard, variant), scores[at], strict=True)
            sides = (_side(scored, example, score, words) for example, score in both)
            pairs[key, seen[key]][-1].append([who, *sides, restoring.get(at)])
    pools = {"words": words, "texts": texts, "sets": sets, "systems": systems}
    return {name: list(pool) for name, pool in pools.items()} | {
        "kinds": KINDS,
        "pairs": list(pairs.values()),
    }


def _golds(example: Example, words: _Pool) -> tuple[int, ...]:
    return tuple(words[gold] for gold in (example.label, *example.alternatives) if gold)


def _side(scored: ScoredRun, example: Example, score: float, words: _Pool) -> list[float | None]:
    answer = scored.run.prediction(example)
    chance = (answer.probabilities or {}).get(example.label)
    rewritten = [new for old, new in zip(example.texts, example.seen, strict=True) if new != old]
    # An imported run stores the score in the label's place.
    said = answer.label if scored.benchmark.task.can_be_asked else answer.reply
    return [
        None if said is None else words[said],
        None if chance is None else round(100 * chance),
        words[" | ".join(rewritten)] if rewritten else None,
        whole_if_possible(score),
    ]


def _restoring(diagnosis: Diagnosis | None) -> dict[int, list[tuple[str, str]]]:
    return {
        item.pair: [
            (fold(t.edit.standard), fold(t.edit.variant)) for t in item.trials if t.restores
        ]
        for item in (diagnosis.effects.items if diagnosis else ())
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
