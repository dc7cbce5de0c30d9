"""What every reader makes of a log, and the rules that the readers share."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dialectgap.data.columns import ROLES
from dialectgap.errors import InputError, printable, quoted, suggestion
from dialectgap.storage.cells import cell_text
from dialectgap.storage.files import digest
from dialectgap.storage.records import follow
from dialectgap.storage.text import clean, number_key
from dialectgap.systems.join import KeyedRows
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
_NO_EFFECT = (
    r"(.*\.)?(api_key|(auth_|hf_)?token|\w*(headers?|_url|timeout|retries|connections|_parallel_size)"
    r"|num_concurrent|(max_)?batch(_sizes?)?|device(_map)?|(use_)?cache(_dir|_prompt)?"
    r"|gpu_memory_utilization|trust_remote_code)"
)
"""In either tool, the settings that only say how to reach a model, or how fast."""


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

    def ids_in(self, record: Mapping[str, Any], own_id: str, where: str) -> dict[str, Any]:
        """Return the `id`, `source` and `dialect` of an item whose own fields are `record`."""
        source = self.source_field or next((n for n in ROLES["source"] if n in record), None)
        return {
            "id": field_of(record, self.id_field, where) if self.id_field else own_id,
            "source": field_of(record, source, where, needed=bool(self.source_field)),
            "dialect": field_of(record, self.dialect_field, where),
        }


@dataclass(frozen=True, slots=True, kw_only=True)
class LoggedItem:
    """One item with its score. A text is empty where the log has none."""

    file: Path = field(compare=False)
    number: int = field(compare=False)
    id: str
    score: float | None
    """None if the tool could not score it, as after an error."""
    failed_epochs: float = 0
    """The share of its epochs that ended in an error, and that its score leaves out."""
    texts: Texts = ()
    """They are whole. The fields below are `shortened`."""
    gold: str = ""
    reply: str = ""
    source: str = ""
    dialect: str = ""
    informant: str = ""

    def __post_init__(self) -> None:
        for name in ("gold", "reply", "source", "dialect", "informant"):
            object.__setattr__(self, name, shortened(getattr(self, name)))

    @property
    def where(self) -> str:
        """Its file and row, for messages."""
        return f"{self.file}, row {self.number}"


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's scores on one side of a benchmark, or on one subtask of that side."""

    path: Path
    tool: Tool
    items: Sequence[LoggedItem]
    scoring: Mapping[str, str]
    """The metric, filter, scorer or reducer that was read."""
    text_fields: tuple[str, ...] = ()
    task: str | None = None
    model: str | None = None
    settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What else can move the scores, by where it is recorded. No value is stored or printed."""
    lower_is_better: bool | None = None
    """What the tool says of the metric, if it does."""
    own_mean: float | None = None
    """The tool's own figure for these scores."""
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Its task, or else the name of its file."""
        return self.task or self.path.stem


def by_id(keyed: Iterable[tuple[Texts, LoggedItem]]) -> KeyedRows[Texts, LoggedItem]:
    """Return items by keys that start with an id. Raises InputError if two of one key differ."""
    remedy = "Keep one row for each item, or name a better id with --id-field."
    return KeyedRows(keyed, lambda key: f"the id {quoted(key[0])}", remedy)


def settings_in(recorded: object, ignored: str = "", name: str = "") -> dict[str, str]:
    """Return every value in a JSON object by its dotted name, unless `ignored` matches that.

    So a setting that a later release of a tool adds is compared too.
    """
    if recorded is None or (name and re.fullmatch(f"{ignored}|{_NO_EFFECT}", name)):
        return {}
    if isinstance(recorded, list) and all(isinstance(each, dict) for each in recorded):
        recorded = dict(enumerate(recorded))
    if not isinstance(recorded, dict):
        # A function may be recorded with its address in memory, which differs between calls.
        return {name: number_key(re.sub(r" at 0x[0-9a-fA-F]+", "", str(recorded)))}
    inner = (settings_in(v, ignored, f"{name}.{key}".lstrip(".")) for key, v in recorded.items())
    return {key: value for each in inner for key, value in each.items()}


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


def words_in(name: str) -> list[str]:
    """Return the words of a name such as `mmlu_high-school` or `errorRate`, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def has_word(name: str, pattern: str) -> bool:
    """Tell whether one of a name's words matches a regular expression."""
    return any(re.fullmatch(pattern, word) for word in words_in(name))


def as_score(value: object, name: str, where: str) -> float | None:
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
    shown = f"{where}: {printable(name)} is {quoted(cell_text(value))}"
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
    record: Mapping[str, Any], name: str | None, where: str, *, needed: bool = True
) -> str:
    """Return a field's text, or nothing if `name` is None. A dotted name reaches into an object.

    Raises InputError if a needed field is absent or empty.
    """
    if name is None:
        return ""
    text = as_text(record[name] if name in record else follow(record, name.split(".")))
    if needed and not text:
        raise InputError(
            f"{where}: the field {quoted(name)} is missing or empty. The item has: "
            f"{printable(', '.join(list(record)[:25])) or 'no fields'}.{suggestion(name, record)}"
        )
    return text


def as_text(value: object) -> str:
    """Return a logged value as text. A list has an item a line."""
    text = "\n".join(map(cell_text, value)) if isinstance(value, list) else cell_text(value)
    # JSON can hold half of a surrogate pair, which cannot be stored.
    return clean(text.encode(errors="replace").decode())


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
