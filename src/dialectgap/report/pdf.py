"""One-page PDF files of polygons and text, with a TrueType font embedded.

A plotting library takes longer to start and to embed a font in each file than all the analyses
take together. These files share one subset of their font.
"""

import io
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import distribution
from typing import Any

import regex
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

from dialectgap.report.phrases import RIGHT_TO_LEFT

Point = tuple[float, float]
Rgb = tuple[float, ...]

_FONT = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"
_NAME = "/DGCHRT+DejaVuSans"


class Font:
    """DejaVu Sans. It remembers the letters that were set in it."""

    def __init__(self) -> None:
        self._file = TTFont(str(distribution("matplotlib").locate_file(_FONT)))
        self._names, self._em = self._file.getBestCmap(), self._file["head"].unitsPerEm
        self._used = {"\0": 0}  # Glyph 0 is the box for a letter that the font lacks.

    def lacks(self, text: str) -> bool:
        """Tell whether some letter of a text would be drawn as a box."""
        return any(ord(letter) not in self._names for letter in text)

    def width(self, text: str, size: float) -> float:
        """Return a text's width, in the unit of `size`."""
        widths = self._file["hmtx"].metrics
        return float(sum(widths[self._name(c)][0] for c in _as_drawn(text)) * size / self._em)

    def encode(self, text: str) -> str:
        """Return a text's glyph numbers, in hexadecimal."""
        numbers = (self._used.setdefault(letter, len(self._used)) for letter in _as_drawn(text))
        return "".join(f"{number:04x}" for number in numbers)

    def _name(self, letter: str) -> Any:
        return self._names.get(ord(letter), ".notdef")

    def objects(self) -> list[bytes]:
        """Return the objects 5 to 9 of a file, for the letters that have been set."""
        widths = " ".join(f"{self.width(letter, 1000):.0f}" for letter in self._used)
        letters = "".join(
            f"1 beginbfchar <{number:04x}> <{letter.encode('utf-16-be').hex()}> endbfchar\n"
            for letter, number in self._used.items()
        )
        subset = self._subset()
        return [
            f"<< /Type /Font /Subtype /Type0 /BaseFont {_NAME} /Encoding /Identity-H "
            "/DescendantFonts [6 0 R] /ToUnicode 8 0 R >>".encode(),
            f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont {_NAME} /CIDToGIDMap /Identity "
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> "
            f"/FontDescriptor 7 0 R /W [0 [{widths}]] >>".encode(),
            f"<< /Type /FontDescriptor /FontName {_NAME} /Flags 4 /FontBBox [-1021 -463 1794 1233] "
            "/ItalicAngle 0 /Ascent 929 /Descent -236 /CapHeight 729 /StemV 80 "
            "/FontFile2 9 0 R >>".encode(),
            _stream(
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
                "/CMapName /Letters def /CMapType 2 def\n"
                f"1 begincodespacerange <0000> <ffff> endcodespacerange\n{letters}"
                "endcmap CMapName currentdict /CMap defineresource pop end end".encode()
            ),
            _stream(subset, f"/Length1 {len(subset)}"),
        ]

    def _subset(self) -> bytes:
        """Return a font with the letters that have been set. fontTools.subset is far slower."""
        names = {f"g{n}" if n else ".notdef": self._name(c) for c, n in self._used.items()}
        originals, glyphs = self._file.getGlyphSet(), {}
        for new, old in names.items():
            outline, pen = DecomposingRecordingPen(originals), TTGlyphPen(None)
            originals[old].draw(outline)
            outline.replay(pen)
            glyphs[new] = pen.glyph()
        builder, file = FontBuilder(self._em), io.BytesIO()
        builder.setupGlyphOrder(list(names))
        builder.setupCharacterMap({})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics({new: self._file["hmtx"][old] for new, old in names.items()})
        builder.setupHorizontalHeader(ascent=self._em)
        builder.setupPost()
        builder.updateHead(created=0, modified=0)  # So that equal charts are equal files.
        builder.save(file)
        return file.getvalue()


class Canvas:
    """A page as high as what is drawn on it. Lengths are in points, from the top left."""

    def __init__(self, font: Font, width: float) -> None:
        self.font, self.width, self.height = font, width, 0.0
        self.lacks_letters = False
        self._steps: list[str] = []

    def polygon(self, corners: Iterable[Point], fill: Rgb, edge: Rgb | None = None) -> None:
        """Draw a filled polygon."""
        path = (f"{x:.2f} {-y:.2f} {'l' if n else 'm'}" for n, (x, y) in enumerate(corners))
        colours = f"{_rgb(fill)} rg {_rgb(edge or fill)} RG"
        self._steps.append(f"{colours} {' '.join(path)} {'b' if edge else 'f'}")

    def text(self, text: str, at: Point, size: float, colour: Rgb, align: float = 0) -> None:
        """Draw a line of text, centred on a height. `align` is 0 for left and 1 for right."""
        x, y = at[0] - align * self.font.width(text, size), at[1] + 0.35 * size
        self.lacks_letters |= self.font.lacks(text)
        start = f"{_rgb(colour)} rg BT /F {size} Tf {x:.2f} {-y:.2f} Td"
        self._steps.append(f"{start} <{self.font.encode(text)}> Tj ET")

    def file(self, font_objects: Sequence[bytes]) -> bytes:
        """Return the PDF file, given the font's `objects`."""
        objects = [
            b"<< /Type /Catalog /Pages 2 0 R >>",
            b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {self.width:.2f} {self.height:.2f}] "
            "/Resources << /Font << /F 5 0 R >> >> /Contents 4 0 R >>".encode(),
            _stream("\n".join([f"1 0 0 1 0 {self.height:.2f} cm", *self._steps]).encode()),
            *font_objects,
        ]
        body, index = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "0000000000 65535 f \n"
        for number, content in enumerate(objects, 1):
            index += f"{len(body):010} 00000 n \n"
            body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
        size = len(objects) + 1
        trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
        return body + f"xref\n0 {size}\n{index}{trailer}".encode()


def _stream(data: bytes, keys: str = "") -> bytes:
    packed = zlib.compress(data)
    head = f"<< /Length {len(packed)} /Filter /FlateDecode {keys} >>"
    return b"%b\nstream\n%b\nendstream" % (head.encode(), packed)


def _rgb(colour: Rgb) -> str:
    return " ".join(f"{part:.3f}" for part in colour)


def _as_drawn(text: str) -> str:
    """Return a text's letters from left to right, and Arabic ones in their joined forms."""
    return RIGHT_TO_LEFT.sub(lambda run: _joined(run[0])[::-1], unicodedata.normalize("NFC", text))


def _joined(text: str) -> str:
    forms, letters = _arabic_forms(), regex.findall(r"ل[اأإآ]|\P{M}", text)
    joins = [
        ("<initial>", first) in forms and ("<final>", second) in forms
        for first, second in zip(["", *letters], [*letters, ""], strict=True)
    ]
    places = ("<isolated>", "<initial>"), ("<final>", "<medial>")
    return "".join(
        forms.get((places[joins[n]][joins[n + 1]], letter), letter)
        for n, letter in enumerate(letters)
    )


@cache
def _arabic_forms() -> dict[tuple[str, str], str]:
    """Return Unicode's presentation forms, by their place in a word and their letters."""
    forms = map(chr, [*range(0xFB50, 0xFBE8), *range(0xFBFC, 0xFC00), *range(0xFE80, 0xFEFD)])
    return {
        (
            unicodedata.decomposition(form).partition(" ")[0],
            unicodedata.normalize("NFKC", form),
        ): form
        for form in forms
    }
