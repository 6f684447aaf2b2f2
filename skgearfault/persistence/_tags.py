"""The names by which a model file knows classes and functions.

Ours go by a tag: the public name alone, whichever module or package holds it. Those of other
libraries go by the path they are imported from.
"""

import sys
from collections.abc import Collection
from functools import cache
from importlib import import_module
from inspect import isclass
from pkgutil import resolve_name
from typing import Any

from sklearn.base import BaseEstimator

from skgearfault.exceptions import ModelFileError

# Files hold these names, so the list only ever grows.
TRUSTED = """
    Baseline Channel Evaluation Model Wiring
    Bearing BearingOrders GearTrain Machine MountedBearing Planetary Sensor
    GearFaultClassifier HealthMonitor
    ELMClassifier KELMClassifier KELMClassifierCV PNNClassifier
    DiscriminantTransformer EMDPermEntropyTransformer EnvelopeOrderSpectrumTransformer
    FFTTransformer FaultEvidenceTransformer GearIndicatorTransformer LogSpectrumTransformer
    OrderSpectrumTransformer RLMDPermEntropyTransformer SDAETransformer StatisticsTransformer
    CappedPCA NoiseAugmenter SeparationScaler
    View ViewTransformer WaveformTransformer WaveletCNNTransformer
    PSOSearchCV PublishedSSASearchCV QPSOSearchCV SAPSOSearchCV SSASearchCV SwarmSearchCV
    ConditionSplit HeldOutFitness RecordingKFold
    center envelope log_spectrum multiscale_permutation_entropy permutation_entropy standardize
    window_statistics
""".split()  # noqa: SIM905
# Classes that only old files hold, with their modules.
_LEGACY = {
    "Format1Classifier": "skgearfault.persistence._format1_classifier",
    "Format1Model": "skgearfault.persistence._format1_model",
}

# The packages that a diagnosis imports anyway come first.
_PACKAGES = (
    "verdicts",
    "diagnosis",
    "datasets",
    "feature_extraction",
    "signal",
    "kinematics",
    "io",
    "classification",
    "model_selection",
    "recipes",
)


@cache
def find_tag(tag: str) -> Any:
    """Our class or function with this tag; None if there is none."""
    if tag in _LEGACY:
        return getattr(import_module(_LEGACY[tag]), tag)
    for name in _PACKAGES if tag in TRUSTED else ():
        if tag in (package := import_module(f"skgearfault.{name}")).__all__:
            return getattr(package, tag)
    return None


def name_of(item: Any) -> str:
    """The tag of a class or function, or else its shortest import path."""
    if find_tag(name := item.__name__) is item:
        return name
    parts = item.__module__.split(".")
    for depth in range(2, len(parts)):
        module = ".".join(parts[:depth])
        if getattr(sys.modules.get(module), name, None) is item:
            return f"{module}.{name}"
    return f"{item.__module__}.{item.__qualname__}"


def needs_trust(name: str) -> bool:
    """Whether a name is neither a tag nor a public estimator or splitter of scikit-learn."""
    module, _, last = name.rpartition(".")
    if not module:
        return False
    library, _, package = module.partition(".")
    if library != "sklearn" or package not in import_module("sklearn").__all__:
        return True
    found = getattr(import_module(module), last, None)
    return not (isclass(found) and is_plain(found))


def is_plain(cls: type) -> bool:
    """Whether a class is an estimator or a splitter, whose attributes are all its state."""
    return issubclass(cls, BaseEstimator) or hasattr(cls, "get_n_splits")


def resolve(name: str, trusted: Collection[str]) -> Any:
    """The class or function that `name_of` gave this name. Nothing untrusted is imported."""
    if "." not in name:
        if (found := find_tag(name)) is None:
            raise ModelFileError(f"It is damaged: this release knows no tag {name!r}.")
        return found
    if name not in trusted and needs_trust(name):
        raise ModelFileError(f"It is damaged: it holds {name} without declaring so.")
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ModelFileError(
            f"It needs {name}, which cannot be imported. A class or function of your own must "
            "stand at the top level of a module on the Python path."
        ) from error
