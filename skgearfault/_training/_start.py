"""Initial weights with which a stacked autoencoder computes principal components.

From random weights, wide or uncentred inputs saturate the units before they have learned
anything. Here every unit starts where its activation is nearly linear, each encoder keeps the
leading components of the one below, and its decoder undoes it.

That is hard to leave, which matters where the code is too narrow for what the first layer holds:
a curved map could then do better than components. There the units start with a wider swing.
So they do where all weights move at one rate, since small codes need a large, touchy decoder.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

if TYPE_CHECKING:
    from skgearfault._training._autoencoder import Settings

SWING = 0.1  # a unit's deviation about its rest, in the unit of tanh's argument
MAX_BOLDNESS = 6.0  # the largest factor on that
RANK_STEP = 32  # components are found in multiples of this, so that similar widths share them


class Rest(NamedTuple):
    """The middle of an activation's linear stretch, and a deviation that stays inside it."""

    argument: float
    output: float
    slope: float
    swing: float


RESTS = {
    "tanh": Rest(0, 0, 1, SWING),
    "logistic": Rest(0, 0.5, 0.25, 2 * SWING),
    "relu": Rest(3 * SWING, 3 * SWING, 1, SWING),
}


class _Level(NamedTuple):
    """A layer's output is ``mean + frame @ components * gain``; ``frame`` is orthonormal."""

    frame: np.ndarray
    gain: float
    mean: np.ndarray
    argument: np.ndarray  # of the activation, at that mean
    slope: np.ndarray


class PrincipalStart:
    """Builds the initial layers of any network over the same weighted rows."""

    def __init__(self, X: np.ndarray, weights: np.ndarray, settings: "Settings", seed: int) -> None:
        shares = (weights / weights.sum()).astype(X.dtype)
        self.mean = shares @ X
        self.centred = X - self.mean
        self.centred *= np.sqrt(shares)[:, None]
        self.total_variance = float(np.vdot(self.centred, self.centred)) or 1.0
        self.settings, self.seed = settings, seed
        self.found: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def pairs(self, sizes: Sequence[int]) -> list[list[np.ndarray]]:
        """For each depth, an encoder and its decoder, of shape (outputs, inputs + 1)."""
        axes, variances = self._components(sizes[0])
        rest, rng = RESTS[self.settings.activation], np.random.default_rng(self.seed)
        below, pairs = self._input_level(axes), []
        dropped = variances[min(sizes) : sizes[0]].sum() / self.total_variance
        boldness = 1 + (MAX_BOLDNESS - 1) * min(2 * dropped, 1) ** 2
        if self.settings.even_steps:
            boldness = MAX_BOLDNESS
        for size in sizes:
            rank = min(size, below.frame.shape[1])
            # A random frame gives every unit a like share of the variance.
            frame = np.linalg.qr(rng.standard_normal((size, rank)))[0]
            deviation = np.sqrt(variances[:rank].sum() / size) or 1.0
            gain = boldness * rest.swing * rest.slope / deviation
            columns = (np.full(size, value) for value in (rest.output, rest.argument, rest.slope))
            level = _Level(frame, gain, *columns)
            pairs.append([_connect(below, level, rank), _connect(level, below, rank)])
            below = level
        return pairs

    def _components(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """At least ``width`` axes, as columns, if the rows have them; and their variances."""
        count = min(-(-width // RANK_STEP) * RANK_STEP, *self.centred.shape)
        if count not in self.found:
            whole = count == min(self.centred.shape)
            if whole:
                _, sizes, axes = np.linalg.svd(self.centred, full_matrices=False)
            else:
                _, sizes, axes = randomized_svd(self.centred, count, n_iter=2, random_state=0)
            self.found[count] = axes.T, sizes.astype(float) ** 2
        return self.found[count]

    def _input_level(self, axes: np.ndarray) -> _Level:
        mean = self.mean.astype(float)
        if self.settings.linear_output:
            return _Level(axes, 1.0, mean, mean, np.ones_like(mean))
        if self.settings.activation == "tanh":
            inside = mean.clip(-0.9, 0.9)
            return _Level(axes, 1.0, mean, np.arctanh(inside), 1 - inside**2)
        inside = mean.clip(0.02, 0.98)
        return _Level(axes, 1.0, mean, np.log(inside / (1 - inside)), inside * (1 - inside))


def _connect(source: _Level, target: _Level, rank: int) -> np.ndarray:
    """The layer that carries the first ``rank`` components from one level to another."""
    spread = target.frame[:, :rank] * (target.gain / source.gain / target.slope)[:, None]
    matrix = spread @ source.frame[:, :rank].T
    return np.column_stack([matrix, target.argument - matrix @ source.mean])
