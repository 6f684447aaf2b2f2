"""Features from a convolutional network on wavelet images."""

from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from skgearfault._compat import COUNT, POSITIVE, Interval, fit_context
from skgearfault._validation import make_generator
from skgearfault.classification._distances import encode_labels
from skgearfault.feature_extraction._base import WindowTransformer, check_labels, check_windows
from skgearfault.signal import wavelet_image

BLOCK_WIDTHS = (8, 16, 32)
N_FEATURES = 64


class WaveletCNNTransformer(WindowTransformer):
    """The 64 hidden activations of a CNN trained to classify each window's `wavelet_image`.

    Three blocks of 3x3 convolution (8, 16 and 32 channels), ReLU and 2x2 max-pooling lead to
    64 ReLU units and a softmax head; images under 8 pixels have fewer blocks. Training needs
    ``y`` and torch. The fitted model is NumPy arrays and needs neither.

    Parameters
    ----------
    image_size : int, default=64
        Pixels along each side of an image.
    learning_rate : float, default=0.001
        For Adam.
    max_epochs : int, default=30
        Passes over the windows.
    batch_size : int, default=32
        Windows in each step.
    device : str, default="cpu"
        "cuda", "cuda:1" and so on, or "auto".
    random_state : int, RandomState or None, default=None
        Seeds the weights and the order of the windows.
    n_jobs : int, default=None
        Threads that make the images.

    Attributes
    ----------
    loss_curve_ : ndarray of shape (max_epochs,)
        Mean cross-entropy in each epoch.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(8, 256)), [0, 1] * 4
    >>> WaveletCNNTransformer(8, max_epochs=2, random_state=0).fit_transform(X, y).shape
    (8, 64)
    """

    _parameter_constraints = {
        **WindowTransformer._parameter_constraints,
        "image_size": [Interval(Integral, 2, 512, closed="both")],
        "learning_rate": [POSITIVE],
        "max_epochs": [COUNT],
        "batch_size": [COUNT],
        "device": [str],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        image_size: int = 64,
        *,
        learning_rate: float = 0.001,
        max_epochs: int = 30,
        batch_size: int = 32,
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.image_size = image_size
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Train the network on the windows' images and their classes.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows of at least ``image_size`` samples.
        y : array-like of shape (n_windows,)
            Each window's class.

        Returns
        -------
        self : WaveletCNNTransformer
            The fitted transformer.
        """
        from skgearfault._training._cnn import train_cnn

        windows = check_windows(self, X, reset=True, min_length=self.image_size)
        classes, labels = encode_labels(check_labels(self, windows, y), np.ones(len(windows)))
        rng = make_generator(self.random_state)
        weights, self.loss_curve_ = train_cnn(
            self._new_weights(len(classes), rng),
            self._map(self._images, windows),
            labels,
            device=self.device,
            rng=rng,
            lr=self.learning_rate,
            max_epochs=self.max_epochs,
            batch_size=self.batch_size,
        )
        if not np.isfinite(self.loss_curve_).all():
            raise ValueError(f"Training diverged. Lower learning_rate from {self.learning_rate:g}.")
        self.weights_ = weights[:-2]
        return self

    def _new_weights(self, n_classes: int, rng: np.random.Generator) -> list[np.ndarray]:
        widths = [self.window_shape_[0], *BLOCK_WIDTHS[: int(np.log2(self.image_size))]]
        shapes: list[tuple[int, ...]] = [(wide, narrow, 3, 3) for narrow, wide in pairwise(widths)]
        side = self.image_size >> len(shapes)
        shapes += [(N_FEATURES, widths[-1] * side**2), (n_classes, N_FEATURES)]
        kernels = [rng.uniform(-1, 1, shape) * np.sqrt(6 / np.prod(shape[1:])) for shape in shapes]
        return [array for kernel in kernels for array in (kernel, np.zeros(len(kernel)))]

    def _images(self, X: np.ndarray) -> np.ndarray:
        return wavelet_image(X, self.image_size).astype(np.float32)

    def _features(self, X: np.ndarray) -> np.ndarray:
        *blocks, (hidden, hidden_bias) = zip(self.weights_[::2], self.weights_[1::2], strict=True)
        x = wavelet_image(X, self.image_size).transpose(0, 2, 3, 1)  # channels last
        for kernel, bias in blocks:
            padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
            x = np.tensordot(
                sliding_window_view(sliding_window_view(padded, 3, 1), 3, 2),
                kernel,
                ([3, 4, 5], [1, 2, 3]),
            )
            even = x.shape[1] // 2 * 2
            x = np.maximum(x[:, :even:2], x[:, 1:even:2])
            x = np.maximum(np.maximum(x[:, :, :even:2], x[:, :, 1:even:2]) + bias, 0)
        return np.maximum(x.transpose(0, 3, 1, 2).reshape(len(x), -1) @ hidden.T + hidden_bias, 0)

    def _channels(self) -> list[int]:
        return [0]  # the network mixes the channels

    def _names(self) -> list[str]:
        return [f"cnn_{k}" for k in range(N_FEATURES)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
