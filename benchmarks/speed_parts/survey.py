"""Every public function, estimator and recipe at several shapes, beside a peer or a floor.

A case maps an input to two calls: ours, and the one to compare with.
"""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from scipy import fft, signal
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

import skgearfault as gf
from skgearfault import feature_extraction as fe
from skgearfault import recipes
from skgearfault import signal as ours
from skgearfault.datasets import Fault, simulate
from skgearfault.diagnosis import find_faults
from skgearfault.kinematics import Bearing, Machine, MountedBearing
from skgearfault.model_selection import fit_with_groups

from common import best_time, seconds

FS, SHAFT_HZ = 50_000.0, 120.0
GEARS = Machine([(23, 59)], [MountedBearing("input", Bearing(9, 7.94, 39.04))])


def recording(duration_s):
    return simulate(
        GEARS, [Fault("chip")], fs=FS, duration_s=duration_s, shaft_hz=25, random_state=0
    )


def windows(shape, dtype=float, share=1.0):
    shape = (max(12, int(shape[0] * share)), *shape[1:])
    X = recording(np.prod(shape) / FS).vibration.reshape(shape).astype(dtype)
    return pd.DataFrame(X) if len(shape) == 2 and shape[0] == 12 and shape[1] < 2000 else X


def rows(n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 30)) + np.arange(n)[:, None] % 5 / 2, np.arange(n) % 5


def bare_fft(X):
    return partial(fft.rfft, np.asarray(X, float))


def on_recording(function, *args, speed=False):
    def case(run):
        return partial(function, run.vibration[0], FS, *[run.shaft_hz] * speed, *args), bare_fft(
            run.vibration[0]
        )

    return case


def on_windows(function, peer=None):
    def case(X):
        return partial(function, X), partial(peer, np.asarray(X)) if peer else bare_fft(X)

    return case


def learner(make):
    def learn(X):
        groups = np.arange(len(X)) * 6 // len(X)
        model = fit_with_groups(make(), X, groups % 2, groups)
        return model.predict(X) if hasattr(model, "predict") else model.transform(X)

    return on_windows(learn)


def on_rows(model, peer):
    def case(data):
        X, y = data
        apply = getattr(model, "predict", None) or model.transform
        return lambda: (model.fit(X, y), apply(X)), partial(peer, X, y)

    return case


def kernel_ridge(X, y):
    return KernelRidge(kernel="rbf").fit(X, np.eye(5)[y]).predict(X)


def bare_emd(X):
    from PyEMD import EMD

    return [EMD().emd(x / x.std(), max_imf=4) for x in X[:, 0]]


def products(X, y):
    """Three products for each layer, batch and epoch of the default SDAE's two passes."""
    layers = [np.ones(s, "f4") for s in ((30, 69), (69, 55), (55, 46))] * 4
    batches = [np.ones((32, len(layer)), "f4") for layer in layers]
    for _ in range(3 * 30 * -(-len(X) // 32)):
        list(map(np.matmul, batches, layers))


FFT = "one FFT"
RECORDINGS = {
    "0.6 s": partial(recording, 0.6),
    "6 s": partial(recording, 6),
    "60 s at 50 kHz": partial(recording, 60),
}
RECORDING_CASES = {
    "tachometer_speed": (
        FFT,
        lambda run: (partial(ours.tachometer_speed, run.tacho, FS), bare_fft(run.tacho)),
    ),
    "refine_speed": (FFT, on_recording(ours.refine_speed, 25)),
    **{
        f.__name__: (FFT, on_recording(f, speed=True))
        for f in (ours.angular_resample, ours.order_spectrum, ours.synchronous_average)
    },
    "gear_indicators": (FFT, on_recording(ours.gear_indicators, 23, speed=True)),
    "find_faults": (FFT, on_recording(find_faults, GEARS, speed=True)),
    "velocity_rms": (FFT, on_recording(ours.velocity_rms)),
    "envelope": (
        "scipy hilbert",
        lambda run: (
            partial(ours.envelope, run.vibration, FS),
            lambda: np.abs(signal.hilbert(run.vibration)),
        ),
    ),
    **{
        f.__name__: (FFT, on_recording(f))
        for f in (
            ours.envelope_spectrum,
            ours.spectral_kurtosis,
            ours.impulsive_band,
            ours.amplitude_spectrum,
        )
    },
    "add_noise": (
        FFT,
        lambda run: (partial(ours.add_noise, run.vibration, 0), bare_fft(run.vibration)),
    ),
    **{
        f.__name__: (
            FFT,
            lambda run, f=f: (partial(f, run.vibration[0], 4), bare_fft(run.vibration)),
        )
        for f in (ours.rlmd, ours.lmd)
    },
    "simulate": (
        FFT,
        lambda run: (partial(recording, len(run.tacho) / FS), bare_fft(run.vibration)),
    ),
}


def window_shapes(share):
    shapes = [
        ((12, 1500), float),
        ((60, 8, 2000), "f4"),
        ((20_000, 500), float),
        ((12, int(800_000 * share)), float),
    ]
    names = ["{} x {} DataFrame", "{} x {} x {} float32", "{} x {}", "{} x {}"]
    return {
        name.format(max(12, int(shape[0] * share)), *shape[1:]): partial(
            windows, shape, dtype, share
        )
        for name, (shape, dtype) in zip(names, shapes, strict=True)
    }


WELCH = partial(signal.welch, nperseg=500)
WINDOW_CASES = {
    "log_spectrum": ("scipy welch", on_windows(partial(ours.log_spectrum, segment=500), WELCH)),
    "LogSpectrumTransformer": (
        "scipy welch",
        on_windows(fe.LogSpectrumTransformer(500).fit_transform, WELCH),
    ),
    "window_statistics": (FFT, on_windows(ours.window_statistics)),
    "permutation_entropy": (FFT, on_windows(partial(ours.permutation_entropy, order=4))),
    "multiscale_permutation_entropy": (
        FFT,
        on_windows(partial(ours.multiscale_permutation_entropy, order=3)),
    ),
    **{
        type(t).__name__: (FFT, on_windows(t.fit_transform))
        for t in (
            fe.ViewTransformer(FS, views=["coarse", "floor", "impacts"]),
            fe.FFTTransformer(),
            fe.StatisticsTransformer(),
            fe.WaveformTransformer(),
            fe.RLMDPermEntropyTransformer(4, order=4),
            fe.OrderSpectrumTransformer(FS, shaft_hz=SHAFT_HZ),
            fe.EnvelopeOrderSpectrumTransformer(FS, shaft_hz=SHAFT_HZ),
            fe.GearIndicatorTransformer(FS, 23, shaft_hz=SHAFT_HZ),
        )
    },
}
LEARNER_CASES = {
    "wavelet_image": (FFT, on_windows(ours.wavelet_image)),
    "GearFaultClassifier": (FFT, learner(partial(gf.GearFaultClassifier, FS))),
    "HealthMonitor": (FFT, learner(partial(gf.HealthMonitor, FS))),
    "FaultEvidenceTransformer": (
        FFT,
        learner(partial(fe.FaultEvidenceTransformer, FS, GEARS, shaft_hz=SHAFT_HZ)),
    ),
    "WaveletCNNTransformer, 1 epoch": (
        FFT,
        learner(partial(fe.WaveletCNNTransformer, max_epochs=1)),
    ),
    **{
        f"{make.__name__}, 3 candidates": (FFT, learner(partial(make, n_iter=3)))
        for make in (
            recipes.make_rlmd_ssa_pnn,
            recipes.make_sapso_sdae_kelm,
            recipes.make_qpso_kelm,
        )
    },
}
ROWS = {f"{n} x 30": partial(rows, n) for n in (25, 250, 2500)}
EMD_CASES = {
    "EMDPermEntropyTransformer": (
        "EMD-signal alone",
        lambda X: (partial(fe.EMDPermEntropyTransformer().fit_transform, X), partial(bare_emd, X)),
    )
}
ROW_CASES = {
    "PNNClassifier": ("KernelRidge", on_rows(gf.PNNClassifier(), kernel_ridge)),
    "KELMClassifier": ("KernelRidge", on_rows(gf.KELMClassifier(), kernel_ridge)),
    "KELMClassifierCV, 1 gamma": (
        "one eigh",
        on_rows(gf.KELMClassifierCV(gammas=1), lambda X, y: np.linalg.eigh(np.tanh(X @ X.T))),
    ),
    "ELMClassifier": (
        "Ridge, 100 columns",
        on_rows(
            gf.ELMClassifier(),
            lambda X, y: (
                Ridge().fit(H := np.tanh(X[:, np.arange(100) % 30]), np.eye(5)[y]).predict(H)
            ),
        ),
    ),
    "SDAETransformer": ("its products", on_rows(gf.SDAETransformer(), products)),
}
GROUPS = [
    ("One recording", RECORDINGS, RECORDING_CASES),
    ("Features of windows", window_shapes(1), WINDOW_CASES),
    ("Learning from windows", window_shapes(1 / 50), LEARNER_CASES),
    (
        "Baseline features",
        {f"12 x {n}": partial(windows, (12, 1, n)) for n in (300, 3000)},
        EMD_CASES,
    ),
    ("Learning from rows", ROWS, ROW_CASES),
]


def peak_megabytes(function):
    """Peak of what Python, NumPy and numba allocate; torch's own memory is not seen."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def survey(inputs, cases, only=""):
    """Rows of "time (multiple of the comparison's), peak memory", one cell for each input."""
    made = [make() for make in inputs.values()]
    for name, (peer, case) in cases.items():
        if only.lower() in name.lower():
            cells = []
            for call, compared in map(case, made):
                mine, theirs = best_time(call, budget_s=1), best_time(compared, budget_s=0.5)
                cells.append(
                    f"{seconds(mine)} ({mine / theirs:.1f}), {peak_megabytes(call):.1f} MB"
                )
            yield [name, peer, *cells]
