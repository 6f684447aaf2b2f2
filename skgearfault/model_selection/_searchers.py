"""One searcher for each optimiser."""

from typing import Any

import numpy as np

from skgearfault.model_selection._search import SwarmSearchCV
from skgearfault.model_selection._space import Candidate, SearchSpace
from skgearfault.optimize import PSO, QPSO, SAPSO, SSA, Optimizer, PublishedSSA


class SSASearchCV(SwarmSearchCV):
    """Hyperparameter search by the sparrow search algorithm. Arguments: see `SwarmSearchCV`.

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_iris
    >>> from skgearfault import PNNClassifier
    >>> space = {"sigma": loguniform(1e-3, 10)}
    >>> search = SSASearchCV(PNNClassifier(), space, n_iter=20, random_state=0)
    >>> bool(search.fit(*load_iris(return_X_y=True)).best_score_ > 0.95)
    True
    """

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        # A hundred candidates leave few to spend on blind redraws, and need no last digits.
        return SSA(starving=0.2, least_step=0.05, **settings)


class PublishedSSASearchCV(SwarmSearchCV):
    """Search by `PublishedSSA`, in each parameter's own unit. Distributions must be bounded."""

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return PublishedSSA(bounds=space.bounds(), **settings)

    def _decode(self, space: SearchSpace, positions: np.ndarray) -> list[Candidate]:
        return space.decode(space.to_unit(positions))


class SAPSOSearchCV(SwarmSearchCV):
    """Hyperparameter search by a self-adaptive particle swarm. Arguments: see `SwarmSearchCV`.

    Examples
    --------
    >>> from scipy.stats import loguniform
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> space = {"C": loguniform(1e-2, 1e4), "gamma": loguniform(1e-5, 10)}
    >>> search = SAPSOSearchCV(SVC(), space, target_score=0.96, random_state=0)
    >>> len(search.fit(*load_iris(return_X_y=True)).convergence_) < 100
    True
    """

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return SAPSO(**settings)


class PSOSearchCV(SwarmSearchCV):
    """Hyperparameter search by a particle swarm. Arguments: see `SwarmSearchCV`."""

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return PSO(**settings)


class QPSOSearchCV(SwarmSearchCV):
    """Hyperparameter search by a quantum-behaved swarm. Arguments: see `SwarmSearchCV`."""

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return QPSO(**settings)
