"""Figures. Each function draws on ``ax``, or on a new figure, and returns the axes."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

__all__ = [
    "plot_accuracy_by_snr",
    "plot_convergence",
    "plot_decomposition",
    "plot_pf_correlations",
    "plot_sdae_loss",
    "plot_spectrum",
    "plot_tsne",
]

_CJK_FONTS = (
    "Noto Sans CJK",
    "Source Han Sans",
    "Microsoft YaHei",
    "PingFang",
    "SimHei",
    "WenQuanYi",
)


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@cache
def _cjk_font() -> list[str]:
    return [name for name in sorted(font_manager.get_font_names()) if name.startswith(_CJK_FONTS)][
        :1
    ]


def _legend(ax: Axes, artists: Mapping[Any, Any], **options: Any) -> None:
    """Labels are users' text: shown as typed, in any script that an installed font covers."""
    font = {"family": [*rcParams["font.family"], *_cjk_font()], "size": "small"}
    legend = ax.legend(
        list(artists.values()), [""] * len(artists), prop=font, framealpha=0.8, **options
    )
    for text, label in zip(legend.get_texts(), artists, strict=True):
        text.set(text=str(label), parse_math=False)


def plot_decomposition(
    decomposition: Any, fs: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """The signal, each product function within its envelope, and the residual, on one scale.

    ``decomposition`` is the result of `rlmd` or `lmd`.
    """
    components, envelopes, residual = decomposition
    ax = _axes(ax, "Time (s)" if fs else "Sample", "")
    time, signal = np.arange(len(residual)) / (fs or 1), components.sum(axis=0) + residual
    rows = [signal - signal.mean(), *components, residual - residual.mean()]
    offsets = -(np.ptp(signal) or 1) * np.arange(len(rows))
    for row, offset in zip(rows, offsets, strict=True):
        ax.plot(time, row + offset, color="C0", linewidth=0.6)
    for upper, offset in zip(envelopes, offsets[1:], strict=False):
        ax.plot(time, upper + offset, color="C1", linewidth=0.8)
    ax.locator_params(axis="x", nbins=5)
    ax.set_yticks(offsets, ["Signal", *(f"PF{k + 1}" for k in range(len(components))), "Residual"])
    return ax


def plot_pf_correlations(transformer: Any, *, ax: Axes | None = None) -> Axes:
    """Mean correlation of each PF with its window, for a fitted `RLMDPermEntropyTransformer`."""
    if not hasattr(transformer, "correlations_"):
        raise ValueError('The transformer must be fitted, with n_components="auto".')
    ax = _axes(ax, "Product function (kept ones in colour)", "Correlation with the window")
    numbers = np.arange(1, len(transformer.correlations_) + 1)
    colours = np.where(numbers <= transformer.n_components_, "C0", "0.7").tolist()
    ax.bar(numbers, transformer.correlations_, color=colours, tick_label=list(map(str, numbers)))
    ax.axhline(transformer.corr_threshold, color="C3", linestyle="--", linewidth=1)
    return ax


def _plot_series(ax: Axes, series: Mapping[str, Any], **style: Any) -> Axes:
    lines = {name: ax.plot(np.arange(len(v)) + 1, v, **style)[0] for name, v in series.items()}
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(ax, lines)
    return ax


def plot_convergence(searches: Any, *, ax: Axes | None = None) -> Axes:
    """Best score so far against candidates tried, for a fitted searcher or a dict of them.

    A ``convergence_`` array may stand for its searcher.
    """
    named = searches if isinstance(searches, Mapping) else {type(searches).__name__: searches}
    series = {name: getattr(search, "convergence_", search) for name, search in named.items()}
    return _plot_series(_axes(ax, "Candidates tried", "Best score"), series, drawstyle="steps-post")


def plot_sdae_loss(sdae: Any, *, ax: Axes | None = None) -> Axes:
    """Training loss of each stage of a fitted `SDAETransformer`, or of its ``loss_curves_``."""
    ax = _axes(ax, "Epoch", "Loss")
    ax.set_yscale("log")
    return _plot_series(ax, getattr(sdae, "loss_curves_", sdae))


def plot_tsne(
    features: ArrayLike, y: ArrayLike, *, random_state: Any = 0, ax: Axes | None = None
) -> Axes:
    """A t-SNE map of feature rows, coloured by class. Distances between clusters mean little."""
    from sklearn.manifold import TSNE

    labels = np.asarray(y)
    tsne = TSNE(perplexity=min(30, (len(labels) - 1) / 3), random_state=random_state)
    points, ax = tsne.fit_transform(np.asarray(features)), _axes(ax, "", "")
    dots = {label: ax.plot(*points[labels == label].T, ".")[0] for label in np.unique(labels)}
    ax.set(xticks=[], yticks=[])
    _legend(ax, dots, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_accuracy_by_snr(
    snr_db: ArrayLike, accuracies: Mapping[str, ArrayLike], *, ax: Axes | None = None
) -> Axes:
    """One line for each method, from clean on the left to noisy on the right."""
    ax = _axes(ax, "Signal-to-noise ratio (dB)", "Accuracy")
    ax.xaxis.set_inverted(True)
    _legend(
        ax,
        {name: ax.plot(snr_db, a, marker="o", markersize=4)[0] for name, a in accuracies.items()},
    )
    return ax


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

    ``lines`` maps names to frequencies, as the ``frequencies`` methods of `kinematics` do.
    Sidebands, whose names hold " x ", are marked by short ticks without a name.
    """
    ax = _axes(
        ax, "Order of the input shaft" if unit == "orders" else f"Frequency ({unit})", "Amplitude"
    )
    axis, values = np.asarray(frequencies), np.asarray(amplitude)
    (measured,) = ax.plot(axis, values, color="C0", linewidth=0.8, zorder=3)
    if reference is not None:
        (behind,) = ax.plot(*reference, color="0.6", linewidth=0.8)
        names = {labels[0]: measured, f"{labels[1]} ": behind}
        _legend(
            ax, names, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0
        )
    ax.set_xlim(0, axis[-1])
    if log and values.any():
        ax.set_yscale("log")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], 1e-5 * values.max()))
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
        "size": "x-small",
        "color": "C3",
        "zorder": 4,
    }
    for place, together in names_at.items():
        text = "; ".join(together)
        ax.annotate(text, (place, 1), (2, 0), ax.get_xaxis_transform(), "offset points", **style)
    return ax
