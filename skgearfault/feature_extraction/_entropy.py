"""Permutation entropies of the components of a decomposition."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skgearfault._compat import POSITIVE, Interval, StrOptions, fit_context
from skgearfault._limits import MAX_COMPONENTS
from skgearfault._validation import make_generator
from skgearfault.feature_extraction._base import WindowTransformer, check_windows
from skgearfault.signal._emd import intrinsic_modes
from skgearfault.signal._entropy import (
    entropy_bits,
    list_scales,
    samples_needed,
    warn_if_undersampled,
)
from skgearfault.signal._lmd import product_functions
from skgearfault.signal._statistics import ratio, standardize

AUTO_COMPONENTS = 10
TIE = 1e-10  # components have flat stretches, whose patterns rounding would otherwise decide
LEAST_ENERGY = 1e-4  # share of the window's variance that stands for a missing component


class _ComponentEntropy(WindowTransformer):
    _parameter_constraints = {
        **WindowTransformer._parameter_constraints,
        "n_components": [
            Interval(Integral, 1, MAX_COMPONENTS, closed="both"),
            StrOptions({"auto"}),
        ],
        "corr_threshold": [Interval(Real, 0, 1, closed="both")],
        "order": [Integral],
        "delay": [Integral],
        "scales": [Integral, "array-like"],
        "weighted": ["boolean"],
        "energy": ["boolean"],
    }
    _component_name: str

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        corr_threshold: float = 0.1,
        order: int = 5,
        delay: int = 1,
        scales: int | Sequence[int] = 1,
        weighted: bool = False,
        energy: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.corr_threshold = corr_threshold
        self.order = order
        self.delay = delay
        self.scales = scales
        self.weighted = weighted
        self.energy = energy
        self.n_jobs = n_jobs

    @abstractmethod
    def _decompose(self, rows: np.ndarray, n_components: int) -> np.ndarray:
        """(n_rows, n_components, n_times), with zeros for a missing component."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn how many components to keep."""
        self._fit(X, describe=False)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Fit and transform, decomposing each window once."""
        return self._fit(X, describe=True)

    @fit_context(prefer_skip_nested_validation=True)
    def _fit(self, X: ArrayLike, *, describe: bool) -> np.ndarray:
        scales = list_scales(self.scales)
        shortest = samples_needed(self.order, self.delay, scales)
        windows = check_windows(self, X, reset=True, min_length=shortest)
        warn_if_undersampled(windows.shape[-1] // max(scales), self.order)
        self._learn(windows)
        automatic = self.n_components == "auto"
        self.n_components_ = AUTO_COMPONENTS if automatic else int(self.n_components)
        if not automatic and not describe:
            return np.empty(0)
        table = self._map(lambda block: self._measure(block, describe), windows)
        if automatic:
            self.correlations_ = table[..., 0].mean(axis=(0, 1))
            strong = np.flatnonzero(self.correlations_ > self.corr_threshold)
            self.n_components_ = int(strong.max(initial=0)) + 1
        return table[:, :, : self.n_components_, 1:].reshape(len(windows), -1)

    def _measure(self, X: np.ndarray, describe: bool = True) -> np.ndarray:
        """For each window, channel and component: its correlation, then its features."""
        n_times = X.shape[-1]
        rows = standardize(X.reshape(-1, n_times))
        parts = self._decompose(rows, self.n_components_)
        variance = np.einsum("ikt,ikt->ik", parts, parts) / n_times - parts.mean(axis=-1) ** 2
        covariance = np.einsum("ikt,it->ik", parts, rows) / n_times
        columns = [ratio(np.abs(covariance), np.sqrt(variance.clip(0)))[..., None]]
        if describe:
            scales = list_scales(self.scales)
            bits = entropy_bits(parts, self.order, self.delay, scales, self.weighted, TIE)
            columns.append(bits / math.log2(math.factorial(self.order)))
            if self.energy:
                columns.append(np.log(variance + LEAST_ENERGY)[..., None])
        return np.concatenate(columns, axis=-1).reshape(*X.shape[:2], self.n_components_, -1)

    def _features(self, X: np.ndarray) -> np.ndarray:
        return self._measure(X)[..., 1:]

    def _names(self) -> list[str]:
        kinds = ["entropy" if s == 1 else f"entropy_scale{s}" for s in list_scales(self.scales)]
        kinds += ["log_energy"] * self.energy
        numbers = range(1, self.n_components_ + 1)
        return [f"{self._component_name}{k}_{kind}" for k in numbers for kind in kinds]


class RLMDPermEntropyTransformer(_ComponentEntropy):
    """Permutation entropy of each product function (PF) of a window's `rlmd`.

    The features ignore gain and offset. A PF that a window lacks has entropy 0.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        PFs per channel. "auto" keeps them up to the last of the first ten whose absolute
        correlation with its window, averaged over training, exceeds ``corr_threshold``.
    corr_threshold : float, default=0.1
    order, delay, weighted
        As in `permutation_entropy`. The study states neither order nor delay.
    scales : int or sequence of int, default=1
        As in `multiscale_permutation_entropy`. The study uses the one scale.
    energy : bool, default=False
        Add the logarithm of each PF's share of the window's variance.
    n_jobs : int, default=None
        Threads; -1 for every core.

    Attributes
    ----------
    n_components_ : int
    correlations_ : ndarray of shape (10,)
        Mean absolute correlation of each PF, if ``n_components="auto"``.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(5, 2048))
    >>> RLMDPermEntropyTransformer(n_components=2).fit(X).get_feature_names_out()
    array(['pf1_entropy', 'pf2_entropy'], dtype=object)
    """

    _component_name = "pf"

    def _decompose(self, rows: np.ndarray, n_components: int) -> np.ndarray:
        return product_functions(rows, n_components)


class EMDPermEntropyTransformer(_ComponentEntropy):
    """Permutation entropy of each intrinsic mode function (IMF), by EMD or ensemble EMD.

    Needs the ``emd`` extra. Arguments not listed are those of `RLMDPermEntropyTransformer`.

    Parameters
    ----------
    n_components : int or "auto", default=4
    n_trials : int, default=0
        0 is plain EMD. Otherwise the IMFs of this many noisy copies are averaged (EEMD).
    noise_level : float, default=0.2
        Deviation of that noise, relative to the window's.
    random_state : int, RandomState or None, default=None
        Every window gets the same noise, so a window's features depend on it alone.
    """

    _parameter_constraints = {
        **_ComponentEntropy._parameter_constraints,
        "n_trials": [Interval(Integral, 0, None, closed="left")],
        "noise_level": [POSITIVE],
        "random_state": ["random_state"],
    }
    _component_name = "imf"

    def __init__(
        self,
        n_components: int | str = 4,
        *,
        n_trials: int = 0,
        noise_level: float = 0.2,
        corr_threshold: float = 0.1,
        order: int = 5,
        delay: int = 1,
        scales: int | Sequence[int] = 1,
        weighted: bool = False,
        energy: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_components,
            corr_threshold=corr_threshold,
            order=order,
            delay=delay,
            scales=scales,
            weighted=weighted,
            energy=energy,
            n_jobs=n_jobs,
        )
        self.n_trials = n_trials
        self.noise_level = noise_level
        self.random_state = random_state

    def _learn(self, X: np.ndarray) -> None:
        self.noise_seed_ = int(make_generator(self.random_state).integers(2**31))

    def _decompose(self, rows: np.ndarray, n_components: int) -> np.ndarray:
        settings = n_components, self.n_trials, self.noise_level, self.noise_seed_
        return np.array([intrinsic_modes(row, *settings) for row in rows])
