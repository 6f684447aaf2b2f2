"""The test of a class's name, against a plain implementation with explicit covariances."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skgearfault.diagnosis import _verification
from skgearfault.diagnosis._training_plan import plan_examples
from skgearfault.diagnosis._verification import FLOOR, fit_verification, score_verification

RNG = np.random.default_rng(0)
MEANS = 2 * RNG.normal(size=(5, 40))


def draw(classes):
    views = {"telling": MEANS[classes], "blank": 0 * MEANS[classes]}
    return {k: (v + RNG.normal(size=v.shape))[:, None].astype("f") for k, v in views.items()}


def prototypes_of(n_classes):
    classes = np.repeat(np.arange(n_classes), 12)
    targets = np.where(classes[:, None] == np.arange(n_classes), 1.0, -1.0)
    ones = np.ones(len(classes))
    examples = plan_examples(targets, ones, np.arange(len(ones)), ones.__getitem__, False)
    return replace(examples, views=draw(classes)).condense()


def plain_cosines(prototypes, rows, without=None):
    known, states = prototypes.views["telling"][:, 0].astype(float), prototypes.states
    means = np.array([known[states == state].mean(axis=0) for state in np.unique(states)])
    scatter = np.cov((known - means[states]).T, bias=True)
    root = np.linalg.cholesky(np.linalg.inv(scatter + FLOOR * np.trace(scatter) * np.eye(40)))
    centre = np.delete(means, [] if without is None else without, axis=0).mean(axis=0)
    rows, means = ((x - centre) @ root for x in (rows, means))
    return rows @ means.T / np.outer(*(np.linalg.norm(x, axis=1) for x in (rows, means)))


def test_likeness_is_the_whitened_cosine_and_an_untrained_class_fails_it():
    check = fit_verification(prototypes := prototypes_of(4))
    assert check["view"] == "telling"
    classes = np.repeat(np.arange(4), 25)
    scores = score_verification(check, views := draw(classes), classes)
    cosines = plain_cosines(prototypes, views["telling"][:, 0]) / check["usual"]
    expected = (cosines[np.arange(100), 3 - classes] - 1) / (1 - check["bar"])
    assert_allclose(scores, expected, atol=1e-3)
    assert np.mean(scores > -1) > 0.9
    assert score_verification(check, draw(np.full(100, 4)), classes).max() < -1


@pytest.mark.parametrize("state", [0, 3])
def test_leaving_a_state_out_in_closed_form_equals_centring_without_it(state):
    prototypes = prototypes_of(4)
    rows, every = prototypes.views["telling"][:, 0].astype(float), np.full(48, True)
    products = _verification._products(prototypes, every, every, (rows @ rows.T)[None])
    found = _verification._cosines_without_own(prototypes.states, *products)[0]
    own = prototypes.states == state
    expected = plain_cosines(prototypes, rows[own], without=state)
    expected[:, state] = -1
    assert_allclose(found[own], expected, atol=1e-6)


def test_two_classes_leave_nothing_to_test_a_name_against():
    assert fit_verification(prototypes_of(2)) is None


def test_blocks_of_single_recordings_set_a_lower_bar():
    prototypes = prototypes_of(4)
    assert (
        fit_verification(prototypes, from_blocks=True)["bar"] < fit_verification(prototypes)["bar"]
    )
