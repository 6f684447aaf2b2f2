import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.stats import f_oneway, randint
from sklearn import config_context
from sklearn.base import clone
from sklearn.covariance import ShrunkCovariance
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline

from skgearfault import PNNClassifier, SAPSOSearchCV, SDAETransformer, recipes
from skgearfault.feature_extraction import (
    CappedPCA,
    DiscriminantTransformer,
    NoiseAugmenter,
    SeparationScaler,
)
from skgearfault.model_selection import PSOSearchCV, PublishedSSASearchCV
from skgearfault.persistence import load_model, save_model

GROUPS = np.arange(72) // 6
Y = GROUPS % 2
X = np.random.default_rng(0).normal(size=(72, 1024)) + 2 * np.sin(
    np.outer(0.3 + 0.9 * Y, np.arange(1024))
)
TRAIN = GROUPS < 8


def quick(recipe):
    if "search" in recipe.named_steps:
        space = recipe["search"].set_params(n_iter=3, n_jobs=1).param_distributions
        space |= {key: randint(20, 22) for key in space if key.endswith("max_epochs")}
    return recipe


def fit(recipe):
    groups = {"search__groups": GROUPS[TRAIN]} if "search" in recipe.named_steps else {}
    return quick(recipe).fit(X[TRAIN], Y[TRAIN], **groups)


@pytest.mark.parametrize(
    "recipe",
    [
        recipes.make_rlmd_ssa_pnn(random_state=0),
        *(
            recipes.make_sapso_sdae_kelm(kind, random_state=0)
            for kind in (None, "log_spectrum", "fft", "features")
        ),
        recipes.make_pso_sdae_kelm(random_state=0),
        recipes.make_qpso_kelm(random_state=0),
        recipes.make_emd_bp(random_state=0),
        recipes.make_eemd_pnn(n_trials=1, random_state=0),
        recipes.make_cnn_ssa_elm(random_state=0).set_params(search__estimator__cnn__image_size=8),
    ],
)
def test_each_recipe_is_a_plain_pipeline_that_tells_two_tones_apart(recipe):
    assert type(recipe) is Pipeline
    accuracy = np.mean(fit(recipe).predict(X[~TRAIN]) == Y[~TRAIN])
    assert recipe.score(X[~TRAIN], Y[~TRAIN]) == accuracy > 0.8


def test_published_rlmd_pnn_has_one_entropy_per_component_and_a_searched_sigma():
    recipe = fit(recipes.make_rlmd_ssa_pnn(as_published=True, random_state=0))
    names = [f"pf{k + 1}_entropy" for k in range(recipe["features"].n_components_)]
    assert recipe["features"].get_feature_names_out().tolist() == names
    assert isinstance(recipe["search"], PublishedSSASearchCV)
    assert list(recipe["search"].best_params_) == ["pnn__sigma"]


def test_published_sdae_kelm_tunes_plain_descent_on_principal_components_by_rmse():
    recipe = fit(recipes.make_sapso_sdae_kelm(as_published=True, random_state=0))
    search, sdae = recipe["search"], recipe["search"].best_estimator_
    assert_array_equal(recipe["features"].transform(X), X)
    assert [type(step) for step in (recipe["pca"], search, sdae)] == [
        CappedPCA,
        SAPSOSearchCV,
        SDAETransformer,
    ]
    assert set(search.best_params_) == {
        "hidden_layer_sizes",
        "learning_rate",
        "noise_level",
        "max_epochs",
    }
    assert (sdae.optimizer, len(sdae.encoders_)) == ("sgd", 3)
    train, test = next(search.cv.split(X[TRAIN], Y[TRAIN], GROUPS[TRAIN]))
    reduced = recipe[:3].transform(X[TRAIN])
    rmse = -clone(sdae).fit(reduced[train]).score(reduced[test])
    assert search.cv_results_["split0_test_score"][search.best_index_] == pytest.approx(
        -rmse, rel=1e-4
    )
    assert isinstance(recipes.make_pso_sdae_kelm(as_published=True)["search"], PSOSearchCV)


def test_recipe_takes_routed_groups_inside_grid_search_and_cross_validation():
    recipe = recipes.make_rlmd_ssa_pnn(n_iter=3, random_state=0)
    with config_context(enable_metadata_routing=True):
        grid = GridSearchCV(
            recipe,
            {"features__order": [3, 4]},
            scoring="accuracy",  # in scikit-learn 1.8, routing breaks such a Pipeline's own score
            cv=GroupKFold(2),
            error_score="raise",
        )
        assert cross_val_score(grid, X, Y, cv=GroupKFold(3), params={"groups": GROUPS}).mean() > 0.8


def test_fitness_is_balanced_accuracy_with_a_tie_break():
    model, rows, labels = (
        PNNClassifier(1.0).fit([[0], [2]], ["a", "b"]),
        [[0], [0], [2], [2]],
        list("aaab"),
    )
    doubt = np.mean(1 - model.predict_proba(rows)[range(4), [0, 0, 0, 1]])
    assert recipes.HeldOutFitness()(model, rows, labels) == pytest.approx(
        (2 / 3 + 1) / 2 - doubt / 8
    )


@pytest.mark.filterwarnings("ignore::skgearfault.model_selection.SharedRecordingWarning")
@pytest.mark.parametrize("groups", [None, [0, 0, 1, 1], [0, 1, 2, 3]])
@pytest.mark.parametrize("as_published", [False, True])
def test_rlmd_pnn_learns_from_two_windows_of_each_class(as_published, groups):
    recipe = recipes.make_rlmd_ssa_pnn(as_published=as_published, n_iter=10, random_state=0)
    few = [0, 1, 6, 7]
    assert recipe.fit(X[few], Y[few], search__groups=groups).score(X[12:], Y[12:]) > 0.9


@pytest.mark.parametrize("n_features", [3, 40])
def test_discriminant_distances_between_class_means_are_mahalanobis(n_features):
    rng, labels = np.random.default_rng(0), np.arange(24) % 4
    rows = rng.normal(size=(24, n_features)) @ rng.normal(size=(n_features, n_features))
    means = np.array([rows[labels == c].mean(axis=0) for c in range(4)])
    precision = ShrunkCovariance(shrinkage=0.2).fit(rows - means[labels]).precision_
    projected = DiscriminantTransformer(0.2).fit(rows, labels).transform(means)
    assert projected.shape == (4, 3)
    assert_allclose(pdist(projected), pdist(means, "mahalanobis", VI=precision))


BOTH = [recipes.make_rlmd_ssa_pnn, recipes.make_sapso_sdae_kelm]


@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("make", BOTH)
def test_recipes_name_each_part_of_a_compound_fault(make, as_published):
    parts = np.c_[GROUPS % 2, GROUPS // 2 % 2]
    tones = np.sin(np.outer([0.4, 1.9], np.arange(1024)))
    windows = np.random.default_rng(0).normal(size=(72, 1024)) + 3 * parts @ tones
    recipe = quick(make(as_published=as_published, random_state=0))
    recipe.fit(windows[TRAIN], parts[TRAIN], search__groups=GROUPS[TRAIN])
    assert recipe.predict_proba(windows[~TRAIN]).shape == (24, 2)
    assert recipe.score(windows[~TRAIN], parts[~TRAIN]) > 0.8


@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("make", BOTH)
def test_routed_weights_silence_mislabelled_windows_and_survive_a_file(
    make, as_published, tmp_path
):
    wrong = np.arange(72) % 6 < 4
    save_model(quick(make(as_published=as_published, random_state=0)), tmp_path / "recipe")
    with config_context(enable_metadata_routing=True):
        recipe = load_model(tmp_path / "recipe")
        labels, weights = np.where(wrong, 1 - Y, Y), np.where(wrong, 0, 1.0)
        recipe.fit(X[TRAIN], labels[TRAIN], groups=GROUPS[TRAIN], sample_weight=weights[TRAIN])
    assert recipe.score(X[~TRAIN], Y[~TRAIN]) > 0.9


def test_fitness_takes_weights_as_repeats():
    model = PNNClassifier(1.0).fit([[0], [2]], ["a", "b"])
    rows, labels, counts = np.array([[0], [2], [2], [0]]), np.array(list("aabb")), [3, 1, 2, 0]
    assert recipes.HeldOutFitness()(model, rows, labels, counts) == pytest.approx(
        (3 / 4 + 1) / 2, abs=0.04
    )


def test_the_published_forms_keep_the_studys_components_and_their_networks_learn():
    windows = np.random.default_rng(0).normal(size=(200, 400))
    for kind, width in (("time", 112), ("fft", 78)):
        recipe = recipes.make_sapso_sdae_kelm(kind, as_published=True, random_state=0)
        scores = recipe[:3].fit_transform(windows)
        sdae = recipe["search"].estimator.set_params(learning_rate=0.6, noise_level=0.3)
        assert scores.shape[1] == width
        assert sdae.set_params(max_epochs=60).fit(scores).explained_variance_ratio_ > 0.3


def test_rlmd_recipe_trained_clean_holds_in_noise_because_of_its_noisy_copies():
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    phases = np.outer(0.2 + 0.03 * labels, np.arange(1024)) + rng.uniform(0, 6, (90, 1))
    clean = np.sin(phases) + 0.02 * (1 + labels[:, None]) * rng.normal(size=(90, 1024))
    noisy = clean[60:] + 0.7 * rng.normal(size=(30, 1024))
    scores = []
    for share in (1 / 3, 0):
        recipe = recipes.make_rlmd_ssa_pnn(n_iter=10, random_state=0).set_params(noise__share=share)
        recipe.fit(clean[:60], labels[:60], search__groups=np.arange(60))
        scores.append(recipe.score(noisy, labels[60:]))
    assert scores[0] > 0.9 > 0.7 > scores[1]


def test_noisy_copies_have_the_stated_ratio_and_spare_the_input_the_speed_and_test_windows():
    windows = np.stack([np.tile(np.sin(np.arange(20_000)), (12, 1)), np.full((12, 20_000), 30)], 1)
    given, labels = windows.copy(), np.arange(12) % 3
    augmenter = NoiseAugmenter(0.5, snr_db=(3, 3), speed_channel=-1, random_state=0)
    copies = augmenter.fit_transform(given, labels)
    changed = (copies != windows).any(axis=(1, 2))
    assert np.bincount(labels[changed]).tolist() == [2, 2, 2]
    for copy in copies[changed, 0]:
        signal_share = np.corrcoef(copy, windows[0, 0])[0, 1] ** 2
        assert 10 * np.log10(signal_share / (1 - signal_share)) == pytest.approx(3, abs=0.2)
    assert_array_equal(copies[:, 1], windows[:, 1])
    assert_array_equal(given, windows)
    assert_array_equal(augmenter.transform(given), windows)


def test_separation_is_the_correlation_ratio_of_an_analysis_of_variance():
    rng, labels = np.random.default_rng(0), np.arange(50) % 3
    rows = rng.normal(size=(50, 4)) + np.outer(labels, [0, 0.5, 1, 5]) + 100
    statistic = f_oneway(*(rows[labels == c] for c in range(3))).statistic
    expected = np.sqrt(2 * statistic / (2 * statistic + 47))
    assert_allclose(SeparationScaler().fit(rows, labels).separation_, expected)
