"""Any estimator in a model file: ours, scikit-learn's, and a user's own."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from numpy.testing import assert_array_equal, assert_equal
from scipy.stats import loguniform, randint, rv_discrete
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import skgearfault as gf
from skgearfault.exceptions import ModelFileError, UntrustedTypeError
from skgearfault.persistence import TRUSTED, load_model, save_model
from skgearfault.signal import log_spectrum

Y = np.array(["a", "b"])[np.arange(24) % 2]
X = np.random.default_rng(0).normal(size=(24, 256)) + np.sin(np.arange(256)) * (Y == "a")[:, None]
OWN = """
from sklearn.base import BaseEstimator, TransformerMixin

class Halver(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.share_ = 0.5
        return self

    def transform(self, X):
        return self.share_ * X
"""


def reopened(item, folder, **options):
    save_model(item, folder / "m", overwrite=True)
    return load_model(folder / "m", **options)


@given(
    st.recursive(
        st.none()
        | st.floats()
        | st.integers()
        | st.text()
        | npst.arrays(
            npst.scalar_dtypes() | npst.unicode_string_dtypes(), npst.array_shapes(max_side=2)
        ),
        lambda inner: (
            st.lists(inner)
            | st.tuples(inner)
            | st.dictionaries(st.sampled_from(["array", "dict", 1, (2, "x")]), inner)
        ),
        max_leaves=6,
    )
)
def test_plain_data_comes_back_as_it_was(tmp_path_factory, item):
    assert repr(reopened(item, tmp_path_factory.getbasetemp())) == repr(item)


def test_every_estimator_of_ours_has_a_tag_and_every_tag_a_meaning(tmp_path):
    names = "classification datasets diagnosis feature_extraction io kinematics model_selection"
    packages = [getattr(gf, name) for name in f"{names} recipes signal verdicts".split()]
    public = {name: getattr(package, name) for package in packages for name in package.__all__}
    estimators = {
        k for k, v in public.items() if isinstance(v, type) and issubclass(v, BaseEstimator)
    }
    assert estimators - set(TRUSTED) == {"WindowTransformer"}  # a base
    items = [public[tag] for tag in TRUSTED]
    assert reopened(items, tmp_path) == items


def test_tables_come_back(tmp_path):
    table = pd.DataFrame({"part": ["a", "b"], "height": [1.5, np.inf]}, index=[3, 4])
    pd.testing.assert_frame_equal(reopened(table, tmp_path), table)
    pd.testing.assert_series_equal(reopened(table["height"], tmp_path), table["height"])


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FunctionTransformer(log_spectrum), StandardScaler(), SVC()),
        VotingClassifier([("k", gf.KELMClassifier()), ("l", LogisticRegression())]),
        CalibratedClassifierCV(gf.ELMClassifier(random_state=0), cv=2),
        GridSearchCV(
            gf.KELMClassifier(), {"C": [1, 2]}, cv=2, scoring=["accuracy"], refit="accuracy"
        ),
        gf.SSASearchCV(gf.PNNClassifier(), {"sigma": loguniform(1, 9)}, n_iter=3, cv=2),
        gf.SAPSOSearchCV(
            gf.KELMClassifier(),
            {"C": randint(1, 9), "gamma": rv_discrete(values=([0.01, 0.02], [0.5, 0.5]))},
            n_iter=3,
            cv=list(GroupKFold(2).split(X, Y, np.arange(24) // 4)),
        ),
        gf.recipes.make_rlmd_ssa_pnn(n_iter=2, random_state=0),
        gf.recipes.make_sapso_sdae_kelm(n_iter=1, n_jobs=None, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore")
def test_compositions_need_no_trust_and_name_none_of_our_modules(model, tmp_path):
    again = reopened(model.fit(X, Y), tmp_path)
    assert_array_equal(again.predict(-X), model.predict(-X))
    assert again.score(X, Y) == model.score(X, Y)
    assert_equal(getattr(again, "best_params_", None), getattr(model, "best_params_", None))
    with ZipFile(tmp_path / "m") as members:
        assert not any(b"skgearfault." in members.read(name) for name in members.namelist())
    assert again.fit(X, Y).predict(X).shape == Y.shape


def test_a_foreign_class_must_be_named_as_trusted(tmp_path, monkeypatch):
    (tmp_path / "own_steps.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    from own_steps import Halver

    model = make_pipeline(Halver(), RandomForestClassifier(3, random_state=0)).fit(X, Y)
    save_model(model, path := tmp_path / "m")
    monkeypatch.delitem(sys.modules, "own_steps")
    with pytest.raises(UntrustedTypeError, match=r"own_steps\.Halver.*--trust"):
        load_model(path)
    assert "own_steps" not in sys.modules
    with ZipFile(path) as members:
        description = json.loads(members.read("skgearfault.json"))
    others = set(description["needs_trust"]) - {"own_steps.Halver"}
    for name in (Halver, "own_steps:Halver"):
        again = load_model(path, trusted=[name, *others])
        assert_array_equal(again.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    "node",
    [
        {"name": "os.getcwd"},
        {"name": "load_folder"},
        {"name": "sklearn.datasets.load_iris"},
        {"object": "pathlib.Path", "state": {}},
        {"distribution": ["describe", [], {"dict": {}}]},
    ],
    ids=str,
)
def test_a_file_cannot_bring_in_what_it_does_not_declare(node, tmp_path):
    with ZipFile(tmp_path / "m", "w") as members:
        description = {"format_version": 2, "needs_trust": [], "model": node}
        members.writestr("skgearfault.json", json.dumps(description))
    with pytest.raises(ModelFileError, match="damaged"):
        load_model(tmp_path / "m")


def test_a_file_opens_after_every_private_module_has_moved(tmp_path):
    old = Path(__file__).parent / "models" / "v1-tacho"
    for method in ("default", "rlmd-pnn", "sdae-kelm"):
        save_model(load_model(old / f"{method}.skops"), tmp_path / f"{method}.skops")
    copy = tmp_path / "skgearfault"
    shutil.copytree(Path(gf.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    moving = [path for path in copy.glob("*/_[a-z]*.py") if "\nclass " in path.read_text("utf-8")]
    for path in moving:
        path.rename(path.with_stem(f"_moved{path.stem}"))
    for source in [*copy.rglob("*.py"), *copy.rglob("*.pyi")]:
        text = source.read_text("utf-8")
        for path in moving:
            here = r"|from \." * (source.parent == path.parent)
            where = rf"(skgearfault\.{path.parent.name}(?:\.| import ){here})"
            text = re.sub(rf"{where}{path.stem}\b", rf"\1_moved{path.stem}", text)
        source.write_text(text, "utf-8")
    script = (
        "import json, sys, numpy as np, skgearfault as gf;"
        "assert '_moved' in gf.KELMClassifier.__module__;"
        "models = [gf.persistence.load_model(m + '.skops') for m in sys.argv[2:]];"
        "print(json.dumps([m.assess(np.load(sys.argv[1]))[0].tolist() for m in models[::2]]))"
    )
    expected = json.loads((old / "probabilities.json").read_text())
    command = [sys.executable, "-c", script, old / "simulated_windows.npy", *expected]
    found = json.loads(
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert np.allclose(found, [both[0] for both in expected.values()][::2], atol=1e-4)
