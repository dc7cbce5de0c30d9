"""A report's appendix: every finding with its chart and table, the method and the signatures."""

from collections.abc import Sequence
from dataclasses import replace

from dialectgap.analysis.chapters.plan import Plan
from dialectgap.analysis.headline import SMALL_GAP
from dialectgap.report.analysed import AnalysedResult
from dialectgap.report.document import Paragraph, Section, Span, paragraphs
from dialectgap.report.examples import examples_link
from dialectgap.report.findings.finding import CHAPTER_TITLES
from dialectgap.report.phrases import listed


def appendix(results: Sequence[AnalysedResult], plan: Plan) -> Section:
    """Return each analysis of some results, folded, by chapter."""
    chapters = [
        Section(
            *(_analysis(a.name, results) for a in each), title=CHAPTER_TITLES[key], role="chapter"
        )
        for key, each in plan.items()
    ]
    signatures = (
        Paragraph(each.result.signature, "signature", f"{each.result.benchmark} · {each.system}")
        for each in results
    )
    how = (
        _folded("method", "Method", *_method(results)),
        _folded("signatures", "Signatures", *signatures),
    )
    return Section(
        Paragraph("Every analysis, with its table and files. Open one to read it.", "note"),
        *chapters,
        Section(*how, title="How it was measured", role="chapter"),
        title="Appendix",
        anchor="appendix",
        menu="Appendix",
    )


def finding_section(each: AnalysedResult, name: str, title: str, note: str = "") -> Section:
    """Return one analysis of one result: its words, its chart and its table."""
    found, file, result = each.findings[name], f"{each.file_prefix}-{name}", each.result
    if not found.rows:
        return Section(Paragraph(found.text, "note"), title=title, role="finding")
    # A file may end up far from the page, so it says what it is about.
    doubts = "".join(f"; doubt: {doubt.check}" for doubt in result.doubts)
    signed = f"{found.table.note} ({result.benchmark}, {each.system}{doubts})"
    links = [examples_link(each, **filters) for filters in found.examples]
    table = replace(found.table, name=file, note=signed, links=links)
    chart = found.chart and replace(found.chart, name=file)
    words = Paragraph(found.text), Paragraph(note, "note")
    return Section(*words, chart, table, title=title, role="finding")


def _analysis(name: str, results: Sequence[AnalysedResult]) -> Section:
    """Return one analysis of all results. What is the same for all is said once."""
    findings = [each.findings[name] for each in results]
    notes = {found.table.note for found in findings if found.rows}
    if not notes and len({found.text for found in findings}) == 1:
        parts = [finding_section(results[0], name, "")]
    else:
        own_notes = (found.note if len(notes) > 1 else "" for found in findings)
        parts = [
            finding_section(r, name, r.name, n) for r, n in zip(results, own_notes, strict=True)
        ]
    shared = paragraphs(notes if len(notes) == 1 else (), "note")
    link = Paragraph([Span("Link to this analysis", f"#{name}")], "note")
    return _folded(name, findings[0].title, *shared, *parts, link, is_empty=not notes)


def _folded(
    anchor: str, title: str, *blocks: Paragraph | Section, is_empty: bool = False
) -> Section:
    tag, role = ("no figures", "analysis empty") if is_empty else ("", "analysis")
    return Section(*blocks, title=title, tag=tag, role=role, layout="folded", anchor=anchor)


def _method(results: Sequence[AnalysedResult]) -> list[Paragraph]:
    metrics = listed(list(dict.fromkeys(each.result.metric for each in results)))
    gap = (
        f"The gap is the score in the standard minus the score in dialect over the same items, in "
        f"points. The scores here are {metrics}. Each figure is rounded on its own, so a gap may "
        "differ by 0.1 from the two figures beside it. A reply without an answer counts as wrong."
    )
    intervals = (
        "Items that share a source sentence are averaged first, so that each source counts once. A "
        "range that is “very likely” or “expected” is a 95% t interval over sources. It is widened "
        "where few sources differ, and left out where too few do. A gap is “small” if its whole "
        f"interval lies below {SMALL_GAP} points. A dialect's gap is “clear” only if it also "
        "passes Holm's correction for the number of dialects."
    )
    analyses = (
        "The analyses follow the error analysis of the paper “Lost in Variation?”, in paired form. "
        "Each table corrects for its own tests only, so a lone small p among many tables needs "
        "confirming on new data."
    )
    return paragraphs([gap, intervals, analyses])
