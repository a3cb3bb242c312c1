"""matplotlib figures as images for a page. Each run has a colour, a dash and a marker, so any one can be lost."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Of 7, 5 and 8, so that a pair of dash and marker comes back only after 40 runs. The colours suit colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#00855f", "#a8508a", "#222222", "#b07a00", "#3f9bd0")
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)))
_MARKERS = "os^DvPX*"
REFERENCE: dict[str, Any] = {"color": "#6b7684", "linewidth": 1, "zorder": 1}
_SETTINGS = {
    "svg.fonttype": "none",  # The browser draws the text, so it has every script.
    "svg.hashsalt": "hf-dynpl",
    "text.parse_math": False,
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#55616f",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6eaef",
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    description: str  # The alternative text.
    image: str


def run_style(run: int) -> dict[str, Any]:
    choices = {"color": _COLOURS, "linestyle": _DASHES, "marker": _MARKERS}
    return {name: values[run % len(values)] for name, values in choices.items()}


def image(draw: Callable[[Axes], None], size: tuple[float, float] = (3.7, 3.2)) -> str:
    """An SVG `data:` address, whatever the user's matplotlib settings. In an `img`, an SVG can run nothing."""
    stream = io.BytesIO()
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(stream.getvalue()).decode()


def run_key(run: int) -> str:
    """A sample of a run's line. The page puts it beside the run's title, which can then be of any length."""

    def draw(axes: Axes) -> None:
        axes.plot([0, 1, 2], [0, 0, 0], markevery=[1], clip_on=False, **run_style(run))
        axes.set_axis_off()
        axes.set_position((0.05, 0, 0.9, 1))  # This also takes it out of the layout, which has no room here.

    return image(draw, (0.5, 0.16))


def tick_label(text: str, width: int = 26) -> str:
    """
    >>> tick_label("a\\x00b\\nc"), tick_label("abcdefgh", 5)
    ('a b c', 'ab…gh')
    """
    line, half = "".join(letter if letter.isprintable() else " " for letter in text), width // 2  # XML refuses some.
    return line if len(line) <= width else f"{line[:half]}…{line[-half:]}"
