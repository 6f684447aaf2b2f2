"""scikit-learn's own checks, with no expected failures. The settings suit their short rows."""

import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks as checks

import skgearfault as gf
from skgearfault import feature_extraction as fe
from skgearfault import model_selection as ms

pytestmark = pytest.mark.filterwarnings("ignore:The patterns of order")

SMALL = {"n_iter": 4, "population_size": 3, "cv": 2, "error_score": "raise", "random_state": 0}
TRANSFORMERS = [
    gf.RLMDPermEntropyTransformer(order=2),
    fe.EMDPermEntropyTransformer(order=2),
    fe.DiscriminantTransformer(),
    fe.SeparationScaler(),
    fe.CappedPCA(2),
    fe.EMDPermEntropyTransformer(2, order=2, n_trials=2, random_state=0),
    gf.SDAETransformer((4, 3), max_epochs=2, random_state=0),
    fe.LogSpectrumTransformer(),
    fe.FFTTransformer(),
    fe.StatisticsTransformer(),
    fe.WaveformTransformer(),
    fe.WaveletCNNTransformer(2, max_epochs=1, random_state=0),
]
ESTIMATORS = [
    *TRANSFORMERS,
    fe.NoiseAugmenter(random_state=0),
    gf.GearFaultClassifier(random_state=0),
    gf.PNNClassifier(),
    gf.KELMClassifier(),
    gf.KELMClassifierCV(5, gammas=4),
    gf.ELMClassifier(random_state=0),
    gf.SSASearchCV(gf.PNNClassifier(), {"sigma": [0.1, 0.2, 0.3, 0.5, 0.7, 1.0]}, **SMALL),
    gf.SAPSOSearchCV(gf.KELMClassifier(), {"C": [1, 2, 3, 5, 7, 10]}, **SMALL),
    ms.QPSOSearchCV(gf.PNNClassifier(), {"sigma": [0.2, 0.5]}, **SMALL),
]


@checks.parametrize_with_checks(ESTIMATORS)
def test_common_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
        checks.check_get_feature_names_out_error,
    ],
)
def test_names_and_containers(transformer, check):
    check(type(transformer).__name__, clone(transformer))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_column_names_are_checked(estimator):
    checks.check_dataframe_column_names_consistency(type(estimator).__name__, clone(estimator))
