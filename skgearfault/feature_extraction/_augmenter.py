"""Training in noise, as a step of a pipeline."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from skgearfault._blocks import row_blocks
from skgearfault._compat import SHARE, fit_context
from skgearfault._noise import NOISE_WINDOWS, make_noisy
from skgearfault._rows import combination_numbers
from skgearfault._validation import make_generator
from skgearfault.feature_extraction._base import check_labels, check_windows, split_speed


class NoiseAugmenter(  # type: ignore[call-arg]
    OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):
    """Replaces some training windows by noisy copies, so that later steps learn to ignore noise.

    Like dropout, it acts in training alone: `fit_transform` adds the noise, and `transform`
    changes nothing. A copy takes its window's place, so labels, groups and weights still match.

    Parameters
    ----------
    share : float, default=1/3
        Of each class's windows, evenly spaced, rounded down. 0 adds no noise.
    snr_db : (float, float), default=(-6, 10)
        The range from which each copy's signal-to-noise ratio is drawn. The noise is white, and a
        copy keeps its window's deviation.
    speed_channel : int, default=None
        A channel that holds shaft speed, and gets no noise.
    random_state : int, RandomState or None, default=None
        Seeds the noise.

    Examples
    --------
    >>> X = np.sin(np.arange(600.0)).reshape(6, 100)
    >>> augmenter = NoiseAugmenter(random_state=0)
    >>> (augmenter.fit_transform(X) != X).any(axis=1).tolist()
    [False, False, True, False, False, True]
    >>> np.array_equal(augmenter.transform(X), X)
    True
    """

    _parameter_constraints: dict[str, Any] = {
        "share": [SHARE],
        "snr_db": ["array-like"],
        "speed_channel": [Integral, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        share: float = 1 / 3,
        *,
        snr_db: tuple[float, float] = (-6.0, 10.0),
        speed_channel: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.share = share
        self.snr_db = snr_db
        self.speed_channel = speed_channel
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Check the windows, and note their shape.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Training windows.
        y : None
            Ignored.

        Returns
        -------
        self : NoiseAugmenter
        """
        self._check(X)
        return self

    @fit_context(prefer_skip_nested_validation=True)
    def _check(self, X: ArrayLike) -> np.ndarray:
        ends = np.asarray(self.snr_db, dtype=float)
        if ends.shape != (2,) or not -100 <= ends[0] <= ends[1] <= 100:
            raise ValueError(
                f"snr_db must be (lowest, highest), within ±100 decibels, got {self.snr_db!r}."
            )
        windows = check_windows(self, X, reset=True)
        split_speed(windows[:1], self.speed_channel)
        return windows

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """The training windows, some of them with noise. ``X`` itself is not changed.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Training windows.
        y : array-like of shape (n_windows,) or (n_windows, n_labels), default=None
            Their classes, each of which gets the same share of noisy windows.

        Returns
        -------
        windows : ndarray
            Shaped as ``X``.
        """
        windows, rng = self._check(X), make_generator(self.random_state)
        chosen = self._choose(windows, y)
        snr_db = rng.uniform(*self.snr_db, len(chosen))
        windows = windows.astype(np.result_type(windows, np.float32))
        for block in row_blocks(len(chosen), 1, NOISE_WINDOWS):
            rows = chosen[block]
            windows[rows] = make_noisy(windows[rows], snr_db[block], self.speed_channel, rng)
        return _shaped_as(X, windows)

    def _choose(self, windows: np.ndarray, y: Any) -> np.ndarray:
        classes = np.zeros(len(windows))
        if y is not None:
            classes = combination_numbers(check_labels(self, windows, y, multilabel=True))
        places = pd.Series(classes).groupby(classes, sort=False).cumcount().to_numpy()
        due_before, due_after = (np.floor(self.share * n + 1e-9) for n in (places, places + 1))
        return np.flatnonzero(due_after > due_before)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The windows as they are.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        windows : ndarray
            Shaped as ``X``.
        """
        return _shaped_as(X, check_windows(self, X, reset=False))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of container. Windows stay arrays, since they can be 3-D.

        Parameters
        ----------
        transform : str, default=None
            Ignored.

        Returns
        -------
        self : NoiseAugmenter
        """
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.non_deterministic = self.share > 0  # fit_transform differs from transform
        return tags


def _shaped_as(X: Any, windows: np.ndarray) -> np.ndarray:
    return windows if np.asarray(X).ndim == 3 else windows[:, 0]
