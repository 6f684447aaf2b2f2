"""Transformers that follow the shaft."""

from abc import abstractmethod
from numbers import Integral
from typing import Any

import numpy as np

from skgearfault._compat import COUNT, POSITIVE
from skgearfault.feature_extraction._base import WindowTransformer, split_speed
from skgearfault.signal import INDICATOR_NAMES, envelope, gear_indicators, order_spectrum
from skgearfault.signal._orders import TRUSTED
from skgearfault.signal._statistics import ratio as divide


class ShaftTransformer(WindowTransformer):
    _parameter_constraints = {
        **WindowTransformer._parameter_constraints,
        "fs": [POSITIVE],
        "speed_channel": [Integral],
        "shaft_hz": [POSITIVE, None],
    }
    fs: float
    speed_channel: int
    shaft_hz: float | None

    @abstractmethod
    def _describe(self, x: np.ndarray, shaft_hz: np.ndarray) -> np.ndarray:
        """(n_windows, n_channels, n_features) of windows that share one course of speed."""

    def _split(self, X: np.ndarray) -> tuple[np.ndarray, Any]:
        if self.shaft_hz is None:
            return split_speed(X, self.speed_channel)
        return X, np.full((len(X), 1), self.shaft_hz)

    def _channels(self) -> list[int]:
        channels = super()._channels()
        return channels if self.shaft_hz else np.delete(channels, self.speed_channel).tolist()

    def _features(self, X: np.ndarray) -> np.ndarray:
        vibration, speeds = self._split(X)
        starts = np.flatnonzero(np.append(True, np.any(speeds[1:] != speeds[:-1], axis=1)))
        runs = zip(np.split(vibration, starts[1:]), speeds[starts], strict=True)
        return np.concatenate([self._describe(*run) for run in runs])


class OrderSpectrumTransformer(ShaftTransformer):
    """The `order_spectrum` of each vibration channel, on one grid of orders for all speeds.

    Parameters
    ----------
    fs : float
        Sampling rate in hertz.
    speed_channel : int, default=-1
        The channel that holds shaft speed in hertz. It locates orders and is never a feature.
    shaft_hz : float, default=None
        One speed for all windows; every channel is then vibration.
    max_order : float, default=None
        By default the highest that the fastest training window shows, and at most 200.
    revolutions : int, default=None
        Length of the averaged segments; orders are ``0.5 / revolutions`` apart. By default half of
        what the slowest training window lasts, from 1 to 8.
    n_jobs : int, default=None
        Threads; -1 uses every core.

    Attributes
    ----------
    orders_ : ndarray of shape (n_orders,)
        The order of each of a channel's features.
    max_order_ : float
        The highest order in use.
    revolutions_ : int
        The length of a segment in use.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(3, 2, 4000))
    >>> X[:, -1] = 25.0
    >>> OrderSpectrumTransformer(10_000, max_order=50, revolutions=2).fit_transform(X).shape
    (3, 200)
    """

    _parameter_constraints = {
        **ShaftTransformer._parameter_constraints,
        "max_order": [POSITIVE, None],
        "revolutions": [COUNT, None],
    }

    def __init__(
        self,
        fs: float,
        *,
        speed_channel: int = -1,
        shaft_hz: float | None = None,
        max_order: float | None = None,
        revolutions: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.speed_channel = speed_channel
        self.shaft_hz = shaft_hz
        self.max_order = max_order
        self.revolutions = revolutions
        self.n_jobs = n_jobs

    def _learn(self, X: np.ndarray) -> None:
        speeds = self._split(X)[1].mean(axis=1, dtype=float)
        # A fixed grid in orders, all below Nyquist: empty orders would give the speed away.
        self.max_order_ = self.max_order or min(200.0, TRUSTED * self.fs / 2 / speeds.max())
        lasts = speeds.min() * X.shape[-1] / self.fs
        self.revolutions_ = self.revolutions or int(np.clip(lasts / 2, 1, 8))
        n_orders = self._features(X[[speeds.argmin()]].astype(float)).shape[-1]
        self.orders_ = np.arange(1, n_orders + 1) / (2 * self.revolutions_)

    def _describe(self, x: np.ndarray, shaft_hz: np.ndarray) -> np.ndarray:
        options = {"max_order": self.max_order_, "revolutions": self.revolutions_}
        return order_spectrum(x, self.fs, shaft_hz, **options)[1][..., 1:]  # type: ignore[arg-type]

    def _names(self) -> list[str]:
        return [f"order_{order:g}" for order in self.orders_]


class EnvelopeOrderSpectrumTransformer(OrderSpectrumTransformer):
    """The order spectrum of each channel's `envelope`, where repeated impacts show their rate.

    Parameters
    ----------
    fs : float
        Sampling rate in hertz.
    band : (float, float), default=None
        Lowest and highest frequency in hertz; by default the whole spectrum.
    speed_channel : int, default=-1
        The channel that holds shaft speed in hertz. It locates orders and is never a feature.
    shaft_hz : float, default=None
        One speed for all windows; every channel is then vibration.
    max_order : float or None, default=20
        The highest order; None is as in `OrderSpectrumTransformer`.
    revolutions : int, default=None
        Length of the averaged segments; orders are ``0.5 / revolutions`` apart. By default half of
        what the slowest training window lasts, from 1 to 8.
    n_jobs : int, default=None
        Threads; -1 uses every core.

    Attributes
    ----------
    orders_ : ndarray of shape (n_orders,)
        The order of each of a channel's features.
    max_order_ : float
        The highest order in use.
    revolutions_ : int
        The length of a segment in use.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(3, 2, 4000))
    >>> X[:, -1] = 25.0
    >>> EnvelopeOrderSpectrumTransformer(10_000, revolutions=2).fit_transform(X).shape
    (3, 80)
    """

    _parameter_constraints = {
        **OrderSpectrumTransformer._parameter_constraints,
        "band": ["array-like", None],
    }

    def __init__(
        self,
        fs: float,
        *,
        band: tuple[float, float] | None = None,
        speed_channel: int = -1,
        shaft_hz: float | None = None,
        max_order: float | None = 20.0,
        revolutions: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            fs,
            speed_channel=speed_channel,
            shaft_hz=shaft_hz,
            max_order=max_order,
            revolutions=revolutions,
            n_jobs=n_jobs,
        )
        self.band = band

    def _describe(self, x: np.ndarray, shaft_hz: np.ndarray) -> np.ndarray:
        return super()._describe(envelope(x, self.fs, self.band), shaft_hz)

    def _names(self) -> list[str]:
        return [f"envelope_{name}" for name in super()._names()]


class GearIndicatorTransformer(ShaftTransformer):
    """The ten `gear_indicators` of each vibration channel.

    Parameters
    ----------
    fs : float
        Sampling rate in hertz.
    teeth : int or sequence of int
        Teeth of the gear, then those of any other gear on its shaft.
    ratio : float, default=1
        Speed of the gear's shaft over the given speed.
    speed_channel : int, default=-1
        The channel that holds shaft speed in hertz. It locates orders and is never a feature.
    shaft_hz : float, default=None
        One speed for all windows; every channel is then vibration.
    n_jobs : int, default=None
        Threads; -1 uses every core.

    Attributes
    ----------
    reference_variance_ : ndarray of shape (n_channels,)
        Mean residual variance in training, to which NA4 is relative.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(3, 2, 4000))
    >>> X[:, -1] = 25.0
    >>> GearIndicatorTransformer(10_000, teeth=23).fit_transform(X).shape
    (3, 10)
    """

    _parameter_constraints = {
        **ShaftTransformer._parameter_constraints,
        "teeth": [Integral, "array-like"],
        "ratio": [POSITIVE],
    }

    def __init__(
        self,
        fs: float,
        teeth: Any,
        *,
        ratio: float = 1.0,
        speed_channel: int = -1,
        shaft_hz: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.teeth = teeth
        self.ratio = ratio
        self.speed_channel = speed_channel
        self.shaft_hz = shaft_hz
        self.n_jobs = n_jobs

    def _learn(self, X: np.ndarray) -> None:
        self.reference_variance_ = self._map(super()._features, X)[..., -1].mean(axis=0)

    def _describe(self, x: np.ndarray, shaft_hz: np.ndarray) -> np.ndarray:
        values = gear_indicators(x, self.fs, shaft_hz, self.teeth, ratio=self.ratio)
        return np.stack(list(values.values()), axis=-1)

    def _features(self, X: np.ndarray) -> np.ndarray:
        table = super()._features(X)
        table[..., INDICATOR_NAMES.index("na4")] *= (
            divide(table[..., -1], self.reference_variance_) ** 2
        )
        return table[..., :-1]

    def _names(self) -> list[str]:
        return list(INDICATOR_NAMES)
