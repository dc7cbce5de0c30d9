"""A one-page PDF of polygons and text, with a TrueType font embedded.

It uses reportlab, since matplotlib takes longer to start and to embed a font in each file than all
the analyses take together.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.metadata import distribution
from typing import Any

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen import canvas

from dialectgap.report.phrases import RIGHT_TO_LEFT

Point = tuple[float, float]
Rgb = tuple[float, ...]

_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"


def text_width(text: str, size: float) -> float:
    """Return a text's width, in the unit of `size`."""
    return float(_font().stringWidth(_as_drawn(text), size))


class Canvas:
    """A page as high as what is drawn on it. Lengths are in points, from the top left."""

    def __init__(self, width: float) -> None:
        self.width, self.height = width, 0.0
        self._polygons: list[tuple[list[Point], Rgb, Rgb | None]] = []
        self._texts: list[tuple[str, Point, float, Rgb]] = []

    def polygon(self, corners: Iterable[Point], fill: Rgb, edge: Rgb | None = None) -> None:
        """Draw a filled polygon. Text is drawn over all polygons."""
        self._polygons.append((list(corners), fill, edge))

    def text(self, text: str, at: Point, size: float, colour: Rgb, align: float = 0) -> None:
        """Draw a line of text, centred on a height. `align` is 0 for left and 1 for right."""
        start = at[0] - align * text_width(text, size), at[1] + 0.35 * size
        self._texts.append((_as_drawn(text), start, size, colour))

    @property
    def lacks_letters(self) -> bool:
        """Whether some letter is drawn as a box."""
        known = _font().face.charToGlyph
        return any(ord(letter) not in known for text, *_ in self._texts for letter in text)

    def file(self) -> bytes:
        """Return the PDF file. It has no date, so equal drawings give equal bytes."""
        font, size = _font().fontName, (self.width, self.height)
        # Without an initial font, the file would name Helvetica and not embed it.
        page = canvas.Canvas(None, size, invariant=True, initialFontName=font)
        for corners, fill, edge in self._polygons:
            path = page.beginPath()
            for n, (x, y) in enumerate(corners):
                (path.lineTo if n else path.moveTo)(x, self.height - y)
            path.close()
            page.setFillColorRGB(*fill)
            page.setStrokeColorRGB(*(edge or fill))
            page.drawPath(path, stroke=bool(edge), fill=True)
        for text, (x, y), text_size, colour in self._texts:
            page.setFont(font, text_size)
            page.setFillColorRGB(*colour)
            page.drawString(x, self.height - y, text)
        return bytes(page.getpdfdata())


@cache
def _font() -> Any:
    path = str(distribution("matplotlib").locate_file(_FONT))
    font = TTFont("dialectgap", path, asciiReadable=False)  # Embed only the letters in use.
    registerFont(font)
    return font


@lru_cache(1024)
def _as_drawn(text: str) -> str:
    """Return a text's letters from left to right, and Arabic ones in their joined forms."""
    text = unicodedata.normalize("NFC", text)
    if not RIGHT_TO_LEFT.search(text):
        return text
    from arabic_reshaper import ArabicReshaper
    from bidi.algorithm import get_display

    joined = ArabicReshaper({"ARABIC LIGATURE ALLAH": False}).reshape(text)  # The font lacks it.
    # This form of get_display mirrors brackets, but fails on some invisible characters.
    visible = (c for c in joined if not unicodedata.category(c).startswith("C"))
    return str(get_display("".join(visible)))
