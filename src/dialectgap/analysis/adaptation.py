"""Does a learned fix help? The same system before and after it, on the same held-out pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from dialectgap.analysis.gap import Gap, measure_gap, with_holm
from dialectgap.analysis.headline import Headline, Verdict, cautious_range, headline_of
from dialectgap.analysis.scored import ScoredRun, scored_in
from dialectgap.analysis.scores import Scores, align
from dialectgap.errors import InputError
from dialectgap.runs.adaptation import (
    WORD_LIST,
    AdaptationRecord,
    MeasurementRuns,
    read_adaptation_record,
)
from dialectgap.runs.run import load_runs
from dialectgap.stats.contrasts import contrast, share_of
from dialectgap.stats.intervals import Estimate, Sign, is_clear, sign_of
from dialectgap.storage.files import file_digest


@dataclass(frozen=True, kw_only=True)
class Change:
    """What a fix does on some pairs. Its fields are keys of `adapt --json`."""

    before: Gap
    after: Gap
    gain: Estimate
    """Accuracy in dialect after, minus before."""
    closed: Estimate | None
    """The gain as a percentage of the gap before, or None where there was no clear gap."""
    standard_change: Estimate
    p_holm: float | None = None
    """The gain's p, corrected for the other dialects."""

    @property
    def p(self) -> float | None:
        """The gain's p."""
        return self.gain.p


class FixVerdict(Enum):
    """Whether the fix helps. The first four are the sign of the gain's interval."""

    HELPS = Sign.POSITIVE
    HURTS = Sign.NEGATIVE
    NO_CLEAR_GAIN = Sign.UNCLEAR
    CANNOT_TELL = Sign.NO_INTERVAL
    COSTS_MORE = "costs_more"
    """The gain is clear, but so is a loss on standard text that is at least as large."""
    NOTHING_MEASURED = "nothing_measured"
    """A caveat of the run before or after leaves nothing to conclude."""


@dataclass(frozen=True, kw_only=True)
class MeasuredFix:
    """The figures of a fix, and what may be concluded from them."""

    folder: Path
    record: AdaptationRecord
    trial: MeasurementRuns
    before: Headline
    after: Headline
    overall: Change
    dialects: Mapping[str, Change]
    normaliser_alone: Change | None
    """Where a model was distilled too."""
    curve: Mapping[int, Change]
    """What the normaliser does after learning from each number of pairs, if that was asked."""
    verdict: FixVerdict
    harmed_dialects: tuple[str, ...]
    """Those that clearly lose by the fix, after Holm's correction."""


def read_adaptation(folder: Path) -> MeasuredFix | None:
    """Return what `adapt` measured in a folder, or None if it is not such a folder.

    Raises InputError if nothing was measured there, or a run is damaged.
    """
    if (record := read_adaptation_record(folder)) is None:
        return None
    if (trial := record.trial) is None:
        raise InputError(
            f"{folder} holds a normaliser, but no finished measurement of it. Repeat the "
            "`dialectgap adapt` command with a system, and with --test if it has no pairs."
        )
    if file_digest(folder / WORD_LIST) != trial.word_list:
        raise InputError(
            f"{folder / WORD_LIST} has changed since the fix was measured. Repeat the `dialectgap "
            "adapt` command, which keeps your corrections."
        )
    before = _scored(folder / trial.before)
    after = _scored(folder / trial.after, before)

    def change_in(run: str) -> Change:
        return _change(*_pairs(before, _scored(folder / run, before)))

    old, new = _pairs(before, after)
    overall = _change(old, new)
    fixed = new.by_dialect()
    dialects = with_holm({d: _change(own, fixed[d]) for d, own in old.by_dialect().items()})
    for name, change in dialects.items():  # These gaps have Holm's correction too.
        was, now = before.dialect_gaps[name], after.dialect_gaps[name]
        dialects[name] = replace(change, before=was, after=now)
    alone = change_in(trial.normalised) if trial.normalised else None
    curve = {size: change_in(run) for size, run in trial.curve.items()}
    headlines = headline_of(before), headline_of(after)
    clear = [name for name, change in dialects.items() if is_clear(change.p_holm)]
    return MeasuredFix(
        folder=folder,
        record=record,
        trial=trial,
        before=headlines[0],
        after=headlines[1],
        overall=overall,
        dialects=dialects,
        normaliser_alone=alone,
        curve=curve and {**curve, trial.pairs: alone or overall},
        verdict=_verdict(overall, headlines),
        harmed_dialects=tuple(name for name in clear if dialects[name].gain.points < 0),
    )


def _scored(run: Path, before: ScoredRun | None = None) -> ScoredRun:
    """Without labels, a fix must bring back the answers that the standard got before it."""
    [scored, *_] = scored_in(load_runs(run)).values()
    same_size = before and len(before.benchmark.standard) == len(scored.benchmark.standard)
    return replace(scored, baseline=before) if same_size else scored


def _pairs(before: ScoredRun, after: ScoredRun) -> list[Scores]:
    aligned = align([before.scores, after.scores])
    # A scorer may have left a few replies of either run without a score.
    lacks = len(aligned[0]) < max(len(before.scores), len(after.scores))
    if not aligned[0] or (lacks and not before.benchmark.scorer):
        raise InputError(
            f"{before.run.root} and {after.run.root} no longer hold the same pairs. Repeat the "
            "`dialectgap adapt` command."
        )
    return aligned


def _change(old: Scores, new: Scores) -> Change:
    before, gain = measure_gap(old), new.figure("variant") - old.figure("variant")
    had_gap = sign_of(*cautious_range(before)) is Sign.POSITIVE
    return Change(
        before=before,
        after=measure_gap(new),
        gain=gain.estimate(),
        closed=share_of(gain, old.gap()) if had_gap else None,
        standard_change=contrast(new.figure("standard"), old.figure("standard")),
    )


def _verdict(change: Change, headlines: tuple[Headline, ...]) -> FixVerdict:
    if any(each.verdict is Verdict.NOTHING_MEASURED for each in headlines):
        return FixVerdict.NOTHING_MEASURED
    gain, cost = change.gain, change.standard_change
    verdict = FixVerdict(sign_of(gain.low, gain.high))
    costs_more = sign_of(cost.low, cost.high) is Sign.NEGATIVE and -cost.points >= gain.points
    return FixVerdict.COSTS_MORE if verdict is FixVerdict.HELPS and costs_more else verdict
