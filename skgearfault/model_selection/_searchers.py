"""One searcher for each optimiser."""

from inspect import Parameter, signature
from typing import Any, TypeVar

import numpy as np

from skgearfault._compat import NON_NEGATIVE, POSITIVE, SHARE
from skgearfault.model_selection._search import SwarmSearchCV
from skgearfault.model_selection._space import Candidate, SearchSpace
from skgearfault.optimize import PSO, QPSO, SAPSO, SSA, Optimizer, PublishedSSA

Searcher = TypeVar("Searcher", bound=type[SwarmSearchCV])
SPARROW_CONSTRAINTS = {
    **SwarmSearchCV._parameter_constraints,
    "producer_share": [SHARE],
    "scout_share": [SHARE],
    "starving_share": [SHARE],
    "safety_threshold": [SHARE],
}
PARTICLE_CONSTRAINTS = {
    **SwarmSearchCV._parameter_constraints,
    "inertia": [NON_NEGATIVE],
    "cognitive": [NON_NEGATIVE],
    "social": [NON_NEGATIVE],
    "max_speed": [POSITIVE, None],
    "jitter": [NON_NEGATIVE, None],
}


def _spell_out(cls: Searcher) -> Searcher:
    """Put the base's parameters before a searcher's own, in its signature and its docstring.

    scikit-learn reads the first, so it must name them all, and ``help`` shows the second.
    """
    own = signature(cls.__init__).parameters.values()
    common = signature(SwarmSearchCV.__init__)
    named = [parameter for parameter in own if parameter.kind is Parameter.KEYWORD_ONLY]
    whole = common.replace(parameters=[*common.parameters.values(), *named])
    cls.__init__.__signature__ = whole  # type: ignore[attr-defined]
    if cls.__doc__ and SwarmSearchCV.__doc__:  # python -OO strips both
        sections = SwarmSearchCV.__doc__[SwarmSearchCV.__doc__.index("Parameters\n") :].rstrip()
        pointer = "Most parameters, and all attributes, are those of `SwarmSearchCV`."
        cls.__doc__ = cls.__doc__.replace(pointer, sections)
    return cls


def _roles(search: Any) -> dict[str, Any]:
    return {
        "producer_share": search.producer_share,
        "scout_share": search.scout_share,
        "starving": search.starving_share,
        "safety_threshold": search.safety_threshold,
    }


def _motion(search: Any) -> dict[str, Any]:
    max_speed, jitter = (0.4, 0.03) if search.racing else (0.2, 0.0)
    return {
        "inertia": search.inertia,
        "pull": (search.cognitive, search.social),
        "max_speed": max_speed if search.max_speed is None else search.max_speed,
        "jitter": jitter if search.jitter is None else search.jitter,
    }


@_spell_out
class SSASearchCV(SwarmSearchCV):
    """Hyperparameter search by the sparrow search algorithm.

    A drop-in for ``RandomizedSearchCV`` and ``GridSearchCV``, steered by `optimize.SSA`.

    Most parameters, and all attributes, are those of `SwarmSearchCV`.

    Other Parameters
    ----------------
    producer_share : float, default=0.2
        The best share of the flock, at least one sparrow, which searches on its own.
    scout_share : float, default=0.1
        The share, at least one, that is drawn in each iteration to jump near the best.
    starving_share : float, default=0.2
        The worst share, which leaves the best producer to search blindly.
    safety_threshold : float, default=0.8
        The chance that an iteration raises no alarm, which scatters the producers.
    least_step : float, default=0.05
        Added to the reach of the scroungers, in sides of the unit cube.

    References
    ----------
    Xue and Shen (2020), "A novel swarm intelligence optimization approach: sparrow search
    algorithm", Systems Science & Control Engineering 8(1).

    The study of compound gearbox faults by RLMD and SSA-PNN in Mathematical Problems in
    Engineering, 2021, article 3716033.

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

    _parameter_constraints = {**SPARROW_CONSTRAINTS, "least_step": [NON_NEGATIVE]}

    def __init__(
        self,
        *args: Any,
        producer_share: float = 0.2,
        scout_share: float = 0.1,
        starving_share: float = 0.2,
        safety_threshold: float = 0.8,
        least_step: float = 0.05,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.producer_share = producer_share
        self.scout_share = scout_share
        self.starving_share = starving_share
        self.safety_threshold = safety_threshold
        self.least_step = least_step

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return SSA(least_step=self.least_step, **_roles(self), **settings)


@_spell_out
class PublishedSSASearchCV(SwarmSearchCV):
    """Search by `PublishedSSA`, in each parameter's own unit. Distributions must be bounded.

    Most parameters, and all attributes, are those of `SwarmSearchCV`.

    Other Parameters
    ----------------
    producer_share : float, default=0.2
        The best share of the flock, at least one sparrow, which searches on its own.
    scout_share : float, default=0.1
        The share, at least one, that is drawn in each iteration to jump near the best.
    starving_share : float, default=0.5
        The worst share, which leaves the best producer to search blindly.
    safety_threshold : float, default=0.8
        The chance that an iteration raises no alarm, which scatters the producers.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from sklearn.datasets import load_iris
    >>> from skgearfault import PNNClassifier
    >>> search = PublishedSSASearchCV(PNNClassifier(), {"sigma": uniform(0.01, 2)}, n_iter=20)
    >>> search.fit(*load_iris(return_X_y=True)).convergence_.shape
    (20,)
    """

    _parameter_constraints = SPARROW_CONSTRAINTS

    def __init__(
        self,
        *args: Any,
        producer_share: float = 0.2,
        scout_share: float = 0.1,
        starving_share: float = 0.5,
        safety_threshold: float = 0.8,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.producer_share = producer_share
        self.scout_share = scout_share
        self.starving_share = starving_share
        self.safety_threshold = safety_threshold

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return PublishedSSA(bounds=space.bounds(), **_roles(self), **settings)

    def _decode(self, space: SearchSpace, positions: np.ndarray) -> list[Candidate]:
        return space.decode(space.to_unit(positions))


@_spell_out
class SAPSOSearchCV(SwarmSearchCV):
    """Hyperparameter search by a self-adaptive particle swarm.

    A drop-in for ``RandomizedSearchCV`` and ``GridSearchCV``, steered by `optimize.SAPSO`.

    Most parameters, and all attributes, are those of `SwarmSearchCV`.

    Other Parameters
    ----------------
    inertia : float, default=0.9
        The inertia of the average particle and those worse.
    min_inertia : float, default=0.4
        The inertia of the best particle.
    cognitive : float, default=1.494
        The pull towards a particle's own best position.
    social : float, default=1.494
        The pull towards the swarm's best position.
    max_speed : float, default=None
        The longest step along a parameter, in sides of the unit cube. By default 0.2, or with
        ``racing``, which makes a poor candidate cheap, 0.4.
    jitter : float, default=None
        The deviation of a random addition to each step. By default 0, or with ``racing`` 0.03.

    References
    ----------
    Gearbox Fault Diagnosis Based on Optimized Stacked Denoising Auto Encoder and Kernel Extreme
    Learning Machine. Processes, 11(7), 1936, 2023. doi:10.3390/pr11071936.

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

    _parameter_constraints = {**PARTICLE_CONSTRAINTS, "min_inertia": [NON_NEGATIVE]}

    def __init__(
        self,
        *args: Any,
        inertia: float = 0.9,
        min_inertia: float = 0.4,
        cognitive: float = 1.494,
        social: float = 1.494,
        max_speed: float | None = None,
        jitter: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.inertia = inertia
        self.min_inertia = min_inertia
        self.cognitive = cognitive
        self.social = social
        self.max_speed = max_speed
        self.jitter = jitter

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return SAPSO(min_inertia=self.min_inertia, **_motion(self), **settings)


@_spell_out
class PSOSearchCV(SwarmSearchCV):
    """Hyperparameter search by a particle swarm, `optimize.PSO`.

    Most parameters, and all attributes, are those of `SwarmSearchCV`.

    Other Parameters
    ----------------
    inertia : float, default=0.729
        The share of its velocity that a particle keeps.
    cognitive : float, default=1.494
        The pull towards a particle's own best position.
    social : float, default=1.494
        The pull towards the swarm's best position.
    max_speed : float, default=None
        The longest step along a parameter, in sides of the unit cube. By default 0.2, or with
        ``racing``, which makes a poor candidate cheap, 0.4.
    jitter : float, default=None
        The deviation of a random addition to each step. By default 0, or with ``racing`` 0.03.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from sklearn.datasets import load_iris
    >>> from skgearfault import PNNClassifier
    >>> search = PSOSearchCV(PNNClassifier(), {"sigma": uniform(0.01, 2)}, n_iter=20)
    >>> search.fit(*load_iris(return_X_y=True)).convergence_.shape
    (20,)
    """

    _parameter_constraints = PARTICLE_CONSTRAINTS

    def __init__(
        self,
        *args: Any,
        inertia: float = 0.729,
        cognitive: float = 1.494,
        social: float = 1.494,
        max_speed: float | None = None,
        jitter: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.inertia = inertia
        self.cognitive = cognitive
        self.social = social
        self.max_speed = max_speed
        self.jitter = jitter

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return PSO(**_motion(self), **settings)


@_spell_out
class QPSOSearchCV(SwarmSearchCV):
    """Hyperparameter search by a quantum-behaved swarm, `optimize.QPSO`.

    Most parameters, and all attributes, are those of `SwarmSearchCV`.

    Other Parameters
    ----------------
    contraction : float, default=1
        The spread of the first redraw, relative to the distance from the mean best.
    min_contraction : float, default=0.5
        That of the last.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from sklearn.datasets import load_iris
    >>> from skgearfault import PNNClassifier
    >>> search = QPSOSearchCV(PNNClassifier(), {"sigma": uniform(0.01, 2)}, n_iter=20)
    >>> search.fit(*load_iris(return_X_y=True)).convergence_.shape
    (20,)
    """

    _parameter_constraints = {
        **SwarmSearchCV._parameter_constraints,
        "contraction": [POSITIVE],
        "min_contraction": [POSITIVE],
    }

    def __init__(
        self, *args: Any, contraction: float = 1.0, min_contraction: float = 0.5, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.contraction = contraction
        self.min_contraction = min_contraction

    def _make_optimizer(self, space: SearchSpace, **settings: Any) -> Optimizer:
        return QPSO(contraction=self.contraction, min_contraction=self.min_contraction, **settings)
