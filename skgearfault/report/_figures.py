"""The pictures of a report, each a caption and an SVG data address whose text stays text."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skgearfault import plot
from skgearfault.verdicts import Evidence

Picture = tuple[str, str]
MAX_MARKED = 4


def plain(value: float) -> str:
    """A number to three or four figures, never with an exponent."""
    figures = 4 if abs(value) >= 1000 else 3
    return np.format_float_positional(float(value), figures, False, False, trim="-")


def _axes(width: float = 5.6) -> Axes:
    figure = Figure(figsize=(width, 2.6))
    return figure.add_axes((0.95 / width, 0.18, 1 - 1.15 / width, 0.71))


def _svg(ax: Axes, ylabel: str | None = None) -> str:
    if ylabel is not None:
        ax.set_ylabel(ylabel, parse_math=False)
    if ax.get_yscale() == "linear":
        ax.ticklabel_format(axis="y", style="plain", useOffset=False)
    ax.tick_params(labelsize="small")
    image = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        ax.figure.savefig(image, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def sensor(evidence: Evidence, k: int, states: Sequence[dict[str, Any]] = ()) -> Iterator[Picture]:
    """Everything that is shown of one sensor."""
    curves, unit = evidence.curves, evidence.units[k] or "as recorded"
    ax = plot.plot_waveform(
        curves["low"][0], curves["low"][k + 1], curves["high"][k + 1], ax=_axes()
    )
    yield "Waveform", _svg(ax, f"Vibration ({unit})")
    if "turns" in curves:
        low, high = np.split(curves["turns"][1:], 2)
        ax = plot.plot_waveform(curves["turns"][0], low[k], high[k], ax=_axes())
        yield "The last four turns of the input shaft", _svg(ax, f"Vibration ({unit})")
    if "velocity" in curves and np.isfinite(curves["velocity"][k + 1]).sum() > 1:
        ticks = {f"{n} x shaft 1": n * evidence.lines.get("shaft 1", 0) for n in range(1, 13)}
        ax = plot.plot_spectrum(*curves["velocity"][[0, k + 1]], lines=ticks, log=False, ax=_axes())
        yield "Velocity spectrum; ticks mark the shaft's harmonics", _svg(ax, "RMS (mm/s)")
    if curves["level"].shape[1] > 1:
        ax = plot.plot_timeline(*curves["level"][[0, k + 1]], states=states, ax=_axes())
        yield "Level of each window", _svg(ax, f"RMS ({unit})")
    meshes = {name: hz for name, hz in evidence.lines.items() if name.startswith("mesh")}
    yield "Spectrum", _whole_spectrum(evidence, k)
    marked = [(row, curve) for row, curve in evidence.marked[:MAX_MARKED] if row["channel"] == k]
    if not marked:
        shafts = {name: hz for name, hz in evidence.lines.items() if name not in meshes}
        # Races and shafts, as ball and cage lines too would crowd the labels.
        shown = {name: hz for name, hz in shafts.items() if not name.endswith(("ball", "cage"))}
        ax = _spectrum(evidence, "envelope", k, shown, 2.2 * max(shafts.values(), default=np.inf))
        yield "Envelope spectrum: how often something strikes", _svg(ax, f"RMS ({unit})")
    for row, curve in marked:
        yield _finding(row, curve)
    for mesh in _zoomed(evidence):
        sidebands = {name: hz for name, hz in meshes.items() if name.startswith(f"{mesh} ")}
        amplitude = curves[mesh][k + 1].astype(float) + 1e-30
        ax = plot.plot_sidebands(
            curves[mesh][0],
            amplitude / amplitude.max(),
            meshes[mesh],
            {n.partition(" x ")[2]: hz - meshes[mesh] for n, hz in sidebands.items() if " + " in n},
            ax=_axes(),
        )
        yield f"Sidebands of the mesh of stage {mesh.split()[1]}", _svg(_in_decibels(ax))


def _finding(row: dict[str, Any], curve: np.ndarray) -> Picture:
    ax = plot.plot_finding(curve[0], curve[1], row["expected"], ax=_axes())
    return f"Lines of the {row['part']}: {row['fault']}", _svg(ax)


def _in_decibels(ax: Axes) -> Axes:
    """Axes of an amplitude whose highest line is 1."""
    ax.set_yscale("log")
    ax.set_ylim(top=4)
    ax.yaxis.set_major_formatter(lambda y, _: f"{20 * np.log10(y):.0f}")
    ax.yaxis.set_minor_formatter("")
    ax.set_ylabel("dB over the highest line")
    return ax


def _whole_spectrum(evidence: Evidence, k: int) -> str:
    # A mesh is named, and its harmonics get a tick, as names that hold " x " do.
    meshes = {
        name.replace(", ", " x "): hz
        for name, hz in evidence.lines.items()
        if name.startswith("mesh") and " x " not in name
    }
    return _svg(
        _spectrum(evidence, "spectrum", k, meshes), f"RMS ({evidence.units[k] or 'as recorded'})"
    )


def latest(evidence: Evidence) -> Iterator[Picture]:
    """A trend's last spectrum of each sensor, over the healthy one."""
    for k, name in enumerate(evidence.sensors):
        yield f"The last spectrum of {name}", _whole_spectrum(evidence, k)


def _zoomed(evidence: Evidence) -> list[str]:
    """The meshes of the gears that were found damaged, or else the first two."""
    meshes = [name for name in evidence.curves if name.startswith("mesh")]
    parts = [row["part"] for row, _ in evidence.marked]
    accused = [m for m in meshes if any(p.startswith(f"stage {m.split()[1]} ") for p in parts)]
    return (accused or meshes)[:2]


def _spectrum(
    evidence: Evidence, name: str, k: int, lines: dict[str, float], top: float = np.inf
) -> Axes:
    curve, healthy = evidence.curves[name], evidence.reference.get(name)
    keep = max(16, np.searchsorted(curve[0], top))
    return plot.plot_spectrum(
        *curve[[0, k + 1], 1:keep],
        lines=lines,
        reference=None if healthy is None else (healthy[0, 1:keep], healthy[k + 1, 1:keep]),
        labels=("this recording", str(evidence.reference_label)),
        log=name == "spectrum",
        ax=_axes(),
    )


def change(evidence: Evidence, states: Sequence[dict[str, Any]]) -> Iterator[Picture]:
    """The distance from healthy of each window, where a baseline measured it."""
    if evidence.change is not None and evidence.change.shape[1] > 1:
        ax = plot.plot_timeline(*evidence.change, states=states, threshold=1, ax=_axes())
        yield (
            "Change of each window; above the line it is not as the healthy machine",
            _svg(ax, "Change"),
        )


def trend(found: Any, names: Sequence[str] | None) -> Iterator[Picture]:
    """Change and level over time."""
    if any(point.change is not None for point in found.points):
        ax = plot.plot_trend(found, ax=_axes(9))
        yield "Change; above the dashed line it is not as the healthy machine", _svg(ax)
        ax = plot.plot_trend(found, "level_db", names=names, ax=_axes(9))
        yield "Level of each sensor", _svg(ax)
    if any(point.zone for point in found.points):
        ax = plot.plot_trend(found, "velocity_rms_mm_s", names=names, ax=_axes(9))
        yield "Velocity of each sensor", _svg(ax)


def machine(entry: Any) -> Iterator[Picture]:
    """The few pictures that say why a machine of a plant needs attention."""
    points, evidence = entry.trend.points if entry.trend else [], entry.evidence
    if any(point.change is not None for point in points):
        yield "Change from healthy", _svg(plot.plot_trend(entry.trend, ax=_axes()))
    if evidence is None:
        return
    k = next((point.sensor for point in reversed(points) if point.sensor is not None), 0)
    for row, curve in evidence.marked[:1]:
        yield _finding(row, curve)
        k = row["channel"]
    yield f"The last spectrum of {evidence.sensors[k]}", _whole_spectrum(evidence, k)


def sparkline(values: Sequence[float | None], is_change: bool) -> dict[str, Any] | None:
    """Points in a box of 100 by 24 whose bottom is zero, and the height of a change's threshold."""
    known = {k: value for k, value in enumerate(values) if value is not None}
    if len(known) < 2:
        return None
    top = max(*known.values(), 1.5 if is_change else 1e-9)
    points = [
        f"{100 * k / (len(values) - 1):.1f},{24 - 24 * y / top:.1f}" for k, y in known.items()
    ]
    return {"points": points, "threshold": round(24 - 24 / top, 1) if is_change else None}
