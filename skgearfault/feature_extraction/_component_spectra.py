"""Spectra of a decomposition: of its components' ordinal agreement, and of their envelopes."""

import numpy as np
from scipy import fft

from skgearfault.feature_extraction._window_spectra import detail, unit_power
from skgearfault.signal import ordinal_agreement
from skgearfault.signal._spectra import hann

LEAST_POWER = 1e-3  # of a spectrum of agreement, in which one white component has 1
RIPPLE_SHARE = 1 / 16  # of the bins, over which a spectrum's outline is smoothed
ENVELOPE_STEP = 4  # samples averaged before an envelope's spectrum is taken
FASTEST_RHYTHM = 16  # samples in a period


def agreement_spectra(components: np.ndarray, max_lag: int, tie: float) -> np.ndarray:
    """One row for each window of components shaped (n_windows, n_channels, n_components, n_times).

    Agreement is summed over the components, since noise moves a resonance from one to another,
    and turned into spectra of ``max_lag`` bins. First comes each channel's ripple: the log
    spectrum less its outline, which load bends. Then the real and imaginary coherence of each
    channel with the next. Noise weakens both, so each is scaled to unit power.
    """
    by_component = np.ascontiguousarray(components.transpose(0, 2, 1, 3))
    present = np.einsum("...t,...t->...", by_component, by_component)[..., None] > 0
    own, cross = ordinal_agreement(by_component, max_lag, tie=tie)
    power = _spectrum((own * present).sum(axis=1)).real.clip(LEAST_POWER)
    shared = _spectrum((cross * present[:, :, :-1] * present[:, :, 1:]).sum(axis=1))
    level = np.log(power / power[..., :1])  # so that a dead channel's is exactly 0
    ripple = unit_power(detail(level, RIPPLE_SHARE * max_lag))
    coherence = unit_power(shared / np.sqrt(power[:, :-1] * power[:, 1:]))
    return np.hstack([ripple, coherence.real, coherence.imag]).reshape(len(components), -1)


def _spectrum(agreement: np.ndarray) -> np.ndarray:
    """Blackman and Tukey's estimate, without bin 0."""
    taper = hann(agreement.shape[-1] + 1)[1:]
    return fft.rfft(fft.ifftshift(agreement * taper / taper.max(), axes=-1))[..., 1:]


def count_octaves(n_times: int) -> int:
    """Whole octaves of rhythm in a window, from one cycle in it upwards."""
    return int(np.log2(n_times / FASTEST_RHYTHM + 1))


def envelope_octaves(envelopes: np.ndarray) -> np.ndarray:
    """Log mean power of each relative envelope, in octaves from 1, 2, 4, ... cycles a window."""
    n_octaves, n_steps = count_octaves(envelopes.shape[-1]), envelopes.shape[-1] // ENVELOPE_STEP
    blocks = envelopes[..., : n_steps * ENVELOPE_STEP].reshape(-1, ENVELOPE_STEP)
    steps = (blocks @ np.ones(ENVELOPE_STEP)).reshape(*envelopes.shape[:-1], n_steps)
    lines = fft.rfft(steps)[..., : 2**n_octaves]
    power = (lines.real**2 + lines.imag**2) * n_steps
    power /= np.maximum(lines[..., :1].real ** 2, 1e-200)
    starts = 2 ** np.arange(n_octaves)
    return np.log(np.add.reduceat(power, starts, axis=-1) / starts + 1e-6)
