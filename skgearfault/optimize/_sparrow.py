"""The sparrow search algorithm."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skgearfault._validation import check_share
from skgearfault.optimize._base import Moves, Optimizer, reflect


class SSA(Optimizer):
    """Sparrow search (Xue and Shen 2020), in a form that favours no point of the cube.

    Each iteration has three batches. The best fifth, the producers, search on their own;
    the scroungers gather round the best producer; a random tenth, the scouts, jump near the
    best position, or away from the worst if they hold it. The published rules pull towards
    the origin (see `PublishedSSA`); these use only differences between members.

    Parameters
    ----------
    *args
        ``n_dims``, ``population_size``, ``budget`` and ``random_state``, as in `Optimizer`.
    producer_share, scout_share : float, default=0.2 and 0.1
        The shares of the flock in these roles. Each has at least one member.
    safety_threshold : float, default=0.8
        The chance that an iteration raises no alarm, at which producers take a blind step.
    starving : float, default=0.5
        Scroungers in this worst share of the flock redraw one coordinate of the best producer.
    least_step : float, default=0
        Added to the reach of the other scroungers. It keeps a small flock from collapsing
        early, at the price of the last digits.
    **kwargs
        Further arguments of `Optimizer`.

    Examples
    --------
    >>> swarm = SSA(2, budget=300, random_state=0)
    >>> swarm.minimize(lambda x: ((x - 0.3) ** 2).sum(axis=1))[0].round(1)
    array([0.3, 0.3])
    """

    def __init__(
        self,
        *args: Any,
        producer_share: float = 0.2,
        scout_share: float = 0.1,
        safety_threshold: float = 0.8,
        starving: float = 0.5,
        least_step: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        n = len(self.positions)
        self.n_producers = max(1, int(check_share(producer_share, "producer_share") * n + 0.5))
        self.n_scouts = max(1, int(check_share(scout_share, "scout_share") * n + 0.5))
        self.safety_threshold = check_share(safety_threshold, "safety_threshold")
        self.last_fed_rank = (1 - check_share(starving, "starving")) * n
        self.least_step = least_step

    def _iterate(self) -> Moves:
        n, n_producers, n_scouts = len(self.positions), self.n_producers, self.n_scouts
        ranked = self.fitness.argsort(kind="stable")
        ranks = np.arange(1, n + 1)[:, None]
        self._worst = self.positions[ranked[-1]].copy()
        self._worst_fitness = self.fitness[ranked[-1]]

        producers = ranked[:n_producers]
        n_iterations = max(1, (self.budget - n) // (n + n_scouts))
        decay = np.exp(
            -ranks[:n_producers] / (1 - self.rng.random((n_producers, 1))) / n_iterations
        )
        safe = self.rng.random() < self.safety_threshold
        yield from self._try(self._produce(self.positions[producers], decay, safe), producers)

        scroungers = ranked[n_producers:]
        leader = self.positions[producers[self.fitness[producers].argmin()]]
        moved = self._scrounge(self.positions[scroungers], ranks[n_producers:], leader)
        if len(scroungers):
            yield from self._try(moved, scroungers)

        scouts = self.rng.choice(n, n_scouts, replace=False)
        own, best = self.positions[scouts], self.best_position
        near_best = best + self.rng.normal(size=own.shape) * np.abs(own - best)
        behind = self.fitness[scouts, None] > self.best_fitness
        moved = np.where(behind, near_best, self._flee(own, self.fitness[scouts, None]))
        yield from self._try(self._confine(moved, own), scouts)

    def _produce(self, own: np.ndarray, decay: np.ndarray, safe: bool) -> np.ndarray:
        noise = self.rng.normal(size=own.shape)
        if not safe:
            return reflect(own + 0.1 * noise)
        pairs = self.rng.random((len(own), len(self.positions))).argsort(axis=1)[:, :2]
        first, second = self.positions[pairs.T]
        return reflect(own + decay * noise * (first - second))

    def _scrounge(self, own: np.ndarray, ranks: np.ndarray, leader: np.ndarray) -> np.ndarray:
        reach = np.abs(own - leader) + self.least_step
        following = leader + self.rng.uniform(-1, 1, own.shape) * reach
        starving = np.tile(leader, (len(own), 1))
        redrawn = self.rng.integers(own.shape[1], size=len(own))
        starving[np.arange(len(own)), redrawn] = self.rng.random(len(own))
        return reflect(np.where(ranks > self.last_fed_rank, starving, following))

    def _flee(self, own: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        return own + self.rng.uniform(-1, 1, own.shape) * np.abs(own - self._worst)

    def _confine(self, moved: np.ndarray, own: np.ndarray) -> np.ndarray:
        return reflect(moved)


class PublishedSSA(SSA):
    """Sparrow search with the rules of Xue and Shen (2020), in the problem's own coordinates.

    Two of its rules shrink positions towards zero, so it excels when the optimum lies there
    and is weak otherwise.

    Parameters
    ----------
    *args
        ``n_dims``, ``population_size``, ``budget`` and ``random_state``, as in `Optimizer`.
    bounds : array-like of shape (n_dims, 2)
        Finite lowest and highest value of each coordinate. Positions are clipped to them.
    **kwargs
        Further arguments of `SSA`.

    Examples
    --------
    >>> swarm = PublishedSSA(2, budget=300, bounds=[[-1, 1], [0, 5]], random_state=0)
    >>> swarm.minimize(lambda x: ((x - 0.3) ** 2).sum(axis=1))[0].round(1)
    array([0.3, 0.3])
    """

    def __init__(self, *args: Any, bounds: ArrayLike, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        box = np.asarray(bounds, dtype=float)
        if box.shape != (self.positions.shape[1], 2) or not (
            np.isfinite(box).all() and (box[:, 0] <= box[:, 1]).all()
        ):
            raise ValueError(
                "The published sparrow search needs a finite (low, high) for each dimension, "
                f"got {box.tolist()}."
            )
        self.low, self.high = box.T
        self.positions = self.low + self.positions * (self.high - self.low)

    def _produce(self, own: np.ndarray, decay: np.ndarray, safe: bool) -> np.ndarray:
        return self._confine(decay * own if safe else own + self.rng.normal(size=decay.shape), own)

    def _scrounge(self, own: np.ndarray, ranks: np.ndarray, leader: np.ndarray) -> np.ndarray:
        signs = self.rng.choice([-1, 1], own.shape)
        following = leader + (signs * np.abs(own - leader)).mean(axis=1, keepdims=True)
        exponent = np.minimum((self._worst - own) / ranks**2, 50)
        starving = self.rng.normal(size=ranks.shape) * np.exp(exponent)
        return self._confine(np.where(ranks > self.last_fed_rank, starving, following), own)

    def _flee(self, own: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        step = self.rng.uniform(-1, 1, fitness.shape) * np.abs(own - self._worst)
        with np.errstate(all="ignore"):  # infinite fitness gives NaN, which _confine undoes
            return own + step / (fitness - self._worst_fitness + 1e-50)

    def _confine(self, moved: np.ndarray, own: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(moved), own, moved).clip(self.low, self.high)
