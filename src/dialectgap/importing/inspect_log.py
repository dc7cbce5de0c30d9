"""Read a log of Inspect through its own reader, a batch of samples at a time."""

import importlib.util
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from dialectgap.errors import InputError, quoted
from dialectgap.importing.log import (
    MAX_BYTES_AT_ONCE,
    MAX_STREAMED_BYTES,
    Log,
    LoggedItem,
    Selection,
    as_score,
    as_text,
    check_bytes,
    check_count,
    choose,
    field_of,
    settings_in,
)

_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_MEANS = "accuracy", "mean"
"""Inspect's names for the mean of the scores."""
_NOT_SETTINGS = (
    # Records of the call, the data, and the model, which is compared by its name.
    r"\w*_id|created|task(?!_args\b)\w*|[\w.]*_passed|tags|metadata|revision"
    r"|packages|viewer|\w*metrics?|scorers\.\d+\.(metrics|metadata)|shards|dataset|model"
    r"|model_args\.custom_outputs"
    # Which samples run, how many at once, and what is logged.
    r"|config\.(limit|sample_\w+|max_\w+|log_\w+|sandbox_\w+|\w+_on_(error|fail)|score_display"
    r"|notification)"
)
_SAMPLE_FILE = re.compile(r"samples/(.*)_epoch_(\d+)\.json", re.DOTALL)
_BATCH_BYTES = 30_000_000


@dataclass
class _Sample:
    """One sample, over all its epochs."""

    item: LoggedItem
    values: list[Mapping[str, Any]] = field(default_factory=list)
    """For each epoch that ended well, each scorer's value."""
    errors: int = 0
    error_was_scored: bool = False


def read_inspect_log(path: Path, selection: Selection) -> Log:
    """Return one scorer's score for each sample, with its epochs reduced as Inspect did.

    Raises InputError if there is a choice that the user has not made, or the log is not whole.
    """
    selection.refuse(path, "an Inspect log", "filter", "encoding")
    sizes = _checked_sizes(path)
    if importlib.util.find_spec("inspect_ai") is None:
        raise InputError(f'Reading {path} needs Inspect: pip install "dialectgap[inspect]"')
    try:
        header = _header(path)
        samples = _gathered(path, header, sizes, selection)
    except InputError:
        raise
    except Exception as error:  # Its reader passes on those of several parsers and unpackers.
        raise _unreadable(path, error) from error
    scorer, key = _choose_score(path, samples, selection)
    reductions = {r.reducer or "mean": r for r in header.reductions or () if r.scorer == scorer}
    reducer = choose("reducer", selection.reducer, reductions or ["mean"], path)
    # A mean is taken here, so that a score which was corrected after the run counts.
    stored = () if reducer == "mean" else reductions[reducer].samples
    reduced = {str(sample.sample_id): sample.value for sample in stored}

    def score(name: str, value: Any) -> float | None:
        value = value.get(key) if key and isinstance(value, dict) else value
        value = _LETTERS.get(value, value) if isinstance(value, str) else value
        return as_score(value, key or scorer, f"{path}, sample {quoted(name)}")

    items = []
    for name, sample in samples.items():
        # Inspect's reducers take a value that they cannot read for 0, so each epoch's is checked.
        epochs = [s for each in sample.values if (s := score(name, each.get(scorer))) is not None]
        usable = epochs and not sample.error_was_scored
        final = score(name, reduced.get(name, fmean(epochs))) if usable else None
        failed = sample.errors / (sample.errors + len(sample.values))
        items.append(replace(sample.item, score=final, failed_epochs=failed))
    scoring = {"scorer": scorer, "metric": key, "reducer": None if reducer == "mean" else reducer}
    comparable = not any(sample.error_was_scored for sample in samples.values())
    return Log(
        path=path,
        tool="inspect",
        items=items,
        scoring={kind: name for kind, name in scoring.items() if name},
        task=header.eval.task.rpartition("/")[2],
        model=header.eval.model,
        settings={"header": _settings(header, scorer)},
        own_mean=_own_mean(header, scorer, key, reducer) if comparable else None,
    )


def _settings(header: Any, scorer: str) -> dict[str, str]:
    recorded = header.model_dump(mode="json", include={"eval", "plan"}, warnings=False)
    spec = recorded["eval"] | {"plan": recorded["plan"]}
    spec["scorers"] = [each for each in spec.get("scorers") or () if each["name"] == scorer]
    spec["config"]["epochs_reducer"] = spec["config"].get("epochs_reducer") or ["mean"]
    # A task's arguments that are texts choose its data, such as the dialect.
    spec["task_args"] = {k: v for k, v in spec["task_args"].items() if isinstance(v, int | float)}
    return settings_in(spec, _NOT_SETTINGS)


def _checked_sizes(path: Path) -> dict[str, int]:
    """Return the unpacked size of each file in an `.eval`. Raises InputError if it is too large."""
    if path.suffix.lower() != ".eval":
        remedy = "Inspect reads JSON in one piece. Convert it: inspect log convert --to eval"
        check_bytes(path, path.stat().st_size, MAX_BYTES_AT_ONCE, remedy)
        return {}
    remedy = "Run the task with --limit, or write its scores to a table."
    check_bytes(path, path.stat().st_size, MAX_STREAMED_BYTES, remedy)
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
    except zipfile.BadZipFile as error:
        raise _unreadable(path, error) from error
    check_bytes(f"Unpacked, {path}", sum(sizes.values()), MAX_STREAMED_BYTES, remedy)
    check_bytes(f"A part of {path}", max(sizes.values(), default=0), MAX_BYTES_AT_ONCE, remedy)
    return sizes


def _unreadable(path: Path, error: Exception) -> InputError:
    # A parser's message may quote the log, and with it a key among the model's arguments.
    return InputError(
        f"{path} is not a readable Inspect log ({type(error).__name__}). It may have been cut "
        "off: copy it again. If a newer Inspect wrote it, upgrade inspect-ai."
    )


def _header(path: Path) -> Any:
    """Return the log, with its samples only if it is JSON. Raises InputError if it is not whole."""
    from inspect_ai.log import read_eval_log

    packed = path.suffix.lower() == ".eval"
    # An absolute path, since Inspect would take some names for addresses.
    log = read_eval_log(path.resolve(), header_only=packed, format="eval" if packed else "json")
    if log.status != "success" or log.invalidated:
        status = "invalidated" if log.invalidated else log.status
        raise InputError(
            f'{path} has the status "{status}", so its samples are not the whole set. Finish it '
            "with `inspect eval-retry`, and import the new log."
        )
    if log.eval.config.log_samples is False:
        raise InputError(f"{path} has no samples. Run the task without --no-log-samples.")
    return log


def _samples(path: Path, header: Any, sizes: Mapping[str, int]) -> Iterator[Any]:
    from inspect_ai.log import read_eval_log_samples_by_id

    if header.samples is not None:
        yield from header.samples
        return
    # The header lists only the samples that the task began with, so the archive is asked.
    keys = [(found[1], int(found[2])) for found in map(_SAMPLE_FILE.fullmatch, sizes) if found]
    check_count(path, len({name for name, _ in keys}))
    listed = {str(name): n for n, name in enumerate(header.eval.dataset.sample_ids or ())}
    # They are stored as they finish, in an order that differs between calls.
    keys.sort(key=lambda key: (listed.get(key[0], len(listed)), len(key[0]), key))
    # Each call reads the archive's index again, so one call a sample would be quadratic.
    size = max(len(keys) * _BATCH_BYTES // sum(sizes.values()), 1)
    for start in range(0, len(keys), size):
        batch = keys[start : start + size]
        yield from read_eval_log_samples_by_id(path.resolve(), batch, format="eval", concurrency=1)


def _gathered(
    path: Path, header: Any, sizes: Mapping[str, int], selection: Selection
) -> dict[str, _Sample]:
    samples: dict[str, _Sample] = {}
    for epoch in _samples(path, header, sizes):
        if (name := str(epoch.id)) not in samples:
            samples[name] = _Sample(_item(path, epoch, len(samples) + 1, selection))
        sample = samples[name]
        if epoch.error:
            sample.errors += 1
            sample.error_was_scored |= bool(epoch.scores)
        else:
            sample.values.append({s: score.value for s, score in (epoch.scores or {}).items()})
    if results := header.results:
        stopped = results.early_stopping.early_stops if results.early_stopping else ()
        found = sum(sample.errors + len(sample.values) for sample in samples.values())
        if found < (planned := results.total_samples - len(stopped)):
            raise InputError(
                f"{path} has {found:,} of the {planned:,} samples and epochs that were to run, so "
                "it is not the whole set. Run the task again, and import the new log."
            )
    return samples


def _item(path: Path, sample: Any, number: int, selection: Selection) -> LoggedItem:
    """Return a sample without its score. Its input is the data set's, before any template."""
    where, asked = f"{path}, sample {quoted(str(sample.id))}", sample.input
    if not isinstance(asked, str):
        asked = next((message.text for message in reversed(asked) if message.role == "user"), "")
    record = {"id": sample.id, "input": asked, "choices": sample.choices, **sample.metadata}
    record["metadata"] = sample.metadata
    named = tuple(field_of(record, name, where) for name in selection.text_fields)
    return LoggedItem(
        file=path,
        number=number,
        score=None,
        texts=named or (as_text([asked, *(sample.choices or ())]),),
        gold=as_text(sample.target),
        reply=as_text(sample.output.completion),
        **selection.ids_in(record, as_text(sample.id), where),
    )


def _choose_score(
    path: Path, samples: Mapping[str, _Sample], selection: Selection
) -> tuple[str, str | None]:
    """Return the scorer and, if its values are dictionaries, the key. `metric` may name either."""
    keys: dict[str, dict[str, None]] = defaultdict(dict)
    for values in (each for sample in samples.values() for each in sample.values):
        for scorer, value in values.items():
            keys[scorer].update(dict.fromkeys(value) if isinstance(value, dict) else {})
    wanted, metric = selection.scorer, selection.metric
    having = [scorer for scorer in keys if metric in keys[scorer]]
    if metric in _MEANS and not having and metric not in keys:
        metric = None
    if wanted is None and metric is not None:
        if metric in keys or not having:
            wanted, metric = metric, (metric if metric in having else None)
        elif len(having) == 1:
            [wanted] = having
    scorer = choose("scorer", wanted, keys, path)
    if keys[scorer]:
        return scorer, choose("metric", metric, keys[scorer], path)
    if metric not in (None, scorer):
        raise InputError(f"--metric does not apply: in {path}, {scorer} gives one score a sample.")
    return scorer, None


def _own_mean(header: Any, scorer: str, key: str | None, reducer: str) -> float | None:
    wanted = scorer, key or scorer, reducer
    for result in header.results.scores if header.results else ():
        if (result.scorer, result.name, result.reducer or "mean") == wanted:
            return next((result.metrics[n].value for n in _MEANS if n in result.metrics), None)
    return None
