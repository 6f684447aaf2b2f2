import numpy as np
import pytest
from hypothesis import find, given
from numpy.testing import assert_allclose
from scipy.signal import hilbert, welch

from skgearfault import signal
from skgearfault.datasets import Fault, simulate
from skgearfault.kinematics import Planetary
from skgearfault.signal._spectra import average_power, segment_spectra
from skgearfault.testing import machines, signals, windows


@given(windows((2, 3), 2, (70, 80), shaft_hz=(20, 30)))
def test_windows_have_the_sizes_and_speeds_asked_for(X):
    assert X.shape[:2] in [(2, 3), (3, 3)]
    assert 70 <= X.shape[2] <= 80
    assert 20 <= X[:, -1].min() <= X[:, -1].max() <= 30


def test_awkward_cases_are_drawn():
    assert signal.sensor_status(find(signals(256), lambda x: len(set(x)) == 1)) == "no_signal"
    mixed = find(machines(2), lambda m: [type(s) for s in m.stages] == [Planetary, tuple])
    assert len(mixed.gears) == 5


def test_wrong_arguments_are_refused_at_once():
    with pytest.raises(ValueError, match="got 'hum'"):
        signals(kinds=["hum"])
    with pytest.raises(ValueError, match="n_stages"):
        machines((3, 1))


@given(signals((64, 2048)))
def test_power_agrees_with_scipy_and_its_segments(x):
    x = signal.standardize(x)
    _, expected = welch(x, nperseg=32, detrend=False, return_onesided=False)
    assert_allclose(signal.power_spectrum(x, 32), expected[:17], atol=1e-9)
    assert_allclose(average_power(segment_spectra(x, 32)), expected[:17], atol=1e-9)


@given(signals(250, kinds=["noise", "impacts", "clipped"]))
def test_envelope_agrees_with_scipy_below_the_nyquist_bin(x):
    x = np.fft.irfft(np.fft.rfft(x - x.mean())[:-1], 250)
    assert_allclose(signal.envelope(x, 1000), np.abs(hilbert(x)), atol=1e-9 * x.std())


@given(windows(n_times=(400, 600), shaft_hz=(20, 30)))
def test_synchronous_averaging_is_linear(X):
    x, speed = X[0, 0], X[0, -1]
    average, changed = (signal.synchronous_average(v, 4000, speed) for v in (x, 5 - 2 * x))
    assert_allclose(changed, 5 - 2 * average, atol=1e-9 * (5 + np.abs(x).max()))


@given(machines())
def test_any_machine_can_be_simulated_with_every_defect(machine):
    faults = [Fault(defect.fault, defect.part, 0.5) for defect in machine.defects]
    run = simulate(machine, faults, duration_s=0.1, shaft_hz=10, snr_db=60, random_state=0)
    assert 0.3 < run.vibration.std() < 3
