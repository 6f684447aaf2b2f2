import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgearfault.optimize import PSO, QPSO, SAPSO, SSA, PublishedSSA
from skgearfault.optimize._base import reflect

SHIFT = np.array([2.7, -1.3, 3.7, -2.8, 1.2])


def median_best(kind, shift):
    native = kind is PublishedSSA
    box = {"bounds": [(-5.12, 5.12)] * 5} if native else {}

    def sphere(points):
        return (((points if native else 10.24 * points - 5.12) - shift) ** 2).sum(axis=1)

    return np.median([kind(5, 30, 3300, seed, **box).minimize(sphere)[1] for seed in range(5)])


@pytest.mark.parametrize(
    ("kind", "bound"), [(PSO, 1e-6), (SAPSO, 1e-16), (QPSO, 1e-11), (SSA, 1e-13)]
)
@pytest.mark.parametrize("shift", [0, SHIFT])
def test_sphere_is_solved_wherever_it_lies(kind, bound, shift):
    assert median_best(kind, shift) < bound


def test_published_sparrows_favour_the_origin():
    assert median_best(PublishedSSA, 0) < 1e-25
    assert 1e-5 < median_best(PublishedSSA, SHIFT) < 0.1


@pytest.mark.parametrize("kind", [PSO, SAPSO, QPSO, SSA])
@given(
    seed=st.integers(0, 999),
    n=st.integers(2, 12),
    bad=st.sampled_from([np.nan, np.inf, -np.inf, 0.5]),
)
def test_candidates_stay_in_the_cube_and_the_best_is_kept(kind, seed, n, bad):
    optimizer = kind(3, n, random_state=seed, **({"inertia": 2} if issubclass(kind, PSO) else {}))
    rng, lowest = np.random.default_rng(seed), np.inf
    for _ in range(20):
        points = optimizer.ask()
        assert np.all((points >= 0) & (points <= 1))
        fitness = np.where(rng.random(len(points)) < 0.5, bad, rng.random(len(points)))
        optimizer.tell(fitness)
        lowest = fitness[np.isfinite(fitness)].min(initial=lowest)
    assert optimizer.best_fitness == lowest


def test_reflection():
    assert_allclose(reflect(np.array([-0.2, 0.3, 1.1, 2.4, -1.5])), [0.2, 0.3, 0.9, 0.4, 0.5])


def test_inertia_follows_fitness():
    swarm = SAPSO(1, 5)
    swarm.latest_fitness = np.array([0, 1, 2, 5, np.inf])
    assert_allclose(swarm._inertias(), [0.4, 0.65, 0.9, 0.9, 0.9])
    swarm.latest_fitness = np.ones(5)
    assert_allclose(swarm._inertias(), 0.9)


def test_sparrows_move_in_three_batches():
    flock, sizes = SSA(2, 10, random_state=0), []
    for _ in range(7):
        sizes.append(len(flock.ask()))
        flock.tell(np.zeros(sizes[-1]))
    assert sizes == [10, 2, 8, 1, 2, 8, 1]


def test_ask_repeats_until_told_and_tell_checks_its_length():
    swarm = PSO(2, random_state=0)
    assert_array_equal(swarm.ask(), swarm.ask())
    with pytest.raises(ValueError, match="one fitness for each row"):
        swarm.tell([1.0])


def test_a_particle_bounces_off_a_wall():
    swarm = PSO(1, 2, inertia=1)
    swarm.ask()
    swarm.positions[:], swarm.particles[:], swarm.velocities[:] = 0.95, 0.95, 0.15
    swarm.tell([np.nan, np.nan])
    assert_allclose([swarm.ask(), swarm.velocities], [[[0.9]] * 2, [[-0.15]] * 2])
