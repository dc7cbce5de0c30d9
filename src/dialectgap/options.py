"""Records of options, such as `Model`. Each option is declared once, with its limits and flag.

pydantic checks the values, whether they come from Python, the command line or a study file.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BeforeValidator, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from dialectgap.errors import InputError, suggestion

CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
NameOrPath = Annotated[
    str, BeforeValidator(lambda v: os.fspath(v) if isinstance(v, os.PathLike) else v)
]
_REQUIREMENTS = {
    "greater_than_equal": "must be at least {ge:g}",
    "greater_than": "must be above {gt:g}",
    "less_than_equal": "must be at most {le:g}",
    "less_than": "must be below {lt:g}",
    "literal_error": "must be {expected}",
    "string_too_short": "must not be empty",
    "too_short": "must list at least {min_length}",
    "too_long": "must list at most {max_length}",
    "value_error": "is wrong: {error}",
    "missing": "is needed",
    "missing_argument": "is needed",
}
_TYPES = {
    "tuple": "a list, in [brackets]",
    "list": "a list, in [brackets]",
    "dict": "a table of keys and values",
    "model": "a table of keys and values",
    "dataclass": "a table of keys and values",
    "string": "text, in quotes",
    "path": "a file's path",
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
}


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line. It goes in the field's `Annotated`."""

    metavar: str | None
    help: str
    name: str | None = None
    """The flag, if it is not the field's name with hyphens."""
    type: Any = None
    """The type that the command line parses, if it is not the field's."""
    affects_answers: bool = True


class Options:
    """The base of a pydantic dataclass or model whose fields each have a `Flag`."""

    __pydantic_fields__: ClassVar[dict[str, FieldInfo]]

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        """Return each option's flag."""
        fields = cls.__pydantic_fields__.items()
        return {name: m for name, field in fields for m in field.metadata if isinstance(m, Flag)}

    @classmethod
    def flag(cls, option: str) -> str:
        """Return an option's name as messages give it."""
        declared = cls.flags().get(option)
        return (declared and declared.name) or "--" + option.replace("_", "-")

    def refuse(self, *options: str, because: str) -> None:
        """Raise InputError if one of these options is set, since it would have no effect."""
        for option in options:
            if getattr(self, option) != self.__pydantic_fields__[option].default:
                raise InputError(f"{self.flag(option)} does not apply: {because}.")

    def affecting_answers(self) -> dict[str, Any]:
        """Return the options that are set and can change an answer."""
        names = (name for name, flag in self.flags().items() if flag.affects_answers)
        values = {name: getattr(self, name) for name in names}
        # A switch that is off is not set, so that adding one changes no study's hashes.
        off = {n for n in values if self.__pydantic_fields__[n].default is False and not values[n]}
        return {name: v for name, v in values.items() if v is not None and name not in off}


R = TypeVar("R", bound=type[Any])


def with_plain_errors(record: R) -> R:
    """Make a record's constructor raise InputError, with the flag's name, for a wrong value."""
    construct = record.__init__

    @wraps(construct)
    def checked(self: Options, *values: object, **named: object) -> None:
        try:
            construct(self, *values, **named)
        except ValidationError as failure:
            raise InputError(_describe(record, failure.errors()[0])) from None

    record.__init__ = checked
    return record


def requirement(error: Mapping[str, Any]) -> str:
    """Return what one of pydantic's errors asks of a value, such as `must be at least 1`."""
    if error["type"] == "too_short" and error["ctx"]["min_length"] == 1:
        return "must not be empty"
    if error["type"] in _REQUIREMENTS:
        return _REQUIREMENTS[error["type"]].format(**error.get("ctx", {}))
    wanted = _TYPES.get(error["type"].partition("_")[0])
    return f"must be {wanted}" if wanted else "has a value that is not allowed"


def _describe(record: type[Options], error: Mapping[str, Any]) -> str:
    place = error["loc"][0]
    if error["type"] in UNKNOWN_KEY:
        return f'{record.__name__} has no option "{place}".{suggestion(place, record.flags())}'
    if error["type"] == "unexpected_positional_argument":
        return f"{record.__name__} takes only its first option by position. Name the others."
    if isinstance(place, int):  # Only the name of the model or engine is given by position.
        place = next(name for name, f in record.__pydantic_fields__.items() if not f.kw_only)
    # A text is not repeated, since it may hold a key or a password.
    given = f", not {error['input']}" if isinstance(error["input"], int | float) else ""
    return f"{record.flag(place)} {requirement(error)}{given}."
