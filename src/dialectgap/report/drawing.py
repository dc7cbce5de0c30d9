"""A matplotlib figure as inline SVG and as PDF, for what is not a row chart of chart.py."""

import io
import logging
import re
import warnings
from collections.abc import Callable

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, MUTED, GREY, RULE = "#1c1f24", "#5a6270", "#b4bac4", "#e3e5e9"

# In inches. Narrow enough that a phone shows the text at about its true size.
WIDTH = 4.6

# Both come with matplotlib. STIX matches a paper's Times, and is much quicker to embed.
_PDF_FONTS = ["STIXGeneral", "DejaVu Sans"]
_STYLE = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.labelcolor": MUTED,
    "axes.labelsize": 9.5,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "xtick.labelcolor": MUTED,
    "xtick.labelsize": 9,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.1,
    "legend.handlelength": 1.1,
    "legend.borderpad": 0,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Several publishers refuse the default, Type 3.
}


def render(name: str, draw: Callable[[], Figure]) -> tuple[str, bytes]:
    """Draw a figure as an `<svg>` element and as a PDF. Its name must be unique in the page."""
    svg, pdf = io.StringIO(), io.BytesIO()
    styles = ["default", _STYLE | {"svg.hashsalt": name}]
    with style.context(styles), warnings.catch_warnings(record=True) as caught:  # type: ignore[arg-type]
        warnings.simplefilter("always")
        figure = draw()
        # Laid out once and then left without an engine, or each save would draw it twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        for text in figure.findobj(Text):
            text.set_fontfamily(_PDF_FONTS)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    if any("missing from font" in str(warning.message) for warning in caught):
        log.warning(f"The font of {name}.pdf lacks some letters of its names. The page shows them.")
    return _inline(svg.getvalue()), pdf.getvalue()


def _inline(document: str) -> str:
    """Drop the XML preamble, and what would clash with the page or with other charts in it."""
    element = document[document.index("<svg") :]
    element = re.sub(r"<style.*?</style>", "", element, flags=re.DOTALL)
    return re.sub(r'<g id="[^"]*"', "<g", element)
