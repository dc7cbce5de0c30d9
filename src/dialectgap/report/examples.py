"""The pairs of the example browser, as compact JSON values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple
from urllib.parse import urlencode

from dialectgap.analysis.diagnosis import Diagnosis
from dialectgap.analysis.scored import ScoredRun
from dialectgap.analysis.scores import SIDES, whole_if_possible
from dialectgap.edits.alignment import KINDS, Edit, Span, align
from dialectgap.edits.words import fold
from dialectgap.report.analysed import AnalysedResult, language_of
from dialectgap.report.document import ExampleBrowser, Section
from dialectgap.report.phrases import RIGHT_TO_LEFT
from dialectgap.tasks.benchmark import SIMULATED
from dialectgap.tasks.example import Example
from dialectgap.tasks.metric import ACCURACY, MEAN_SCORE
from dialectgap.tasks.spans import spans_in
from dialectgap.tasks.task import Task

Pieces = tuple[str | tuple[str, int], ...]
"""A text in order: plain strings, and `(words, position in _KINDS)` for each edit."""

_NORMALISED = "normalised"
_KINDS = *KINDS, _NORMALISED


class _Set(NamedTuple):
    """What the browser needs to know of a benchmark and its task."""

    name: str
    code: str
    language: str | None
    is_right_to_left: bool
    is_simulated: bool
    scoring: str
    """What a score says: that an answer is `right`, `found` or the `same`, or only a `score`."""
    metric: str
    fields: tuple[str, ...]
    letters: tuple[str, ...]
    has_tokens: bool
    writes_text: bool
    can_be_asked: bool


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
    texts, score]`. Strings are positions in `words`, and texts in `texts`. Where tokens are tagged,
    a gold answer or a prediction is a list of `[type, first token, end]` in `words`.
    """
    words, texts, sets, systems = _Pool(), _Pool(), _Pool(), _Pool()
    pairs: dict[object, list[Any]] = {}
    for each in results:
        scored, seen = each.headline.scored, Counter[object]()
        benchmark, task = scored.benchmark, scored.benchmark.task
        where, who = sets[_set_of(scored)], systems[each.system, _rewriting(scored)]
        restoring = _restoring(each.diagnosis)
        scores = list(zip(*(scored.scores.of_items(side)[0] for side in SIDES), strict=True))
        for at, (variant, edits) in enumerate(zip(benchmark.variants, scored.edits, strict=True)):
            standard = benchmark.standard[variant.standard]
            columns = (variant.columns.get(name) for name in ("informant", "change_type"))
            source = f"source {variant.source}"[:40]
            origin = " · ".join(c for c in [*columns, source] if c and c != SIMULATED)
            golds = tuple(
                tuple(words[_shown(task, gold)] for gold in (e.label, *e.alternatives) if gold)
                for e in (standard, variant)
            )
            names = where, words[variant.dialect], golds, words[origin]
            # Runs may hold a benchmark's rows in another order, or a sample of them.
            key = names, standard.texts, variant.texts
            seen[key] += 1
            if (key, seen[key]) not in pairs:
                marked = map(_both_sides, standard.texts, variant.texts, edits)
                pairs[key, seen[key]] = [*names, [[texts[a], texts[b]] for a, b in marked], []]
            both = zip((standard, variant), scores[at], strict=True)
            sides = (_side(scored, example, score, words, texts) for example, score in both)
            pairs[key, seen[key]][-1].append([who, *sides, restoring.get(at)])
    return {
        "words": list(words),
        "texts": list(texts),
        "sets": [each._asdict() for each in sets],
        "systems": list(systems),
        "kinds": _KINDS,
        "pairs": list(pairs.values()),
    }


def _set_of(scored: ScoredRun) -> _Set:
    benchmark, task = scored.benchmark, scored.benchmark.task
    metric = "score" if benchmark.scorer or scored.metric == MEAN_SCORE else scored.metric
    scoring = "right" if metric == ACCURACY.name else "score"
    scoring = "found" if "candidates" in task.scoring_rules else scoring
    in_script = sum(any(map(RIGHT_TO_LEFT.search, each.texts)) for each in benchmark.standard)
    return _Set(
        name=benchmark.name,
        code=benchmark.language or "",
        language=language_of(benchmark),
        is_right_to_left=2 * in_script > len(benchmark.standard),
        is_simulated=bool(benchmark.simulation),
        scoring="same" if benchmark.by_agreement else scoring,
        metric=metric,
        fields=task.fields,
        letters=task.labels if task.has_options else (),
        has_tokens=task.has_tokens,
        writes_text=task.writes_text,
        can_be_asked=task.can_be_asked,
    )


def _rewriting(scored: ScoredRun) -> str:
    identity = scored.run.manifest.system.identity
    return _NORMALISED if "normaliser" in identity and "translate" not in identity else "translated"


def _shown(task: Task, answer: str) -> object:
    return tuple(sorted(spans_in(answer), key=itemgetter(1))) if task.has_tokens else answer


def _side(
    scored: ScoredRun, example: Example, score: float, words: _Pool, texts: _Pool
) -> list[object]:
    answer, task = scored.run.prediction(example), scored.benchmark.task
    chance = (answer.probabilities or {}).get(example.label)
    # A translation changes every word, so only a normaliser's changes are marked.
    marked = _normalised if _rewriting(scored) == _NORMALISED else lambda _, new: (new,)
    both = zip(example.texts, example.seen, strict=True)
    # An imported run stores the score in the label's place.
    said = answer.label if task.can_be_asked else answer.reply
    return [
        None if said is None else words[_shown(task, said)],
        None if chance is None else round(100 * chance),
        example.translation and [texts[marked(old, new)] for old, new in both if new != old],
        whole_if_possible(score),
    ]


def _normalised(old: str, new: str) -> Pieces:
    """Return a normalised text, with its new words marked and the dropped ones struck out."""
    pieces: list[str | tuple[str, int]] = []
    done = 0
    for edit in align(old, new):
        (start, end), kind = edit.variant_span, _NORMALISED if edit.variant else edit.kind
        dropped = f" {edit.standard}" if start else f"{edit.standard} "
        pieces += new[done:start], (edit.variant or dropped, _KINDS.index(kind))
        done = end
    return *pieces, new[done:]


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
            yield text[start:end], _KINDS.index(edit.kind)
            done = end
    yield text[done:]
