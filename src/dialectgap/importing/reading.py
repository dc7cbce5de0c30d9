"""Read the logs of one import, and check that they belong together."""

import filecmp
import glob
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean

from dialectgap.errors import InputError, printable, quoted
from dialectgap.importing.harness import read_harness_log
from dialectgap.importing.inspect_log import read_inspect_log
from dialectgap.importing.log import MAX_STREAMED_BYTES, Log, Selection, Tool, has_word
from dialectgap.importing.table import read_score_table
from dialectgap.progress import progress
from dialectgap.storage.tables import require_file
from dialectgap.tasks.benchmark import Doubt

_READERS = {"lm-eval": read_harness_log, "inspect": read_inspect_log, "table": read_score_table}
_WHAT = {
    "lm-eval": "a log of lm-evaluation-harness",
    "inspect": "an Inspect log",
    "table": "a table",
}
_ENOUGH_TO_TELL = 1_000_000
_SAME_FIGURE = 1e-4
_LOWER_IS_BETTER = (
    r"[wctm]er|r?m[sa]e|nll|ppl|bpb|err|errors?|loss|perplexity|distance|brier|wrong|incorrect"
    r"|mistakes?|fail(ed|ures?)?|hallucinat\w+|toxic\w*"
)


def logs_at(path: Path) -> list[Path]:
    """Return a file, the tools' logs in a folder, or the files that a pattern with `*` matches."""
    if path.is_dir():
        found = [*path.rglob("samples_*.jsonl"), *path.rglob("*.eval")]
    elif "*" in str(path) and not path.exists():
        pattern = glob.escape(str(path.expanduser())).replace("[*]", "*")
        found = list(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207
    else:
        return [path]
    if not found:
        raise InputError(f"There is no log at {path}. Name a file, or a pattern such as 'logs/*'.")
    return sorted(found)


def read_logs(paths: Sequence[Path], selection: Selection, accept: Collection[str]) -> list[Log]:
    """Return each log. Raises InputError unless they are one model's, with one kind of score."""
    tools = {path: _tool(path) for path in paths}
    for first, second in combinations(paths, 2):
        if tools[first] != tools[second]:
            raise InputError(
                f"{first} is {_WHAT[tools[first]]}, and {second} is {_WHAT[tools[second]]}. A "
                "difference could come from the tools. Score both sides with one."
            )
        # Two tables of ids and scores can be equal by chance, and a huge log is refused unread.
        comparable = tools[first] != "table" and first.stat().st_size <= MAX_STREAMED_BYTES
        copy = comparable and filecmp.cmp(first, second, shallow=False)
        if copy or first.samefile(second):
            raise InputError(f"{first} and {second} are the same log. Give each log once.")
    logs = []
    with progress("Reading logs", len(paths)) as advance:
        for path in paths:
            logs.append(log := _READERS[tools[path]](path, selection))
            if all(item.score is None for item in log.items):
                raise InputError(f"{path}: no item has a score by {scoring_in_words(log)}.")
            if log.scoring != logs[0].scoring:
                raise InputError(
                    f"{paths[0]} is scored by {scoring_in_words(logs[0])}, and {path} by "
                    f"{scoring_in_words(log)}. Score both sides alike."
                )
            if "direction" not in accept:
                _check_direction(log)
            selection = replace(selection, text_order=logs[0].text_fields)
            advance(1)
    if "models" not in accept:
        _check_models(logs)
    return logs


def scoring_in_words(log: Log) -> str:
    """Return which score was read, as in `metric exact_match, filter strict-match`."""
    return printable(", ".join(f"{kind} {name}" for kind, name in log.scoring.items()))


def model_of(log: Log) -> str | None:
    """Return the model's name. If that is an address, it is without any password or query."""
    return log.model and printable(re.sub(r"(?<=://)[^/]*@|\?.*", "", log.model))


def _check_direction(log: Log) -> None:
    name = log.scoring.get("metric") or log.scoring["scorer"]
    if log.lower_is_better or (log.lower_is_better is None and has_word(name, _LOWER_IS_BETTER)):
        raise InputError(
            f"{log.path}: for {quoted(name)} lower is better, so a gap would have the wrong sign. "
            "Choose another --metric, or import 1 minus each value as a table's score. If higher "
            "is better here, pass --accept direction."
        )


def _check_models(logs: Sequence[Log]) -> None:
    named = {log.model: log for log in reversed(logs) if log.model}
    if len(named) > 1:
        which = ", and ".join(f"{log.path} of {model_of(log)}" for log in reversed(named.values()))
        raise InputError(
            f"The logs are of different models: {which}. A gap is one model's, so import each "
            "model's logs apart, and then use `dialectgap compare`. If these are two names of "
            "one model, pass --accept models."
        )


def doubts_on(logs: Sequence[Log], partners: Iterable[tuple[Log, Log]]) -> Iterator[Doubt]:
    """Yield the doubts that the logs' own records raise. `partners` must have equal settings."""
    differing: set[str] = set()
    for first, second in partners:
        for record in first.settings.keys() & second.settings.keys():
            unshared = first.settings[record].items() ^ second.settings[record].items()
            differing.update(key for key, _ in unshared)
    if names := sorted(differing):
        listed = printable(", ".join(names[:8] + ["…"] * bool(names[8:])))
        message = f"The logs differ in {listed}, which can pass for a gap."
        yield Doubt("settings", message, voids_gap=True)
    for log in logs:
        mean = fmean(item.score for item in log.items if item.score is not None)
        if log.own_mean is not None and abs(mean - log.own_mean) > _SAME_FIGURE:
            yield Doubt(
                "mean",
                f"The scores in {log.path.name} have the mean {mean:.4f}, but the tool reports "
                f"{log.own_mean:.4f}. Its figure is not a plain mean, or the log was changed.",
            )
            return


def _tool(path: Path) -> Tool:
    require_file(path)
    if path.suffix.lower() == ".eval":
        return "inspect"
    with path.open("rb") as file:
        start = file.read(_ENOUGH_TO_TELL).removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb'{\s*"version"\s*:\s*\d+\s*,\s*"status"', start):
        return "inspect"
    if re.match(rb'{\s*"results"\s*:\s*{', start):
        raise InputError(
            f"{path} has only the totals of lm-evaluation-harness. Name the samples_….jsonl files "
            "that it writes with --log_samples."
        )
    line = start.partition(b"\n")[0]
    keys = set(re.findall(rb'"(doc_id|doc|filtered_resps|resps|filter)"\s*:', line))
    return "lm-eval" if line.startswith(b"{") and {b"doc_id"} < keys else "table"
