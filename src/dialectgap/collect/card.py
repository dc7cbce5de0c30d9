"""The data card of a built set. It names no informant, and gives demographics as totals."""

import logging

from dialectgap.collect.allocation import confounds
from dialectgap.collect.informants import totals
from dialectgap.collect.status import Status
from dialectgap.data.notes import NO_LABELS
from dialectgap.data.summary import Summary, summarise
from dialectgap.errors import counted
from dialectgap.storage.markdown import escape, table
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

_KEEPS_LABEL = (
    "Each rewrite keeps the label of its standard item. Building the set does not check that the "
    "label still holds."
)


def card(benchmark: Benchmark, state: Status) -> str:
    """Return the card as Markdown. It counts the returned rewrites, not the assigned sentences."""
    summary = summarise(benchmark)
    assert summary.variants  # `build` refuses a collection with no rewrites.
    whole = summary.variants
    informants = [
        work.informant.model_copy(update={"sentences": tuple(r.sentence for r in work.rewrites)})
        for work in state.work
        if work.rewrites
    ]
    published, withheld = totals(informants)
    if withheld:
        log.info(
            f"The card leaves out {', '.join(withheld)}: the categories are so small that they "
            "could identify informants."
        )
    unchanged = sum(v.texts == benchmark.standard[v.standard].texts for v in benchmark.variants)
    far = sum(finding.check == "misaligned" for finding in state.findings)
    limits = [
        *confounds(informants),
        _KEEPS_LABEL if benchmark.labelled else NO_LABELS,
        f"Pairs whose rewrite equals the standard: {unchanged:,}. They are included.",
        f"Rewrites that are so far from the standard as to look misaligned: {far:,}.",
    ]
    use = "evaluate benchmark.toml" if benchmark.labelled else "adapt benchmark.toml --out fix"
    blocks = [
        f"# {escape(benchmark.name)}",
        f"{counted(len(informants), 'informant')} wrote {counted(whole.rewrites, 'rewrite')} of "
        f"{whole.sources:,} of the {counted(summary.sources, 'source sentence')} in "
        f"{escape(state.collection.origin)}, which gives {counted(whole.pairs, 'pair')}. They "
        f"rewrote the `{benchmark.task.fields[0]}` column, and their workbooks showed no labels.",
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
                for variable, categories in published.items()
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
        *(_labels(summary) if benchmark.labelled else ()),
        "## Limits",
        "\n".join(f"- {escape(limit)}" for limit in limits),
    ]
    return "\n\n".join(blocks) + "\n"


def _labels(summary: Summary) -> list[str]:
    if not summary.labels:
        return [
            "## Answers",
            f'They are open, and compared with `match = "{summary.match}"`. The gold answers are '
            "those of the standard set, so an answer in the dialect's own words may score lower.",
        ]
    name = "Gold option" if summary.task == "choice" else "Label"
    rows = ((label, n["standard"], n["variant"]) for label, n in summary.labels.items())
    return [f"## {name}s", table((name, "Standard items", "Pairs"), rows)]


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.2f}"
