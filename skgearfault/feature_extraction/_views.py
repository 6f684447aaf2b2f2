"""Windows to their views."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skgearfault._blocks import map_blocks, row_blocks, spread_evenly
from skgearfault._compat import POSITIVE, check_input_features, fit_context
from skgearfault._validation import (
    check_choice,
    check_finite,
    check_memory,
    check_positive,
    check_speed,
)
from skgearfault.feature_extraction._base import check_windows, split_speed
from skgearfault.feature_extraction._relative_speed import (
    learn_template,
    line_patterns,
    relative_speed,
)
from skgearfault.feature_extraction._view_catalogue import (
    AXES,
    DEFAULT_VIEWS,
    VIEWS,
    View,
    order_grids,
)
from skgearfault.feature_extraction._window_spectra import (
    BLOCK_SIZE,
    NOMINAL_REVOLUTIONS,
    WindowSpectra,
)

TEMPLATE_WINDOWS = 128  # a third as many do where their speeds are known
LEAST_VARIANCE = 1e-6  # of a view; what varies less is rounding, and must not be magnified


class ViewTransformer(TransformerMixin, BaseEstimator):
    """Describes each window by several views: spectra, coherence, order spectra and spikiness.

    Channels are standardised first, so only the view "level" depends on gain, offset or unit.

    Parameters
    ----------
    fs : float, default=None
        Sampling rate in hertz. Needed with a speed channel; without it, `band_edges` gives
        frequencies as fractions of the rate.
    speed_channel : int, default=None
        The channel of ``X`` that holds shaft speed in hertz. It locates orders and is never
        a feature. Without it, relative speed is estimated from each window's lines.
    views : sequence of str or View, default=None
        Names, or a `View` of your own. By default, those that the windows allow of "coarse",
        "medium", "ripple", "bed", "coherence", "locking_ripple", "peaks", "order_ripple",
        "beats", "band_beats" and "moments". The others are "fine", "floor", "locking", "orders",
        "envelope", "impacts" and "level".
    weights : dict of str to float, default=None
        If given, `transform` scales each view so that its share of the training windows' variance
        follows its weight, or 1 if it has none. Its keys are then the default of ``views``.
    n_jobs : int, default=None
        Threads that compute the views.

    Attributes
    ----------
    shapes_ : dict of str to (int, int)
        Each view's rows and bands, in the order of the columns.
    grids_ : tuple of two ndarrays, or None
        Band edges in orders, for the signal and its envelopes. None if a window holds fewer than
        two revolutions, or if no view is in orders.
    speed_range_ : (float, float) or None
        The lowest and highest shaft speed in hertz, given a speed channel.
    template_ : ndarray or None
        The pattern of lines against which relative speed is estimated.
    scales_ : dict of str to float
        Each view's factor in `transform`, given ``weights``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> views = ViewTransformer(8000, views=["coarse", "coherence"]).fit(X)
    >>> views.transform(X).shape, views.describe(X)["coarse"].shape
    ((5, 320), (5, 2, 32))
    >>> views.get_feature_names_out()[1]
    'coarse_0_125-250Hz'
    """

    _parameter_constraints: dict[str, Any] = {
        "fs": [POSITIVE, None],
        "speed_channel": [Integral, None],
        "views": ["array-like", None],
        "weights": [dict, None],
        "n_jobs": [Integral, None],
    }
    window_shape_: tuple[int, int]
    speed_range_: tuple[float, float] | None
    grids_: tuple[np.ndarray, np.ndarray] | None
    template_: np.ndarray | None

    def __init__(
        self,
        fs: float | None = None,
        *,
        speed_channel: int | None = None,
        views: Sequence[str | View] | None = None,
        weights: dict[str, float] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.speed_channel = speed_channel
        self.views = views
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Settle the order bands, and the views that these windows allow.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Training windows.
        y : None
            Ignored.

        Returns
        -------
        self : ViewTransformer
        """
        self._settle_views(X)
        if self.weights is not None:
            self._settle_scales(self.describe(X))
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Fit and transform, describing each window once.

        Parameters
        ----------
        X, y : array-like
            As in `fit`.

        Returns
        -------
        features : float32 ndarray of shape (n_windows, n_features)
        """
        self._settle_views(X)
        views = self.describe(X)
        if self.weights is not None:
            self._settle_scales(views)
        return self._join(views)

    def _settle_scales(self, views: dict[str, np.ndarray]) -> None:
        given = self.weights or {}
        if unknown := given.keys() - self._wanted().keys():
            raise ValueError(f"weights names {sorted(unknown)}, but views does not.")
        weights = {k: check_positive(given.get(k, 1), f"The weight of {k!r}") for k in views}
        self.scales_ = {}
        for name, view in views.items():
            variance = max(view.var(axis=0, dtype=float).sum(), LEAST_VARIANCE)
            self.scales_[name] = float(np.sqrt(weights[name] / sum(weights.values()) / variance))

    def _join(self, views: dict[str, np.ndarray]) -> np.ndarray:
        if self.weights is not None:
            views = {name: view * self.scales_[name] for name, view in views.items()}
        return np.hstack([view.reshape(len(view), -1) for view in views.values()])

    @fit_context(prefer_skip_nested_validation=True)
    def _settle_views(self, X: ArrayLike) -> None:
        windows = check_windows(self, X, reset=True, min_length=2)
        wanted = self._wanted()
        self._settle_grids(windows, any(view.needs_speed for view in wanted.values()))
        sample = self._spectra(windows[:1])
        n_channels, n_times = sample.signal.shape[1:]
        self.shapes_ = {}
        for name, view in wanted.items():
            if view.suits(sample):
                self.shapes_[name] = _compute(view, sample).shape[1:]
            elif self.views is not None:
                raise ValueError(
                    f"The view {name!r} needs {view.min_channels} vibration channel(s) of "
                    f"{view.min_length} samples{' and two revolutions' * view.needs_speed}, but "
                    f"windows have {n_channels} of {n_times}. Leave it out, or use longer windows."
                )
        if not self.shapes_:
            raise ValueError(
                f"None of the views {list(wanted)} suits {n_channels} channel(s) of {n_times} "
                "samples. Use longer windows, or other views."
            )

    def _wanted(self) -> dict[str, View]:
        wanted = {}
        for entry in (self.weights or DEFAULT_VIEWS) if self.views is None else self.views:
            if not isinstance(entry, View):
                check_choice(entry, "A view that is no View", VIEWS)
            view = entry if isinstance(entry, View) else VIEWS[entry]
            check_choice(view.axis, f"The axis of the view {view.name!r}", AXES)
            if view.name in wanted or VIEWS.get(view.name, view) != view:
                raise ValueError(f"Two views are named {view.name!r}. Rename or remove one.")
            wanted[view.name] = view
        if not wanted:
            raise ValueError("views must name at least one view.")
        return wanted

    def _settle_grids(self, windows: np.ndarray, needed: bool) -> None:
        n_times, relative = windows.shape[-1], None
        self.template_ = self.grids_ = self.speed_range_ = None
        most = TEMPLATE_WINDOWS // (1 if self.speed_channel is None else 3)
        rows = spread_evenly(len(windows), most)
        revolutions = np.array([1, 1.2]) * NOMINAL_REVOLUTIONS
        if self.speed_channel is not None:
            split_speed(windows[:1], self.speed_channel)
            if self.fs is None:
                raise ValueError("speed_channel needs fs, the sampling rate in hertz.")
            speeds = windows[:, self.speed_channel].mean(axis=1, dtype=float)
            revolutions = check_speed(speeds, self.fs, len(speeds)) * n_times
            self.speed_range_ = float(speeds.min()), float(speeds.max())
            relative = speeds[rows] / np.sqrt(np.prod(self.speed_range_))
        if needed and n_times >= 1024:
            blocks = row_blocks(len(rows), windows[0].size, BLOCK_SIZE // 2)
            vibration = (split_speed(windows[rows[b]], self.speed_channel)[0] for b in blocks)
            patterns = [line_patterns(WindowSpectra.of(block).fine_power) for block in vibration]
            self.template_ = learn_template(np.concatenate(patterns), relative)
        if needed and (relative is not None or self.template_ is not None):
            self.grids_ = order_grids(revolutions, n_times)

    def _spectra(self, windows: np.ndarray) -> WindowSpectra:
        vibration, speed = split_speed(windows, self.speed_channel)
        spectra = WindowSpectra.of(vibration)
        spectra.pace = self._estimate_pace(spectra)[:, None] if speed is None else speed / self.fs
        if self.grids_ is not None:
            spectra.order_edges, spectra.envelope_edges = self.grids_
        return spectra

    def _estimate_pace(self, spectra: WindowSpectra) -> np.ndarray:
        ratio = np.ones(len(spectra.signal))
        if self.template_ is not None:
            ratio = relative_speed(spectra.fine_power, self.template_)
        if self.speed_range_ is None:
            return ratio * NOMINAL_REVOLUTIONS / spectra.signal.shape[-1]
        return ratio * np.sqrt(np.prod(self.speed_range_)) / self.fs

    def estimate_speed(self, vibration: ArrayLike) -> np.ndarray:
        """Shaft speed from vibration alone, by sliding its lines onto those seen in `fit`.

        It reaches from half to twice the middle of the training speeds. With windows under 1024
        samples, or no view in orders, it gives that middle.

        Parameters
        ----------
        vibration : array-like of shape (n_windows, n_channels, n_times)
            Windows as in `fit`, but without a speed channel.

        Returns
        -------
        speed : ndarray of shape (n_windows,)
            In hertz. If `fit` had no speed channel, it is right only up to a common factor.
        """
        check_is_fitted(self)
        windows = np.asarray(vibration)
        shape = self.window_shape_[0] - (self.speed_channel is not None), self.window_shape_[1]
        if windows.shape[1:] != shape or not len(windows):
            raise ValueError(
                f"vibration has shape {windows.shape}, but must be (n_windows, {shape[0]}, "
                f"{shape[1]}): the channels of training without the speed."
            )
        check_finite(windows, "vibration")
        blocks = row_blocks(len(windows), windows[0].size, BLOCK_SIZE)
        paces = [self._estimate_pace(WindowSpectra.of(windows[rows])) for rows in blocks]
        return np.concatenate(paces) * (self.fs or 1)

    def describe(self, X: ArrayLike) -> dict[str, np.ndarray]:
        """Each view of each window, kept apart.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        views : dict of str to float32 ndarray of shape (n_windows, n_rows, n_bands)
            Rows are channels. In "coherence" and the locking views they are the real parts of
            each channel's pair with the next, then the imaginary parts; in "envelope" and
            "band_beats", four bands of each channel; in "impacts", each channel's kurtosis, then
            the crests, then the medians.
        """
        windows, wanted = check_windows(self, X, reset=False), self._wanted()
        width = sum(rows * bands for rows, bands in self.shapes_.values())
        check_memory(
            4.0 * len(windows) * width, f"Describing {len(windows):,} windows", "Use fewer."
        )
        views = {k: np.empty((len(windows), *s), np.float32) for k, s in self.shapes_.items()}

        def store(rows: slice) -> None:
            spectra = self._spectra(windows[rows])
            for name, values in views.items():
                values[rows] = _compute(wanted[name], spectra)

        # Once glibc has freed a block this large it keeps smaller ones, and need not fault in
        # every temporary array anew. That halves the time.
        np.empty(48 * BLOCK_SIZE, np.uint8)
        map_blocks(store, row_blocks(len(windows), windows[0].size, BLOCK_SIZE), self.n_jobs)
        return views

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The views of each window, side by side.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        features : float32 ndarray of shape (n_windows, n_features)
        """
        return self._join(self.describe(X))

    def band_edges(self, name: str) -> tuple[np.ndarray, str]:
        """Where the bands of one view lie.

        Parameters
        ----------
        name : str
            A key of ``shapes_``.

        Returns
        -------
        edges : ndarray of shape (n_bands + 1,)
        unit : str
            "Hz", or "cycles per sample" without ``fs``; "orders", or "relative orders" without a
            speed channel; or "" for a view whose bands are only numbered.
        """
        check_is_fitted(self)
        check_choice(name, "name", self.shapes_)
        axis, n_bands = self._wanted()[name].axis, self.shapes_[name][1]
        if axis == "none":
            return np.arange(n_bands + 1.0), ""
        if axis == "hertz":
            unit = "Hz" if self.fs else "cycles per sample"
            return np.linspace(0, (self.fs or 1) / 2, n_bands + 1), unit
        assert self.grids_ is not None
        grid = self.grids_[axis == "envelope"]
        unit = "relative orders" if self.speed_channel is None else "orders"
        return np.linspace(grid[0], grid[-1], n_bands + 1), unit

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Column names: the view, its row and the band, such as ``coarse_0_125-250Hz``.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in `fit`.

        Returns
        -------
        names : ndarray of str
        """
        check_is_fitted(self)
        check_input_features(self, input_features, generate_names=False)
        names = []
        for name, (n_rows, n_bands) in self.shapes_.items():
            edges, unit = self.band_edges(name)
            suffix = {"Hz": "Hz", "orders": "x"}.get(unit, "")
            spans = [f"{edges[k]:g}-{edges[k + 1]:g}{suffix}" for k in range(n_bands)]
            bands = spans if unit else range(n_bands)
            names += [f"{name}_{row}_{band}" for row in range(n_rows) for band in bands]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _compute(view: View, spectra: WindowSpectra) -> np.ndarray:
    values = np.asarray(view.compute(spectra))
    if values.ndim not in (2, 3) or len(values) != len(spectra.signal):
        raise ValueError(
            f"The view {view.name!r} gave shape {values.shape} for {len(spectra.signal)} "
            "window(s), but must give (n_windows, n_rows, n_bands) or (n_windows, n_bands)."
        )
    if not np.isfinite(values).all():
        raise ValueError(f"The view {view.name!r} gave NaN or infinity. Is a channel constant?")
    return values.reshape(len(values), -1, values.shape[-1])
