"""The data card of a built set. It names no informant, and gives demographics as totals."""

import logging
from collections import Counter
from collections.abc import Sequence

from dialectgap.collect.collection import Collection, Informant
from dialectgap.collect.informants import confounds, first_spellings
from dialectgap.collect.workbook import LANGUAGES
from dialectgap.data.summary import summarise
from dialectgap.errors import counted
from dialectgap.storage.markdown import escape, table
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

_AGE = {wording.age for wording in LANGUAGES.values()}


def card(benchmark: Benchmark, collection: Collection, misaligned: int) -> str:
    """Return the card as Markdown. It counts the built pairs, not the assigned sentences."""
    summary, task = summarise(benchmark), benchmark.task
    assert summary.variants  # `build` refuses a collection with no rewrites.
    whole = summary.variants
    built = {(v.columns["informant"], v.standard) for v in benchmark.variants}
    informants = []
    for informant in collection.informants:
        sentences = collection.sentences.items()
        if done := [n for n, s in sentences if any((informant.id, e) in built for e in s.examples)]:
            informants.append(informant.model_copy(update={"sentences": tuple(done)}))
    rewritten = [task.fields[position] for position in collection.rewritten]
    unchanged = sum(v.texts == benchmark.standard[v.standard].texts for v in benchmark.variants)
    limits = [
        *confounds(informants),
        "Each pair keeps the gold answer of its standard item. Building the set does not check "
        "that it still holds."
        if benchmark.labelled
        else "The sentences have no gold answers.",
        f"Pairs whose rewrite equals the standard: {unchanged:,}. They are included.",
        f"Rewrites that are so far from the standard as to look misaligned: {misaligned:,}.",
    ]
    if standard := [
        name for name in task.fields if name not in (*rewritten, *task.asking.untranslated)
    ]:
        limits.append(f"These texts are in the standard in every pair: {', '.join(standard)}.")
    use = "evaluate benchmark.toml" if benchmark.labelled else "adapt benchmark.toml --out fix"
    blocks = [
        f"# {escape(benchmark.name)}",
        f"{counted(len(informants), 'informant')} wrote {counted(whole.rewrites, 'rewrite')} of "
        f"{whole.sources:,} of the {counted(summary.sources, 'source sentence')} in "
        f"{escape(collection.origin)}, which gives {counted(whole.pairs, 'pair')}. They "
        f"rewrote {escape(', '.join(rewritten))}, and their workbooks showed no gold answers.",
        *map(escape, benchmark.notes),
        f"```\ndialectgap {use}\n```",
        "## Dialects",
        table(
            ("Dialect", "Informants", "Sources", "Rewrites", "Pairs", "Mean edit distance"),
            (
                (name, s.informants, s.sources, s.rewrites, s.pairs, f"{s.distance:.1f}")
                for name, s in [*summary.dialects.items(), ("All", whole)]
            ),
        ),
        "## Informants",
        table(
            ("Variable", "Category", "N", "%"),
            (
                (variable, category, n, _share(n, len(informants)))
                for variable, categories in _totals(informants).items()
                for category, n in categories.items()
            ),
        ),
        "## Change types",
        table(
            ("Change type", "Rewrites", "%"),
            (
                (name or "(not given)", n["rewrites"], _share(n["rewrites"], whole.rewrites))
                for name, n in summary.change_types.items() or [("", {"rewrites": whole.rewrites})]
            ),
        ),
    ]
    if summary.labels:
        name = "Gold option" if task.has_options else "Label"
        rows = ((label, n["standard"], n["variant"]) for label, n in summary.labels.items())
        blocks += [f"## {name}s", table((name, "Standard items", "Pairs"), rows)]
    elif summary.match:
        limits.append(
            f"Answers are compared by {summary.match} match with those of the standard set, so "
            "one in the dialect's own words may score lower."
        )
    blocks += ["## Limits", "\n".join(f"- {escape(limit)}" for limit in limits)]
    return "\n\n".join(blocks) + "\n"


def _totals(informants: Sequence[Informant]) -> dict[str, dict[str, int]]:
    """Return the number of informants in each category of each variable.

    A variable is left out if its categories average under two people: then the totals would be
    a list of personal details. For the same reason a category of one person is not named.
    """
    published = {"dialect": dict(sorted(Counter(i.dialect for i in informants).items()))}
    for variable in sorted({name for i in informants for name in i.demographics}):
        given = [i.demographics[variable] for i in informants if variable in i.demographics]
        if variable in _AGE:
            given = [_decade(age) for age in given]
        spelling = first_spellings(given)
        if 2 * len(spelling) > len(given):
            log.info(f"The card leaves out {variable}, whose totals could identify informants.")
            continue
        counts = Counter(spelling[value.casefold()] for value in given)
        pooled = (value if counts[value] > 1 else "(other)" for value in counts.elements())
        published[variable] = dict(sorted(Counter(pooled).items()))
        if missing := len(informants) - len(given):
            published[variable]["(not given)"] = missing
    return published


def _decade(age: str) -> str:
    try:
        decade = int(float(age.replace(",", "."))) // 10 * 10
    except (ValueError, OverflowError):
        return age  # A range, such as "20-30".
    return f"{decade}-{decade + 9}"


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.2f}"
