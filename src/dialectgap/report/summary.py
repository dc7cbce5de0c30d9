"""A report on one screen of a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import Group, RenderableType

from dialectgap.analysis.headline import Verdict, survives_pooling
from dialectgap.errors import counted
from dialectgap.report import verdicts
from dialectgap.report.overview import Lead, Panel
from dialectgap.report.phrases import listed
from dialectgap.report.reasons import breaking_words
from dialectgap.report.report import Report
from dialectgap.report.terminal import plain

_MOST_IN_DETAIL, _MOST_WORDS, _WIDTH = 2, 3, 80


def summary_views(report: Report) -> list[RenderableType]:
    """Return each benchmark's verdict: in a few lines, or in one where there are many."""
    if fix := report.fix:
        verdict, *why = fix.sentences
        title = plain(f"{report.leads[0].title}: {verdict}", "bold")
        left_out = _left_out([replace(fix.after, name="")])
        about = (plain(note, "dim") for note in (fix.method, *fix.after.result.notes))
        return [Group(title, plain(" ".join(why)), *about, *left_out)]
    if len(report.leads) > _MOST_IN_DETAIL:
        return [Group(*(plain(_title(lead)) for lead in report.leads), *_left_out(report.panels))]
    views: list[RenderableType] = []
    for lead in report.leads:
        # Notes are long, so they fit only beside a single result.
        notes = lead.notes if len(report.panels) == 1 else []
        lines = [*map(plain, filter(None, _details(lead))), *(plain(n, "dim") for n in notes)]
        views.append(Group(plain(_title(lead), "bold"), *lines, *_left_out(lead.panels)))
    return views


def next_step_lines(report: Report) -> Iterator[str]:
    """Yield the first step. Its command must not be wrapped, so that it can be pasted."""
    step, leads = next(iter(report.steps.items()))
    whose = f" for {listed([lead.title for lead in leads])}" * (len(leads) < len(report.leads))
    yield f"Next{whose}: {step.title}."
    yield from (f"  {command}" for command in step.commands)
    yield from textwrap.wrap(step.hint if step.commands else step.reason, _WIDTH)


def _left_out(panels: Sequence[Panel]) -> Iterator[RenderableType]:
    """Yield what the figures alone would hide: unanswered items, and those that were not scored."""
    for panel in panels:
        result, whose = panel.result, f"{panel.name}: " if panel.name else ""
        if unanswered := sum(side.unanswered for side in (result.standard, result.variant) if side):
            yield plain(f"{whose}{counted(unanswered, 'item')} unanswered, and so wrong.")
        # A single result has this among its notes.
        if whose and (learned := result.learned["standard"]):
            yield plain(f"{whose}{counted(learned, 'item')} left out, as it has learned from them.")


def _title(lead: Lead) -> str:
    name = lead.title if lead.name in lead.title else f"{lead.title} ({lead.name})"
    return f"{name}: {lead.answer if lead.contest else _verdict(lead.best)}"


def _verdict(panel: Panel) -> str:
    return verdicts.title(panel.result, panel.result.verdict)


def _details(lead: Lead) -> Iterator[str]:
    result = lead.best.result
    if lead.contest:
        yield from lead.margins[:1]
        yield from (f"{panel.system}: {_verdict(panel)}." for panel in lead.panels)
    elif result.gap is None or result.verdict is Verdict.NOTHING_MEASURED:
        yield result.conclusion
    else:
        where, gap = verdicts.leading_gap(result, result.verdict)
        assert gap is not None
        doubt = verdicts.weighting(gap) if survives_pooling(gap) is False else ""
        scores = verdicts.scores(gap, lead.best.measure, where)
        yield f"{scores}. {verdicts.certainty(gap)} {doubt}".strip()
        yield verdicts.by_dialect(result.dialects, result.verdict)
        if words := breaking_words(lead.best.tables)[:_MOST_WORDS]:
            sides = ((each.standard, each.variant) for each in words)
            edits = [" → ".join(text or "(no word)" for text in both) for both in sides]
            yield f"Changes that break answers: {listed(edits)}."
