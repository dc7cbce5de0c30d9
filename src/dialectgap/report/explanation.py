"""What `explain` returns and prints: the effects of the edits, with a conclusion and notes."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from dialectgap.analysis.diagnosis import Cause, Diagnosis, EditEffects, Tally
from dialectgap.errors import counted
from dialectgap.report.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.headline import NO_CONCLUSION
from dialectgap.report.phrases import listed
from dialectgap.report.table import Column, Table, table_of
from dialectgap.report.words import Words, words_for

EFFECT_COLUMNS = (
    Column("tried", "Undone", "count"),
    Column("restored", "Restored", "count"),
    Column("sources", "Sources", "count"),
)

_EDITS_SHOWN, _PATTERNS_SHOWN = 15, 5
_LONGEST_PHRASE, _LONGEST_LIST = 40, 20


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
    conclusion = NO_CONCLUSION if void else _conclusion(effects, _words(effects))
    return Explanation(**vars(effects), conclusion=conclusion, notes=notes)


def _words(effects: EditEffects) -> Words:
    return words_for(effects.metric, simulated=effects.simulated)


def _conclusion(effects: EditEffects, words: Words) -> str:
    if not (stable := len(effects.items)):
        again = " when asked again" if effects.broken else ""
        return f"No answer is {words.broken} in {words.dialect}{again}: nothing to explain."
    broken = f"{counted(stable, 'answer')} {words.broken} in {words.dialect}"
    said = f"Undoing a single edit restored {effects.restored:,} of the {broken}."
    rest = f" For the other {effects.unrestored:,}, no single edit was enough."
    return said + rest * bool(effects.unrestored)


def _notes(diagnosis: Diagnosis) -> Iterator[str]:
    yield from (doubt.message for doubt in diagnosis.doubts)
    if only := diagnosis.with_one_edit:
        yield f"In {only:,} of those restored, that edit is the only one."
    if none := diagnosis.without_edits:
        yield f"In {none:,} of those not restored, only case, spacing or punctuation differs."
    if unstable := diagnosis.effects.unstable:
        yield (
            f"Left out: {counted(unstable, 'pair')} that the system, asked again, no longer "
            f"{_words(diagnosis.effects).break_}s. It may have changed since the run, or run at "
            "another precision."
        )
    if diagnosis.sampled:
        yield "The replies are sampled, so undoing an edit may restore an answer by chance."


def explanation_view(explanation: Explanation) -> Section:
    """Return the edits that break most answers, the conclusion, the notes and the signature."""
    return Section(
        *(_tables(explanation) if explanation.kinds else ()),
        Paragraph(explanation.conclusion, "conclusion"),
        *paragraphs(explanation.notes),
        Paragraph(explanation.signature, "signature"),
        title=explanation.benchmark,
        tag=explanation.system,
    )


def edit_name(cause: Cause) -> str:
    """Return `standard → variant`, with long phrases cut."""
    return " → ".join(
        f"{text[:_LONGEST_PHRASE]}…" if len(text) > _LONGEST_PHRASE else text or "(no word)"
        for text in (cause.standard, cause.variant)
    )


def in_dialects(names: Sequence[str]) -> str:
    """Return some dialects' names or, if a cell would have to wrap them, their number."""
    text = listed(names)
    return counted(len(names), "dialect") if names[1:] and len(text) > _LONGEST_LIST else text


def _tables(explanation: Explanation) -> Iterator[Table | Paragraph]:
    where = [Column("where", "In", "text")]
    if edits := [(edit_name(cause), cause) for cause in explanation.edits]:
        yield _table("Standard → variant", edits, where, _EDITS_SHOWN)
        name, first = edits[0]
        yield Paragraph(
            f"The first row says that undoing “{name}” restored {first.restored:,} of the "
            f"{counted(first.tried, f'{_words(explanation).broken} answer')} with that edit, in "
            f"{counted(first.sources, 'source text')}. The rows are ranked by Sources."
        )
    if patterns := list(explanation.patterns.items()):
        yield _table("Respellings with", patterns[:_PATTERNS_SHOWN], where)
    yield _table("Kind", list(explanation.kinds.items()), [])
    if any(tally.gain is not None for tally in explanation.kinds.values()):
        yield Paragraph(
            "Gain: the mean rise in the probability of the standard's answer, in points.", "note"
        )


def _table(
    heading: str, named: Sequence[tuple[str, Tally]], more: list[Column], preview: int | None = None
) -> Table:
    rows = [vars(t) | {"name": n, "where": in_dialects(t.dialects)} for n, t in named]
    gain = [Column("gain", "Gain")] * any(tally.gain is not None for _, tally in named)
    columns = [Column("name", heading, "text"), *EFFECT_COLUMNS, *gain, *more]
    return table_of(rows, columns, preview=preview)
