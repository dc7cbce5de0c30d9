"""A learned normaliser as an engine of `dialectgap translate`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.translators.options import STANDARD, Translate
from dialectgap.rewriters.translators.protocol import Translation, Translator

log = logging.getLogger(__name__)


class NormaliserEngine(Translator):
    """Writes the standard form of whichever of its dialects a text is in."""

    def __init__(self, options: Translate) -> None:
        options.take_only(engine="a normaliser")
        if options.target not in (STANDARD, Translate(options.engine).target):
            log.warning("A normaliser writes the standard that it has learned, whatever --to says.")
        self._normaliser = Normaliser.load(options.engine)
        self.name, self.identity = "normaliser", {"normaliser": self._normaliser.identity}
        self.options = replace(options, target=STANDARD)

    def version(self, source: str) -> str:
        return f"normaliser {self._normaliser.identity[:8]}"

    def translate(self, texts: Sequence[str], source: str) -> Iterator[tuple[int, Translation]]:
        return enumerate(Translation(self._normaliser(text)) for text in texts)
