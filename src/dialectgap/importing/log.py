"""What every reader makes of a log, and the rules that the readers share."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dialectgap.data.columns import ROLES
from dialectgap.errors import InputError, printable, quoted, suggestion
from dialectgap.storage.hashing import digest
from dialectgap.storage.records import cell_text, follow
from dialectgap.storage.text import clean
from dialectgap.tasks.example import Texts

Tool = Literal["lm-eval", "inspect", "table"]

MAX_STREAMED_BYTES = 2_000_000_000
MAX_BYTES_AT_ONCE = 100_000_000
"""The limit for what is parsed in one piece: a line, a sample, a table or an Inspect JSON log."""
MAX_ITEMS = 500_000
LONGEST_TEXT = 1000
_ROUNDING = 1e-6
_WORDS = dict.fromkeys(("true", "yes", "correct", "pass", "passed"), 1.0)
_WORDS |= dict.fromkeys(("false", "no", "incorrect", "fail", "failed"), 0.0)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which score and which fields the user wants from each log."""

    metric: str | None = None
    filter: str | None = None
    scorer: str | None = None
    reducer: str | None = None
    id_field: str | None = None
    source_field: str | None = None
    dialect_field: str | None = None
    text_fields: tuple[str, ...] = ()
    encoding: str | None = None
    text_order: tuple[str, ...] = ()
    """The standard log's text fields. Another order in a dialect's would pass for edits."""

    def refuse(self, path: Path, what: str, *options: str) -> None:
        """Raise InputError if one of these options is given, since it would have no effect."""
        for option in options:
            if getattr(self, option):
                raise InputError(f"--{option} does not apply: {path} is {what}. Leave it out.")

    def ids_in(self, record: Mapping[str, Any], own_id: str, place: str) -> dict[str, str]:
        """Return the `id`, `source` and `dialect` of an item whose own fields are `record`."""
        source = self.source_field or next((n for n in ROLES["source"] if n in record), None)
        return {
            "id": field_of(record, self.id_field, place) if self.id_field else own_id,
            "source": field_of(record, source, place, needed=bool(self.source_field)),
            "dialect": field_of(record, self.dialect_field, place),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class LoggedItem:
    """One item with its score. A text is empty where the log has none."""

    number: int
    """Its row, for messages."""
    id: str
    score: float | None
    """None if the tool could not score it, as after an error."""
    texts: Texts = ()
    gold: str = ""
    reply: str = ""
    source: str = ""
    dialect: str = ""
    informant: str = ""


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's scores on one side of a benchmark."""

    path: Path
    tool: Tool
    items: Sequence[LoggedItem]
    scoring: Mapping[str, str]
    """The metric, filter, scorer or reducer that was read."""
    text_fields: tuple[str, ...] = ()
    task: str | None = None
    model: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    """What else moves the scores. It is compared between logs, and never stored or printed."""
    own_mean: float | None = None
    """The tool's own figure for these scores."""
    notes: tuple[str, ...] = ()


def choose(kind: str, wanted: str | None, found: Collection[str], path: Path) -> str:
    """Return the metric, filter or the like that is wanted, or the only one there is.

    Raises InputError if that one is absent, or if there are several and none is named.
    """
    names = printable(", ".join(found))
    if not found:
        raise InputError(f"{path} has no {kind}, so it has no scores to import.")
    if wanted is None and len(found) > 1:
        raise InputError(f"{path} has several {kind}s: {names}. Choose one with --{kind}.")
    if wanted is not None and wanted not in found:
        hint = suggestion(wanted, found)
        raise InputError(f"{path} has no {kind} {quoted(wanted)}. It has: {names}.{hint}")
    return wanted or next(iter(found))


def as_score(value: object, name: str, place: str) -> float | None:
    """Return a logged value as a score, or None if it is empty or NaN.

    Raises InputError if it is not one number from 0 to 1.
    """
    if isinstance(value, str):
        word = value.strip().casefold()
        value = None if word in ("", "na", "n/a", "null", "none") else _WORDS.get(word, value)
        with suppress(ValueError):
            value = float(word.replace(",", "."))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    shown = f"{place}: {printable(name)} is {quoted(cell_text(value))}"
    if isinstance(value, list | dict):
        raise InputError(
            f"{shown}, not one score for this item. A metric such as BLEU, F1 over classes or "
            "perplexity exists only for a whole set. Choose another with --metric."
        )
    if not isinstance(value, int | float):
        raise InputError(f"{shown}, which is not a score. It must be a number from 0 to 1.")
    if not -_ROUNDING <= value <= 1 + _ROUNDING:
        raise InputError(
            f"{shown}, which is outside 0 to 1. Choose another --metric, or rescale the scores "
            "and import them as a table with the columns id and score."
        )
    return min(max(float(value), 0.0), 1.0)


def field_of(
    record: Mapping[str, Any], name: str | None, place: str, *, needed: bool = True
) -> str:
    """Return a field's text, or nothing if `name` is None. A dotted name reaches into an object.

    Raises InputError if a needed field is absent or empty.
    """
    if name is None:
        return ""
    text = as_text(record[name] if name in record else follow(record, name.split(".")))
    if needed and not text:
        raise InputError(
            f"{place}: the field {quoted(name)} is missing or empty. The item has: "
            f"{printable(', '.join(list(record)[:25])) or 'no fields'}.{suggestion(name, record)}"
        )
    return text


def as_text(value: object) -> str:
    """Return a logged value as text that is short enough to store. A list has an item a line."""
    text = "\n".join(map(cell_text, value)) if isinstance(value, list) else cell_text(value)
    # JSON can hold half of a surrogate pair, which cannot be stored.
    return shortened(clean(text.encode(errors="replace").decode()))


def shortened(text: str) -> str:
    """Return a long text's start and end. A hash between them keeps different texts apart."""
    if len(text) <= LONGEST_TEXT:
        return text
    kept = LONGEST_TEXT // 2 - 10
    return f"{text[:kept]} […{digest(text)[:8]}…] {text[-kept:]}"


def check_bytes(what: object, size: int, limit: int, remedy: str) -> None:
    """Raise InputError if a log, or a part of it, is larger than its limit."""
    if size > limit:
        raise InputError(f"{what} holds {size:,} bytes; the limit is {limit:,}. {remedy}")


def check_count(path: Path, items: int) -> None:
    """Raise InputError if a log has too many items."""
    if items > MAX_ITEMS:
        raise InputError(f"{path} has over {MAX_ITEMS:,} items, which is the limit. Use a sample.")


def repeated(path: Path, first: int, second: int, name: str) -> InputError:
    """Return the error for an item that a log has twice."""
    return InputError(
        f"{path}, rows {first} and {second}: the id {quoted(name)} occurs twice, so the item would "
        "count twice. Keep one row for each item, or name a better id with --id-field."
    )
