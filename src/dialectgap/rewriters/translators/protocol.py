"""The one protocol that every translation engine fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from dialectgap.rewriters.translators.options import Translate


@dataclass(frozen=True, slots=True)
class Translation:
    """One text's translation, which may be empty."""

    text: str
    cut_off: bool = False
    """A part is missing, as when a token limit ended the translation early."""
    unreadable: bool = False
    """The engine's vocabulary lacks some of the text's characters."""
    refused: str | None = None
    """Why a server will never translate this text, in which case the translation is empty."""


class Translator(Protocol):
    """Translates into one target language. Making one is cheap and loads no weights."""

    name: str
    """A short name for people."""
    identity: Mapping[str, str | int]
    """Everything that affects the engine's translations, whatever the source language."""
    options: Translate
    """The options that open the same engine again. They hold no secret."""

    def version(self, source: str) -> str:
        """Return an identifier for the engine and its data. It is part of the cache key.

        Raises InputError if the engine is known not to translate it.
        """

    def translate(self, texts: Sequence[str], source: str) -> Iterator[tuple[int, Translation]]:
        """Yield each text's position and translation, in any order, as they come.

        No text's translation depends on the others. Raises IncompleteError if some failed for
        a reason that may pass.
        """
