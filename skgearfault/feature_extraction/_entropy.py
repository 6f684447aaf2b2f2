"""Permutation entropies of the components of a decomposition."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skgearfault._compat import POSITIVE, SHARE, Interval, StrOptions, fit_context
from skgearfault._limits import MAX_COMPONENTS
from skgearfault._validation import check_count, make_generator
from skgearfault.feature_extraction._base import WindowTransformer, check_windows, coherence_names
from skgearfault.feature_extraction._component_spectra import (
    FASTEST_RHYTHM,
    agreement_spectra,
    count_octaves,
    envelope_octaves,
)
from skgearfault.signal import intrinsic_modes, modulation_features, slope_persistence, standardize
from skgearfault.signal._entropy import (
    entropy_bits,
    list_scales,
    samples_needed,
    warn_if_undersampled,
)
from skgearfault.signal._lmd import product_functions
from skgearfault.signal._statistics import ratio

AUTO_COMPONENTS = 10
TIE = 1e-10  # components have flat stretches, whose patterns rounding would otherwise decide
LEAST_ENERGY = 1e-4  # share of the window's variance that stands for a missing component
MODULATIONS = ("envelope_spread", "envelope_peakedness", "log_frequency", "frequency_spread")


class _ComponentEntropy(WindowTransformer):
    _parameter_constraints = {
        **WindowTransformer._parameter_constraints,
        "n_components": [
            Interval(Integral, 1, MAX_COMPONENTS, closed="both"),
            StrOptions({"auto"}),
        ],
        "corr_threshold": [SHARE],
        "order": [Integral],
        "delay": [Integral, "array-like"],
        "scales": [Integral, "array-like"],
        "weighted": ["boolean"],
        "energy": ["boolean"],
        "persistence": ["boolean"],
    }
    _component_name: str
    n_components: int | str
    corr_threshold: float
    order: int
    delay: Any
    scales: Any
    weighted: bool
    energy: bool
    persistence: bool

    @abstractmethod
    def _decompose(self, rows: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """(n_rows, n_components_, n_times), zero where missing; and any further features."""

    def _relate(self, components: np.ndarray) -> np.ndarray:
        """Features of all a window's components together, which follow those of each."""
        return np.empty((len(components), 0))

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn how many components to keep.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Vibration windows, in any unit.
        y : None
            Ignored.

        Returns
        -------
        self : object
        """
        self._fit(X, describe=False)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Fit and transform, decomposing each window once.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Vibration windows, in any unit.
        y : None
            Ignored.

        Returns
        -------
        features : ndarray of shape (n_windows, n_features)
            Channel by channel, and within each component by component.
        """
        return self._fit(X, describe=True)

    def _delays(self) -> list[int]:
        delays = [check_count(delay, "delay") for delay in np.ravel(self.delay).tolist()]
        check_count(len(delays), "The number of delays")
        return delays

    def _min_length(self) -> int:
        longest = max(self._delays())
        for_entropy = samples_needed(self.order, longest, list_scales(self.scales))
        return max(for_entropy, 2 * longest + 1 if self.persistence else 1)

    @fit_context(prefer_skip_nested_validation=True)
    def _fit(self, X: ArrayLike, *, describe: bool) -> np.ndarray:
        windows = check_windows(self, X, reset=True, min_length=self._min_length())
        warn_if_undersampled(windows.shape[-1] // max(list_scales(self.scales)), self.order)
        self._learn(windows)
        if self.n_components != "auto":
            self.n_components_ = int(self.n_components)
        else:
            # Relations depend on how many components are kept, so they need a second pass.
            at_once = describe and not self._relation_names()
            self.n_components_ = AUTO_COMPONENTS
            table = self._map(lambda block: self._measure(block, at_once)[0], windows)
            self.correlations_ = table[..., 0].mean(axis=(0, 1))
            strong = np.flatnonzero(self.correlations_ > self.corr_threshold)
            self.n_components_ = int(strong.max(initial=0)) + 1
            if at_once:
                return table[:, :, : self.n_components_, 1:].reshape(len(windows), -1)
        return self._map(self._features, windows) if describe else np.empty(0)

    def _measure(self, X: np.ndarray, describe: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """For each window, channel and component: its correlation and features, and itself."""
        n_times = X.shape[-1]
        rows = standardize(X.reshape(-1, n_times))
        parts, further = self._decompose(rows)
        variance = np.einsum("ikt,ikt->ik", parts, parts) / n_times - parts.mean(axis=-1) ** 2
        covariance = np.einsum("ikt,it->ik", parts, rows) / n_times
        columns = [ratio(np.abs(covariance), np.sqrt(variance.clip(0)))[..., None]]
        if describe:
            scales, delays = list_scales(self.scales), self._delays()
            for delay in delays:
                bits = entropy_bits(parts, self.order, delay, scales, self.weighted, TIE)
                columns.append(bits / math.log2(math.factorial(self.order)))
            if self.energy:
                columns.append(np.log(variance + LEAST_ENERGY)[..., None])
            if self.persistence:
                columns.append(slope_persistence(parts, delays, tie=TIE))
            columns += further
        shape = *X.shape[:2], self.n_components_, -1
        return np.concatenate(columns, axis=-1).reshape(shape), parts.reshape(shape)

    def _features(self, X: np.ndarray) -> np.ndarray:
        table, components = self._measure(X)
        return np.hstack([table[..., 1:].reshape(len(X), -1), self._relate(components)])

    def _kinds(self) -> list[str]:
        """Names of one component's features."""
        delays = [f"_delay{d}" for d in self._delays()] if np.ndim(self.delay) else [""]
        scales = [f"_scale{s}" * (s > 1) for s in list_scales(self.scales)]
        kinds = [f"entropy{scale}{delay}" for delay in delays for scale in scales]
        kinds += ["log_energy"] * int(self.energy)
        return kinds + [f"persistence{delay}" for delay in delays if self.persistence]

    def _names(self) -> list[str]:
        numbers = range(1, self.n_components_ + 1)
        return [f"{self._component_name}{k}_{kind}" for k in numbers for kind in self._kinds()]


class RLMDPermEntropyTransformer(_ComponentEntropy):
    """Permutation entropy of each product function (PF) of a window's `rlmd`.

    The defaults give the study's one entropy for each PF; the options add what it discards.
    The features ignore gain and offset. A PF that a window lacks has entropy 0.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        PFs per channel. "auto" keeps them up to the last of the first ten whose absolute
        correlation with its window, averaged over training, exceeds ``corr_threshold``.
    corr_threshold : float, default=0.1
        That correlation.
    order : int, default=5
        Samples in a pattern, as in `permutation_entropy`. The study does not state it.
    delay : int or sequence of int, default=1
        Distance between those samples. Several give one entropy each, at each scale.
    scales : int or sequence of int, default=1
        As in `multiscale_permutation_entropy`. The study uses the one scale.
    weighted : bool, default=False
        Count each pattern by the variance of its values.
    energy : bool, default=False
        Add the logarithm of each PF's share of the window's variance.
    persistence : bool, default=False
        Add each PF's `slope_persistence` at each delay.
    envelope : bool, default=False
        Add how uneven and how peaked each PF's envelope is: see `modulation_features`.
    frequency : bool, default=False
        Add the mean and deviation of the logarithm of each PF's instantaneous frequency.
    envelope_spectrum : bool, default=False
        Add the log power of each PF's relative envelope in each octave, from one cycle in a
        window to one in 16 samples.
    agreement : int, default=0
        Above 0, the longest lag of the PFs' `ordinal_agreement`, at most a quarter of the
        window. Summed over the PFs, it gives spectra of as many bins, which follow the other
        columns: each channel's resonances, and its coherence with the next channel.
    n_jobs : int, default=None
        Threads; -1 for every core.

    Attributes
    ----------
    n_components_ : int
        PFs kept for each channel.
    correlations_ : ndarray of shape (10,)
        Mean absolute correlation of each PF, if ``n_components="auto"``.

    References
    ----------
    The study of compound gearbox faults by RLMD and SSA-PNN in Mathematical Problems in
    Engineering, 2021, article 3716033.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(5, 2048))
    >>> RLMDPermEntropyTransformer(n_components=2).fit(X).get_feature_names_out()
    array(['pf1_entropy', 'pf2_entropy'], dtype=object)
    """

    _parameter_constraints = {
        **_ComponentEntropy._parameter_constraints,
        "envelope": ["boolean"],
        "frequency": ["boolean"],
        "envelope_spectrum": ["boolean"],
        "agreement": [Interval(Integral, 0, None, closed="left")],
    }
    _component_name = "pf"

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        corr_threshold: float = 0.1,
        order: int = 5,
        delay: int | Sequence[int] = 1,
        scales: int | Sequence[int] = 1,
        weighted: bool = False,
        energy: bool = False,
        persistence: bool = False,
        envelope: bool = False,
        frequency: bool = False,
        envelope_spectrum: bool = False,
        agreement: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.corr_threshold = corr_threshold
        self.order = order
        self.delay = delay
        self.scales = scales
        self.weighted = weighted
        self.energy = energy
        self.persistence = persistence
        self.envelope = envelope
        self.frequency = frequency
        self.envelope_spectrum = envelope_spectrum
        self.agreement = agreement
        self.n_jobs = n_jobs

    def _modulations(self) -> np.ndarray:
        """Which columns of `modulation_features` are wanted."""
        return np.repeat([self.envelope, self.frequency], 2)

    def _min_length(self) -> int:
        for_spectra = FASTEST_RHYTHM if self.envelope_spectrum or self.agreement else 1
        return max(super()._min_length(), for_spectra)

    def _components(self, rows: np.ndarray, with_envelopes: bool) -> tuple[np.ndarray, np.ndarray]:
        return product_functions(rows, self.n_components_, with_envelopes)

    def _decompose(self, rows: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        wanted, further = self._modulations(), []
        parts, envelopes = self._components(rows, bool(wanted.any() or self.envelope_spectrum))
        if wanted.any():
            further.append(modulation_features(parts, envelopes)[..., wanted])
        if self.envelope_spectrum:
            further.append(envelope_octaves(envelopes))
        return parts, further

    def _kinds(self) -> list[str]:
        kinds = super()._kinds() + np.array(MODULATIONS)[self._modulations()].tolist()
        if self.envelope_spectrum:
            kinds += [f"envelope_octave{k}" for k in range(count_octaves(self.window_shape_[1]))]
        return kinds

    def _max_lag(self) -> int:
        return min(int(self.agreement), self.window_shape_[1] // 4)

    def _relate(self, components: np.ndarray) -> np.ndarray:
        if not self.agreement:
            return super()._relate(components)
        return agreement_spectra(components, self._max_lag(), TIE)

    def _relation_names(self) -> list[str]:
        channels, bins = self._channels(), range(1, self._max_lag() + 1)
        ripples = [f"ch{channel}_ripple_{k}" for channel in channels for k in bins]
        return ripples + coherence_names(channels[:-1], bins)


class EMDPermEntropyTransformer(_ComponentEntropy):
    """Permutation entropy of each intrinsic mode function (IMF), by EMD or ensemble EMD.

    Needs the ``emd`` extra.

    Parameters
    ----------
    n_components : int or "auto", default=4
        IMFs per channel.
    n_trials : int, default=0
        0 is plain EMD. Otherwise the IMFs of this many noisy copies are averaged (EEMD).
    noise_level : float, default=0.2
        Deviation of that noise, relative to the window's.
    corr_threshold, order, delay, scales, weighted, energy, persistence, n_jobs
        As in `RLMDPermEntropyTransformer`.
    random_state : int, RandomState or None, default=None
        Every window gets the same noise, so a window's features depend on it alone.

    Attributes
    ----------
    n_components_ : int
        IMFs kept for each channel.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(3, 256))
    >>> EMDPermEntropyTransformer(2, order=3).fit_transform(X).shape
    (3, 2)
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
        delay: int | Sequence[int] = 1,
        scales: int | Sequence[int] = 1,
        weighted: bool = False,
        energy: bool = False,
        persistence: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.corr_threshold = corr_threshold
        self.order = order
        self.delay = delay
        self.scales = scales
        self.weighted = weighted
        self.energy = energy
        self.persistence = persistence
        self.n_jobs = n_jobs
        self.n_trials = n_trials
        self.noise_level = noise_level
        self.random_state = random_state

    def _learn(self, X: np.ndarray) -> None:
        self.noise_seed_ = int(make_generator(self.random_state).integers(2**31))

    def _decompose(self, rows: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        settings = self.n_components_, self.n_trials, self.noise_level, self.noise_seed_
        return np.array([intrinsic_modes(row, *settings) for row in rows]), []
