"""What must hold in a fresh process, and across several."""

import ast
import os
import pickle
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numba
import numpy as np
import pytest
import soundfile
from distributed import Client, LocalCluster
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.stats import loguniform
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skgearfault as gf
from skgearfault import _jit
from skgearfault._blocks import count_threads
from skgearfault.feature_extraction import WaveletCNNTransformer

MODELS = Path(__file__).parent / "models" / "v1"
X = (
    np.random.default_rng(0).normal(size=(60, 1024))
    + np.sin(np.arange(1024)) * (np.arange(60) % 2)[:, None]
)
Y = np.arange(60) % 2


def python(script, *args):
    return subprocess.run(
        [sys.executable, "-c", script, *args], capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize("module", ["skgearfault", "skgearfault.cli"])
def test_importing_loads_nothing_heavy(module):
    loaded = python(f"import sys, {module}; print(*sys.modules)").decode().split()
    assert not {"torch", "numba", "matplotlib", "sklearn", "pandas"} & set(loaded)


def test_pickles_predict_alike_in_another_process_without_torch(tmp_path):
    models = [
        make_pipeline(gf.SDAETransformer(8, max_epochs=2), gf.KELMClassifier()),
        make_pipeline(
            gf.RLMDPermEntropyTransformer(2),
            gf.SSASearchCV(gf.PNNClassifier(), {"sigma": loguniform(0.1, 1)}, n_iter=3),
        ),
        make_pipeline(WaveletCNNTransformer(8, max_epochs=1), gf.KELMClassifierCV(2, gammas=2)),
        gf.GearFaultClassifier(),
    ]
    (tmp_path / "p").write_bytes(pickle.dumps(([model.fit(X, Y) for model in models], X)))
    script = (
        "import pickle, sys; models, X = pickle.load(open(sys.argv[1], 'rb'));"
        "chances = [m.predict_proba(X) for m in models];"
        "pickle.dump((chances, 'torch' in sys.modules), sys.stdout.buffer)"
    )
    chances, needed_torch = pickle.loads(python(script, tmp_path / "p"))
    assert_allclose(chances, [model.predict_proba(X) for model in models], atol=1e-9)
    assert not needed_torch


def test_kernels_compile_where_nothing_can_be_cached(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(lambda x: x)
    assert _jit.kernel()(lambda x: 1 / x)(0.0) == np.inf


def test_threads_keep_to_a_workers_share(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert [count_threads(n) for n in (None, 2, -1, -2, -9)] == [1, 2, 3, 2, 1]


class WorkerStopper:
    """Kills one worker once the second batch of a search is done."""

    def __init__(self, pid):
        self.pid = pid

    def setup(self, estimator, context): ...
    def teardown(self, estimator, context): ...
    def on_fit_task_begin(self, estimator, context): ...
    def on_fit_task_end(self, estimator, context):
        if context.task_name == "batch" and context.task_id == 1:
            os.kill(self.pid, 9)


def test_a_dask_cluster_gives_the_same_results_and_survives_a_lost_worker(tmp_path):
    pytest.importorskip("sklearn.callback")

    def search():
        space = {"kelmclassifier__C": loguniform(0.01, 10)}
        return gf.SAPSOSearchCV(
            make_pipeline(StandardScaler(), gf.KELMClassifier()),
            space,
            n_iter=40,
            cv=2,
            scoring="neg_log_loss",
            n_jobs=-1,
            random_state=0,
        )

    def work():
        verdicts = gf.workflows.diagnose(MODELS / "default.skops", files, n_jobs=-1)
        return [
            *cross_val_score(search().set_params(n_iter=5), X, Y, cv=2, n_jobs=-1),
            *(v.confidence for v in verdicts),
        ]

    files = [tmp_path / f"{k}.wav" for k in range(8)]
    for file, window in zip(files, np.load(MODELS / "simulated_windows.npy"), strict=True):
        soundfile.write(file, window[0], 4000, "FLOAT")
    with parallel_config("sequential"):
        expected, alone = work(), search().fit(X, Y)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client, parallel_config("dask"):
        assert_allclose(work(), expected, rtol=1e-6)
        stopper = WorkerStopper(next(iter(client.run(os.getpid).values())))
        survivor = search().set_callbacks(stopper).fit(X, Y)
        assert stopper.pid not in client.run(os.getpid).values()
    assert survivor.cv_results_["params"] == alone.cv_results_["params"]
    assert_allclose(survivor.convergence_, alone.convergence_)


def test_a_model_file_opens_without_torch():
    script = (
        "import sys, skgearfault as gf; gf.persistence.load_model(sys.argv[1]); print(*sys.modules)"
    )
    assert b" torch " not in python(script, MODELS / "sdae-kelm.skops")


def test_no_module_imports_the_private_name_of_another():
    root, reaching = Path(gf.__file__).parent, []
    for source in root.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("skgearfault"):
                owner = import_module(node.module)
                private = [name.name for name in node.names if re.match("_[^_]", name.name)]
                if not hasattr(owner, "__path__"):  # of a package, they are its modules
                    reaching += [(source.name, name) for name in private]
    assert reaching == []
