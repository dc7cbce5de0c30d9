"""A run's results as records, JSON values and DataFrames, and as a table with its conclusion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectgap.analysis.gap import Gap, Row, gap_values
from dialectgap.analysis.headline import Headline, depends_on_weighting, headline_of
from dialectgap.analysis.scored import ALL, PUBLIC_NAMES, scored_in
from dialectgap.analysis.scores import SIDES
from dialectgap.errors import InputError, counted
from dialectgap.report.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.gate import Gate, GateDecision
from dialectgap.report.headline import Result, label, reply_notes, result_of, words_in
from dialectgap.report.phrases import capitalised, count, in_words, points, total_of
from dialectgap.report.table import INTERVAL, Column, Table, table_of
from dialectgap.runs.run import Run, load_runs
from dialectgap.storage.files import StrPath

if TYPE_CHECKING:  # These are slow to import, and printing a result needs neither.
    import pandas as pd

    from dialectgap.report.findings.finding import Finding


class Results(ByBenchmark[Result]):
    """One system's `Result` for each benchmark. Iterate, or index by name or position."""

    def __init__(self, runs: Sequence[Run], order: Sequence[str] = ()) -> None:
        self._folder, scored = runs[0].root, scored_in(runs)
        self._scored = {name: scored[name] for name in order or scored}
        self._headlines = [headline_of(each) for each in self._scored.values()]
        super().__init__(dict(zip(self._scored, map(result_of, self._headlines), strict=True)))

    @property
    def folder(self) -> Path:
        """The run folder."""
        return self._folder

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        results = [{**asdict(result), "run": str(self.folder)} for result in self]
        return {"format": JSON_FORMAT, "results": results}

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each benchmark, whose `dialect` is "all", and one for each dialect."""
        doubts = (", ".join(doubt.check for doubt in result.doubts) for result in self)
        listed = zip(self, doubts, strict=True)
        return Table([row | {"doubts": d} for result, d in listed for row in _rows(result)]).frame

    def pairs(self) -> "pd.DataFrame":
        """Return a row for each pair, with its texts, predictions and other columns.

        `standard_correct` and `variant_correct` are Booleans, or the scores if any is a fraction.
        `standard_reply` and `variant_reply` hold what a generating system wrote.
        """
        import pandas as pd

        paired = {name: each for name, each in self._scored.items() if each.benchmark.variants}
        if not paired:
            return pd.DataFrame()
        frames = [s.items.assign(**s.replies, benchmark=name) for name, s in paired.items()]
        frame = pd.concat(frames, ignore_index=True)
        if all(each.scores.is_binary for each in paired.values()):
            frame = frame.astype({f"{side}_score": bool for side in SIDES})
        return frame.rename(columns=PUBLIC_NAMES)

    def gate(
        self,
        *,
        max_gap: float | None = None,
        min_accuracy: float | None = None,
        dialects: bool = False,
    ) -> GateDecision:
        """Return a decision that is true only if every benchmark keeps every limit.

        The gap's whole interval must be below `max_gap`. With `dialects`, each dialect must keep
        the limits too. Raises InputError if there is no limit, or one is out of range.
        """
        if max_gap is None and min_accuracy is None:
            raise InputError("A gate needs a limit: max_gap, min_accuracy or both.")
        limits = Gate(max_gap=max_gap, min_accuracy=min_accuracy, dialects=dialects)
        return limits.judge(self._headlines)

    def analyses(
        self, *, by: str | Sequence[str] = (), detect: float = 2
    ) -> "dict[str, pd.DataFrame]":
        """Return the table of each analysis by its name, with the rows of every benchmark.

        `attrs["findings"]` says for each benchmark what its rows show, or why it has none. `by`
        names further columns to break down by, and `detect` is the gap, in points, for which the
        sources needed are given. Raises InputError for an unknown column or a gap out of range.
        """
        from dialectgap.report.findings.finding import checked_plan, findings_of

        chapters = checked_plan(list(self._scored.values()), by, detect)
        found = {name: findings_of(each, chapters) for name, each in self._scored.items()}
        names = (analysis.name for chapter in chapters.values() for analysis in chapter)
        return {name: _joined({b: each[name] for b, each in found.items()}) for name in names}


def headlines_of(results: Results) -> list[Headline]:
    """Return the verdicts behind some results, which are not part of the public interface."""
    return results._headlines


def load(run: StrPath) -> Results:
    """Return the results in a run folder, without the model or the original files.

    Raises InputError if it is no run or is damaged, and IncompleteError if it is unfinished.
    """
    return Results(load_runs(Path(run)))


def _joined(findings: "Mapping[str, Finding]") -> "pd.DataFrame":
    import pandas as pd

    filled = {name: each.table.frame for name, each in findings.items() if each.rows}
    frame = pd.DataFrame()
    if filled:
        frame = pd.concat(filled, names=["benchmark"]).reset_index(0).reset_index(drop=True)
    frame.attrs["findings"] = {name: each.text for name, each in findings.items()}
    return frame


def _rows(result: Result) -> Iterator[Row]:
    names = {"benchmark": result.benchmark, "system": result.system}
    if result.gap is None:
        for dialect, score in [("all", result.standard), *result.unpaired_dialects.items()]:
            yield {**names, "dialect": dialect, **asdict(score), "accuracy": score.accuracy}
        return
    for dialect, gap in [("all", result.gap), *result.dialects.items()]:
        yield {**names, "dialect": dialect, **gap_values(gap)}


def result_view(result: Result) -> Section:
    """Return the table, the conclusion, the notes and the signature of a result."""
    doubts = [f"Doubt: {d.message}" for d in result.doubts if d.message not in result.conclusion]
    tokens = "Tokens: {prompt:,} in prompts, {reply:,} in replies."
    return Section(
        *(_gaps(result, result.gap) if result.gap else [_scores(result)]),
        *paragraphs(reply_notes(result)),
        Paragraph(tokens.format(**result.tokens), "note") if result.tokens else None,
        Paragraph(result.conclusion, "conclusion"),
        *paragraphs([*doubts, *result.notes]),
        *paragraphs(_over_all_rows(result), "note"),
        Paragraph(result.signature, "signature"),
        title=result.benchmark,
        tag=result.system,
    )


def _gaps(result: Result, overall: Gap) -> Iterator[Table | Paragraph]:
    words, named, rows = words_in(result), [(ALL, overall), *result.dialects.items()], []
    for name, gap in named:
        reach = " to ".join(points(end) for end in (gap.low, gap.high) if end is not None)
        said = {"range": reach or "cannot tell", "verdict": label(result, gap)}
        rows.append(vars(gap) | {"dialect": name, **said})
    columns = [Column("dialect", "Dialect", "text"), Column("pairs", "Pairs", "count")]
    columns += words.sides(rows)
    columns += [Column("points", words.heading), Column("range", "Likely range", "written")]
    columns += [Column("verdict", "Verdict", "text")] * words.has_verdicts
    yield table_of(rows, columns, bold=[0])
    yield Paragraph(words.say(words.legend, overall), "note")
    interval = " Likely range: the 95% interval." * (words.interval == INTERVAL.heading)
    sources = counted(overall.sources, "source")
    is_mean = overall.standard_correct is not None
    basis = f"Each of {sources} counts once" if is_mean else f"Over all pairs, from {sources}"
    yield Paragraph(f"{basis}.{interval}", "note")
    decided = [(n, gap) for n, gap in named if words.has_verdicts and depends_on_weighting(gap)]
    for name, gap in decided[:1]:
        which = "" if gap is overall else f" in {name}"
        yield Paragraph(f"If each pair counts once{which}: {in_words(vars(gap.pooled))}.", "note")


def _scores(result: Result) -> Table:
    sides = [(ALL, result.standard), *result.unpaired_dialects.items()]
    columns = [
        Column("dialect", "Dialect" if result.unpaired_dialects else "", "text"),
        Column("n", "Items", "count"),
        Column("correct", total_of(result.metric), "count"),
        Column("accuracy", capitalised(result.metric)),
        Column("unanswered", "Unanswered", "count"),
    ]
    rows = [asdict(side) | {"dialect": name, "accuracy": side.accuracy} for name, side in sides]
    return table_of(rows, [each for each in columns if rows[0][each.key] is not None])


def _over_all_rows(result: Result) -> Iterator[str]:
    """Yield the figures that papers publish, if the table's are others."""
    gap, standard, variant, words = result.gap, result.standard, result.variant, words_in(result)
    if not (gap and variant and words.has_verdicts) or standard.correct is None:
        return
    figures = (standard.accuracy, gap.standard_accuracy), (variant.accuracy, gap.variant_accuracy)
    if any(points(by_row) != points(by_source) for by_row, by_source in figures):
        counts = (
            f"{name} {count(side.correct or 0)}/{side.n:,} ({side.accuracy:.1f}{words.unit})"
            for name, side in zip(SIDES, (standard, variant), strict=True)
        )
        yield f"{total_of(result.metric)}, over all rows: {', '.join(counts)}."
