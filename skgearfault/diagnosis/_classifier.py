"""The classifier that needs no tuning."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from skgearfault._blocks import row_blocks
from skgearfault._compat import POSITIVE, check_sample_weight, fit_context
from skgearfault._validation import make_generator
from skgearfault.classification._base import CalibratedScoreClassifier
from skgearfault.classification._calibration import probabilities as to_probabilities
from skgearfault.diagnosis import _explain
from skgearfault.diagnosis._adapt import fit_shift
from skgearfault.diagnosis._examples import Views
from skgearfault.diagnosis._familiarity import THRESHOLD, score_familiarity
from skgearfault.diagnosis._inputs import Inputs, describe, describe_copies, fit_inputs
from skgearfault.diagnosis._presence import shows_plain_damage
from skgearfault.diagnosis._regime import NoiseRegime, fit_noisy_regime, fit_regime, route, select
from skgearfault.diagnosis._speeds import OUTSIDE, range_novelty
from skgearfault.diagnosis._training_plan import (
    distinct_rows,
    has_lone_recording,
    plan_copies,
    plan_examples,
)
from skgearfault.diagnosis._verification import score_verification
from skgearfault.diagnosis._view_kelm import attribute, score_views
from skgearfault.feature_extraction import View
from skgearfault.feature_extraction._base import check_labels, check_windows, split_speed

BATCH = 2048  # windows whose views are held at once in prediction


class GearFaultClassifier(CalibratedScoreClassifier):
    """Names the fault in raw vibration windows, at speeds, loads and noise not trained on.

    Each recording is reduced to the mean views of its windows: spectra, coherence between
    channels, order lines, the rhythm of impacts and moments. One KELM learns from all views at
    once, and a second from noisy copies, for windows that are noisier than training. Held-out
    recordings set the views' weights, the probabilities and the threshold of familiarity.
    A prediction depends on its own window only, and not on gain, offset or unit.

    Parameters
    ----------
    fs : float, default=None
        Sampling rate in hertz. Needed with a speed channel; without it, `explain` gives
        frequencies as fractions of the rate.
    speed_channel : int, default=None
        The channel of ``X`` that holds shaft speed in hertz. It locates orders and is never
        a feature. Without it, relative speed is estimated from each window's lines.
    machine : Machine, str or path, default=None
        The geometry, as `kinematics.as_machine` takes it. If some class plainly shows a damaged
        part, the classifier also learns from `FaultEvidenceTransformer`, which follows the fault
        from one assembly to another. It needs a speed channel.
    views : sequence of str or View, default=None
        The views to learn from, as in `ViewTransformer`, whose default they share.
    use_level : bool, default=False
        Also learn from each channel's RMS. Gain and unit must then never change.
    augment : bool, default=True
        Train on noisy copies too. That changes nothing for windows as clean as training.
    n_jobs : int, default=None
        Threads that compute the views.
    random_state : int, RandomState or None, default=None
        Seeds the added noise.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Classes count equally, however many windows each has.
    view_weights_ : dict of str to float
        Each view's weight for clean windows. They sum to 1.
    threshold_ : float
        A window is unfamiliar where `score_samples` falls below this.
    left_out_ : dict of str to float, or None
        With each class left out in turn, the share of its recordings that earned another's name
        ("untrained"), and the share of held-out recordings that earn their own ("kept"). None for
        two classes or a multilabel target, whose names are not tested.
    speed_range_ : (float, float) or None
        The lowest and highest shaft speed of training in hertz, given a speed channel.

    Examples
    --------
    >>> from skgearfault.datasets import make_gearbox_windows
    >>> data = make_gearbox_windows(n_windows=3, with_speed=True, random_state=0)
    >>> new = data.conditions["speed"] == 30
    >>> model = GearFaultClassifier(data.fs, speed_channel=-1, random_state=0)
    >>> model = model.fit(data.X[~new], data.y[~new], groups=data.groups[~new])
    >>> model.score(data.X[new], data.y[new]) > 0.7
    True
    """

    _parameter_constraints = {
        "fs": [POSITIVE, None],
        "speed_channel": [Integral, None],
        "machine": "no_validation",
        "views": ["array-like", None],
        "use_level": ["boolean"],
        "augment": ["boolean"],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    __metadata_request__fit = {"groups": True}
    window_shape_: tuple[int, int]
    inputs_: Inputs
    regimes_: list[NoiseRegime]

    def __init__(
        self,
        fs: float | None = None,
        *,
        speed_channel: int | None = None,
        machine: Any = None,
        views: Sequence[str | View] | None = None,
        use_level: bool = False,
        augment: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.fs = fs
        self.speed_channel = speed_channel
        self.machine = machine
        self.views = views
        self.use_level = use_level
        self.augment = augment
        self.n_jobs = n_jobs
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from labelled windows.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Raw windows, in the order of time within each recording.
        y : array-like of shape (n_windows,) or (n_windows, n_labels)
            Classes, or a 0 or 1 for each faulty part.
        groups : array-like of shape (n_windows,), default=None
            Each window's recording. Without them, contiguous blocks stand in for recordings.
        sample_weight : array-like of shape (n_windows,), default=None
            A window counts as that many repeats within its class; 0 leaves it out.

        Returns
        -------
        self : GearFaultClassifier
        """
        windows = check_windows(self, X, reset=True, min_length=2)
        labels = check_labels(self, windows, y, multilabel=True)
        check_consistent_length(windows, groups)
        weights = check_sample_weight(sample_weight, windows, dtype=float, ensure_non_negative=True)
        targets, _ = self._encode(labels, weights, None)
        rows, weights = distinct_rows(windows, targets, groups, weights)
        if not np.array_equal(rows, np.arange(len(windows))):
            windows, groups = windows[rows], None if groups is None else np.asarray(groups)[rows]
            targets, _ = self._encode(labels[rows], weights, None)
        self.inputs_, names, gauges = fit_inputs(self, windows)
        examples = plan_examples(
            targets, weights, groups, lambda rows: self._speeds(windows[rows]), self.multilabel_
        )
        evidence = self.inputs_["evidence"]
        if evidence is not None and not shows_plain_damage(evidence, windows, examples.states):
            self.inputs_["evidence"] = None
            names.remove("evidence")
        lone = has_lone_recording(examples.states, groups)
        views = describe(self.inputs_, windows, self.n_jobs)
        self.regimes_ = [fit_regime(replace(examples, views=views), names, gauges, lone)]
        if self.augment:
            rng = make_generator(self.random_state)
            copies, rows, snr_db = plan_copies(examples, rng)
            views = describe_copies(self.inputs_, windows, rows, snr_db, rng, self.n_jobs)
            self.regimes_.append(fit_noisy_regime(replace(copies, views=views), names, gauges))
        self.view_weights_, self.threshold_ = self.regimes_[0]["view_weights"], THRESHOLD
        self.speed_range_ = self.inputs_["views"].speed_range_
        return self

    def _speeds(self, windows: np.ndarray) -> np.ndarray:
        vibration, speed = split_speed(windows, self.speed_channel)
        return self.inputs_["views"].estimate_speed(vibration) if speed is None else speed.mean(1)

    def _parts(self, windows: np.ndarray) -> Iterator[tuple[np.ndarray, NoiseRegime, Views]]:
        """Row numbers, with the regime that judges those windows and their views."""
        for batch in row_blocks(len(windows), 1, BATCH):
            views = describe(self.inputs_, windows[batch], self.n_jobs)
            chosen = route(self.regimes_, views)
            for number in np.unique(chosen):
                rows, regime = np.flatnonzero(chosen == number), self.regimes_[number]
                yield rows + batch.start, regime, select(regime, views, rows)

    def _gather(self, X: ArrayLike, work: Callable[[NoiseRegime, Views], Any]) -> list[np.ndarray]:
        """The arrays that ``work`` gives for each part of the windows, in the windows' order."""
        parts = self._parts(check_windows(self, X, reset=False))
        found = [(rows, *work(regime, views)) for rows, regime, views in parts]
        rows, *columns = map(np.concatenate, zip(*found, strict=True))
        return [column[np.argsort(rows)] for column in columns]

    def _classify(self, regime: NoiseRegime, views: Views) -> tuple[np.ndarray, ...]:
        """Scores and probabilities."""
        scores, _ = score_views(regime["kelms"], views)
        return scores, to_probabilities(scores, regime["sharpness"], self.multilabel_)

    def _assess_views(self, regime: NoiseRegime, views: Views) -> tuple[np.ndarray, ...]:
        """Probabilities, and the two tests of familiarity."""
        scores, nearest = score_views(regime["kelms"], views)
        probabilities = to_probabilities(scores, regime["sharpness"], self.multilabel_)
        trained = self._familiarity(regime, views, scores, nearest)
        earned = score_verification(regime.get("verification"), views, scores.argmax(axis=1))
        return probabilities, np.column_stack([trained, earned])

    def _familiarity(
        self, regime: NoiseRegime, views: Views, scores: np.ndarray, nearest: np.ndarray
    ) -> np.ndarray:
        return score_familiarity(regime["familiarity"], views, scores, self.multilabel_)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        return self._gather(X, self._classify)[0]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities, calibrated on held-out recordings. Trust them for familiar windows only.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_windows, n_classes)
            In the order of ``classes_``.
        """
        return self._gather(X, self._classify)[1]

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        log_probabilities : ndarray of shape (n_windows, n_classes)
            In the order of ``classes_``.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """How familiar each window is: the lesser of two tests.

        It must be like some trained class. And with three classes or more, it must be more like
        the predicted one than a class left out of training usually is like any other.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        familiarity : ndarray of shape (n_windows,)
            About 0 for a typical held-out window. Below ``threshold_``, it fits no trained class.
        """
        return self.assess(X)[1]

    def assess(self, X: ArrayLike, *, by_test: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """`predict_proba` and `score_samples`, for the price of one.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.
        by_test : bool, default=False
            Give each of the two tests of `score_samples` a column. One that cannot run is infinite.

        Returns
        -------
        probabilities : ndarray of shape (n_windows, n_classes)
        familiarity : ndarray of shape (n_windows,) or (n_windows, 2)
        """
        probabilities, tests = self._gather(X, self._assess_views)
        return probabilities, tests if by_test else tests.min(axis=1)

    @property
    def left_out_(self) -> dict[str, float] | None:
        check_is_fitted(self)
        check = self.regimes_[0].get("verification")
        return None if check is None else {"untrained": check["untrained"], "kept": check["kept"]}

    def adapt(self, X: ArrayLike) -> Self:
        """A copy for a new condition, such as another load, from unlabelled windows of it.

        The copy removes from each view the shift that all states share. That can be told from
        a fault only if ``X`` holds most of the trained states, and at least three of them or
        both of two. Otherwise this warns, and the copy is unchanged.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows of the same machine and sensors at the new condition.

        Returns
        -------
        adapted : GearFaultClassifier
            Its predictions still depend on each window alone. This classifier is not changed.
        """
        windows = check_windows(self, X, reset=False)
        views = describe(self.inputs_, windows, self.n_jobs)
        adapted, chosen = deepcopy(self), route(self.regimes_, views)
        number = np.bincount(chosen).argmax()
        regime = adapted.regimes_[number]
        if shift := fit_shift(regime, {k: view[chosen == number] for k, view in views.items()}):
            regime["shift"] = shift
        else:
            warnings.warn(
                "Not adapted: too few of the trained states show clearly in these windows, so a "
                "change of condition cannot be told from a fault. Give windows of most states.",
                stacklevel=2,
            )
        return adapted

    def with_speed(self, vibration: ArrayLike) -> np.ndarray:
        """Input for this classifier from windows whose speed is not known.

        Parameters
        ----------
        vibration : array-like of shape (n_windows, n_channels, n_times)
            Windows as in `fit`, but without a speed channel.

        Returns
        -------
        X : ndarray of shape (n_windows, n_channels + 1, n_times)
            With the speed from `ViewTransformer.estimate_speed` in ``speed_channel``. If the
            classifier has no such channel, the windows as they are.
        """
        check_is_fitted(self)
        windows = np.asarray(vibration)
        if self.speed_channel is None:
            return windows
        speeds = self.inputs_["views"].estimate_speed(windows)
        place = self.speed_channel % self.window_shape_[0]
        return np.insert(windows.astype(np.result_type(windows, "f")), place, speeds[:, None], 1)

    def doubts(self, X: ArrayLike) -> np.ndarray:
        """The likely reason, where one can be told, why each window differs from training.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`; usually those found unfamiliar.

        Returns
        -------
        reasons : ndarray of str, of shape (n_windows,)
            The first that holds of "sensor 0", "sensor 1" and so on, if only that vibration
            channel is strange; "speed", if it is over 5% outside ``speed_range_``; "noise", if
            the window is more like the noisy copies than like training; and "".
        """
        windows = check_windows(self, X, reset=False)
        reasons, clean = np.full(len(windows), "", object), self.regimes_[0]
        odd = np.full(len(windows), -1)
        for rows, regime, views in self._parts(windows):
            reasons[rows] = "" if regime is clean else "noise"
            odd[rows] = _explain.odd_sensor(views["coarse"], clean["outlines"])
        if self.speed_range_ is not None:
            reasons[range_novelty(self.speed_range_, self._speeds(windows)) > OUTSIDE] = "speed"
        reasons[odd >= 0] = [f"sensor {channel}" for channel in odd[odd >= 0]]
        return reasons.astype(str)

    def explain(self, X: ArrayLike) -> pd.DataFrame:
        """Which views and bands drove each prediction.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_times) or (n_windows, n_channels, n_times)
            Windows shaped as in `fit`.

        Returns
        -------
        DataFrame
            Columns ``window``, ``view``, ``low``, ``high``, ``unit`` and ``contribution``, the
            strongest first within each window. A contribution is the band's part in the lead of
            the predicted class over the others, measured from the mean training window. In a
            view without frequencies, such as "moments", the unit is "" and bands are numbered.
        """
        windows, tables = check_windows(self, X, reset=False), []
        transformer, speeds = self.inputs_["views"], self._speeds(windows)
        for rows, regime, views in self._parts(windows):
            scores = score_views(regime["kelms"], views)[0]
            contrasts = _explain.lead_contrasts(scores, self.multilabel_)
            for name, parts in attribute(regime["kelms"], views, contrasts).items():
                edges, unit = np.arange(parts.shape[-1] + 1.0), ""
                if name in transformer.shapes_:
                    edges, unit = transformer.band_edges(name)
                if unit == "relative orders":  # they mean little, so they become frequencies
                    edges = edges * speeds[rows, None]
                    unit = "Hz" if self.fs else "cycles per sample"
                tables.append(_explain.tabulate_bands(rows, name, parts.sum(axis=1), edges, unit))
        table = pd.concat(tables).sort_values(["window", "contribution"], ascending=[True, False])
        return table.reset_index(drop=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.poor_score = True  # blobs differ only in gain and offset
        return tags
