import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import csd, welch
from scipy.stats import randint
from sklearn import config_context
from sklearn.model_selection import GridSearchCV

from skgearfault._training import _stages
from skgearfault.feature_extraction import LogSpectrumTransformer
from skgearfault.recipes import make_sapso_sdae_kelm

GROUPS = np.arange(72) // 6
Y = GROUPS % 3 - 1


def two_sensors(seed=0):
    """White noise on both; the class sets only the delay between them."""
    rng = np.random.default_rng(seed)
    source = rng.normal(size=(72, 2048))
    delayed = [np.roll(row, 2 + label) for row, label in zip(source, Y, strict=True)]
    return np.stack([source, delayed], axis=1) + rng.normal(size=(72, 2, 2048))


def quick(**options):
    recipe = make_sapso_sdae_kelm(n_iter=3, n_jobs=1, random_state=0, **options)
    space = recipe["search"].param_distributions
    space |= {key: randint(2, 5) for key in space if key.endswith("max_epochs")}
    return recipe


def test_coherence_is_scipys_at_a_level_that_discounts_chance():
    X = two_sensors()[:3]
    X -= X.mean(axis=-1, keepdims=True)
    model = LogSpectrumTransformer(64, coherence=2).fit(X)
    features, names = model.transform(X), model.get_feature_names_out()
    options = {"nperseg": 64, "detrend": False, "return_onesided": False}
    expected = csd(X[:, 1], X[:, 0], **options)[1] / np.sqrt(welch(X, **options)[1].prod(axis=1))
    square = np.mean(np.abs(expected[:, 1:33]) ** 2, axis=1, keepdims=True)
    expected = 2 * expected[:, 1:33] * np.sqrt(square - 19 / 18 / 63) / square
    assert_allclose(features[:, :64], LogSpectrumTransformer(64).fit_transform(X))
    assert_allclose(features[:, 64:], np.c_[expected.real, expected.imag], atol=1e-9)
    assert (len(names), names[96]) == (128, "ch0_ch1_coherence_imag_1")


def test_unrelated_dead_or_single_channels_give_little_coherence():
    X = np.random.default_rng(0).normal(size=(20, 3, 4096)) * [[1], [1], [0]]
    model = LogSpectrumTransformer(256, coherence=1)
    parts = model.fit_transform(X).reshape(20, 7, 128)
    assert np.mean(parts[:, 3] ** 2 + parts[:, 5] ** 2) < 0.1
    assert not parts[:, [4, 6]].any()
    assert model.fit_transform(X[:, 0]).shape == (20, 128)


def test_recipe_hears_the_path_between_two_sensors_and_takes_minus_one_for_a_class():
    recipe = quick().fit(two_sensors(), Y, search__groups=GROUPS)
    assert recipe.score(two_sensors(seed=1), Y) > 0.95


@pytest.mark.parametrize("as_published", [False, True])
def test_recipe_takes_routed_groups_and_scores_as_one_by_one(as_published, monkeypatch):
    X, batches = two_sensors(), []
    train = _stages._train_batch
    monkeypatch.setattr(_stages, "CPU_WEIGHTS", 2**20)
    monkeypatch.setattr(_stages, "_train_batch", lambda *a: batches.append(len(a[3])) or train(*a))
    with config_context(enable_metadata_routing=True):
        recipe = quick(as_published=as_published).fit(X, Y, groups=GROUPS)
    search = recipe["search"]
    assert batches == [3] * search.n_splits_ + [1]  # the last is the refit
    grid = [{name: [value] for name, value in c.items()} for c in search.cv_results_["params"]]
    alone = GridSearchCV(search.estimator, grid, scoring=search.scoring, cv=search.cv, refit=False)
    rows = recipe[: list(recipe.named_steps).index("search")].fit_transform(X, Y)
    expected = alone.fit(rows, Y, groups=GROUPS).cv_results_["mean_test_score"]
    assert_allclose(search.cv_results_["mean_test_score"], expected, atol=1e-5)


def test_one_process_feeds_a_gpu():
    assert make_sapso_sdae_kelm(device="cuda")["search"].n_jobs is None


def test_cuda_benchmark_runs_on_any_device():
    script = Path(__file__).parents[1] / "benchmarks" / "cuda.py"
    command = [sys.executable, script, "--device", "cpu:0", "--scale", "0.01"]
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    rows = subprocess.check_output(command, text=True, env=environment).strip().splitlines()[2:]
    assert [row.split()[1] for row in rows] == ["SDAE-KELM", "2", "2", "KELM", "PNN"]
