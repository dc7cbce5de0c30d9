"""A run's results as the library gives them: records, JSON values and DataFrames."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from dialectgap.analysis.pairs import pair_frame
from dialectgap.analysis.result import Result, result_of
from dialectgap.data.catalogue import StrPath
from dialectgap.errors import InputError, suggestion
from dialectgap.runs.run import Run, load_run

JSON_FORMAT = 1


class Results:
    """One system's `Result` for each benchmark. Iterate, or index by name or position."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._results = {name: result_of(run, each) for name, each in run.benchmarks.items()}

    @property
    def folder(self) -> Path:
        """The run folder."""
        return self._run.folder

    def __fspath__(self) -> str:
        return str(self.folder)

    def __iter__(self) -> Iterator[Result]:
        return iter(self._results.values())

    def __len__(self) -> int:
        return len(self._results)

    def __getitem__(self, benchmark: str | int) -> Result:
        if isinstance(benchmark, int):
            return list(self)[benchmark]
        if benchmark not in self._results:
            hint = suggestion(benchmark, self._results)
            raise InputError(f'{self.folder} has no result for "{benchmark}".{hint}')
        return self._results[benchmark]

    def __repr__(self) -> str:
        return "\n".join(f"{result.benchmark}: {result.conclusion}" for result in self)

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


def load(run: StrPath) -> Results:
    """Return the results in a run folder, without the model or the original files.

    Raises InputError if it is no run or is damaged, and IncompleteError if it is unfinished.
    """
    return Results(load_run(Path(run)))


def _rows(result: Result) -> Iterator[dict[str, Any]]:
    names = {"benchmark": result.benchmark, "system": result.system}
    if result.gap is None:
        for dialect, score in [("all", result.standard), *result.unpaired_dialects.items()]:
            yield {**names, "dialect": dialect, **asdict(score), "accuracy": score.accuracy}
        return
    for dialect, gap in [("all", result.gap), *result.dialects.items()]:
        values = asdict(gap)
        pooled = {f"pooled_{key}": value for key, value in values.pop("pooled").items()}
        yield {**names, "dialect": dialect, **values, **pooled}
