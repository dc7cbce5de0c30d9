"""Read the TOML files that users write, with errors that name the key and the nearest match."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from dialectgap.errors import InputError, refuse_newer_format, suggestion
from dialectgap.options import UNKNOWN_KEY, requirement
from dialectgap.storage.text import read_text

MAX_TOML_BYTES = 1_000_000


class TomlTable(BaseModel):
    """A table of a TOML file: frozen, and strict about its keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


S = TypeVar("S", bound=TomlTable)


def read_toml(path: Path, newest_format: int) -> dict[str, Any]:
    """Return a file's keys. Raises InputError if it is unreadable or of a newer format."""
    if path.is_file() and path.stat().st_size > MAX_TOML_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TOML_BYTES:,} bytes for a TOML file.")
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    refuse_newer_format(path, values.get("format"), newest_format)
    return values


def validate(schema: type[S], values: dict[str, Any], origin: object) -> S:
    """Return the values as a record. Raises InputError that names `origin` and the wrong key."""
    try:
        return schema.model_validate(values)
    except ValidationError as failure:
        # A mistyped key also shows as a missing one; the typo is the more useful message.
        error = min(failure.errors(), key=lambda e: e["type"] not in UNKNOWN_KEY)
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
        if error["type"] in UNKNOWN_KEY:
            hint = suggestion(str(error["loc"][-1]), _keys(schema, error["loc"][:-1]))
            raise InputError(f'{origin}: unknown key "{key}".{hint}') from failure
        own = error["msg"].removeprefix("Value error, ").rstrip(".")
        fault = f": {own}" if error["type"] == "value_error" else f" {requirement(error)}"
        raise InputError(f"{origin}{': ' + key if key else ''}{fault}.") from failure


def read_record(schema: type[S], path: Path, newest_format: int = 1, **defaults: object) -> S:
    """Return a TOML file as a record. Raises InputError as `validate` does."""
    return validate(schema, {**defaults, **read_toml(path, newest_format)}, path)


def _keys(schema: type[TomlTable], place: Sequence[str | int]) -> list[str]:
    """Return the keys that are allowed in the TOML table at this path."""
    table = schema.model_json_schema()
    definitions = table.get("$defs", {})
    for part in place:
        named = table.get("properties", {}).get(part) or table.get("items")
        values = [*table.get("patternProperties", {}).values(), table.get("additionalProperties")]
        table = named or next((value for value in values if isinstance(value, dict)), {})
        table = table.get("anyOf", [table])[0]
        table = definitions.get(table.get("$ref", "").rpartition("/")[2], table)
    return list(table.get("properties", ()))
