"""What every translation engine offers, and the memory on disk through which it is asked."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dialectgap.backends.advice import TRANSLATOR, every_item_refused
from dialectgap.errors import counted
from dialectgap.progress import progress
from dialectgap.rewriters.translators.options import Translate
from dialectgap.runs.writer import require_same_model
from dialectgap.storage.files import Journal, digest
from dialectgap.storage.text import clean

log = logging.getLogger(__name__)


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
    served_model: str | None = None
    """The model that translated, if a server named it."""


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


@dataclass(frozen=True, slots=True)
class SavedTranslation:
    """One line of translations.jsonl."""

    engine: str
    """The `engine_key`. Lines with another key are kept, and not used."""
    source: str
    text: str
    translation: str
    cut_off: bool = False
    unreadable: bool = False
    refused: str | None = None
    served_model: str | None = None

    @property
    def made(self) -> Translation:
        """The translation with its faults."""
        marks = self.cut_off, self.unreadable, self.refused, self.served_model
        return Translation(self.translation, *marks)


def engine_key(translator: Translator, source: str) -> str:
    """Return a hash of everything that affects the translations from a language.

    Raises InputError if the engine is known not to translate it.
    """
    decides = [translator.identity, translator.version(source), source, translator.options.target]
    return digest(decides)[:16]


def saved_translations(translator: Translator, source: str, memory: Path) -> dict[str, Translation]:
    """Return the translations that this engine has left in a memory."""
    key = engine_key(translator, source)
    return {r.text: r.made for r in Journal(memory, SavedTranslation).read() if r.engine == key}


def translate_once(
    translator: Translator, texts: Iterable[str], source: str, memory: Path
) -> dict[str, Translation]:
    """Return each text's translation, and ask the engine only for those that `memory` lacks.

    The caller holds the folder's lock. Raises as the engine does, after saving what came, and
    InputError if a server names another model than it did in the saved translations.
    """
    key, journal = engine_key(translator, source), Journal(memory, SavedTranslation)
    known = saved_translations(translator, source, memory)
    earlier = {made.served_model for made in known.values() if made.served_model}
    wanted = list(dict.fromkeys(texts))
    if reused := sum(text in known for text in wanted):
        log.info(f"Reusing {counted(reused, 'saved translation')} from {memory}.")
    known[""] = Translation("")
    if missing := [text for text in wanted if text not in known]:
        with journal.appending() as save, progress("Translating", len(missing), "texts") as advance:
            for position, made in translator.translate(missing, source):
                # Refusals come last, so the first of them shows whether any text was translated.
                if made.refused and all(other.refused for text, other in known.items() if text):
                    raise every_item_refused(made.refused, TRANSLATOR)
                require_same_model(made.served_model, earlier, memory.parent)
                # Cleaned like a table's cell, so that a file of predictions can match it.
                marks = made.cut_off, made.unreadable, made.refused, made.served_model
                record = SavedTranslation(key, source, missing[position], clean(made.text), *marks)
                save(record)
                known[record.text] = record.made
                advance(1)
    return {text: known[text] for text in wanted}


def faults(translations: dict[str, Translation]) -> dict[str, set[str]]:
    """Return the texts whose translation has a fault, for each fault that occurs."""
    refused = {text for text, made in translations.items() if made.refused}
    found = {
        "refused by the server, and so empty,": refused,
        "empty": {text for text, made in translations.items() if text and not made.text} - refused,
        "cut off": {text for text, made in translations.items() if made.cut_off},
        "missing some characters": {text for text, made in translations.items() if made.unreadable},
    }
    return {fault: texts for fault, texts in found.items() if texts}
