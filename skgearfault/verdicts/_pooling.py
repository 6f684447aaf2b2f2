"""From a baseline's measures of each block to the change of a whole recording."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skgearfault.diagnosis import HealthMonitor
from skgearfault.verdicts._change import Change
from skgearfault.verdicts._geometry_check import lasting_findings
from skgearfault.verdicts._shaft_lines import describe_growth, name_unbalance

QUIETER_DB, LOUDER_DB = -1.0, 1.5  # of a sensor that is merely quieter: its level, and any band
EXPLAINED = 2.0  # a fall in level accounts for a change of up to this many times its own
RISING = ("bands", "parts")  # signs in which a fall is no change


class Measurement(NamedTuple):
    """What is kept of one block of windows."""

    changes: dict[str, np.ndarray]  # of each sign, (n_windows, n_sensors)
    differences: dict[str, np.ndarray]  # (n_sensors, n_columns), summed over the windows
    rpm: np.ndarray  # of each window; empty if unknown
    findings: list[dict[str, Any]]
    growth: np.ndarray | None = None  # of the shaft's harmonics, (n_sensors, n_harmonics)


def pool_blocks(
    measured: Sequence[Measurement], monitor: HealthMonitor, outside: dict[str, str]
) -> Change:
    """``outside`` has a sentence for each condition that the baseline does not cover."""
    names = [name for name in measured[0].changes if all(name in m.changes for m in measured)]
    changes = {name: np.concatenate([m.changes[name] for m in measured]) for name in names}
    columns = np.hstack(list(changes.values()))
    windows = columns.max(axis=1)
    ends = np.cumsum([values.shape[1] for values in changes.values()])
    typical = dict(zip(names, np.split(np.median(columns, axis=0), ends[:-1]), strict=True))
    mean = {k: np.sum([m.differences[k] for m in measured], axis=0) / len(windows) for k in names}

    change, sign = float(np.median(windows)), max(names, key=lambda name: typical[name].max())
    sensor = row = int(typical[sign].argmax())
    band = monitor.columns(sign)[(mean[sign] if sign in RISING else abs(mean[sign]))[row].argmax()]
    # A path joins two sensors, so the other signs must say which of them has changed.
    sensors = np.max([typical[name] for name in names if name != "paths"], axis=0)
    if sign == "paths":
        sensor = max(row, (row + 1) % len(sensors), key=lambda k: sensors[k])
        sensors[sensor] = typical[sign][row]

    findings = lasting_findings([block.findings for block in measured], "rise")
    # At a new speed or load, only what is plain without a baseline can be trusted.
    findings = [found for found in findings if not outside or found["strength"] >= 1]
    grown = []
    growths = [block.growth for block in measured if block.growth is not None]
    if growths and "speed" not in outside:
        growth = np.median(growths, axis=0)
        findings = findings + name_unbalance(growth, monitor.fs or 0)
        grown = describe_growth(growth)
    if _greatest_rise(findings) > change:
        top = max(findings, key=lambda row: row["rise"])
        change, sign = top["rise"], "parts"
        sensor, band = top["channel"], (top["order"], top["order"], "orders")
        sensors[sensor] = change

    level_db = mean["level"][:, 0].astype(float)
    risen = any(typical[name].max() > 1 for name in RISING if name in names)
    fallen = level_db[sensor] < QUIETER_DB and mean["bands"][sensor].max() < LOUDER_DB
    # Some broken gears are a little quieter too, but their spectra change far more.
    fallen &= change <= EXPLAINED * typical["level"][sensor]
    return Change(
        change=change,
        windows=windows,
        sign=sign,
        sensor=sensor,
        sensors=sensors,
        band=band,
        level_db=level_db,
        quieter=bool(change > 1 and fallen and not (risen or findings)),
        outside=list(outside.values()),
        outside_names=list(outside),
        findings=findings,
        grown=grown,
    )


def _greatest_rise(findings: list[dict[str, Any]]) -> float:
    return max((row["rise"] for row in findings), default=0.0)
