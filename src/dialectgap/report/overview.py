"""What a report leads with: is the model worse in dialect, for whom, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from dialectgap.analysis.compare import Margin
from dialectgap.analysis.diagnosis import Cause
from dialectgap.analysis.gap import Gap, Row
from dialectgap.analysis.headline import (
    SMALL_GAP,
    Verdict,
    depends_on_weighting,
    dialects_with,
    verdict_of,
)
from dialectgap.analysis.scored import ALL, group_name
from dialectgap.errors import counted
from dialectgap.report import headline
from dialectgap.report.advice import Step
from dialectgap.report.analysed import AnalysedResult, BenchmarkResults
from dialectgap.report.appendix import analysis_link, subject_of
from dialectgap.report.document import (
    MOST_CHART_ROWS,
    Chart,
    Paragraph,
    Section,
    Span,
    interval_chart,
    paragraphs,
)
from dialectgap.report.examples import examples_link
from dialectgap.report.explanation import edit_name
from dialectgap.report.phrases import both, capitalised, listed, points
from dialectgap.report.words import shared_words
from dialectgap.stats.intervals import Sign, sign_of

_CLEAR_COLOURS = {Verdict.WORSE: "orange", Verdict.BETTER: "blue"}
_MOST_ANSWERS, _MOST_EDITS, _EDITS_ON_A_CARD = 4, 6, 3


def answer(benchmark: BenchmarkResults) -> str:
    """Return which system is best or, for a single one, whether it is worse in dialect."""
    if not (ranking := benchmark.ranking):
        return headline.answer(benchmark.best.result)
    where = " on dialect text" if benchmark.best.result.gap else ""
    best = "best" if ranking.margins[1:] else "better"
    if benchmark.best.headline.scored.benchmark.by_agreement:
        best = "most consistent" if ranking.margins[1:] else "more consistent"
    if not ranking.is_decided:
        return f"no system is clearly {best}{where}"
    return f"{benchmark.best.system} is the {best} system{where}"


def title(benchmarks: Sequence[BenchmarkResults]) -> Paragraph:
    """Return a few answers, a line each, after the benchmarks that share them."""
    first, *others = benchmarks
    # The name of a lone benchmark without a language says nothing to a reader.
    if not others and first.title == first.name:
        starts_with_name = first.ranking and first.ranking.is_decided
        return Paragraph(
            f"{answer(first) if starts_with_name else capitalised(answer(first))}.", "title"
        )
    sharing = defaultdict(list)
    for each in benchmarks:
        sharing[answer(each)].append(each.title)
    lines = [
        (Span(f"{listed(names)}:", role="strong"), f" {text}.\n") for text, names in sharing.items()
    ]
    return Paragraph([part for line in lines[:_MOST_ANSWERS] for part in line], "title")


def margins(benchmark: BenchmarkResults) -> list[str]:
    """Return how far the best system is ahead of each other one, and how sure that is."""
    found = benchmark.ranking.margins if benchmark.ranking else ()
    return [" ".join(_margin(each, benchmark)) for each in found]


def _margin(margin: Margin, benchmark: BenchmarkResults) -> Iterator[str]:
    lead, paired = margin.accuracy, benchmark.best.result.gap is not None
    size = f"is {points(lead.points)} points ahead of" if lead.points else "is level with"
    other = benchmark.result_with(margin.other).system + " in dialect" * paired
    words = benchmark.best.words
    own, theirs = both(lead.b.mean, lead.a.mean, words.unit)
    yield f"{benchmark.best.system} {size} {other} ({words.metric} {own} against {theirs})."
    if lead.low is None or lead.high is None:
        yield "Too few answers differ to tell which is ahead."
    elif margin.is_clear:
        reach = f"{points(lead.low)} to {points(lead.high)} points"
        yield f"This is unlikely to be chance. On more text of this kind, expect a lead of {reach}."
    elif lead.low > 0:
        yield "Among this many systems, that can happen by chance."
    else:
        reach = f"from {points(-lead.low)} points behind to {points(lead.high)} ahead"
        yield f"On more text of this kind, it could be anywhere {reach}."
    if paired and sign_of(margin.standard.low, margin.standard.high) is Sign.NEGATIVE:
        yield f"On standard text it is clearly behind, by {points(-margin.standard.points)} points."


def card(
    benchmark: BenchmarkResults, *blocks: Paragraph | Section | None, role: str = ""
) -> Section:
    """Return blocks in a box, under a benchmark's title."""
    tag = "" if benchmark.name in benchmark.title else benchmark.name
    return Section(*blocks, title=benchmark.title, tag=tag, role=f"card {role}".strip())


def results_card(benchmark: BenchmarkResults, *, with_task: bool) -> Section:
    """Return each system's verdict on a benchmark, after how they compare if there are several."""
    ranking, paired = None, benchmark.best.result.gap is not None
    if benchmark.ranking:
        link = examples_link(set=benchmark.best.result.benchmark, outcome="disagree")
        examples = Paragraph([Span("Where the systems disagree", link)] * paired, label="Examples")
        said = paragraphs(margins(benchmark))
        ranking = Section(*said, examples, next_step(benchmark.steps), role="ranking")
    verdicts = Section(*(_verdict(each, benchmark) for each in benchmark.results), role="verdicts")
    rest = None if paired else notes(benchmark.notes)
    task = Paragraph(f"The model {benchmark.task}.", "note") if with_task else None
    role = "several" if benchmark.results[1:] else ""
    return card(benchmark, task, ranking, verdicts, rest, role=role)


def _verdict(each: AnalysedResult, benchmark: BenchmarkResults) -> Section:
    result, alone = each.result, len(benchmark.results) == 1
    size = Paragraph(headline.title(result), "headline"), scores(each), _basis(each)
    return Section(
        Section(*size, *warnings(each), title="" if alone else each.system),
        Section(*facts(each), next_step(benchmark.steps) if alone else None),
        notes([note for note in result.notes if note not in benchmark.notes]),
        role=f"verdict {each.tone}",
    )


def scores(each: AnalysedResult) -> Paragraph:
    """Return the two figures whose difference is the gap, or else why there is no gap."""
    where, gap = headline.leading_gap(each.result)
    if gap is None or each.is_void:
        return Paragraph(each.result.conclusion)
    return Paragraph(each.words.say(each.words.scores, gap, where))


def _basis(each: AnalysedResult) -> Paragraph | None:
    (_, gap), dialects = headline.leading_gap(each.result), list(each.result.dialects)
    if gap is None:
        return None
    text = f"From {counted(gap.pairs, each.words.pair)} of {counted(gap.sources, 'source text')}"
    if gap is each.result.gap:
        text += f", in {counted(len(dialects), 'dialect') if dialects[1:] else dialects[0]}."
    else:
        text += ". The average over all dialects does not show it."
    return Paragraph(text, "note")


def facts(each: AnalysedResult, *, links: bool = True) -> Iterator[Paragraph]:
    """Yield how sure a verdict is, which dialect is hit hard, and which edits break answers."""
    (_, gap), words = headline.leading_gap(each.result), each.words
    if gap is None or each.is_void:
        return
    sure: list[str | Span] = [headline.certainty(gap, words)]
    if links and words.has_verdicts and depends_on_weighting(gap):
        sure += [" ", Span("Both figures", analysis_link(each, "pooled"), "small")]
    yield Paragraph(sure, label="How sure")
    # The largest clear loss is named only if it is clearly larger than another dialect's.
    larger = {name for name, _ in each.findings["contrasts"].summary or ()}
    for worst in dialects_with(Verdict.WORSE, each.result.dialects)[:1]:
        if each.result.verdict is Verdict.WORSE and {worst, group_name(worst)} & larger:
            yield Paragraph([Span(worst, "#dialects")], label="Hard hit")
    edits = [_edit(each, cause) for cause in _causes(each)[:_EDITS_ON_A_CARD]]
    yield Paragraph([part for edit in edits for part in (", ", edit)][1:], label=words.breaks_on)


def hard_sentences(each: AnalysedResult) -> Iterator[str]:
    """Yield that the dialect with the largest gap, or the lowest score, has hard sentences.

    That is said if they cost it more than the dialect does.
    """
    rows, words = each.findings["sentences"].rows, each.words
    if each.is_void or not rows:
        return
    ends = max(rows, key=itemgetter("points")), min(rows, key=itemgetter("variant_accuracy"))
    for name, row in {row["dialect"]: row for row in ends}.items():
        if row["from_sentences"] >= max(SMALL_GAP, row["points"]):
            yield (
                f"The sentences of {name} are hard in the standard too: they score "
                f"{row['standard_accuracy']:.1f}{words.unit} there, against "
                f"{row['overall_accuracy']:.1f}{words.unit} for all."
            )


def warnings(each: AnalysedResult) -> list[Paragraph]:
    """Return what casts doubt on a result. If it is void, its conclusion is the first warning."""
    found = each.result.warnings[1:] if each.is_void else each.result.warnings
    return paragraphs([*headline.reply_notes(each.result), *found], "warning")


def notes(texts: Sequence[str]) -> Section:
    """Return notes as a list in small print."""
    return Section(*paragraphs(texts, "note"), role="notes", layout="list")


def next_step(steps: Sequence[Step]) -> Paragraph:
    """Return a link to the first of some steps."""
    return Paragraph([Span(steps[0].title, "#next")], label="Next")


def who_is_affected(benchmarks: Sequence[BenchmarkResults]) -> Section | None:
    """Return each dialect's gap, as a chart and in words, if any benchmark has pairs."""
    if not (paired := [each for each in benchmarks if each.best.result.gap]):
        return None
    dots = dict.fromkeys(each.best.words.dots for each in paired)
    legend = " ".join([*dots, "A dialect's name leads to its examples."])
    each = (_affected(one, one.title if benchmarks[1:] else "") for one in paired)
    blocks = Paragraph(legend, "note"), Section(*each, role="columns")
    return Section(*blocks, title="Who is affected", anchor="dialects", menu="Who")


def _affected(benchmark: BenchmarkResults, heading: str) -> Section:
    said = []
    for each in benchmark.results:
        if not each.is_void and (text := headline.by_dialect(each.result)):
            who = [Span(f"{each.system}. ", role="strong")] if benchmark.results[1:] else []
            said.append(Paragraph([*who, text, *_order(each)]))
    if hard := " ".join(hard_sentences(benchmark.best)):
        said.append(
            Paragraph(
                [
                    hard,
                    " ",
                    Span(
                        "Sentences or dialect?", analysis_link(benchmark.best, "sentences"), "small"
                    ),
                ]
            )
        )
    gap = benchmark.best.words.gap
    rest = None
    if (hidden := len(benchmark.best.result.dialects) + 1 - MOST_CHART_ROWS) > 0:
        appendix = Span("the appendix", analysis_link(benchmark.best, "by_dialect"))
        rest = Paragraph([f"The other {hidden} are in ", appendix, "."], "note")
    picture = Section(gap_chart(benchmark, f"The {gap} in each dialect"), rest, role="picture")
    return Section(Section(*said, title=heading), picture, notes(benchmark.notes), role="affected")


def _order(each: AnalysedResult) -> list[str | Span]:
    """Return whether the dialects clearly differ, if that was tested."""
    if not (contrasts := each.findings["contrasts"]).rows:
        return []
    link = analysis_link(each, "contrasts")
    if not contrasts.summary:
        return [" The order of the dialects ", Span("may be chance", link), "."]
    larger = Span("clearly larger", link)
    return [f" The {each.words.gap} is ", larger, " in some dialects than in others."]


def gap_chart(benchmark: BenchmarkResults, heading: str) -> Chart:
    """Return each system's gap in each dialect, the largest first."""
    several = len(benchmark.results) > 1
    series = {r.system * several: _gaps(r, r.result.gap) for r in benchmark.results if r.result.gap}
    subject = subject_of(benchmark.best.headline.scored, "" if several else benchmark.best.system)
    measure = benchmark.best.words.axis
    return interval_chart(series, measure, f"{benchmark.name}-gap", heading, subject)


def _gaps(each: AnalysedResult, overall: Gap) -> dict[str, Row]:
    def row(gap: Gap, **filters: str) -> Row:
        colour = "grey" if each.is_void else _CLEAR_COLOURS.get(verdict_of(gap), "grey")
        remark = headline.label(each.result, gap) or "cannot tell" * (gap.low is None)
        words = {"remark": remark, "link": examples_link(each, **filters)}
        return vars(gap) | words | {"colour": colour, "hollow": colour == "grey"}

    largest = sorted(each.result.dialects.items(), key=lambda named: -named[1].points)
    rows = {group_name(name): row(gap, dialect=name) for name, gap in largest}
    return rows if len(rows) == 1 else {ALL: row(overall), **rows}


def why_answers_break(results: Sequence[AnalysedResult], heading: str = "") -> Section | None:
    """Return what is known of the pairs that score lower in dialect, if there are any."""
    heading = heading or f"Why answers {shared_words(each.words for each in results).break_}"
    gaps = [(each, each.result.gap) for each in results if not each.is_void]
    parts = [_why(each, gap, named=len(results) > 1) for each, gap in gaps if gap and gap.broken]
    columns = Section(*parts, role="columns")
    return Section(columns, title=heading, anchor="why", menu="Why") if parts else None


def _why(each: AnalysedResult, gap: Gap, *, named: bool) -> Section:
    words, (fall, rise) = each.words, each.words.outcomes
    counts: list[str | Span] = [f"Of {counted(gap.pairs, 'answer')}, {words.dialect} makes "]
    counts.append(Span(f"{gap.broken:,} {fall}", examples_link(each, outcome="broken")))
    if rise:
        better = Span(f"{gap.repaired:,} {rise}", examples_link(each, outcome="repaired"))
        counts += [" and ", better if gap.repaired else f"none {rise}"]
    doubt = words.has_verdicts and each.tone != "bad"
    counts.append("." + " No loss is clear, so what follows may be chance." * doubt)
    # Analyses by several columns give the same reason, which then links to the first of them.
    reasons: dict[str, Paragraph] = {}
    for name, found in each.findings.items():
        if found.reason:
            link = Span("Figures", analysis_link(each, name), "small")
            reasons.setdefault(found.reason, Paragraph([found.reason, " ", link]))
    why = Section(*reasons.values(), role="reasons", layout="list")
    text = Section(Paragraph(counts), why, title=each.name if named else "")
    return Section(text, _breaking_edits(each), role="causes")


def _breaking_edits(each: AnalysedResult) -> Section | None:
    edits = [
        Paragraph([_edit(each, cause), Span(counted(cause.sources, "sentence"), role="small")])
        for cause in _causes(each)[:_MOST_EDITS]
    ]
    note = "Ranked by the sentences in which undoing that one edit restored an answer. "
    blocks = (
        Section(*edits, layout="list"),
        Paragraph([note, Span("The whole list", analysis_link(each, "causes"))], "note"),
    )
    heading = f"Words that {each.words.break_} answers"
    return Section(*blocks, title=heading, role="words") if edits else None


def _causes(each: AnalysedResult) -> tuple[Cause, ...]:
    return each.diagnosis.effects.edits if each.diagnosis else ()


def _edit(each: AnalysedResult, cause: Cause) -> Span:
    link = examples_link(each, standard=cause.standard, variant=cause.variant)
    return Span(edit_name(cause), link, "edit")
