"""Particle swarms."""

from typing import Any

import numpy as np

from skgearfault._validation import check_non_negative, check_positive
from skgearfault.optimize._base import Moves, Optimizer, reflect


class PSO(Optimizer):
    """Particle swarm optimisation (Kennedy and Eberhart 1995).

    ``v = inertia * v + pull * U * (own best - x) + pull * U * (swarm's best - x)``, clipped to
    ``max_speed`` per coordinate. A particle bounces off the walls of the cube.

    Parameters
    ----------
    *args
        ``n_dims``, ``population_size``, ``budget`` and ``random_state``, as in `Optimizer`.
    inertia : float, default=0.729
        Share of its velocity that a particle keeps.
    pull : float or (float, float), default=1.494
        Strength of both attractions; or of that to its own best, and that to the swarm's.
    max_speed : float, default=0.2
        Longest step along a coordinate, in sides of the cube.
    jitter : float, default=0
        The deviation of a normal draw added to ``v``. It keeps a small swarm from settling early.
    **kwargs
        Further arguments of `Optimizer`.

    Examples
    --------
    >>> swarm = PSO(2, budget=300, random_state=0)
    >>> swarm.minimize(lambda x: ((x - 0.3) ** 2).sum(axis=1))[0].round(1)
    array([0.3, 0.3])
    """

    def __init__(
        self,
        *args: Any,
        inertia: float = 0.729,
        pull: float | tuple[float, float] = 1.494,
        max_speed: float = 0.2,
        jitter: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.inertia = check_non_negative(inertia, "inertia")
        self.pulls = [check_non_negative(one, "pull") for one in np.broadcast_to(pull, 2).tolist()]
        self.max_speed = check_positive(max_speed, "max_speed")
        self.jitter = check_non_negative(jitter, "jitter")
        self.particles = self.positions.copy()
        self.velocities = self.rng.uniform(-max_speed, max_speed, self.positions.shape)

    def _inertias(self) -> np.ndarray:
        return np.full(len(self.particles), self.inertia)

    def _iterate(self) -> Moves:
        draws = self.rng.random((2, *self.particles.shape))
        own, social = self.pulls[0] * draws[0], self.pulls[1] * draws[1]
        velocities = (
            self._inertias()[:, None] * self.velocities
            + own * (self.positions - self.particles)
            + social * (self.best_position - self.particles)
        )
        if self.jitter:
            velocities += self.jitter * self.rng.normal(size=velocities.shape)
        velocities = velocities.clip(-self.max_speed, self.max_speed)
        moved = self.particles + velocities
        self.velocities = np.where(moved % 2 > 1, -velocities, velocities)
        self.particles = reflect(moved)
        self.latest_fitness = yield from self._try(self.particles)


class SAPSO(PSO):
    """Self-adaptive PSO: good particles slow down and refine, poor ones keep exploring.

    Inertia rises linearly from ``min_inertia`` at the swarm's lowest current fitness to
    ``inertia`` at its mean and above.

    Parameters
    ----------
    *args
        ``n_dims``, ``population_size``, ``budget`` and ``random_state``, as in `Optimizer`.
    inertia : float, default=0.9
        Inertia of the average particle and those worse.
    min_inertia : float, default=0.4
        Inertia of the best particle.
    **kwargs
        Further arguments of `PSO`.

    References
    ----------
    Gearbox Fault Diagnosis Based on Optimized Stacked Denoising Auto Encoder and Kernel Extreme
    Learning Machine. Processes, 11(7), 1936, 2023. doi:10.3390/pr11071936.

    Examples
    --------
    >>> swarm = SAPSO(2, budget=300, random_state=0)
    >>> swarm.minimize(lambda x: ((x - 0.3) ** 2).sum(axis=1))[0].round(1)
    array([0.3, 0.3])
    """

    def __init__(
        self, *args: Any, inertia: float = 0.9, min_inertia: float = 0.4, **kwargs: Any
    ) -> None:
        super().__init__(*args, inertia=inertia, **kwargs)
        self.min_inertia = check_non_negative(min_inertia, "min_inertia")

    def _inertias(self) -> np.ndarray:
        finite = self.latest_fitness[np.isfinite(self.latest_fitness)]
        if not len(finite) or finite.mean() - finite.min() <= 1e-12 * abs(finite.mean()):
            return super()._inertias()
        share = (self.latest_fitness - finite.min()) / (finite.mean() - finite.min())
        return self.min_inertia + (self.inertia - self.min_inertia) * np.minimum(share, 1)


class QPSO(Optimizer):
    """Quantum-behaved PSO (Sun, Feng and Xu 2004).

    Each particle is redrawn round a point between its own best and the swarm's, with a
    spread that follows its distance from the mean best and contracts over the budget.

    Parameters
    ----------
    *args
        ``n_dims``, ``population_size``, ``budget`` and ``random_state``, as in `Optimizer`.
    contraction, min_contraction : float, default=1 and 0.5
        The spread over that distance, at the start and when the budget is spent.
    **kwargs
        Further arguments of `Optimizer`.

    Examples
    --------
    >>> swarm = QPSO(2, budget=300, random_state=0)
    >>> swarm.minimize(lambda x: ((x - 0.3) ** 2).sum(axis=1))[0].round(1)
    array([0.3, 0.3])
    """

    def __init__(
        self, *args: Any, contraction: float = 1.0, min_contraction: float = 0.5, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.contraction = check_positive(contraction, "contraction")
        self.min_contraction = check_positive(min_contraction, "min_contraction")
        self.particles = self.positions.copy()

    def _iterate(self) -> Moves:
        n_iterations = max(1, self.budget // len(self.positions) - 1)
        spent = min(1, self.iteration / n_iterations)
        contraction = self.contraction - (self.contraction - self.min_contraction) * spent
        mix = self.rng.random(self.positions.shape)
        attractors = mix * self.positions + (1 - mix) * self.best_position
        spread = contraction * np.abs(self.positions.mean(axis=0) - self.particles)
        self.particles = reflect(attractors + spread * self.rng.laplace(size=spread.shape))
        yield from self._try(self.particles)
