"""Each optimiser's move, against its formula, with every random draw fixed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import uniform
from sklearn.base import clone

from skgearfault import PNNClassifier
from skgearfault import model_selection as ms
from skgearfault.optimize import PSO, QPSO, SAPSO, SSA, PublishedSSA

U, Z, LAPLACE = 0.25, 0.3, -0.2
BESTS = np.array([[0.5, 0.4], [0.45, 0.6], [0.6, 0.55], [0.3, 0.5], [0.7, 0.35]])
FITNESS = np.array([1.0, 2, 3, 4, 10])


class Fixed:
    """Every uniform draw is U, every normal one Z, and every choice the first or as told."""

    def __init__(self, scouts=(0,)):
        self.scouts = np.array(scouts)

    def random(self, size=None):
        return U if size is None else np.full(size, U)

    def uniform(self, low, high, size):
        return np.full(size, low + U * (high - low))

    def normal(self, size):
        return np.full(size, Z)

    def laplace(self, size):
        return np.full(size, LAPLACE)

    def integers(self, high, size):
        return np.zeros(size, int)

    def choice(self, options, size, replace=True):
        return np.full(size, options[0]) if replace else self.scouts


def started(optimizer, rng=None, **state):
    optimizer.ask()
    optimizer.rng, optimizer.positions[:] = rng or Fixed(), BESTS
    vars(optimizer).update(state)
    optimizer._asked[:] = BESTS
    optimizer.tell(FITNESS)
    return optimizer


@pytest.mark.parametrize(
    ("swarm", "inertias"),
    [
        (PSO(2, 5, inertia=0.6, pull=(1.1, 0.7), max_speed=0.08, jitter=0.01), [0.6] * 5),
        (
            SAPSO(2, 5, inertia=0.8, min_inertia=0.2, pull=(1.1, 0.7), max_speed=0.08, jitter=0.01),
            [0.2, 0.4, 0.6, 0.8, 0.8],
        ),
    ],
)
def test_a_particle_keeps_some_velocity_and_feels_both_pulls(swarm, inertias):
    x, v = BESTS[::-1] + 0.02, np.tile([0.05, -0.03], (5, 1))
    started(swarm, particles=x.copy(), velocities=v.copy())
    wanted = np.c_[inertias] * v + 1.1 * U * (BESTS - x) + 0.7 * U * (BESTS[0] - x) + 0.01 * Z
    assert 0 < np.sum(np.abs(wanted) > 0.08) < 10
    assert_allclose(swarm.ask(), x + wanted.clip(-0.08, 0.08))


def test_a_quantum_particle_is_redrawn_round_its_attractor():
    x = BESTS[::-1] + 0.02
    swarm = started(QPSO(2, 5, budget=25, contraction=1.2, min_contraction=0.4), particles=x.copy())
    spread = (1.2 - 0.8 / 4) * np.abs(BESTS.mean(axis=0) - x)
    assert_allclose(swarm.ask(), U * BESTS + (1 - U) * BESTS[0] + LAPLACE * spread)


def sparrow_moves(kind, **options):
    """The three batches of one iteration, in which nobody improves."""
    roles = {"producer_share": 0.4, "scout_share": 0.4, "starving": 0.2}
    flock, batches = started(kind(2, 5, budget=26, **roles, **options), Fixed([0, 3])), []
    for _ in range(3):
        batches.append(flock.ask())
        flock.tell(np.full(len(batches[-1]), 99.0))
    return batches


DECAY = np.exp(-np.c_[[1, 2]] / ((1 - U) * 3))  # the budget allows three iterations


def test_sparrows_move_by_differences_between_members():
    producers, scroungers, scouts = sparrow_moves(SSA, least_step=0.05)
    assert_allclose(producers, BESTS[:2] + DECAY * Z * (BESTS[0] - BESTS[1]))
    assert_allclose(scroungers[:2], BESTS[0] + (2 * U - 1) * (abs(BESTS[2:4] - BESTS[0]) + 0.05))
    assert_allclose(scroungers[2], [U, BESTS[0, 1]])
    assert_allclose(scouts[0], BESTS[0] + (2 * U - 1) * abs(BESTS[0] - BESTS[4]))
    assert_allclose(scouts[1], BESTS[0] + Z * abs(BESTS[3] - BESTS[0]))
    assert_allclose(sparrow_moves(SSA, safety_threshold=0.2)[0], BESTS[:2] + 0.1 * Z)


def test_published_sparrows_follow_the_paper():
    box = {"bounds": [(-5, 5)] * 2}
    producers, scroungers, scouts = sparrow_moves(PublishedSSA, **box)
    assert_allclose(producers, DECAY * BESTS[:2])
    assert_allclose(scroungers[:2], BESTS[0] - abs(BESTS[2:4] - BESTS[0]).mean(1, keepdims=True))
    assert_allclose(scroungers[2], Z * np.exp((BESTS[4] - BESTS[4]) / 5**2))
    assert_allclose(scouts[0], BESTS[0] + (2 * U - 1) * abs(BESTS[0] - BESTS[4]) / (1 - 10))
    assert_allclose(scouts[1], BESTS[0] + Z * abs(BESTS[3] - BESTS[0]))
    assert_allclose(sparrow_moves(PublishedSSA, safety_threshold=0.2, **box)[0], BESTS[:2] + Z)


def test_a_starving_published_sparrow_flies_by_its_distance_from_the_worst():
    flock = started(PublishedSSA(2, 5, bounds=[(-5, 5)] * 2, starving=0.4))
    flock.tell([99.0])
    assert_allclose(flock.ask()[2], Z * np.exp((BESTS[4] - BESTS[3]) / 4**2))


SEARCHERS = [
    ms.SAPSOSearchCV,
    ms.PSOSearchCV,
    ms.QPSOSearchCV,
    ms.SSASearchCV,
    ms.PublishedSSASearchCV,
]
COMMON = ms.SwarmSearchCV._get_param_names()


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind in SEARCHERS for name in kind._get_param_names() if name not in COMMON],
)
def test_each_of_a_swarms_settings_survives_cloning_and_changes_its_path(kind, name, X, y):
    search = kind(PNNClassifier(), {"sigma": uniform(0.1, 3)}, n_iter=45, cv=2, random_state=0)
    changed = clone(clone(search).set_params(**{name: 0.35}))
    assert search.fit(X, y).cv_results_["params"] != changed.fit(X, y).cv_results_["params"]
    with pytest.raises(ValueError, match=name):
        changed.set_params(**{name: -1}).fit(X, y)
