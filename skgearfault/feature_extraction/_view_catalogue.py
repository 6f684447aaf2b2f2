"""The built-in views of a window.

Each fails in its own way. Spectra in hertz show the structure, whose resonances stay put
when speed and load change. Spectra in orders show what turns, whose lines follow the shaft.

Stored models know a view by its name, so a view that changes must get a new one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from skgearfault.feature_extraction._window_spectra import (
    FLOOR,
    N_ENVELOPE_BANDS,
    WindowSpectra,
    detail,
    envelope_edges,
    pool,
    unit_power,
)
from skgearfault.signal._spectra import band_means, hann

AXES = ("hertz", "orders", "envelope", "none")


@dataclass(frozen=True)
class View:
    """One way of describing a window, for `ViewTransformer` and the estimators built on it.

    Attributes
    ----------
    name : str
        Leads the names of the view's columns.
    compute : callable
        Takes a `WindowSpectra` and returns (n_windows, n_rows, n_bands) or (n_windows, n_bands).
        A row is usually a channel. All values should share one unit, such as log power, and
        depend on their own window alone.
    axis : {"none", "hertz", "orders", "envelope"}, default="none"
        What the bands divide evenly: nothing, zero to half the sampling rate, or the span of
        `WindowSpectra.order_edges` or of `WindowSpectra.envelope_edges`.
    min_channels, min_length : int, default=1 and 2
        The fewest vibration channels and samples that it needs.

    Examples
    --------
    >>> from skgearfault.feature_extraction import ViewTransformer
    >>> crest = View("crest", lambda spectra: np.log(np.abs(spectra.signal).max(axis=-1)))
    >>> X = np.random.default_rng(0).normal(size=(5, 2, 2048))
    >>> ViewTransformer(views=["coarse", crest]).fit(X).shapes_
    {'coarse': (2, 32), 'crest': (1, 2)}
    """

    name: str
    compute: Callable[[WindowSpectra], np.ndarray]
    axis: str = "none"
    min_channels: int = 1
    min_length: int = 2

    @property
    def needs_speed(self) -> bool:
        """Whether its bands are in shaft orders."""
        return self.axis in ("orders", "envelope")

    def suits(self, spectra: WindowSpectra) -> bool:
        """Whether some windows have the channels, samples and order bands that it needs.

        Parameters
        ----------
        spectra : WindowSpectra
            Of those windows.

        Returns
        -------
        bool
        """
        n_channels, n_times = spectra.signal.shape[1:]
        edges = spectra.order_edges if self.axis == "orders" else spectra.envelope_edges
        has_bands = len(edges) > 0 or not self.needs_speed
        return has_bands and n_channels >= self.min_channels and n_times >= self.min_length


def _shape(log_power: np.ndarray, width: int = 1, share: float = 0.0) -> np.ndarray:
    """A log spectrum less its mean and ``share`` of its moving average, which load bends."""
    shape = log_power - log_power.mean(axis=-1, keepdims=True)
    return shape - share * uniform_filter1d(shape, width, mode="nearest") if share else shape


def _coarse(spectra: WindowSpectra) -> np.ndarray:
    return _shape(np.log(pool(spectra.medium_power, 32) + FLOOR))


def _medium(spectra: WindowSpectra) -> np.ndarray:
    return _shape(np.log(pool(spectra.medium_power) + FLOOR))


def _fine(spectra: WindowSpectra) -> np.ndarray:
    return _shape(np.log(pool(spectra.power(2048)[..., 1:]) + FLOOR), 129, 0.7)


def _floor(spectra: WindowSpectra) -> np.ndarray:
    """Logarithm first and average second, so that narrow lines hardly count."""
    return _shape(pool(np.log(spectra.fine_power[..., 1:] + FLOOR), 64))


def _bed(spectra: WindowSpectra) -> np.ndarray:
    """The same from the periodogram, which the views in orders need anyway."""
    return _shape(pool(spectra.log_periodogram, 64))


def _parts(x: np.ndarray) -> np.ndarray:
    return pool(np.hstack([x.real, x.imag]))


def _coherence(spectra: WindowSpectra) -> np.ndarray:
    """Complex coherence of each channel with the next: the path from the source, not the source."""
    first, second = spectra.pairs
    power = pool(spectra.medium_power, 128) + FLOOR
    cross = pool(spectra.cross_lines.mean(axis=2), 128)
    return _parts(cross / np.sqrt(power[:, first] * power[:, second]))


def _ripple(spectra: WindowSpectra) -> np.ndarray:
    """Resonances without the outline, which load bends. Averaging logarithms ignores impacts."""
    level = np.log(np.abs(spectra.medium_lines) + np.float32(FLOOR**0.5)).mean(axis=2)
    return unit_power(pool(detail(level, 16)))


def _locking(spectra: WindowSpectra) -> np.ndarray:
    return _parts(unit_power(spectra.locking))


def _locking_ripple(spectra: WindowSpectra) -> np.ndarray:
    return _parts(unit_power(detail(spectra.locking, 8)))


def _orders(spectra: WindowSpectra) -> np.ndarray:
    edges = spectra.order_edges * spectra.revolutions / 2
    return pool(np.log(band_means(spectra.steady.fine_power, edges).clip(0) + FLOOR))


def _peaks(spectra: WindowSpectra) -> np.ndarray:
    """Amplitudes of the order spectrum over their surroundings, in which strong lines dominate."""
    return unit_power(np.exp(spectra.order_detail / 2))


def _order_ripple(spectra: WindowSpectra) -> np.ndarray:
    """Their logarithms, in which faint sidebands count too."""
    return spectra.order_detail


def _envelope(spectra: WindowSpectra) -> np.ndarray:
    """Order spectra of the relative envelope in a few bands."""
    envelopes = spectra.steady.envelopes
    width = envelopes.shape[-1]
    edges = 2 * spectra.envelope_edges * spectra.revolutions  # padded to twice the length
    tapered = (envelopes - 1) * hann(width, np.float32)
    lines = fft.rfft(tapered, 2 * width)[..., : int(edges.max()) + 2]
    power = band_means(lines.real**2 + lines.imag**2, edges) / width
    return pool(np.log(power.clip(0) + FLOOR))


def _beat_power(spectra: WindowSpectra, lines: np.ndarray) -> np.ndarray:
    return band_means(np.abs(lines) ** 2, spectra.envelope_edges * spectra.revolutions).clip(0)


def _beats(spectra: WindowSpectra) -> np.ndarray:
    """How often something strikes, whichever resonances the blows ring."""
    return pool(np.sqrt(_beat_power(spectra, spectra.beat_lines.mean(axis=2))))


def _band_beats(spectra: WindowSpectra) -> np.ndarray:
    """The same for each band alone, in logarithms, for a rhythm that only one of them has."""
    lines = spectra.beat_lines
    return pool(
        np.log(_beat_power(spectra, lines.reshape(len(lines), -1, lines.shape[-1])) + FLOOR)
    )


def _moments(spectra: WindowSpectra) -> np.ndarray:
    """Log power, kurtosis, crest and form of the signal and of its first two differences."""
    x = spectra.signal
    columns: list[np.ndarray] = []
    for _ in range(3):
        x = np.diff(x) if columns else x
        size, n_times = np.abs(x), x.shape[-1]
        power = np.vecdot(x, x) / n_times + FLOOR
        peak, mean = size.max(axis=-1), np.vecdot(size, np.ones(n_times, np.float32)) / n_times
        size *= size
        shapes = np.vecdot(size, size) / n_times / power, peak**2, mean**2
        columns += [power, *(shape / power for shape in shapes)]
    return np.log(np.stack(columns, axis=-1) + FLOOR)


def _impacts(spectra: WindowSpectra) -> np.ndarray:
    """How spiky each band's envelope is. It needs no period, so it serves in short windows."""
    edge = spectra.envelopes.shape[-1] // 32 + 1  # the window's two ends do not join
    power = spectra.envelopes[..., edge:-edge] ** 2
    power /= power.mean(axis=-1, keepdims=True) + np.float32(1e-20)
    shapes = [(power * power).mean(axis=-1), power.max(axis=-1), np.median(power, axis=-1)]
    return np.log(np.stack(shapes, axis=1) + 1e-6).reshape(len(power), -1, N_ENVELOPE_BANDS)


def _level(spectra: WindowSpectra) -> np.ndarray:
    return np.log(spectra.recorded.std(axis=-1, dtype=float, keepdims=True) + 1e-300)


VIEWS = {
    view.name: view
    for view in (
        View("coarse", _coarse, "hertz"),
        View("medium", _medium, "hertz"),
        View("fine", _fine, "hertz"),
        View("ripple", _ripple, "hertz", min_length=128),
        View("floor", _floor, "hertz"),
        View("bed", _bed, "hertz"),
        # The coherence of a single segment is 1 everywhere.
        View("coherence", _coherence, "hertz", min_channels=2, min_length=1024),
        View("locking", _locking, "hertz", min_channels=2, min_length=1024),
        View("locking_ripple", _locking_ripple, "hertz", min_channels=2, min_length=1024),
        View("orders", _orders, "orders"),
        View("peaks", _peaks, "orders"),
        View("order_ripple", _order_ripple, "orders"),
        View("beats", _beats, "envelope"),
        View("band_beats", _band_beats, "envelope"),
        View("moments", _moments, min_length=16),
        View("envelope", _envelope, "envelope"),
        View("impacts", _impacts, "hertz", min_length=256),
        View("level", _level),
    )
}
DEFAULT_VIEWS = (
    *("coarse", "medium", "ripple", "bed", "coherence", "locking_ripple"),
    *("peaks", "order_ripple", "beats", "band_beats", "moments"),
)


def order_grids(revolutions: np.ndarray, n_times: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Band edges, in orders, that windows of these lengths resolve; None if they are too short."""
    fewest, nyquist = revolutions.min(), n_times / 2 / revolutions.max()
    if fewest < 2 or nyquist < 8:
        return None
    step = 1 / round(1 / np.clip(8 / fewest, 0.125, 0.5))  # whole orders stand mid-band
    top = min(150, 0.8 * nyquist)
    return np.arange(step / 2, top, step), envelope_edges(revolutions, n_times)
