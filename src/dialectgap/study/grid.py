"""Gather a study's runs by model, setting and benchmark, and measure each over its seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import get_args

from dialectgap.analysis.gap import Row
from dialectgap.analysis.scored import ScoredRun, scored_in
from dialectgap.analysis.scores import Spread, Totals, align, as_seeds
from dialectgap.errors import DialectgapError, InputError
from dialectgap.report.phrases import points
from dialectgap.runs.run import load_runs
from dialectgap.study.jobs import GridCell, JobRecord, Reporting
from dialectgap.study.spec import FUNCTION, PREDICTED, Figures, GridStrategy
from dialectgap.tasks.benchmark import Benchmark

KINDS = "Encoders", "LLMs", "Others"


@dataclass
class Measure:
    """A model with one strategy or prompt on one benchmark. It has no runs if none finished."""

    model: str
    setting: str
    benchmark: str
    runs: list[ScoredRun] = field(default_factory=list)
    cells: list[GridCell] = field(default_factory=list)
    """The cell of each run."""
    published: Figures = field(default_factory=Figures)

    @property
    def kind(self) -> str:
        """The kind of system, which has its own tables."""
        if self.setting in get_args(GridStrategy):
            return KINDS[0]
        return KINDS[2] if self.setting in (PREDICTED, FUNCTION) else KINDS[1]

    @property
    def rows(self) -> Benchmark | None:
        """The rows that every seed was evaluated on."""
        return self.runs[0].benchmark if self.runs else None

    def standard(self) -> Row:
        """Return the accuracy on the standard set."""
        totals = [run.standard_scores.totals("standard")[0] for run in self.runs]
        return _accuracy("standard", totals) if totals else {}

    def paired(self, variants: Sequence[int]) -> Row:
        """Return some variants' accuracy, their standard originals', and the gap between them."""
        if not (self.runs and variants):
            return {}
        seeds = as_seeds(align([run.scores for run in self.runs]))
        pairs = seeds.where("position", set(variants))
        gap = pairs.gap()
        return {
            "pairs": len(pairs),
            "same_items": fmean(each.accuracy for each in pairs.totals("standard")),
            **_accuracy("variant", pairs.totals("variant")),
            **vars(gap.estimate()),
            "points_sd": Spread.of(gap.by_run).sd,
        }


def _accuracy(side: str, seeds: Sequence[Totals]) -> Row:
    over = Spread.of(each.accuracy for each in seeds)
    unanswered = fmean(100 * each.unanswered / each.n for each in seeds)
    shown = points(over.mean) + ("" if over.sd is None else f" ± {over.sd:.1f}")
    return {
        side: shown + (f" ({unanswered:.1f}% unanswered)" if unanswered else ""),
        f"{side}_mean": over.mean,
        f"{side}_sd": over.sd,
        f"{side}_unanswered": unanswered,
    }


def gather(work: Reporting, records: Mapping[str, JobRecord]) -> list[Measure]:
    """Return a measure for all that is planned or published, with the runs that are finished."""
    grid: dict[tuple[str, str, str], Measure] = {}

    def measure(*key: str) -> Measure:
        model, setting, benchmark = key
        return grid.setdefault((model, setting, benchmark), Measure(model, setting, benchmark))

    for cell in work.cells:
        record = records[cell.job]
        finished = record.state == "done" or cell.run.name in record.finished
        found = _load(cell.run) if finished else {}
        for name in cell.names:
            each = measure(cell.model, cell.setting, name)
            if finished:
                # After a lower limit, the run still holds its fuller result.
                run, stored = found[name].run, found[name].benchmark
                each.runs.append(
                    ScoredRun(run, stored.sample(cell.limit) if cell.limit else stored)
                )
                each.cells.append(cell)
                _check_same_rows(each)
    for model, settings in work.published.accuracy.items():
        for setting, benchmarks in settings.items():
            for name, figures in benchmarks.items():
                measure(model, setting, name).published = figures
    return list(grid.values())


def _check_same_rows(each: Measure) -> None:
    """Refuse a seed that has other rows than the first, since seeds are averaged."""
    first, last = each.runs[0].benchmark, each.runs[-1].benchmark
    if first is not last and first.fingerprint() != last.fingerprint():
        raise InputError(
            f"{each.cells[0].job} and {each.cells[-1].job} answer different items of "
            f"{each.benchmark}, so they cannot be averaged. Give each seed the same dialects."
        )


def _load(folder: Path) -> dict[str, ScoredRun]:
    try:
        return scored_in(load_runs(folder))
    except DialectgapError as error:
        raise InputError(f"{folder} is damaged. Delete it, and run the study again.") from error
