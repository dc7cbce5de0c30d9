"""The look that all charts share, and a chart as inline SVG and as PDF."""

import io
import logging
import re
import textwrap
import warnings
from collections.abc import Callable, Sequence

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from dialectgap.report.phrases import one_line

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ as well.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
MARKERS = "o", "s", "D", "^", "v", "P", "X"
INK, MUTED, GREY, RULE, WASH = "#1c1f24", "#5a6270", "#b4bac4", "#e3e5e9", "#f1f3f6"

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


def label(text: str, width: int = 17) -> str:
    """Return a user's name for something, on at most two lines of a chart."""
    lines = textwrap.wrap(one_line(text), width)
    # Names that are alike mostly differ at the end.
    return "\n".join([lines[0], f"…{' '.join(lines)[1 - width :]}"] if lines[2:] else lines)


def row_chart(names: Sequence[str], measure: str, row: float = 0.34, extra: float = 0.6) -> Axes:
    """Return axes with a row for each name, the first on top, and `measure` along the bottom."""
    axes = Figure((WIDTH, extra + row * len(names))).subplots()
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(measure)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="x")
    return axes


def figure_of(axes: Axes) -> Figure:
    """Return the figure that some axes are on."""
    assert isinstance(axes.figure, Figure)
    return axes.figure
