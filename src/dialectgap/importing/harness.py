"""Read a `--log_samples` file of lm-evaluation-harness, one line at a time."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from dialectgap.errors import InputError, counted
from dialectgap.importing.harness_results import HarnessResults, find_results, task_name
from dialectgap.importing.harness_texts import strings_in, text_fields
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
    repeated,
)

Line = tuple[int, dict[str, Any]]

_NOT_METRICS = re.compile("doc(_id)?|target|arguments|(filtered_)?resps|filter|metrics|.*_hash")
_LINES_FOR_TEXT_FIELDS = 50
_NO_FILTER = "none"


def read_harness_log(path: Path, selection: Selection) -> Log:
    """Return the scores of one metric and filter.

    Raises InputError if there is a choice that the user has not made, or the log is not whole.
    """
    selection.refuse(path, "a log of lm-evaluation-harness", "scorer", "reducer", "encoding")
    check_bytes(path, path.stat().st_size, MAX_STREAMED_BYTES, "Run the task with --limit.")
    results = find_results(path)
    filters: dict[str, None] = {}
    metrics: dict[str, None] = {}
    lines = _of_filter(path, selection.filter, filters)
    first = list(islice(lines, _LINES_FOR_TEXT_FIELDS))
    metrics.update((name, None) for _, line in first for name in _metrics(line))
    if not first:
        choose("filter", selection.filter, filters, path)
    metric = choose("metric", selection.metric, metrics, path)
    if results and results.lower_is_better(metric):
        raise InputError(
            f"{path}: for {metric}, lower is better, so it is not a score. Choose another --metric."
        )
    fields = selection.text_fields or text_fields([line for _, line in first], selection.text_order)
    items: dict[str, LoggedItem] = {}
    for number, line in chain(first, lines):
        if (own_id := as_text(line["doc_id"])) in items:
            raise repeated(path, items[own_id].number, number, own_id)
        metrics.update(dict.fromkeys(_metrics(line)))
        place, doc = f"{path}, row {number}", _doc(line)
        needed = bool(selection.text_fields) and not items
        items[own_id] = LoggedItem(
            number=number,
            score=as_score(line.get(metric), metric, place),
            texts=tuple(field_of(doc, name, place, needed=needed) for name in fields),
            gold=as_text(line.get("target")),
            reply=as_text(_reply(line, metric)),
            **selection.ids_in(doc, own_id, place),
        )
        check_count(path, len(items))
    # Only the end of the log shows that there was no other choice.
    chosen = choose("filter", selection.filter, filters, path)
    choose("metric", selection.metric, metrics, path)
    _check_whole(path, len(items), sum(i.score is not None for i in items.values()), results)
    return Log(
        path=path,
        tool="lm-eval",
        # With several processes, the harness logs each one's documents in turn.
        items=[items[name] for name in sorted(items, key=lambda name: (len(name), name))],
        scoring={"metric": metric} | ({} if chosen == _NO_FILTER else {"filter": chosen}),
        text_fields=fields,
        task=task_name(path),
        model=results.model if results else _model_from_folder(path),
        settings=results.settings if results else {},
        own_mean=results.figure(metric, chosen) if results else None,
    )


def _lines(path: Path) -> Iterator[Line]:
    with path.open("rb") as file:
        for number, raw in enumerate(iter(partial(file.readline, MAX_BYTES_AT_ONCE), b""), 1):
            if len(raw) == MAX_BYTES_AT_ONCE:
                raise InputError(f"{path}, row {number} is over the limit of {len(raw):,} bytes.")
            if not raw.strip():
                continue
            line = None
            with suppress(ValueError, RecursionError):
                line = json.loads(raw)
            if not isinstance(line, dict) or "doc_id" not in line:
                raise InputError(
                    f"{path}, row {number}: not a whole record of lm-evaluation-harness. The log "
                    "may have been cut off. Copy it again, or run the task again."
                )
            yield number, line


def _of_filter(path: Path, wanted: str | None, seen: dict[str, None]) -> Iterator[Line]:
    """Yield the lines of the wanted filter, or else of the first, and add each filter to `seen`."""
    for number, line in _lines(path):
        name = str(line.get("filter", _NO_FILTER))
        seen[name] = None
        if name == (wanted or next(iter(seen))):
            yield number, line


def _metrics(line: Mapping[str, Any]) -> list[str]:
    if isinstance(listed := line.get("metrics"), list):
        return list(map(str, listed))
    return [key for key in line if not _NOT_METRICS.fullmatch(key)]  # Older releases list none.


def _doc(line: Mapping[str, Any]) -> Mapping[str, Any]:
    return doc if isinstance(doc := line.get("doc"), dict) else {}


def _reply(line: Mapping[str, Any], metric: str) -> str:
    """Return the generated text or, where `acc` compares options, the likeliest one."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        replies = [repeats[0] for repeats in line["resps"]]
        if isinstance(replies[0], str):
            return replies[0]
        options = [list(strings_in(request))[-1] for request in line["arguments"].values()]
        # Other metrics weigh the options in their own ways.
        if metric == "acc" and len(set(options)) == len(replies) > 1:
            likelihoods = [float(reply[0]) for reply in replies]
            return options[likelihoods.index(max(likelihoods))]
    return ""


def _check_whole(path: Path, documents: int, scored: int, results: HarnessResults | None) -> None:
    # The harness counts the documents of the metric that has the most.
    if results and results.documents and not scored <= results.documents <= documents:
        raise InputError(
            f"{path} has {counted(documents, 'document')}, but {results.path.name} says that "
            f"{results.documents:,} were scored. The log may have been cut off. If you removed "
            "rows on purpose, give it another name."
        )


def _model_from_folder(path: Path) -> str | None:
    """The harness writes the logs of `owner/model` to a folder named `owner__model`."""
    folder = path.resolve().parent.name
    return folder.replace("__", "/") if re.fullmatch(r".*[^_]__[^_].*", folder) else None
