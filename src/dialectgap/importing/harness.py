"""Read a `--log_samples` file of lm-evaluation-harness, one line at a time."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any

from dialectgap.errors import InputError
from dialectgap.importing.harness_results import with_results
from dialectgap.importing.log import (
    MAX_BYTES_AT_ONCE,
    MAX_STREAMED_BYTES,
    Log,
    LoggedItem,
    Selection,
    as_score,
    as_text,
    by_id,
    check_bytes,
    check_count,
    choose,
    field_of,
    settings_in,
)
from dialectgap.storage.records import follow
from dialectgap.tasks.example import Texts

Line = tuple[int, dict[str, Any]]

_NOT_METRICS = re.compile("doc(_id)?|target|arguments|(filtered_)?resps|filter|metrics|.*_hash")
_LINES_FOR_TEXT_FIELDS = 50
_NO_FILTER = "none"
_NEARLY_ALL = 0.9
_WORD_LENGTH, _SENTENCE_LENGTH = 8, 20
_REFERENCE = re.compile(r"(.*[._])?(id|idx|index|link|url)", re.IGNORECASE)


def read_harness_log(path: Path, selection: Selection) -> Log:
    """Return the scores of one metric and filter.

    Raises InputError if there is a choice that the user has not made, or the log is not whole.
    """
    selection.refuse(path, "a log of lm-evaluation-harness", "scorer", "reducer", "encoding")
    check_bytes(path, path.stat().st_size, MAX_STREAMED_BYTES, "Run the task with --limit.")
    filters: dict[str, None] = {}
    lines = _of_filter(path, selection.filter, filters)
    first = list(islice(lines, _LINES_FOR_TEXT_FIELDS))
    if not first:
        choose("filter", selection.filter, filters, path)
    metrics = {name: None for _, line in first for name in _metrics(line)}
    metric = choose("metric", selection.metric, metrics, path)
    fields = selection.text_fields or _text_fields(
        [each for _, each in first], selection.text_order
    )
    keyed: list[tuple[Texts, LoggedItem]] = []
    for number, line in chain(first, lines):
        metrics.update(dict.fromkeys(_metrics(line)))
        where, own_id = f"{path}, row {number}", as_text(line["doc_id"])
        doc = line["doc"] if isinstance(line.get("doc"), dict) else {}
        needed = bool(selection.text_fields) and not keyed
        item = LoggedItem(
            file=path,
            number=number,
            score=as_score(line.get(metric), metric, where),
            texts=tuple(field_of(doc, name, where, needed=needed) for name in fields),
            gold=as_text(line.get("target")),
            reply=as_text(_reply(line, metric)),
            **selection.ids_in(doc, own_id, where),
        )
        keyed.append(((own_id,), item))
        check_count(path, len(keyed))
    # With several processes, the harness logs each one's documents in turn.
    items = list(by_id(sorted(keyed, key=lambda each: (len(each[0][0]), each[0]))).values())
    # Only the end of the log shows that there was no other choice.
    chosen = choose("filter", selection.filter, filters, path)
    choose("metric", selection.metric, metrics, path)
    # The options of a request to generate are in the log itself, after the prompt.
    options = follow(first[0][1], ["arguments", "gen_args_0", "arg_1"])
    options = {"generation_kwargs": options} if isinstance(options, dict) else {}
    log = Log(
        path=path,
        tool="lm-eval",
        items=items,
        scoring={"metric": metric} | ({} if chosen == _NO_FILTER else {"filter": chosen}),
        text_fields=fields,
        settings={"request": settings_in(options)},
    )
    return with_results(log, metric, chosen)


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


def _reply(line: Mapping[str, Any], metric: str) -> str:
    """Return the generated text or, where `acc` compares options, the likeliest one."""
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        replies = [repeats[0] for repeats in line["resps"]]
        if isinstance(replies[0], str):
            return replies[0]
        options = [list(_strings_in(request))[-1] for request in line["arguments"].values()]
        # Other metrics weigh the options in their own ways.
        if metric == "acc" and len(set(options)) == len(replies) > 1:
            likelihoods = [float(reply[0]) for reply in replies]
            return options[likelihoods.index(max(likelihoods))]
    return ""


def _text_fields(lines: Sequence[Mapping[str, Any]], order: tuple[str, ...]) -> tuple[str, ...]:
    """Return the dotted names of the fields that hold text and that the prompts show.

    The prompt itself will not do as an item's text: it has examples and a chat template in it, so
    the runs of two models would not share their items. `order` is that of another log, and is
    kept if these are the same fields.
    """
    values: dict[str, list[str]] = defaultdict(list)
    shown: dict[str, list[bool]] = defaultdict(list)
    is_gold: dict[str, list[bool]] = defaultdict(list)
    for line in lines:
        prompt = _letters(" ".join(_strings_in(line.get("arguments"))))
        for name, text in _fields(line.get("doc"), ""):
            # A task may fill a blank, number the options, or change case and punctuation.
            probe = max(map(_letters, re.split("[\n_]", text)), key=len)
            values[name].append(text)
            shown[name].append(probe in prompt)
            is_gold[name].append(as_text(text) == as_text(line.get("target")))
    texts = [n for n in values if _is_text(values[n]) and fmean(is_gold[n]) < _NEARLY_ALL]
    texts = [name for name in texts if not _REFERENCE.fullmatch(name)]
    texts = [name for name in texts if fmean(shown[name]) >= _NEARLY_ALL] or texts
    # One prompt may have a short word by chance, and another not.
    texts = [name for name in texts if fmean(map(len, values[name])) >= _WORD_LENGTH] or texts
    return order if set(order) == set(texts) else tuple(texts)


def _strings_in(value: object) -> Iterator[str]:
    """Yield each string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(inner)


def _fields(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{name}.{key}" if name else key)
    elif name and (text := "\n".join(_strings_in(value)).strip()):
        yield name, text


def _is_text(values: Sequence[str]) -> bool:
    """Tell texts from numbers, fixed instructions and the names of classes or subjects."""
    distinct = set(values)
    if len(distinct) == 1 < len(values) or not any(c.isalpha() for text in distinct for c in text):
        return False
    return 2 * len(distinct) > len(values) or fmean(map(len, distinct)) >= _SENTENCE_LENGTH


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
