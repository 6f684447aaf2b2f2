"""An outlier detector that learns a machine from its healthy recordings."""

from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skgearfault._blocks import row_blocks
from skgearfault._compat import POSITIVE, Interval, fit_context
from skgearfault._validation import check_choice, check_speed, make_generator
from skgearfault.diagnosis._indicators import INDICATORS, describe, locate_columns, resolved
from skgearfault.diagnosis._memory import choose_memory, number_recordings
from skgearfault.diagnosis._normal import (
    Departure,
    learn_normals,
    likeliest_speeds,
    measure,
    share_out,
)
from skgearfault.feature_extraction._base import check_windows, split_speed
from skgearfault.feature_extraction._window_spectra import (
    BLOCK_SIZE,
    NOMINAL_REVOLUTIONS,
    WindowSpectra,
    envelope_edges,
)
from skgearfault.kinematics import MachineLike, as_machine

if TYPE_CHECKING:
    import pandas as pd

STRIKING = ("outer race", "inner race", "ball", "cage", "tooth")
IN_ORDERS = ("envelope", "shaft", "parts")
SPEED_POINTS = 64  # of each window's speed that are read


class HealthMonitor(OutlierMixin, BaseEstimator):
    """Tells whether a machine has changed, having seen only its healthy recordings.

    Several signs are watched at each sensor. For each, the monitor learns how healthy windows
    vary, above all with speed, and sets a threshold on recordings and speeds that it held out.
    A window's *change* is that of its strongest sign, where 1 is the threshold. The five signs
    from "spectrum" to "shaft" are also summed, so that faint departures in several add up.

    ========  ======================================================================
    level     The overall level, louder or quieter.
    bands     A rise in any of 32 frequency bands.
    spectrum  The shape of the spectrum beneath its lines.
    paths     The phase between neighbouring sensors, band by band. Needs two sensors.
    envelope  How often something strikes: in shaft orders, or in hertz without speed.
    impacts   How spiky each of four bands is.
    shaft     The first three harmonics of the shaft. Needs speed.
    parts     A rise of the envelope at each defect's orders. Needs speed and ``machine``.
    ========  ======================================================================

    Parameters
    ----------
    fs : float, default=None
        Sampling rate in hertz. Needed with a speed channel.
    speed_channel : int, default=None
        The channel of ``X`` that holds shaft speed in hertz. It says what to expect of a window,
        and widens the threshold away from the learned speeds. It is no sign in itself.
    machine : Machine, path-like or str, default=None
        The geometry, as `kinematics.as_machine` takes it. Needs a speed channel.
    false_alarm_rate : float, default=0.05
        The share of healthy windows meant to pass the threshold, over all signs and sensors.
        It holds only at loads like those in training.
    random_state : int, Generator or None, default=None
        Chooses the windows to learn from, when there are more than ``memory_`` holds.

    Attributes
    ----------
    offset_ : float
        -1, since `score_samples` is the negative change.
    memory_ : dict of str to ndarray
        The signs of 48 to 192 healthy windows, spread over speeds and recordings, from which
        everything is learned. They let `partial_fit` do without the old recordings.
    normals_ : dict of str to dict
        What is normal for each sign in use.
    edges_ : ndarray
        Band edges of the sign "envelope", in orders; empty if a window is under two turns.
    orders_ : list of float
        The defects' orders that those bands resolve: the columns of the sign "parts".

    Notes
    -----
    Give windows as recorded, not standardised, or level cannot be watched. Use three recordings
    or more, taken at the loads at which the machine will be judged: another load is a change.

    Examples
    --------
    >>> from skgearfault.datasets import Fault, make_gearbox_windows
    >>> states = {"healthy": [], "broken": [Fault("broken")]}
    >>> data = make_gearbox_windows(classes=states, with_speed=True, random_state=0)
    >>> sound = data.y == "healthy"
    >>> monitor = HealthMonitor(data.fs, speed_channel=-1, random_state=0)
    >>> monitor = monitor.fit(data.X[sound], groups=data.groups[sound])
    >>> monitor.predict(data.X[[0, -1]])
    array([ 1, -1])
    """

    _parameter_constraints: dict[str, Any] = {
        "fs": [POSITIVE, None],
        "speed_channel": [Integral, None],
        "machine": "no_validation",
        "false_alarm_rate": [Interval(Real, 0, 0.5, closed="neither")],
        "random_state": ["random_state", np.random.Generator],
    }
    window_shape_: tuple[int, int]

    def __init__(
        self,
        fs: float | None = None,
        *,
        speed_channel: int | None = None,
        machine: MachineLike | None = None,
        false_alarm_rate: float = 0.05,
        random_state: Any = None,
    ) -> None:
        self.fs = fs
        self.speed_channel = speed_channel
        self.machine = machine
        self.false_alarm_rate = false_alarm_rate
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Learn the healthy machine.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Healthy windows, in the order in which they were recorded if that is known.
        y : None
            Ignored.
        groups : array-like of shape (n_windows,), default=None
            The recording that each window came from. Without it, or with one recording,
            contiguous blocks stand in for recordings.

        Returns
        -------
        self : HealthMonitor
        """
        windows = check_windows(self, X, reset=True, min_length=2)
        if len(windows) < 2:
            raise ValueError("X has 1 sample, but it takes several windows to see how they vary.")
        if self.machine is not None and self.speed_channel is None:
            raise ValueError("machine needs speed_channel, which locates its parts' orders.")
        if self.speed_channel is not None and self.fs is None:
            raise ValueError("speed_channel needs fs, the sampling rate in hertz.")
        pace, n_times = self._split(windows)[1], windows.shape[-1]
        turns = np.array([NOMINAL_REVOLUTIONS]) if pace is None else n_times * pace.mean(axis=1)
        self.edges_ = envelope_edges(turns, n_times)
        defects = () if self.machine is None else as_machine(self.machine).defects
        self.orders_ = resolved(self.edges_, [d.order for d in defects if d.fault in STRIKING])
        self.offset_ = -1.0
        return self._learn(windows, number_recordings(groups, windows, at_least=2), {})

    @fit_context(prefer_skip_nested_validation=True)
    def partial_fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Add healthy recordings, such as those of a new speed or load, without the old ones.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            More healthy windows. The first call is `fit`.
        y : None
            Ignored.
        groups : array-like of shape (n_windows,), default=None
            Their recordings, all taken to be new. Without it, the windows are one recording.

        Returns
        -------
        self : HealthMonitor
        """
        if not hasattr(self, "memory_"):
            return self.fit(X, groups=groups)
        windows = check_windows(self, X, reset=False)
        return self._learn(windows, number_recordings(groups, windows), self.memory_)

    def _learn(self, windows: np.ndarray, recordings: np.ndarray, old: dict[str, Any]) -> Self:
        def joined(new: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
            return {k: np.concatenate([old.get(k, v[:0]), v]) for k, v in new.items()}

        last = {name: old[name].max() if old else -1 for name in ("recording", "batch")}
        n_old, (vibration, pace) = len(old.get("speed", ())), self._split(windows)
        facts = joined(
            {
                "speed": _log_speeds(pace, len(windows)),
                "recording": last["recording"] + 1 + recordings,
                "batch": np.full(len(windows), last["batch"] + 1),
            }
        )
        names = list(old) or [v.name for v in INDICATORS if pace is not None or v.name != "shaft"]
        first = self._indicators(names, vibration, pace, np.array([0]))
        width = sum(values.size for values in first.values())
        kept = choose_memory(facts, width, make_generator(self.random_state))
        old = {name: values[kept[kept < n_old]] for name, values in old.items()}
        signs = self._indicators(names, vibration, pace, kept[kept >= n_old] - n_old)
        signs = joined({name: values.astype(np.float16) for name, values in signs.items()})
        facts = {name: values[kept] for name, values in facts.items()}
        self.normals_ = learn_normals(
            signs, facts["speed"], facts["recording"], self.false_alarm_rate
        )
        self.memory_ = {**signs, **facts}
        return self

    def _split(self, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The vibration, and turns per sample at a few times of each window."""
        vibration, speed = split_speed(windows, self.speed_channel)
        if speed is None or self.fs is None:
            return vibration, None
        step = max(1, speed.shape[1] // SPEED_POINTS)
        speed = speed[:, step // 2 :: step]
        return vibration, check_speed(speed.ravel(), self.fs, speed.size).reshape(speed.shape)

    def _indicators(
        self,
        names: list[str],
        vibration: np.ndarray,
        pace: np.ndarray | None,
        chosen: np.ndarray | None = None,
    ) -> dict[str, np.ndarray]:
        blocks = []
        n_rows = len(vibration if chosen is None else chosen)
        for block in row_blocks(n_rows, vibration[0].size, BLOCK_SIZE):
            rows = block if chosen is None else chosen[block]
            spectra = WindowSpectra.of(vibration[rows])
            nominal = np.full((len(spectra.signal), 1), NOMINAL_REVOLUTIONS / vibration.shape[-1])
            spectra.pace = nominal if pace is None else pace[rows]
            spectra.envelope_edges = self.edges_
            blocks.append(describe(spectra, self.orders_, names))
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def assess(self, X: ArrayLike, *, known_speed: bool = True) -> dict[str, Departure]:
        """Every sign of every sensor, from which the other methods take the strongest.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.
        known_speed : bool, default=True
            If False, the speed channel may hold any speed. Each window is then compared at the
            learned speed that suits it best, and the signs in orders are left out.

        Returns
        -------
        signs : dict of str to (ndarray, ndarray)
            The change, (n_windows, n_sensors), and the difference from normal of each of the
            sign's `columns`, (n_windows, n_sensors, n_columns). Differences are in decibels,
            except in "paths" and "impacts". In "paths", row k is the pair of sensors k and k + 1.
        """
        return self._assess(check_windows(self, X, reset=False), known_speed)

    def _assess(self, windows: np.ndarray, known_speed: bool = True) -> dict[str, Departure]:
        vibration, pace = self._split(windows)
        if known_speed or pace is None:
            signs = self._indicators(list(self.normals_), vibration, pace)
            speeds = _log_speeds(pace, len(windows))
            return measure(self.normals_, signs, speeds, self.memory_["speed"])
        signs = self._indicators([k for k in self.normals_ if k not in IN_ORDERS], vibration, pace)
        speeds = likeliest_speeds(self.normals_["spectrum"], signs["spectrum"])
        return measure(self.normals_, signs, speeds, None)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The negative of each window's change: below -1 is an outlier.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        scores : ndarray of shape (n_windows,)
        """
        windows = check_windows(self, X, reset=False)
        scores = np.empty(len(windows))
        for rows in row_blocks(len(windows), windows[0].size, 2**23):
            signs = self._assess(windows[rows]).values()
            scores[rows] = -np.hstack([change for change, _ in signs]).max(axis=1)
        return scores

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """One less each window's change: negative for an outlier.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        margins : ndarray of shape (n_windows,)
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Whether each window is like the healthy ones.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        labels : ndarray of shape (n_windows,)
            1 for a window like the healthy ones, -1 for one that has changed.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def columns(self, sign: str) -> list[tuple[float, float, str]]:
        """Where each column of a sign lies.

        Parameters
        ----------
        sign : str
            A key of ``normals_``.

        Returns
        -------
        bands : list of (low, high, unit)
            The unit is "Hz" ("cycles per sample" without ``fs``) or "orders".
        """
        check_is_fitted(self)
        check_choice(sign, "sign", self.normals_)
        n_times = self.window_shape_[1]
        ends, in_orders = locate_columns(sign, n_times, self.edges_, self.orders_)
        if in_orders and self.speed_channel is None:
            ends, in_orders = ends * NOMINAL_REVOLUTIONS / n_times, False
        scale, unit = (self.fs, "Hz") if self.fs else (1, "cycles per sample")
        scale, unit = (1, "orders") if in_orders else (scale, unit)
        return [(low, high, unit) for low, high in (scale * ends).tolist()]

    def explain(self, X: ArrayLike) -> "pd.DataFrame":
        """Share each window's change among the bands of its strongest sign.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        bands : DataFrame
            Columns ``window``, ``sign``, ``sensor`` (counted among the vibration channels),
            ``low``, ``high``, ``unit`` and ``contribution``. A window's contributions come
            largest first, and add up to its change.
        """
        import pandas as pd

        signs = self.assess(X)
        leading = np.argmax([change.max(axis=1) for change, _ in signs.values()], axis=0)
        tables = []
        for number, (name, (change, difference)) in enumerate(signs.items()):
            rows = np.flatnonzero(leading == number)
            sensors, bands = change[rows].argmax(axis=1), self.columns(name)
            weights = share_out(name, difference[rows, sensors]) * change[rows, sensors, None]
            table = pd.DataFrame(bands * len(rows), columns=["low", "high", "unit"])
            table.insert(0, "sensor", np.repeat(sensors, len(bands)))
            table.insert(0, "sign", name)
            table.insert(0, "window", np.repeat(rows, len(bands)))
            if len(rows):
                tables.append(table.assign(contribution=weights.ravel()))
        table = pd.concat(tables).groupby(list(tables[0])[:-1], as_index=False).sum()
        return table.sort_values(
            ["window", "contribution"], ascending=[True, False], ignore_index=True
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _log_speeds(pace: np.ndarray | None, n_windows: int) -> np.ndarray:
    return np.zeros(n_windows) if pace is None else np.log(pace.mean(axis=1))
