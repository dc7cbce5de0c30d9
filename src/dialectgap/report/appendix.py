"""A report's appendix: every finding with its chart and table, the method and the signatures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from dialectgap.analysis.chapters.plan import Plan
from dialectgap.analysis.headline import SMALL_GAP
from dialectgap.analysis.scored import ScoredRun
from dialectgap.report.analysed import AnalysedResult, language_of
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.examples import examples_link
from dialectgap.report.findings.finding import CHAPTER_TITLES


def appendix(results: Sequence[AnalysedResult], plan: Plan) -> Section:
    """Return each analysis of some results, folded, by chapter. Those without figures come last."""
    chapters, unused = [], []
    for key, analyses in plan.items():
        names = [each.name for each in analyses]
        used = [name for name in names if any(each.findings[name].rows for each in results)]
        unused += [_unused(name, results) for name in names if name not in used]
        if folded := [_analysis(name, results) for name in used]:
            chapters.append(Section(*folded, title=CHAPTER_TITLES[key], role="chapter"))
    signatures = (
        Paragraph(each.result.signature, "signature", f"{each.result.benchmark} · {each.system}")
        for each in results
    )
    method = dict.fromkeys(text for each in results for text in _method(each.headline.scored))
    how = (
        _folded("method", "Method", *paragraphs(method), role="printed"),
        _folded("signatures", "Signatures", *signatures, role="printed"),
        _folded("unused", "Analyses that do not apply", *unused) if unused else None,
    )
    return Section(
        Paragraph("Open an analysis to read it, to save its table or to print it.", "note"),
        *chapters,
        Section(*how, title="How it was measured", role="chapter"),
        title="Appendix",
        anchor="appendix",
        menu="Appendix",
    )


def analysis_link(each: AnalysedResult, name: str) -> str:
    """Return the address, within the page, of one analysis of one result."""
    whose = each.name.split(" · ") if each.name and each.findings[name].rows else []
    return f"#{quote('-'.join([name, *whose]))}"


def subject_of(scored: ScoredRun, system: str = "") -> str:
    """Return what a figure is about, for a reader who has not seen its page."""
    benchmark = scored.benchmark
    names = language_of(benchmark), benchmark.name, system
    task = f"{'The' if system else 'Each'} model {benchmark.task.description()}."
    forecast = " This is a forecast from simulated dialect." * bool(benchmark.simulation)
    return f"{' · '.join(filter(None, names))}. {task}{forecast}"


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
    subject = f"{found.title}\n{subject_of(each.headline.scored, each.system)}"
    chart = found.chart and replace(found.chart, name=file, subject=subject)
    words = Paragraph(found.text), Paragraph(note, "note")
    anchor = analysis_link(each, name)[1:] if each.name else ""
    return Section(*words, chart, table, title=title, role="finding", anchor=anchor)


def _analysis(name: str, results: Sequence[AnalysedResult]) -> Section:
    """Return one analysis of all results. A note that is the same for all is given once."""
    findings = [each.findings[name] for each in results]
    notes = {found.table.note for found in findings if found.rows}
    own_notes = (found.note if len(notes) > 1 else "" for found in findings)
    parts = (finding_section(r, name, r.name, n) for r, n in zip(results, own_notes, strict=True))
    shared = paragraphs(notes if len(notes) == 1 else (), "note")
    return _folded(quote(name), findings[0].title, *shared, *parts)


def _unused(name: str, results: Sequence[AnalysedResult]) -> Section:
    reasons = " ".join(dict.fromkeys(each.findings[name].text for each in results))
    title = results[0].findings[name].title
    return Section(Paragraph(reasons, "note", title), anchor=quote(name))


def _folded(anchor: str, title: str, *blocks: Paragraph | Section, role: str = "") -> Section:
    role = f"analysis {role}".strip()
    return Section(*blocks, title=title, role=role, layout="folded", anchor=anchor)


def _method(scored: ScoredRun) -> Iterator[str]:
    benchmark = scored.benchmark
    if benchmark.by_agreement:
        yield (
            "There are no labels, so each answer in dialect is compared with the answer in the "
            "standard. The figure is the percentage of answers that change."
        )
    else:
        yield (
            f"The gap is the {scored.metric} in the standard minus that in dialect over the same "
            "items, in points. An item without an answer stays in, and earns nothing."
        )
    interval = (
        "Items that share a source text are averaged first, so that each source counts once. "
        "An interval is a 95% t interval over sources."
        if benchmark.metric.is_mean
        else f"The {scored.metric} is taken over all pairs together. Its 95% interval is a "
        "jackknife that leaves out one source at a time."
    )
    yield f"{interval} It is widened where few sources differ, and left out where too few do."
    if benchmark.simulation:
        yield (
            "The dialect is simulated, so the gap is a forecast. Its range adds the error that "
            "simulation has made on real dialects to that interval, and nothing is tested."
        )
        return
    if not benchmark.by_agreement:
        yield (
            f"A gap is “small” if its whole interval lies below {SMALL_GAP} points. A dialect's "
            "gap is “clear” only if it also passes Holm's correction for the number of dialects. "
            "Either must hold with each pair counted once, too."
        )
    yield (
        "The analyses follow the error analysis of the paper “Lost in Variation?”, in paired form. "
        "Each table corrects for its own tests only, so a lone small p among many tables needs "
        "confirming on new data."
    )
