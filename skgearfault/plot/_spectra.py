"""Spectra, with a machine's lines marked."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from skgearfault.plot._axes import ABOVE, add_legend, make_axes, use_log_scale

LONGEST_LABEL, LABEL_WIDTH = 26, 14  # characters


def plot_spectrum(
    frequencies: ArrayLike,
    amplitude: ArrayLike,
    *,
    lines: Any = None,
    reference: tuple[ArrayLike, ArrayLike] | None = None,
    labels: tuple[str, str] = ("measured", "reference"),
    unit: str = "Hz",
    log: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A spectrum, with gear frequencies marked and a reference spectrum behind it.

    Parameters
    ----------
    frequencies : array-like of shape (n_bins,)
        The axis, in ``unit``.
    amplitude : array-like of shape (n_bins,)
        The spectrum.
    lines : mapping of str to float, default=None
        Frequencies by name, as `Machine.frequencies` gives them. Sidebands, whose names hold
        " x ", are marked by short ticks without a name.
    reference : (array-like, array-like), default=None
        Frequencies and amplitude of a spectrum to draw behind.
    labels : (str, str), default=("measured", "reference")
        What the legend calls the two.
    unit : str, default="Hz"
        Or "orders".
    log : bool, default=True
        Whether amplitude is on a logarithmic scale.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those drawn on.

    Examples
    --------
    >>> ax = plot_spectrum(np.arange(100), np.ones(100), lines={"mesh 1": 46})
    """
    ax = make_axes(
        ax, "Order of the input shaft" if unit == "orders" else f"Frequency ({unit})", "Amplitude"
    )
    axis, values = np.asarray(frequencies), np.asarray(amplitude)
    (measured,) = ax.plot(axis, values, color="C0", linewidth=0.8, zorder=3)
    if reference is not None:
        (behind,) = ax.plot(*reference, color="0.6", linewidth=0.8)
        names = {labels[0]: measured, f"{labels[1]} ": behind}
        add_legend(ax, names, **ABOVE)
    ax.set_xlim(0, axis[-1])
    if log and values.any():
        use_log_scale(ax)
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 1e-5 * values.max()))
        use_log_scale(ax)
    names_at: dict[float, list[str]] = {}  # lines too close for two labels share one
    for name, place in sorted(
        dict({} if lines is None else lines).items(), key=lambda line: line[1]
    ):
        sideband = " x " in name
        if 0 < place <= axis[-1]:
            ax.axvline(place, 0, 0.08 if sideband else 1, color="C3", linewidth=0.7, alpha=0.6)
            if not sideband:
                near = [names_at.pop(p) for p in list(names_at) if place - p < axis[-1] / 45]
                names_at[place] = [*(near[0] if near else []), name]
    style: dict[str, Any] = {
        "rotation": 90,
        "va": "top",
        "parse_math": False,
        "size": "x-small",
        "color": "C3",
    }
    for place, together in names_at.items():
        text = "; ".join(together)
        if len(text) > LONGEST_LABEL and len(together) > 1:
            text = f"{min(together, key=len)} and {len(together) - 1} more"
        text = textwrap.fill(text, LABEL_WIDTH, max_lines=3, placeholder="…")
        ax.annotate(text, (place, 1), (2, 0), ax.get_xaxis_transform(), "offset points", **style)
    if ax.texts:
        _clear_labels(ax)
    return ax


def _clear_labels(ax: Axes) -> None:
    """Raise the top of the axis, so that the labels hang above the highest peak."""
    depth = max(text.get_window_extent().height for text in ax.texts) / ax.bbox.height
    scale = ax.yaxis.get_transform()
    bottom, top = scale.transform(np.array(ax.get_ylim()))
    raised = bottom + (top - bottom) / (1 - min(depth, 0.6))
    ax.set_ylim(top=scale.inverted().transform(np.array([raised]))[0])


def plot_finding(
    frequencies: ArrayLike, height: ArrayLike, expected: ArrayLike, *, ax: Axes | None = None
) -> Axes:
    """The spectrum on which a fault was found, with the lines that its geometry predicts.

    Parameters
    ----------
    frequencies : array-like of shape (n_bins,)
        The axis, in hertz.
    height : array-like of shape (n_bins,)
        The spectrum over its own floor.
    expected : array-like of shape (n_lines,)
        Where the fault puts lines, in hertz.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those drawn on.

    Examples
    --------
    >>> ax = plot_finding(np.arange(400), np.ones(400), [107, 214, 321])
    """
    axis, values, lines = np.asarray(frequencies), np.asarray(height), np.asarray(expected)
    ax = make_axes(ax, "Frequency (Hz)", "Height over the floor")
    # Lines that huddle round a mesh are shown close up; harmonics are shown from zero.
    huddled = np.ptp(lines) > 0 and lines.min() > lines.max() / 2
    margin = np.ptp(lines) / 4 if huddled else 0.15 * lines.max()
    low = lines.min() - margin if huddled else 0
    high = min(lines.max() + margin, axis[values > 0].max(initial=low + margin))
    shown = (axis >= low) & (axis <= high)
    (measured,) = ax.plot(axis[shown], values[shown], color="C0", linewidth=0.8, zorder=3)
    marks = ax.vlines(lines, 0, 1, "C3", lw=2.5, alpha=0.3, transform=ax.get_xaxis_transform())
    ax.set(xlim=(low, high), ylim=(0, None))
    add_legend(ax, {"this recording": measured, "expected lines": marks}, **ABOVE)
    return ax


def plot_sidebands(
    frequencies: ArrayLike,
    amplitude: ArrayLike,
    mesh_hz: float,
    spacings: Mapping[str, float],
    *,
    ax: Axes | None = None,
) -> Axes:
    """A zoom on one mesh line, with a row of ticks for each gear's family of sidebands.

    Parameters
    ----------
    frequencies : array-like of shape (n_bins,)
        The axis around the mesh, in hertz.
    amplitude : array-like of shape (n_bins,)
        The spectrum there.
    mesh_hz : float
        The mesh frequency.
    spacings : mapping of str to float
        Each gear's name, and the spacing of its sidebands in hertz.
    ax : Axes, default=None
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
        Those drawn on.

    Examples
    --------
    >>> ax = plot_sidebands(np.arange(500, 650), np.ones(150), 575, {"shaft 1": 25})
    """
    axis, values = np.asarray(frequencies), np.asarray(amplitude)
    ax = make_axes(ax, "Frequency (Hz)", "Amplitude")
    ax.plot(axis, values, color="C0", linewidth=0.8, zorder=3)
    marks = {"mesh": ax.axvline(mesh_hz, color="C3", linewidth=2.5, alpha=0.3)}
    for row, (name, spacing) in enumerate(spacings.items()):
        places = mesh_hz + spacing * np.r_[-12:0, 1:13]
        heights, along = np.full(len(places), 0.97 - 0.07 * row), ax.get_xaxis_transform()
        (marks[name],) = ax.plot(places, heights, "v", color=f"C{row + 1}", ms=4, transform=along)
    if values.any():
        ax.set(xlim=axis[[0, -1]], ylim=(np.quantile(values[values > 0], 0.05), 5 * values.max()))
    add_legend(ax, marks, **ABOVE)
    return ax
