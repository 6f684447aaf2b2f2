"""The stacked denoising autoencoder."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from skgearfault._compat import (
    COUNT,
    FLOATS,
    NON_NEGATIVE,
    POSITIVE,
    Interval,
    StrOptions,
    fit_context,
)
from skgearfault.feature_extraction._sdae_network import (
    LEAST_EXPLAINED,
    diagnose_failure,
    explained_share,
    run_layers,
)
from skgearfault.feature_extraction._sdae_scaling import (
    SAMPLE_ROWS,
    overshoot,
    range_scaling,
    robust_scaling,
    row_lengths,
    usual_radius,
    weighted_sample,
)
from skgearfault.feature_extraction._sdae_training import (
    FREE,
    arrange_rows,
    fresh_callbacks,
    is_finite,
    train,
    train_one_epoch,
)
from skgearfault.signal import standardize
from skgearfault.signal._statistics import mean_product, ratio


class SDAETransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Stacked denoising autoencoder; its deepest code is the output.

    Layers with untied weights learn, one at a time and then all together, to rebuild clean rows
    ``x`` from corrupted ones, by the loss ``|x - y|² / 2``. They start as the rows' principal
    components. A fit that rebuilds no more than the columns' means warns, and says why.

    Training runs on torch and skorch in float32; the fitted model is NumPy arrays and needs
    neither. The default widths are those that [2]_ reports for raw samples.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(69, 55, 46)
        Units in each layer of the encoder.
    activation : {"tanh", "logistic", "relu"}, default="tanh"
        Of the hidden units.
    noise_level : float, default=0.1
        Probability that an element is corrupted, or the deviation of Gaussian noise.
    corruption : {"masking", "gaussian", "salt_and_pepper"}, default="masking"
        Set a scaled element to its column's centre, add noise to it, or set it to 1 or to the
        activation's lower end.
    scaling : {"robust", "column", "shared"}, default="robust"
        "robust" centres each column and brings its deviation to about 1/6, ignoring the outer
        1% of its values. Every column counts, whatever its unit, and louder ones count more.
        The output layer is linear, and a far row trains as if it lay at the edge of the others.

        "column" divides each column by its range. "shared" divides all by the widest range, which
        suits columns with one unit, whose quiet ones must stay quiet. With "logistic" both map
        the columns into [0, 1], and otherwise they centre them. The output layer is then
        bounded as the hidden ones are, unless those are "relu".
    learning_rate : float, default=0.005
        0.001 to 0.01 suits Adam, and 0.1 to 1 plain descent. Each layer's steps are sized to its
        number of inputs and their scale, except in plain descent with a bounded output.
    optimizer : {"adam", "sgd"}, default="adam"
        Adam, or plain gradient descent.
    max_epochs : int, default=30
        Passes over the rows in each stage.
    batch_size : int, default=32
        Rows in each step.
    pretrain : bool, default=True
        First train the layers one at a time, each on the codes of the one below.
    fine_tune : bool or "supervised", default=True
        Then train the whole stack. True needs no labels. "supervised" puts a softmax layer on
        the deepest code and adds its cross-entropy, with balanced classes, to the loss. That
        layer is dropped afterwards. Unlike in [1]_, the reconstruction stays in the loss, so that
        the decoders remain valid and unlabelled rows still count.
    label_weight : float, default=1
        The weight of that cross-entropy.
    unlabelled : int, str or None, default=-1
        The value of ``y`` that marks a row without a label, in supervised fine-tuning. It is a
        class if only one other is present. Give None if it is one of three or more classes.
    early_stopping : bool, default=False
        End a stage once the loss of held-out rows stops falling, and keep its best weights.
    validation_fraction : float, default=0.1
        The share of each class held out: whole recordings where they come near that share, and
        otherwise the last rows of each recording.
    n_iter_no_change : int, default=10
        Epochs that ``early_stopping`` waits.
    tol : float, default=1e-3
        The relative fall of the loss that ``early_stopping`` counts.
    callbacks : list of skorch callbacks, default=None
        Such as ``EarlyStopping``, ``LRScheduler`` and ``ProgressBar``. Each stage runs a fresh
        copy. The history has "train_loss"; if a callback's ``monitor`` begins with "valid", rows
        are held out and it has "valid_loss" too. ``Freezer`` and its kin are refused.
    device : str, default="cpu"
        "cuda", "cuda:1" and so on, or "auto".
    random_state : int, RandomState or None, default=None
        Seeds the weights, the order of the rows and the corruption.

    Attributes
    ----------
    encoders_, decoders_ : list of ndarray
        In the order applied, each of shape (outputs, inputs + 1), the bias last.
    loss_curves_ : dict of str to ndarray
        Mean loss in each epoch of "layer 1", "layer 2", ... and "fine-tuning".
    center_, scale_ : ndarray of shape (n_features,)
        The network sees ``(X - center_) / scale_``.
    explained_variance_ratio_ : float
        The share of the scaled training rows' variance that is rebuilt, over up to 200 of them.

    References
    ----------
    .. [1] P. Vincent, H. Larochelle, I. Lajoie, Y. Bengio and P.-A. Manzagol, "Stacked denoising
       autoencoders: learning useful representations in a deep network with a local denoising
       criterion", Journal of Machine Learning Research 11, 2010.
    .. [2] "Gearbox Fault Diagnosis Based on Optimized Stacked Denoising Auto Encoder and Kernel
       Extreme Learning Machine", Processes 11(7), 1936, 2023, doi:10.3390/pr11071936.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(64, 10))
    >>> SDAETransformer((8, 3), max_epochs=5, random_state=0).fit_transform(X).shape
    (64, 3)
    >>> y = np.where(np.arange(64) < 20, X[:, 0] > 0, -1)  # 44 rows have no label
    >>> list(SDAETransformer(4, fine_tune="supervised", max_epochs=5).fit(X, y).loss_curves_)
    ['layer 1', 'fine-tuning']
    """

    _parameter_constraints = {
        "hidden_layer_sizes": [COUNT, "array-like"],
        "activation": [StrOptions({"logistic", "tanh", "relu"})],
        "noise_level": [NON_NEGATIVE],
        "corruption": [StrOptions({"masking", "gaussian", "salt_and_pepper"})],
        "scaling": [StrOptions({"robust", "column", "shared"})],
        "learning_rate": [POSITIVE],
        "optimizer": [StrOptions({"adam", "sgd"})],
        "max_epochs": [COUNT],
        "batch_size": [COUNT],
        "pretrain": ["boolean"],
        "fine_tune": ["boolean", StrOptions({"supervised"})],
        "label_weight": [NON_NEGATIVE],
        "unlabelled": [Real, str, None],
        "early_stopping": ["boolean"],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "n_iter_no_change": [COUNT],
        "tol": [Interval(Real, 0, 1, closed="left")],
        "callbacks": [list, tuple, None],
        "device": [str],
        "random_state": ["random_state"],
    }
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (69, 55, 46),
        *,
        activation: str = "tanh",
        noise_level: float = 0.1,
        corruption: str = "masking",
        scaling: str = "robust",
        learning_rate: float = 0.005,
        optimizer: str = "adam",
        max_epochs: int = 30,
        batch_size: int = 32,
        pretrain: bool = True,
        fine_tune: bool | str = True,
        label_weight: float = 1.0,
        unlabelled: float | str | None = -1,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-3,
        callbacks: Sequence[Any] | None = None,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.noise_level = noise_level
        self.corruption = corruption
        self.scaling = scaling
        self.learning_rate = learning_rate
        self.optimizer = optimizer
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.pretrain = pretrain
        self.fine_tune = fine_tune
        self.label_weight = label_weight
        self.unlabelled = unlabelled
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.callbacks = callbacks
        self.device = device
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Pretrain on every row, then fine-tune.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Training rows.
        y : array-like of shape (n_rows,) or (n_rows, n_labels), default=None
            Classes, or a 0 or 1 for each label, of which each combination is a class. Unless
            ``fine_tune="supervised"``, they only help choose validation rows.
        groups : array-like of shape (n_rows,), default=None
            Each row's recording, for choosing validation rows.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : SDAETransformer
            The fitted transformer.
        """
        callbacks = fresh_callbacks(self)
        scaled, supervision = self._prepare(X, y, groups, sample_weight, callbacks)
        (trained,) = train([self], scaled, supervision, callbacks)
        return self._adopt(trained)._assess(scaled, supervision.weights)

    def _can_go_on(self) -> bool:
        if self.fine_tune == "supervised":
            raise AttributeError("partial_fit cannot use labels: the softmax layer is not kept.")
        return True

    @available_if(_can_go_on)
    @fit_context(prefer_skip_nested_validation=True)
    def partial_fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fine-tune the whole stack for one more epoch, on these rows.

        The first call is a whole `fit`, and fixes the scaling, so give it varied rows. Later
        calls run no callbacks. Not available with ``fine_tune="supervised"``.

        Parameters
        ----------
        X, y, sample_weight : array-like
            As in `fit`.

        Returns
        -------
        self : SDAETransformer
            The updated transformer.
        """
        if not hasattr(self, "encoders_"):
            return self.fit(X, y, sample_weight=sample_weight)
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        rows, supervision = arrange_rows(self, rows, None, None, sample_weight, ())
        scaled = self._pull_in(self._scale(rows))
        trained = train_one_epoch(self, scaled, supervision)
        return self._adopt(trained)

    def fit_candidates(
        self,
        candidates: Sequence[Mapping[str, Any]],
        X: ArrayLike,
        y: Any = None,
        *,
        shared: dict[str, Any] | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> list[Self | None]:
        """Fit a copy for each setting, as batched networks. Our searchers call this.

        Candidates of one depth train together if they differ only in widths, ``noise_level``,
        ``learning_rate``, ``max_epochs`` and ``label_weight``. Each equals its own ``fit``, to
        rounding.

        Parameters
        ----------
        candidates : sequence of dict
            Parameters to set on each copy.
        X, y, groups, sample_weight : array-like
            As in `fit`.
        shared : dict, default=None
            Unused: nothing is worth keeping from one generation to the next.

        Returns
        -------
        fitted : list of SDAETransformer or None
            None for a candidate that must be fitted alone, since it has callbacks or stops
            early, and for one whose weights overflowed.
        """
        models = [clone(self).set_params(**candidate) for candidate in candidates]
        kinds = defaultdict(list)
        for k, (candidate, model) in enumerate(zip(candidates, models, strict=True)):
            if not (model.callbacks or model.early_stopping):
                fixed = sorted((name, repr(candidate[name])) for name in candidate.keys() - FREE)
                kinds[np.size(model.hidden_layer_sizes), *fixed].append(k)
        fitted: list[Self | None] = [None] * len(models)
        for kind in kinds.values():
            first = models[kind[0]]
            scaled, supervision = first._prepare(X, y, groups, sample_weight, ())
            results = train([models[k] for k in kind], scaled, supervision, ())
            for k, trained in zip(kind, results, strict=True):
                if is_finite(trained):
                    model = copy(first)
                    vars(model).update({name: getattr(models[k], name) for name in FREE})
                    fitted[k] = model._adopt(trained)._assess(scaled, supervision.weights)
        return fitted

    def _prepare(
        self, X: Any, y: Any, groups: Any, sample_weight: Any, callbacks: Sequence[Any]
    ) -> tuple[np.ndarray, Any]:
        """Store the scaling; return the rows to train on, and what goes with each."""
        rows = validate_data(self, X, dtype=FLOATS)
        rows, supervision = arrange_rows(self, rows, y, groups, sample_weight, callbacks)
        weights, robust = supervision.weights, self.scaling == "robust"
        if robust:
            self.center_, self.scale_ = robust_scaling(rows, weights)
        else:
            centred, shared = self.activation != "logistic", self.scaling == "shared"
            self.center_, self.scale_ = range_scaling(rows, weights, centred, shared)
        scaled = self._scale(rows)
        self.radius_ = usual_radius(scaled, weights) if robust else np.inf
        return self._pull_in(scaled), supervision

    def _adopt(self, trained: Any) -> Self:
        if not is_finite(trained):
            raise ValueError(
                "Training diverged: the weights are not finite. "
                f"Lower learning_rate from {self.learning_rate:g}."
            )
        self.encoders_: list[np.ndarray] = trained.encoders
        self.decoders_: list[np.ndarray] = trained.decoders
        self.loss_curves_: dict[str, np.ndarray] = trained.curves
        return self

    def _assess(self, scaled: np.ndarray, weights: np.ndarray) -> Self:
        """Measure what the network makes of its training rows, and warn if that is nothing."""
        sample = scaled[weighted_sample(weights, SAMPLE_ROWS)]
        codes = run_layers(self.encoders_, sample, self.activation)
        rebuilt = run_layers(self.decoders_, codes, self.activation, self._has_linear_output)
        self.code_radius_ = np.inf
        if sample.any() and codes.any():
            gain = np.linalg.norm(row_lengths(codes)) / np.linalg.norm(row_lengths(sample))
            self.code_radius_ = float(gain * self.radius_)
        self.explained_variance_ratio_ = explained_share(sample, rebuilt)
        if self.explained_variance_ratio_ < LEAST_EXPLAINED:
            warnings.warn(
                "The autoencoder rebuilds its training rows no better than their mean does "
                f"(it explains {self.explained_variance_ratio_:.1%} of their variance). "
                + diagnose_failure(self, sample),
                ConvergenceWarning,
                stacklevel=4,
            )
        return self

    @property
    def _has_linear_output(self) -> bool:
        return self.scaling == "robust" or self.activation == "relu"

    def _scale(self, rows: np.ndarray) -> np.ndarray:
        scaled = rows - self.center_
        scaled *= ratio(1, self.scale_)
        return scaled

    def _pull_in(self, scaled: np.ndarray) -> np.ndarray:
        """Rows to train on, in which no far row outweighs the others."""
        scaled /= overshoot(scaled, self.radius_)
        return scaled.astype(np.float32)

    def _check_and_scale(self, X: ArrayLike) -> tuple[np.ndarray, np.dtype]:
        check_is_fitted(self, "encoders_")
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        return self._scale(rows), rows.dtype

    def _encode(self, scaled: np.ndarray) -> np.ndarray:
        return self._run(self.encoders_, scaled, self.radius_, linear_output=False)

    def _decode(self, codes: np.ndarray) -> np.ndarray:
        return self._run(self.decoders_, codes, self.code_radius_, self._has_linear_output)

    def _run(
        self, layers: Sequence[np.ndarray], X: np.ndarray, radius: float, linear_output: bool
    ) -> np.ndarray:
        """tanh would flatten a row beyond ``radius``, so there the network is extended linearly."""
        if self.activation == "tanh" and (factors := overshoot(X, radius)).max() > 1:
            return factors * run_layers(layers, X / factors, self.activation, linear_output)
        return run_layers(layers, X, self.activation, linear_output)

    def _rebuild(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The scaled rows and their reconstruction."""
        scaled, _ = self._check_and_scale(X)
        return scaled, self._decode(self._encode(scaled))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Encode rows. Nothing is corrupted.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows like those of training.

        Returns
        -------
        codes : ndarray of shape (n_rows, n_units)
            The deepest layer's output, in float32 if ``X`` is. Under robust scaling, the "tanh"
            code of a row far outside training grows with it, and can pass ±1.
        """
        scaled, dtype = self._check_and_scale(X)
        return self._encode(scaled).astype(dtype, copy=False)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Rebuild rows from their codes.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_units)
            Codes, as `transform` gives them.

        Returns
        -------
        rows : ndarray of shape (n_rows, n_features)
            In the unit of the input.
        """
        check_is_fitted(self, "encoders_")
        codes = check_array(X, dtype=FLOATS)
        if codes.shape[1] != self._n_features_out:
            raise ValueError(f"Codes have {self._n_features_out} columns, got {codes.shape[1]}.")
        rows = self._decode(codes) * self.scale_ + self.center_
        return rows.astype(codes.dtype, copy=False)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """How well each row is rebuilt. Rows unlike those of training score lower.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows to judge.

        Returns
        -------
        scores : ndarray of shape (n_rows,)
            Negative root-mean-square error over the row's scaled entries.
        """
        return -np.sqrt(np.mean(np.subtract(*self._rebuild(X)) ** 2, axis=1))

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """How well the rows are rebuilt, together.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows like those of training.
        y : None
            Ignored.

        Returns
        -------
        score : float
            Negative root-mean-square error over all scaled entries.
        """
        return -float(np.sqrt(np.mean(self.score_samples(X) ** 2)))

    def reconstruction_correlation(self, X: ArrayLike) -> float:
        """Correlate the scaled entries with their reconstruction.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Rows like those of training.

        Returns
        -------
        correlation : float
            Pearson's, over all entries, after each column's mean is removed: rebuilding only
            the means gives 0.
        """
        sides = [side - side.mean(axis=0) for side in self._rebuild(X)]
        if np.abs(sides[1]).max() <= 1e-12 * np.abs(sides[0]).max():  # mere rounding
            return 0.0
        return float(mean_product(*(standardize(side.ravel()) for side in sides)))

    @property
    def _n_features_out(self) -> int:
        return len(self.encoders_[-1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.fine_tune == "supervised"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
