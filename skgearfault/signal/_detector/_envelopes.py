"""Envelope spectra of a signal's bands, from narrow ones to the whole."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ._lines import floor_of, power_of

PADDING = 2  # points of an envelope spectrum to a bin
MOST_LEVELS = 4  # of halving the whole band
TONE = 30.0  # height to which a tone is cut, so that two cannot beat in an envelope


class Envelopes(NamedTuple):
    """Rows are the bands of each channel in turn, the whole band last."""

    heights: ndarray  # (n_rows, n_points)
    floor: ndarray  # the square of the depth of modulation that has a height of 1
    edges: ndarray  # (n_bands, 2), in bins
    levels: list[int]  # the first band of each width


def band_envelopes(spectrum: ndarray, floor: ndarray, fastest: float) -> tuple[ndarray, ndarray]:
    """Envelopes, (n_channels, n_bands, n), and edges of the narrowest bands that show ``fastest``.

    The bands overlap by half. The spectrum is half whitened, so that a quiet band has a say and a
    loud one more. An envelope is the magnitude, not its square, which a few knocks would dominate.
    """
    gain = np.sqrt(np.sqrt(floor) / np.maximum(floor, power_of(spectrum) / np.float32(TONE)))
    n_bins = spectrum.shape[-1]
    level = int(np.clip(np.log2(n_bins / max(0.7 * fastest, 64)), 0, MOST_LEVELS))
    hop = n_bins >> level + 1
    bands = sliding_window_view(spectrum * gain, 2 * hop, axis=-1)[:, ::hop][
        :, : 2 ** (level + 1) - 1
    ]
    n = fft.next_fast_len(2 * hop + int(min(fastest, 2 * hop)), real=True)  # so that none aliases
    edges = hop * (np.arange(bands.shape[1])[:, None] + [0, 2])
    return np.abs(fft.ifft(bands, n, norm="forward")), edges


def envelope_spectra(envelopes: ndarray, edges: ndarray, fastest: float) -> Envelopes:
    """The spectra up to bin ``fastest``. A wider band's envelope is the sum of those within it."""
    n = envelopes.shape[-1]
    means = envelopes.mean(axis=-1, keepdims=True)
    taper = np.sin(np.pi / n * np.arange(n, dtype=np.float32))
    n_points = min(int(PADDING * fastest), n) + 1
    spectra = fft.rfft((envelopes - means) * taper, PADDING * n)[..., :n_points]
    spectra[..., :1] = means  # summed with the rest, as the mean of each wider band
    pyramid, bounds = [spectra], [edges]
    while len(edges) > 1:
        spectra = spectra[:, :-2:2] + spectra[:, 1:-1:2] + spectra[:, 2::2]
        edges = np.c_[edges[:-2:2, 0], edges[2::2, 1]]
        pyramid.append(spectra)
        bounds.append(edges)
    power = np.concatenate([power_of(level) for level in pyramid], axis=1).reshape(-1, n_points)
    power *= (np.pi / n) ** 2 / (power[:, :1] + np.float32(1e-20))
    power[:, 0] = 0
    floor = floor_of(power, 384, PADDING)
    levels = np.cumsum([0, *map(len, bounds[:-1])]).tolist()
    return Envelopes(power / floor, floor, np.concatenate(bounds), levels)
