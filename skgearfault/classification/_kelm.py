"""The kernel extreme learning machine."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skgearfault._blocks import row_blocks
from skgearfault._compat import COUNT, FLOATS, POSITIVE, StrOptions, fit_context
from skgearfault._validation import check_choice, check_memory, make_generator
from skgearfault.classification._algebra import COMPILED_ROWS, Algebra, choose_algebra
from skgearfault.classification._base import CalibratedScoreClassifier, TrainingPlan
from skgearfault.classification._candidates import SHARED_PAIRS, QueryMemo, derive, fit_candidates
from skgearfault.classification._distances import (
    COMPILED_PAIRS,
    check_queries,
    check_training,
    weighted_moments,
)
from skgearfault.classification._growth import TrainingSet, partial_fit, refuse_old_model
from skgearfault.classification._kernel import Gram, Kernel, integrated_gradients
from skgearfault.classification._ridge import SINGLE_ROWS, solve_exact, solve_nystroem

SINGLE_GAIN = 1000  # a greater norm of the weights would magnify float32's rounding past 1e-3
EXACT_ROWS = 10_000  # solver="auto" is exact up to here, which takes up to 1.2 GB


class KELMClassifier(CalibratedScoreClassifier):
    """Kernel extreme learning machine.

    Scores are ``k(x, X) (K + I / C)⁻¹ T`` for targets T of ±1, without an intercept: kernel
    ridge regression with ``alpha = 1 / C``. Probabilities are a softmax whose temperature is
    fitted to the closed-form leave-one-out scores of 160 to 1,000 rows. A ``y`` of zeros and
    ones with several columns is multi-label.

    On the processor, float32 rows are solved in float32 where the system is well enough
    conditioned, which moves the scores by about 0.001, and by 0.01 at worst. Features must stay
    within ±1e100.

    Parameters
    ----------
    C : float, default=100
        Larger values regularise less.
    gamma : float or "scale", default="scale"
        The RBF kernel is ``exp(-gamma |x - y|²)``. "scale" is one over the sum of the
        columns' variances, so it follows the rows' spread and ignores each column's offset.
        For the polynomial kernel, which offsets do change, it is ``1 / (n_features * X.var())``.
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable, default="rbf"
        A callable takes two arrays of rows and returns their kernel matrix, as in ``SVC``.
    degree : int, default=3
        The polynomial kernel is ``(gamma x·y + coef0) ** degree``.
    coef0 : float, default=1
        Its constant.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the weight of each class's rows.
    solver : {"auto", "exact", "nystroem"}, default="auto"
        "auto" is exact up to 10,000 rows. "nystroem" projects on ``n_components`` of the rows,
        in time linear in their number.
    n_components : int, default=1500
        How many rows the Nyström solver keeps.
    device : str, default=None
        Where the exact solver and predictions run: "cpu" for NumPy, a torch device such as
        "cuda", or "auto" for CUDA where there is one. None follows ``X``, so a CUDA tensor is
        worked on by its own GPU. The fitted model and all results are NumPy arrays.
    random_state : int, RandomState or None, default=0
        Chooses the rows that the Nyström solver keeps.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    gamma_ : float
        The value used.
    solver_ : str
        The solver used.
    dual_coef_ : ndarray of shape (n_support, n_classes)
        The weight of each kept row in each score.
    support_ : ndarray of shape (n_support,)
        The training rows to which ``dual_coef_`` belongs.

    References
    ----------
    Huang, Zhou, Ding and Zhang (2012). Extreme learning machine for regression and multiclass
    classification. IEEE Transactions on Systems, Man, and Cybernetics, Part B, 42(2).

    Gearbox Fault Diagnosis Based on Optimized Stacked Denoising Auto Encoder and Kernel Extreme
    Learning Machine. Processes, 11(7), 1936, 2023. doi:10.3390/pr11071936.

    Examples
    --------
    >>> X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], ["same", "same", "mixed", "mixed"]
    >>> KELMClassifier().fit(X, y).predict([[0.9, 0.1]]).tolist()
    ['mixed']
    """

    _parameter_constraints: dict[str, Any] = {
        "C": [POSITIVE],
        "gamma": [POSITIVE, StrOptions({"scale"})],
        "kernel": [StrOptions({"rbf", "linear", "poly", "polynomial", "precomputed"}), callable],
        "degree": [COUNT],
        "coef0": [Real],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "solver": [StrOptions({"auto", "exact", "nystroem"})],
        "n_components": [COUNT],
        "device": [str, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        C: float = 100.0,
        *,
        gamma: float | str = "scale",
        kernel: Any = "rbf",
        degree: int = 3,
        coef0: float = 1.0,
        class_weight: Any = None,
        solver: str = "auto",
        n_components: int = 1500,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.solver = solver
        self.n_components = n_components
        self.device = device
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve for the scores, and calibrate them.

        Parameters
        ----------
        X : array-like or tensor of shape (n_rows, n_features)
            For a precomputed kernel, of shape (n_rows, n_rows).
        y : array-like of shape (n_rows,) or (n_rows, n_labels)
            Classes, or a 0 or 1 for each label.
        sample_weight : array-like of shape (n_rows,), default=None
            A weight counts as that many repeats.

        Returns
        -------
        self : KELMClassifier
        """
        training_set = check_training(self, X, y, sample_weight)
        return self._learn(*training_set, choose_algebra(self.device, X))

    def _learn(
        self, rows: np.ndarray, y: Any, repeats: np.ndarray, algebra: Any, growing: bool = False
    ) -> Self:
        plan, scale = self._prepare(rows, y, repeats, growing)
        held_out = self._solve(rows, plan, scale, algebra)
        self.sharpness_ = self._calibrate(plan, self.C, *held_out)
        kept = slice(None if self.solver_ == "exact" else 0)
        self.targets_fit_, self.weights_fit_ = plan.targets[kept] > 0, plan.repeats[kept]
        return self

    def _keeps_its_rows(self) -> bool:
        if self.kernel == "precomputed" or self.solver == "nystroem":
            raise AttributeError("partial_fit needs the exact solver, and a kernel of its own.")
        return True

    partial_fit = available_if(_keeps_its_rows)(partial_fit)

    def _training_set(self) -> TrainingSet:
        if self.solver_ != "exact":
            raise ValueError(
                "partial_fit needs every training row, but the Nyström solver kept only some. "
                'Fit with solver="exact".'
            )
        if not hasattr(self, "targets_fit_"):
            raise refuse_old_model(self)
        as_given = self.support_.argsort()
        targets = self.targets_fit_[as_given]
        if self.multilabel_:
            labels = targets.astype(self.label_dtype_)
        else:
            labels = self.classes_[targets.argmax(axis=1)]
        return self.X_fit_[as_given], labels, self.weights_fit_[as_given]

    def _prepare(
        self, rows: np.ndarray, y: Any, repeats: np.ndarray, growing: bool = False
    ) -> tuple[TrainingPlan, float]:
        """All that C and gamma leave alone: the rows' order, and the value of "scale"."""
        if self.kernel == "precomputed" and rows.shape[0] != rows.shape[1]:
            raise ValueError(f"A precomputed kernel must be square, got shape {rows.shape}.")
        if self.kernel == "precomputed" and self.solver == "nystroem":
            raise ValueError('A precomputed kernel needs solver="exact".')
        given = self.kernel == "precomputed"
        content = rows.sum(axis=1, keepdims=True) if given else rows  # free of the rows' order
        plan = self._plan_training(content, y, repeats, self.class_weight, 1 if growing else 2)
        large = len(plan.order) > EXACT_ROWS and not (given or growing)
        self.solver_ = self.solver if self.solver != "auto" else "nystroem" if large else "exact"
        self.center_, variance = weighted_moments(rows, repeats)
        spread = variance[variance > 1e-26 * self.center_**2].sum()  # more than mere rounding
        if self.kernel != "rbf":
            spread += rows.shape[1] * self.center_.var()
        return plan, 1 / spread if spread > 1e-300 else 1.0

    def _solve(
        self, X: np.ndarray, plan: TrainingPlan, scale: float, algebra: Any, memo: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Store the solution, and return what `_calibrate` needs of it."""
        self.gamma_ = float(scale if self.gamma == "scale" else self.gamma)
        order, targets, ridge = plan.order, plan.targets, 1 / (self.C * plan.weights)
        if self.solver_ == "nystroem":
            width = min(self.n_components, len(order))
            check_memory(8.0 * 6 * width**2, f"n_components={width}", "Lower it.")
            self.support_ = make_generator(self.random_state).choice(order, width, replace=False)
            self.X_fit_ = X[self.support_]
            self.dual_coef_, dual, diagonal = solve_nystroem(
                self._kernel(Algebra()), X, order, self.X_fit_, ridge, targets, plan.n_last
            )
            return dual, diagonal
        job = f"The exact solver on {len(order):,} rows"
        algebra.check_memory(12.0 * len(order) ** 2, job, 'Use solver="nystroem".')
        given = self.kernel == "precomputed"
        self.support_, self.X_fit_ = order, np.empty(0) if given else X[order]
        gram = Gram(self._kernel(algebra), X if given else self.X_fit_, order, memo)
        self.dual_coef_, corner = solve_exact(gram, ridge, targets, plan.n_last)
        return self.dual_coef_[-plan.n_last :], corner

    fit_candidates = fit_candidates

    def _share(self, X: Any, y: Any, sample_weight: Any) -> Callable[[dict[str, Any]], Any]:
        algebra = choose_algebra(self.device, X)
        rows, y, repeats = check_training(self, X, y, sample_weight)
        plan, scale = self._prepare(rows, y, repeats)
        shares = self.solver_ == "exact" and len(plan.order) ** 2 <= 2 * SHARED_PAIRS
        queries = {dtype: QueryMemo(len(plan.order)) for dtype in FLOATS}
        memo: dict[Any, Any] = {}

        def fit(candidate: dict[str, Any]) -> Any:
            if not shares or candidate.keys() - {"C", "gamma", "degree", "coef0"}:
                return None
            model = derive(_Candidate, self, queries=queries, plan=plan, **candidate)
            model.held_out = model._solve(rows, plan, scale, algebra, memo)
            return model

        return fit

    def _kernel(self, algebra: Any) -> Kernel:
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0, self.center_, algebra)

    def _pairs(
        self, X: Any, checked: bool = False, exact: bool = True
    ) -> tuple[Any, int, Iterable[Any]]:
        """The algebra, the number of rows, and blocks of their pairs with the support."""
        rows, algebra = X if checked else check_queries(self, X), choose_algebra(self.device, X)
        kernel = self._kernel(algebra)
        if self.kernel == "precomputed":
            return algebra, len(rows), [kernel.lift(rows[:, self.support_])]
        dtype = np.float32 if not exact and self._suits_float32(kernel, rows) else np.float64
        support = kernel.lift(self.X_fit_, dtype)
        blocks = row_blocks(len(rows), min(len(support), 2048), 2**17 * algebra.batch)
        pairs = (kernel.pairs(kernel.lift(rows[b], dtype, left=True), support) for b in blocks)
        return algebra, len(rows), pairs

    def _suits_float32(self, kernel: Kernel, rows: np.ndarray) -> bool:
        """Whether rounding would hardly move the scores of these float32 rows."""
        if rows.dtype != np.float32 or len(self.X_fit_) < SINGLE_ROWS:
            return False
        gain = np.einsum("ij,ij->j", self.dual_coef_, self.dual_coef_).max() ** 0.5
        return gain < SINGLE_GAIN and kernel.suits_float32(self.X_fit_) and abs(rows).max() < 1e15

    def _weigh(
        self, algebra: Any, n_rows: int, blocks: Iterable[Any], nearest: Any = None
    ) -> np.ndarray:
        """Scores from `_pairs`. Each row's closest pair is appended to ``nearest``, if given."""
        kernel, dual, scores = self._kernel(algebra), algebra.put(self.dual_coef_), []
        single = algebra.put(self.dual_coef_.astype(np.float32))
        large = n_rows * len(dual) >= COMPILED_PAIRS or min(n_rows, len(dual)) >= COMPILED_ROWS
        for pairs in blocks:
            if nearest is not None:
                nearest.append(algebra.get(algebra.row_max(pairs)))
            if pairs.dtype.itemsize == 4:  # smaller values would be denormal, and slow
                values, weights = kernel.values(pairs, -40), single
            else:
                values, weights = kernel.values(pairs, compiled=large), dual
            scores.append(algebra.get(values @ weights))
        return np.concatenate(scores, dtype=np.float64)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        return self._weigh(*self._pairs(X, exact=False))

    def scores_and_distances(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Class scores, and how far each row lies from training, in one pass. RBF kernel only.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows to score.

        Returns
        -------
        scores : ndarray of shape (n_rows, n_classes)
            Near +1 for yes and -1 for no; two columns for two classes.
        distances : ndarray of shape (n_rows,)
            ``gamma_`` times the squared distance to the nearest row of ``support_``.
        """
        check_choice(self.kernel, "For distances, kernel", ["rbf"])
        nearest: list[np.ndarray] = []
        scores = self._weigh(*self._pairs(X), nearest)
        return scores, np.maximum(-2 * self.gamma_ * np.concatenate(nearest), 0)

    def attribute(self, X: ArrayLike, contrasts: ArrayLike) -> np.ndarray:
        """Each feature's part in a contrast of the scores. RBF kernel only.

        The parts are integrated gradients along the line from the mean training row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows to explain.
        contrasts : array-like of shape (n_rows, n_classes)
            For each row, the weights with which its class scores are summed.

        Returns
        -------
        parts : ndarray of shape (n_rows, n_features)
            A row sums, nearly, to its contrast less that of the mean training row.
        """
        check_choice(self.kernel, "For attribution, kernel", ["rbf"])
        rows, pull = check_queries(self, X), np.asarray(contrasts) @ self.dual_coef_.T
        return integrated_gradients(self._kernel(Algebra()), rows, self.X_fit_, pull)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


class _Candidate(KELMClassifier):
    """Shares its distances with its generation, and calibrates only if asked for probabilities."""

    queries: dict[type, QueryMemo]  # for each precision
    plan: TrainingPlan
    held_out: tuple[np.ndarray, np.ndarray]

    @cached_property
    def sharpness_(self) -> float:  # type: ignore[override]
        return self._calibrate(self.plan, self.C, *self.held_out)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        kernel = self._kernel(choose_algebra(self.device, X))
        single = isinstance(X, np.ndarray) and X.size > 0 and self._suits_float32(kernel, X)
        queries = self.queries[np.float32 if single else np.float64]
        return self._weigh(*queries.recall(X, partial(self._pairs, exact=not single)))
