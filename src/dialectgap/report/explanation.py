"""What `explain` returns and prints: the effects of the edits, with a conclusion and notes."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
from rich.console import RenderableType
from rich.table import Table as Grid
from rich.text import Text

from dialectgap.analysis.diagnosis import Cause, Diagnosis, EditEffects, Tally
from dialectgap.errors import counted
from dialectgap.report.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.report.headline import NO_CONCLUSION
from dialectgap.report.phrases import listed, points
from dialectgap.report.terminal import framed, new_table, plain

_EDITS_SHOWN, _PATTERNS_SHOWN = 15, 5
_LONGEST_PHRASE = 40


@dataclass(frozen=True, kw_only=True)
class Explanation(EditEffects):
    """Its fields are the keys of `explain --json`, which docs/reference.md describes."""

    conclusion: str
    notes: tuple[str, ...]


class Explanations(ByBenchmark[Explanation]):
    """An `Explanation` for each benchmark with variants. Iterate, or index by name or position."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {"format": JSON_FORMAT, "explanations": [asdict(each) for each in self]}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each edit that restored an answer, in the order of their rank."""
        names = ["kind", "standard", "variant", "tried", "restored", "sources", "gain", "dialects"]
        rows = [{"benchmark": e.benchmark, **asdict(cause)} for e in self for cause in e.edits]
        return pd.DataFrame(rows, columns=["benchmark", *names])


def explanation_of(diagnosis: Diagnosis) -> Explanation:
    """Return a diagnosis's figures with its conclusion and notes."""
    effects, notes = diagnosis.effects, tuple(_notes(diagnosis))
    void = any(doubt.voids_gap for doubt in diagnosis.doubts)
    conclusion = NO_CONCLUSION if void else _conclusion(effects)
    return Explanation(**vars(effects), conclusion=conclusion, notes=notes)


def _conclusion(effects: EditEffects) -> str:
    if not (stable := len(effects.items)):
        again = " when asked again" if effects.broken else ""
        return f"No pair scores lower in dialect than in the standard{again}: nothing to explain."
    if not effects.unrestored:
        return f"Putting one edit back restores every broken pair ({stable:,})."
    return (
        f"Putting one edit back restores {effects.restored:,} of {counted(stable, 'broken pair')}; "
        f"no single edit restores the other {effects.unrestored:,}."
    )


def _notes(diagnosis: Diagnosis) -> Iterator[str]:
    yield from (doubt.message for doubt in diagnosis.doubts)
    if only := diagnosis.with_one_edit:
        yield f"In {only:,} of the restored pairs, that edit is the only one."
    if none := diagnosis.without_edits:
        yield f"In {none:,} of the unrestored pairs, only case, spacing or punctuation differs."
    if unstable := diagnosis.effects.unstable:
        yield (
            f"Left out: {counted(unstable, 'pair')} that the system, asked again, no longer "
            "breaks. It may have changed since the run, or run at another precision."
        )
    if diagnosis.sampled:
        yield "The replies are sampled, so an edit may restore an answer by chance."


def explanation_view(explanation: Explanation) -> RenderableType:
    """Return the edits that restore most answers, the conclusion, the notes and the signature."""
    body = list(_tables(explanation)) if explanation.kinds else []
    return framed(explanation, explanation.conclusion, explanation.notes, body)


def _tables(explanation: Explanation) -> Iterator[RenderableType]:
    edits, patterns = explanation.edits, list(explanation.patterns.items())
    if edits:
        rows = [(_name(cause), cause) for cause in edits[:_EDITS_SHOWN]]
        yield _table("Standard → variant", rows, dialects=True)
        if len(edits) > len(rows):
            yield Text(f"and {len(edits) - len(rows):,} more in --json", "dim")
        yield ""
    if patterns:
        yield from (_table("Respellings with", patterns[:_PATTERNS_SHOWN], dialects=True), "")
    yield from (_table("Kind", list(explanation.kinds.items()), dialects=False), "")
    yield Text(
        "Restores: how often putting the edit back gave the standard's score, of the\n"
        "broken pairs that have it. Gain: mean rise in the gold label's probability, in\n"
        "points, if the system gives one.\n",
        "dim",
    )


def _table(heading: str, rows: Sequence[tuple[str, Tally]], *, dialects: bool) -> Grid:
    table = new_table(heading, " Restores", " Sources", " Gain")
    if dialects:
        table.add_column("In", overflow="fold")
    for name, tally in rows:
        gain = "" if tally.gain is None else points(tally.gain)
        where = [plain(listed(tally.dialects))] if dialects else []
        share = f"{tally.restored:,}/{tally.tried:,}"
        table.add_row(plain(name), share, f"{tally.sources:,}", gain, *where)
    return table


def _name(cause: Cause) -> str:
    return " → ".join(
        f"{text[:_LONGEST_PHRASE]}…" if len(text) > _LONGEST_PHRASE else text or "Ø"
        for text in (cause.standard, cause.variant)
    )
