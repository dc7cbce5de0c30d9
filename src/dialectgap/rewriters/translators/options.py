"""A translation engine and its languages, as users describe them."""

from dataclasses import KW_ONLY, dataclass, fields

from pydantic import ConfigDict

from dialectgap.errors import InputError
from dialectgap.rewriters.translators.languages import language_code

RELEASED = "released"
APERTIUM = "apertium"
STANDARD = "standard"
"""As a target: the standard form of the source language."""


@dataclass(frozen=True)
class Translate:
    """`released`, `apertium`, a Hugging Face translation model, or an LLM at `base_url`.

    `source` defaults to the benchmark's language. With an LLM, `target` may be `standard`.
    Raises InputError for a value out of range.
    """

    __pydantic_config__ = ConfigDict(extra="forbid")

    engine: str
    _: KW_ONLY
    source: str | None = None
    target: str = "en"
    max_new_tokens: int | None = None

    revision: str | None = None
    allow_pickle: bool = False
    device: str | None = None

    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = 8

    def __post_init__(self) -> None:
        for option in ("engine", "source", "target"):
            if (value := getattr(self, option)) is not None and not value.strip():
                raise InputError(f"The translation's {option} is empty. Name one.")
        for option in ("max_new_tokens", "concurrency"):
            if (value := getattr(self, option)) is not None and value < 1:
                raise InputError(f"The translation's {option} must be at least 1, not {value}.")
        # One spelling for each language, so that "eus" and "eu" share their translations.
        object.__setattr__(self, "source", self.source and language_code(self.source))
        object.__setattr__(self, "target", language_code(self.target))

    def take_only(self, *options: str, engine: str) -> None:
        """Raise InputError if any other option is set: it would be ignored in silence."""
        # `evaluate` shares the last two with the model that answers.
        taken = {"engine", "source", "target", "allow_pickle", "device", *options}
        for option in fields(self):
            if option.name not in taken and getattr(self, option.name) != option.default:
                raise InputError(
                    f"The translation's {option.name} does not apply to {engine}. Leave it out."
                )
