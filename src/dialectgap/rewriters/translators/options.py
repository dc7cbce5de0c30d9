"""A translation engine and its languages, as users describe them."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints
from pydantic.dataclasses import dataclass

from dialectgap.backends.options import Backend
from dialectgap.options import CONFIG, Flag, NameOrPath, with_plain_errors
from dialectgap.rewriters.translators.languages import stored_code

RELEASED = "released"
APERTIUM = "apertium"
STANDARD = "standard"
"""As a target: the standard form of the source language."""

_Language = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(stored_code)
]


@with_plain_errors
@dataclass(frozen=True, config=CONFIG)
class Translate(Backend):
    """`released`, `apertium`, a Hugging Face translation model, or an LLM at `base_url`.

    `source` defaults to the benchmark's language. With an LLM, `target` may be `standard`.
    Raises InputError for a value out of range.
    """

    engine: Annotated[
        NameOrPath,
        Field(min_length=1),
        Flag(
            "ENGINE",
            "apertium, a translation model or an LLM. `evaluate` also takes released, and "
            "`translate` a folder that `adapt` wrote.",
        ),
    ]
    _: KW_ONLY
    source: Annotated[
        _Language | None,
        Flag("LANG", "The texts' language, if no benchmark names it.", "--from", str),
    ] = None
    target: Annotated[
        _Language, Flag("LANG", "The language to write. An LLM also takes `standard`.", "--to")
    ] = "en"
    max_new_tokens: Annotated[int | None, Field(ge=1), Flag("N", "The longest translation.")] = None

    @property
    def is_normaliser(self) -> bool:
        """Whether the engine is a folder that `adapt` wrote."""
        from dialectgap.rewriters.normaliser.normaliser import MODEL_FILE

        return self.base_url is None and Path(self.engine, MODEL_FILE).expanduser().is_file()

    @property
    def is_checkpoint(self) -> bool:
        """Whether the engine is a Hugging Face model that runs in this process."""
        return self.base_url is None and self.engine not in (RELEASED, APERTIUM)

    @classmethod
    def flag(cls, option: str) -> str:
        """Name an option in words, since `evaluate` and `translate` have different flags for it."""
        return f"The translation's {option}"

    def take_only(self, *options: str, engine: str) -> None:
        """Raise InputError if an option is set that this engine would ignore."""
        # `evaluate` shares the last two with the model that answers.
        taken = {"engine", "source", "target", *options, "allow_pickle", "device"}
        others = [option for option in self.flags() if option not in taken]
        self.refuse(*others, because=f"there is no such setting for {engine}")
