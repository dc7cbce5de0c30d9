"""Which system is better, in words."""

from collections.abc import Callable, Iterator

from dialectgap.analysis.compare import Margin, Ranking
from dialectgap.analysis.headline import Headline
from dialectgap.report.phrases import points
from dialectgap.stats.intervals import Sign, sign_of

Namer = Callable[[Headline], str]


def winner(contest: Ranking, name: Namer) -> str:
    """Return the verdict in a few words."""
    where = " on dialect text" if contest.best.measured.gap else ""
    best = "best" if contest.margins[1:] else "better"
    if not contest.is_decided:
        return f"no system is clearly {best}{where}"
    return f"{name(contest.best)} is the {best} system{where}"


def margins(contest: Ranking, name: Namer) -> list[str]:
    """Return a few sentences for each system that is not the best."""
    best, paired = name(contest.best), contest.best.measured.gap is not None
    return [" ".join(_margin(m, best, name(m.other), paired)) for m in contest.margins]


def _margin(margin: Margin, best: str, other: str, paired: bool) -> Iterator[str]:
    lead, where = margin.accuracy, " in dialect" if paired else ""
    size = f"is {points(lead.points)} points ahead of" if lead.points else "is level with"
    yield f"{best} {size} {other}{where} ({lead.b.mean:.1f}% against {lead.a.mean:.1f}%)."
    if lead.low is None or lead.high is None:
        yield "Too few answers differ to tell which is better."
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
