"""The plots of the evaluation report. Each takes its data by the run's number, which fixes the run's style."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from hf_dynpl.reporting.plots_canvas import REFERENCE, image, run_style, tick_label

ByRun = Mapping[int, Any]
_UNIT = (-0.02, 1.02)


def _line(axes: Axes, run: int, x: Sequence[float], y: Sequence[float], **options: Any) -> None:
    # Each run's markers start elsewhere, so that equal curves can be told apart.
    axes.plot(x, y, markevery=(0.03 + 0.07 * run % 0.2, 0.2), **run_style(run), **options)


def _offset(place: int, runs: int) -> float:
    """Within -0.4 and 0.4, so that the runs' intervals stand side by side."""
    return 0.8 * ((place + 0.5) / runs - 0.5)


def roc(curves: ByRun) -> str:
    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], **REFERENCE)
        for run, found in curves.items():
            _line(axes, run, found["roc"]["false_positive_rate"], found["roc"]["true_positive_rate"])
        axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=_UNIT, ylim=_UNIT)

    return image(draw)


def precision_recall(curves: ByRun) -> str:
    def draw(axes: Axes) -> None:
        for rate in {found["rate"] for found in curves.values()}:
            axes.axhline(rate, **REFERENCE)
        for run, found in curves.items():
            recall, precision = (found["precision_recall"][name] for name in ("recall", "precision"))
            # Steps, whose area is the average precision. Straight lines between the points would overstate it.
            _line(axes, run, np.repeat([0, *recall], 2)[1:-1].tolist(), np.repeat(precision, 2).tolist())
        axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT, ylim=_UNIT)

    return image(draw)


def calibration(curves: ByRun) -> str:
    def draw(axes: Axes) -> None:
        bins = {run: found["calibration"] for run, found in curves.items()}
        top = max(*(max(found["risk"] + found["rate"]) for found in bins.values()), 0.001)
        top = min(1.1 * top, 1)
        axes.plot([0, 1], [0, 1], **REFERENCE)
        for run, found in bins.items():
            axes.plot(found["risk"], found["rate"], **run_style(run))
        limits = -0.02 * top, 1.02 * top
        axes.set(xlabel="Predicted probability", ylabel="Observed rate", xlim=limits, ylim=limits)
        axes.locator_params(nbins=6)

    return image(draw)


def decision(curves: ByRun) -> str:
    def draw(axes: Axes) -> None:
        top, reach = max(found["rate"] for found in curves.values()) or 0.01, 0.0
        axes.axhline(0, **REFERENCE)
        for run, found in curves.items():
            thresholds, model, everyone = (found["decision"][name] for name in ("threshold", "model", "everyone"))
            axes.plot(thresholds, everyone, **REFERENCE)
            _line(axes, run, thresholds, model)
            reach = max(reach, *(at * (benefit > 0.01 * top) for at, benefit in zip(thresholds, model, strict=True)))
        # A rare outcome's curve ends at a low threshold, and treating everyone soon falls far below the rest.
        right = min(1.2 * max(reach, 2 * top), 1)
        axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, right), ylim=(-0.25 * top, 1.1 * top))
        axes.locator_params(nbins=6)

    return image(draw)


def subgroups(names: Sequence[str], figures: ByRun, metric: str) -> str:
    """`figures` has, for each run and name, the figure and its interval or None."""

    def draw(axes: Axes) -> None:
        for place, (run, found) in enumerate(figures.items()):
            look: dict[str, Any] = run_style(run) | {"linestyle": "none", "clip_on": False}
            for name, (value, bounds) in found.items():
                height = names.index(name) + _offset(place, len(figures))
                axes.plot(bounds or [value] * 2, [height] * 2, color=look["color"], linewidth=1.2)
                axes.plot(value, height, **look)
        axes.set_yticks(range(len(names)), map(tick_label, names))
        axes.set_yticks(np.arange(len(names) + 1) - 0.5, minor=True)
        axes.tick_params(axis="y", which="both", length=0)
        axes.grid(False, axis="y")
        axes.grid(True, axis="y", which="minor")
        low, high = axes.get_xlim()
        axes.set(xlabel=metric, xlim=(max(min(low, high - 0.15), 0), min(high, 1)), ylim=(len(names) - 0.5, -0.5))
        axes.locator_params(axis="x", nbins=5)

    return image(draw, (4.4, 0.7 + len(names) * max(0.32, 0.12 * len(figures))))


def support_gain(gains: ByRun, title: str) -> str:
    """`gains` has, for each run and size, the gain and its interval or None."""

    def draw(axes: Axes) -> None:
        axes.axhline(0, **REFERENCE)
        for place, (run, found) in enumerate(gains.items()):
            look, sizes = run_style(run), np.array(list(found)) + _offset(place, len(gains)) / 3
            axes.plot(sizes, np.array([gain for gain, _ in found.values()], dtype=float), **look)
            ends = np.array([bounds or (np.nan, np.nan) for _, bounds in found.values()])
            axes.vlines(sizes, *ends.T, color=look["color"], linewidth=1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Codes given", ylabel=title)

    return image(draw)
