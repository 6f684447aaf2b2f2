"""What every transformer of raw windows shares."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

from skgearfault._blocks import map_blocks, row_blocks
from skgearfault._compat import check_input_features, fit_context
from skgearfault._limits import MAX_CHANNELS, MAX_WINDOW
from skgearfault._validation import check_count, check_finite


def check_windows(estimator: Any, X: ArrayLike, *, reset: bool, min_length: int = 1) -> np.ndarray:
    """Validate an estimator's windows, and store or check its ``window_shape_``.

    Parameters
    ----------
    estimator : estimator
        The one that was given ``X``. It must be fitted unless ``reset``.
    X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
        Finite windows. scikit-learn's ``assume_finite`` setting skips that check.
    reset : bool
        True in ``fit``, to store the shape; False elsewhere, to compare with it.
    min_length : int, default=1
        The fewest samples that a window may have in ``fit``.

    Returns
    -------
    windows : ndarray of shape (n_windows, n_channels, n_times)
        Not a copy, if ``X`` is a numeric array.

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> check_windows(BaseEstimator(), np.zeros((5, 64)), reset=True).shape
    (5, 1, 64)
    """
    if not reset:
        check_is_fitted(estimator)
    # scikit-learn inspects a frame column by column, which is slow for thousands of samples.
    plain = X.to_numpy() if hasattr(X, "columns") and hasattr(X, "to_numpy") else X
    windows = check_array(
        plain, input_name="X", estimator=estimator, allow_nd=True, ensure_all_finite=False
    )
    # A placeholder y, because the estimators that need one check it themselves.
    named = X if hasattr(X, "columns") else windows
    validate_data(estimator, named, y=(), reset=reset, skip_check_array=True)
    if windows.ndim > 3:
        raise ValueError(
            f"X has shape {windows.shape}, but must be (n_windows, n_times) or "
            "(n_windows, n_channels, n_times)."
        )
    if not get_config()["assume_finite"]:
        check_finite(windows, "X")
    windows = windows[:, None] if windows.ndim == 2 else windows
    n_channels, n_times = windows.shape[1:]
    if reset:
        if n_times < min_length:
            raise ValueError(
                f"Windows have {n_times} samples (n_features={n_times}), but these settings need "
                f"at least {min_length}. Time is the last axis: is X transposed?"
            )
        check_count(n_channels, "The number of channels (axis 1 of X)", 1, MAX_CHANNELS)
        check_count(n_times, "The window length", 1, MAX_WINDOW)
        estimator.window_shape_ = (n_channels, n_times)
    elif (n_channels, n_times) != tuple(estimator.window_shape_):
        raise ValueError(
            f"Windows have {n_channels} channel(s) of {n_times} samples, but the model was "
            "fitted on {} of {}.".format(*estimator.window_shape_)
        )
    return windows


def check_labels(estimator: Any, X: np.ndarray, y: Any, *, multilabel: bool = False) -> np.ndarray:
    """Validate the labels of some windows, as scikit-learn's estimators do.

    Parameters
    ----------
    estimator : estimator
        The one that errors name.
    X : ndarray of shape (n_windows, ...)
        Only its length is used.
    y : array-like of shape (n_windows,) or (n_windows, n_labels)
        The labels.
    multilabel : bool, default=False
        Whether a window may have a row of labels.

    Returns
    -------
    labels : ndarray of shape (n_windows,) or (n_windows, n_labels)

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> check_labels(BaseEstimator(), np.zeros((2, 1, 64)), ["ok", "worn"]).tolist()
    ['ok', 'worn']
    """
    return check_X_y(
        np.empty((len(X), 0)),
        y,
        ensure_min_features=0,
        multi_output=multilabel,
        estimator=estimator,
    )[1]


def split_speed(X: np.ndarray, speed_channel: int | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Separate the vibration channels from the one that holds shaft speed.

    Parameters
    ----------
    X : ndarray of shape (n_windows, n_channels, n_times)
        Windows, as `check_windows` gives them.
    speed_channel : int or None
        The channel that holds hertz, which must be above zero throughout.

    Returns
    -------
    vibration : ndarray of shape (n_windows, n_vibration_channels, n_times)
    speed : ndarray of shape (n_windows, n_times), or None

    Examples
    --------
    >>> [part.shape for part in split_speed(np.ones((5, 3, 64)), -1)]
    [(5, 2, 64), (5, 64)]
    """
    if speed_channel is None:
        return X, None
    n_channels = X.shape[1]
    if n_channels < 2 or not -n_channels <= speed_channel < n_channels:
        raise ValueError(
            f"speed_channel={speed_channel} needs windows with that channel and a vibration "
            f"channel beside it, but X has {n_channels} channel(s)."
        )
    speed = X[:, speed_channel]
    if not speed.min() > 0:
        raise ValueError(
            f"Channel {speed_channel} should hold shaft speed in hertz, above zero, but falls to "
            f"{speed.min():g}. Is it vibration, or tachometer pulses?"
        )
    last = speed_channel in (-1, n_channels - 1)
    return (X[:, :-1] if last else np.delete(X, speed_channel, axis=1)), speed


def coherence_names(channels: Sequence[int], bins: range) -> list[str]:
    """Of the real parts of each of these channels' coherence with the next, then the imaginary."""
    return [
        f"ch{channel}_ch{channel + 1}_coherence_{part}_{k}"
        for part in ("real", "imag")
        for channel in channels
        for k in bins
    ]


class WindowTransformer(TransformerMixin, BaseEstimator):
    """Base of the transformers that turn each channel of each window into features.

    A subclass writes ``_features`` and ``_names``. Columns come channel by channel.

    Examples
    --------
    >>> class Peak(WindowTransformer):
    ...     def __init__(self, n_jobs=None):
    ...         self.n_jobs = n_jobs
    ...
    ...     def _features(self, X):
    ...         return np.abs(X).max(axis=-1, keepdims=True)
    ...
    ...     def _names(self):
    ...         return ["peak"]
    >>> Peak().fit(np.ones((5, 2, 64))).get_feature_names_out().tolist()
    ['ch0_peak', 'ch1_peak']
    """

    _parameter_constraints: dict[str, Any] = {"n_jobs": [Integral, None]}
    n_jobs: int | None
    window_shape_: tuple[int, int]

    @abstractmethod
    def _features(self, X: np.ndarray) -> np.ndarray:
        """(n_windows, n_channels, n_features) of a block of float64 windows."""

    @abstractmethod
    def _names(self) -> list[str]:
        """Names of one channel's features."""

    def _relation_names(self) -> list[str]:
        """Names of the columns that follow those of the channels."""
        return []

    def _min_length(self) -> int:
        return 2

    def _channels(self) -> list[int]:
        return list(range(self.window_shape_[0]))

    def _learn(self, X: np.ndarray) -> None:
        """Store whatever depends on the training windows."""

    def _map(self, function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
        def run(rows: slice) -> np.ndarray:
            return function(X[rows].astype(np.float64, copy=False))

        return np.concatenate(map_blocks(run, row_blocks(len(X), X[0].size, 2**16), self.n_jobs))

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Check the windows, and learn whatever the features depend on.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Training windows.
        y : None
            Ignored.

        Returns
        -------
        self : object
        """
        self._learn(check_windows(self, X, reset=True, min_length=self._min_length()))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The features of each window.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        features : ndarray of shape (n_windows, n_features)
        """
        windows = check_windows(self, X, reset=False)
        return self._map(self._features, windows).reshape(len(windows), -1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Column names, led by ``ch0_``, ``ch1_`` and so on where there are several channels.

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
        channels, names = self._channels(), self._names()
        if len(channels) > 1:
            names = [f"ch{channel}_{name}" for channel in channels for name in names]
        return np.array(names + self._relation_names(), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
