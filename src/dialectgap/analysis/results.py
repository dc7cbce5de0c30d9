"""A run's results as the library gives them: records, JSON values and DataFrames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dialectgap.analysis.by_benchmark import JSON_FORMAT, ByBenchmark
from dialectgap.analysis.chapters import chapters
from dialectgap.analysis.pairs import pair_frame
from dialectgap.analysis.result import Result, result_of
from dialectgap.analysis.subject import Subject
from dialectgap.analysis.table import Table, gap_row
from dialectgap.runs.run import Run, load_run
from dialectgap.storage.files import StrPath


class Results(ByBenchmark[Result]):
    """One system's `Result` for each benchmark. Iterate, or index by name or position."""

    def __init__(self, run: Run) -> None:
        self._run = run
        super().__init__({name: result_of(run, each) for name, each in run.benchmarks.items()})

    @property
    def folder(self) -> Path:
        """The run folder."""
        return self._run.folder

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        results = [{**asdict(result), "run": str(self.folder)} for result in self]
        return {"format": JSON_FORMAT, "results": results}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each benchmark, whose `dialect` is "all", and one for each dialect."""
        return pd.DataFrame([row for result in self for row in _rows(result)])

    def pairs(self) -> pd.DataFrame:
        """Return a row for each pair, with its texts, predictions and other columns."""
        paired = {
            n: pair_frame(self._run, b) for n, b in self._run.benchmarks.items() if b.variants
        }
        frames: Sequence[pd.DataFrame] = [f.assign(benchmark=name) for name, f in paired.items()]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def analyses(
        self, *, by: str | Sequence[str] = (), detect: float = 2
    ) -> dict[str, pd.DataFrame]:
        """Return the table of each analysis by its name, with the rows of every benchmark.

        `attrs["findings"]` says for each benchmark what its rows show, or why it has none. `by`
        names further columns to break down by, and `detect` is the gap, in points, for which the
        sources needed are given. Raises InputError for an unknown column or a gap out of range.
        """
        run = self._run
        subjects = {name: Subject(run, each, self[name]) for name, each in run.benchmarks.items()}
        return {
            each.name: _joined({name: each.table(subject) for name, subject in subjects.items()})
            for chapter in chapters(list(subjects.values()), by, detect)
            for each in chapter.analyses
        }


def load(run: StrPath) -> Results:
    """Return the results in a run folder, without the model or the original files.

    Raises InputError if it is no run or is damaged, and IncompleteError if it is unfinished.
    """
    return Results(load_run(Path(run)))


def _joined(tables: Mapping[str, Table]) -> pd.DataFrame:
    filled = {name: table.frame for name, table in tables.items() if not table.frame.empty}
    frame = pd.DataFrame()
    if filled:
        frame = pd.concat(filled, names=["benchmark"]).reset_index(0).reset_index(drop=True)
    frame.attrs["findings"] = {name: table.finding for name, table in tables.items()}
    return frame


def _rows(result: Result) -> Iterator[dict[str, Any]]:
    names = {"benchmark": result.benchmark, "system": result.system}
    if result.gap is None:
        for dialect, score in [("all", result.standard), *result.unpaired_dialects.items()]:
            yield {**names, "dialect": dialect, **asdict(score), "accuracy": score.accuracy}
        return
    for dialect, gap in [("all", result.gap), *result.dialects.items()]:
        yield {**names, "dialect": dialect, **gap_row(gap)}
