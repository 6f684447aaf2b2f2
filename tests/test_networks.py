import gc
import pickle
import weakref
from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from skorch import callbacks

from skgearfault import KELMClassifier, SDAETransformer
from skgearfault._training import _autoencoder, _cnn, _descent, _net, _stages
from skgearfault._training._stack import Stack
from skgearfault.feature_extraction import WaveletCNNTransformer
from skgearfault.feature_extraction._sdae_training import class_numbers, weighted_targets
from skgearfault.signal import wavelet_image

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]


def stage(**changes):
    usual = {"activation": "logistic", "corruption": "masking", "optimizer": "adam"}
    usual["linear_output"] = False
    rest = {"batch_size": 16, "pretrain": True, "fine_tune": True, "callbacks": [], "device": "cpu"}
    return _autoencoder.Settings(**usual | rest | changes)


def low_rank(n, seed=0):
    rng = np.random.default_rng(seed)
    return np.tanh(rng.normal(size=(n, 3)) @ rng.normal(size=(3, 24)))


def weights(model):
    return np.concatenate([layer.ravel() for layer in model.encoders_ + model.decoders_])


class Watch(callbacks.Callback):
    """Keeps each stage's history."""

    def __init__(self):
        self.histories = []

    def on_train_end(self, net, **kwargs):
        self.histories.append(net.history)


@pytest.mark.parametrize(("name", "kind"), [("adam", torch.optim.Adam), ("sgd", torch.optim.SGD)])
@pytest.mark.parametrize(
    ("activation", "linear_output", "n_classes"),
    [("logistic", False, 0), ("tanh", False, 3), ("tanh", True, 0), ("relu", True, 3)],
)
@pytest.mark.parametrize("device", DEVICES)
def test_closed_form_training_equals_autograd(
    name, kind, activation, linear_output, n_classes, device, monkeypatch
):
    monkeypatch.setattr(_autoencoder, "measure_strides", lambda stack, *_: stack.movable())
    rng = np.random.default_rng(0)
    X, layers = rng.random((40, 6)), [rng.normal(size=s) for s in [(5, 7), (3, 6), (5, 4), (6, 6)]]
    if activation == "relu":  # which does not bound what large weights make
        layers = [0.5 * layer for layer in layers]
    targets = np.eye(4)[np.arange(40) % 4, :n_classes]  # every fourth row has no label
    row_weights = rng.uniform(0.5, 1.5, 40) if linear_output else np.ones(40)
    stack = Stack([layers], activation, linear_output, n_classes, torch.device(device))
    (losses,) = _autoencoder.train_stage(
        stack,
        stack.lay_out(X),
        _autoencoder.Supervision(targets, row_weights, np.zeros(40, bool)),
        [_autoencoder.Member((5, 3), 0.0, 0.01, 3, 0.7)],
        stage(optimizer=name, activation=activation, linear_output=linear_output),
        seed=1,
    )
    unit = {"logistic": torch.sigmoid, "tanh": torch.tanh, "relu": torch.relu}[activation]
    theirs = [torch.tensor(layer, requires_grad=True) for layer in layers]
    head = torch.zeros(n_classes, 4, dtype=torch.float64, requires_grad=True)
    optimizer = kind([*theirs, head], lr=0.01)
    for epoch in (1, 2, 3):
        total = 0
        for rows in np.split(np.random.default_rng([1, epoch]).permutation(40), [16, 32]):
            outputs = [torch.tensor(X[rows])]
            for layer in theirs:
                linear = outputs[-1] @ layer[:, :-1].T + layer[:, -1]
                outputs.append(linear if linear_output and layer is theirs[-1] else unit(linear))
            errors = ((outputs[-1] - outputs[0]) ** 2).sum(axis=1)
            loss = (errors * torch.tensor(row_weights[rows])).mean() / 2
            if n_classes:
                logits, labels = outputs[2] @ head[:, :-1].T + head[:, -1], torch.tensor(rows % 4)
                surprise = torch.nn.CrossEntropyLoss(ignore_index=3, reduction="sum")
                loss = loss + 0.7 * surprise(logits, labels) / len(rows)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() * len(rows) / 40
    assert losses[-1] == pytest.approx(total, rel=1e-4)
    for ours, layer in zip(stack.networks()[0], theirs, strict=True):
        assert_allclose(ours, layer.detach(), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "activation", "shares", "deviation"),
    [
        ("masking", "tanh", [0, 0.2, 0], 0.2),
        ("masking", "logistic", [0, 0, 0], 0),
        ("salt_and_pepper", "logistic", [0, 0.1, 0.1], 0.05**0.5),
        ("salt_and_pepper", "tanh", [0.1, 0, 0.1], 0.24**0.5),
        ("gaussian", "logistic", [0, 0, 0], 0.2),
    ],
)
def test_corruption_has_the_stated_distribution(kind, activation, shares, deviation):
    rows, settings = torch.full((1, 300, 320), 0.5), stage(corruption=kind, activation=activation)
    feed = _autoencoder.Feed(
        rows, rows[..., :0], np.ones(300), torch.full((1, 1, 320), 0.2), settings
    )
    feed.draw([0])
    feed.fill()
    noisy = feed.whole.noisy.numpy()
    assert_allclose([np.mean(noisy == end) for end in (-1, 0, 1)], shares, atol=0.005)
    assert noisy.std() == pytest.approx(deviation, abs=0.005)


candidates = st.fixed_dictionaries(
    {
        "hidden_layer_sizes": st.lists(st.integers(1, 40), min_size=2, max_size=2).map(tuple),
        # Without noise the start can be the optimum, where Adam magnifies rounding.
        "noise_level": st.floats(0.05, 0.5),
        "learning_rate": st.floats(1e-3, 1e-2),
        "max_epochs": st.integers(1, 4),
        "label_weight": st.floats(0, 2),
    }
)


@pytest.mark.parametrize("device", DEVICES)
@settings(max_examples=15, deadline=None)
@given(
    swarm=st.lists(candidates, min_size=2, max_size=4),
    activation=st.sampled_from(["logistic", "tanh", "relu"]),
    scaling=st.sampled_from(["robust", "column"]),
    corruption=st.sampled_from(["masking", "gaussian", "salt_and_pepper"]),
    optimizer=st.sampled_from(["adam", "sgd"]),
    fine_tune=st.sampled_from([False, True, "supervised"]),
)
def test_a_swarm_trained_as_one_network_equals_its_members_trained_alone(device, swarm, **common):
    X, y = low_rank(50), np.arange(50) % 4 - 1
    model = SDAETransformer(random_state=0, **common)
    together = clone(model).set_params(device=device).fit_candidates(swarm, X, y)
    for candidate, batched in zip(swarm, together, strict=True):
        alone = clone(model).set_params(**candidate).fit(X, y)
        assert batched.get_params() == alone.get_params() | {"device": device}
        assert_allclose(batched.transform(X), alone.transform(X), atol=1e-3)
        for name, curve in alone.loss_curves_.items():
            assert_allclose(batched.loss_curves_[name], curve, rtol=1e-3, atol=1e-6)


def test_only_like_candidates_share_a_batch_and_an_overflow_stays_alone(monkeypatch):
    batches, train = [], _stages._train_batch
    monkeypatch.setattr(_stages, "_train_batch", lambda *a: batches.append(len(a[3])) or train(*a))
    X, model = low_rank(50), SDAETransformer(4, max_epochs=2, random_state=0)
    swarm = [
        {},
        {"hidden_layer_sizes": 9},
        {"learning_rate": 1e300},
        {"hidden_layer_sizes": (4, 3)},
        {"scaling": "shared"},
        {"early_stopping": True},
    ]
    fitted = model.fit_candidates(swarm, X)
    assert batches == [3, 1, 1]
    assert [k for k, one in enumerate(fitted) if one is None] == [2, 5]
    for k in (0, 1, 3, 4):
        alone = clone(model).set_params(**swarm[k]).fit(X)
        assert_allclose(fitted[k].transform(X), alone.transform(X), atol=1e-4)


class Tape(torch.overrides.TorchFunctionMode):
    """Stands for a CUDA graph: after the first call, no Python of the work runs again."""

    def __init__(self, work, device):
        super().__init__()
        self.work, self.operations = work, []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        assert function.__name__ not in ("item", "tolist", "numpy", "__bool__", "__float__")
        self.operations.append((function, args, kwargs or {}, result))
        return result

    def __call__(self):
        if not self.operations:
            with self:
                return self.work()
        for function, args, kwargs, result in self.operations:
            if isinstance(result, torch.Tensor):
                result.copy_(function(*args, **kwargs))


def test_an_epoch_can_be_replayed_from_its_recorded_operations(monkeypatch):
    X, y = low_rank(50), np.arange(50) % 3
    model = SDAETransformer((8, 4), fine_tune="supervised", random_state=0)
    swarm = [{"max_epochs": 2}, {"max_epochs": 4, "noise_level": 0.3}]
    expected = model.fit_candidates(swarm, X, y)
    monkeypatch.setattr(_autoencoder, "replayed", Tape)
    for replay, plain in zip(model.fit_candidates(swarm, X, y), expected, strict=True):
        assert_array_equal(weights(replay), weights(plain))


def test_captures_share_a_stream_take_turns_and_leave_no_graph_to_the_collector(monkeypatch):
    streams, graphs, events = [], weakref.WeakSet(), []

    class Graph:
        def replay(self):
            assert _net._GRAPH_LOCK.locked()
            events.append("replay")

        def __del__(self):  # which frees the workspace that another thread's graph would use
            events.append("freed in turn" if _net._GRAPH_LOCK.locked() else "freed out of turn")

    @contextmanager
    def capture(graph, stream, capture_error_mode):
        assert _net._GRAPH_LOCK.locked()
        assert not graphs  # collecting an earlier one now would spoil this capture
        graphs.add(graph)
        streams.append(stream)
        events.append("capture")
        yield

    fakes = {"CUDAGraph": Graph, "graph": capture, "device": nullcontext, "stream": nullcontext}
    fakes |= {"Stream": lambda index: Mock(), "current_stream": Mock, "current_device": lambda: 0}
    for name, fake in fakes.items():
        monkeypatch.setattr(torch.cuda, name, fake)
    monkeypatch.setattr(
        _autoencoder, "replayed", lambda work, _: _net.replayed(work, torch.device("cuda"))
    )
    monkeypatch.setattr(_autoencoder, "graph_turn", lambda _: _net.graph_turn(torch.device("cuda")))
    _net._side_stream.cache_clear()
    gc.disable()
    try:
        SDAETransformer(4, max_epochs=3, random_state=0).fit(low_rank(20))
    finally:
        gc.enable()
        _net._side_stream.cache_clear()
    assert events == ["capture", "replay", "replay", "freed in turn"] * 2
    assert streams[0] is streams[1]


def faint_classes(n):
    """One quiet column holds the class; the loud ones are of no use."""
    y = np.arange(n) % 2
    return np.c_[low_rank(n), 0.5 * y], y


@pytest.mark.parametrize("share", [1, 0.2])
def test_supervised_fine_tuning_keeps_what_reconstruction_drops(share):
    X, y = faint_classes(400)
    given = np.where(np.arange(300) < 300 * share, y[:300], -1)
    model = SDAETransformer(3, scaling="shared", label_weight=5, max_epochs=50, random_state=0)
    scores = []
    for fine_tune in (True, "supervised"):
        codes = model.set_params(fine_tune=fine_tune).fit(X[:300], given).transform(X)
        scores.append(KELMClassifier(1).fit(codes[:300], y[:300]).score(codes[300:], y[300:]))
    assert scores[0] < 0.7 < 0.85 < scores[1]
    assert np.mean((model.inverse_transform(codes) - X) ** 2) < X.var(axis=0).mean()


def test_pretraining_learns_from_unlabelled_rows_and_labels_are_ignored_unless_asked_for():
    X, y = low_rank(60), np.where(np.arange(60) < 10, np.arange(60) % 2, -1)
    model = SDAETransformer(4, max_epochs=3, random_state=0)
    blind = clone(model).fit(X)
    assert_array_equal(weights(model.fit(X, X[:, 0])), weights(blind))
    model.set_params(fine_tune="supervised").fit(X, y)
    assert_array_equal(model.loss_curves_["layer 1"], blind.loss_curves_["layer 1"])
    assert list(model.set_params(pretrain=False).fit(X, y).loss_curves_) == ["fine-tuning"]
    with pytest.raises(ValueError, match="requires y"):
        model.fit(X)
    with pytest.raises(ValueError, match="Every label is -1"):
        model.fit(X, np.full(60, -1))
    with pytest.raises(ValueError, match="nothing would be trained"):
        model.set_params(fine_tune=False).fit(X)


@pytest.mark.parametrize(
    ("y", "marker", "expected"),
    [
        ([0, 1, 1, -1], -1, [[2, 0], [0, 1], [0, 1], [0, 0]]),
        (["a", "b", "b", -1], -1, [[2, 0], [0, 1], [0, 1], [0, 0]]),
        (np.array(["a", "b", "b", -1], object), -1, [[2, 0], [0, 1], [0, 1], [0, 0]]),
        ([-1, 1, 1, -1], -1, [[1, 0], [0, 1], [0, 1], [1, 0]]),
        ([-1, 0, 1], None, np.eye(3)),
    ],
)
def test_minus_one_marks_no_label_unless_it_is_a_class(y, marker, expected):
    ones = np.ones(len(y))
    assert_allclose(weighted_targets(class_numbers(np.asarray(y), ones, marker), ones), expected)


def test_supervised_form_passes_the_estimator_checks():
    check_estimator(
        SDAETransformer(3, activation="tanh", fine_tune="supervised", max_epochs=1, random_state=0),
        on_skip=None,
    )


def test_callbacks_see_the_same_training_and_leave_nothing_behind(capsys):
    X, watch = low_rank(70), Watch()
    plain = SDAETransformer(6, max_epochs=3, random_state=0)
    given = [
        ("watch", watch),
        callbacks.ProgressBar(),
        callbacks.LRScheduler("StepLR", step_size=9),
    ]
    model = clone(plain).set_params(callbacks=given).fit(X)
    assert_array_equal(weights(model), weights(plain.fit(X)))
    assert [h[-1, "batches", :, "train_batch_size"] for h in watch.histories] == [[32, 32, 6]] * 2
    assert "0/3" in capsys.readouterr().err
    watch.histories.clear()
    assert b"torch." not in pickle.dumps(model)


@pytest.mark.parametrize(("every", "steps"), [("epoch", 2), ("batch", 6)])
def test_a_scheduler_sets_the_rate(every, steps):
    X, model = low_rank(70), SDAETransformer(6, max_epochs=2, random_state=0)
    freeze = callbacks.LRScheduler("StepLR", step_size=steps, gamma=0, step_every=every)
    frozen = clone(model).set_params(max_epochs=5, callbacks=[freeze])
    assert_array_equal(weights(frozen.fit(X)), weights(model.fit(X)))


def test_skorchs_early_stopping_gets_validation_rows_and_restores_the_best_weights():
    X, watch = low_rank(100), Watch()
    stop = callbacks.EarlyStopping(patience=3, threshold=0.02, load_best=True)
    model = SDAETransformer(6, max_epochs=500, fine_tune=False, random_state=0)
    stopped = weights(model.set_params(callbacks=[stop, watch]).fit(X))
    n_epochs = len(watch.histories[0])
    assert len(model.loss_curves_["layer 1"]) == n_epochs < 500
    model.set_params(max_epochs=n_epochs - 3, callbacks=[callbacks.EarlyStopping(patience=500)])
    assert_array_equal(weights(model.fit(X)), stopped)


def test_callbacks_take_skorchs_other_forms_and_nothing_else(tmp_path):
    X, model = low_rank(40), SDAETransformer(4, max_epochs=2)
    given = [callbacks.EarlyStopping, ("keep", callbacks.Checkpoint(dirname=tmp_path))]
    model.set_params(callbacks=given).fit(X, np.arange(40))
    assert (tmp_path / "params.pt").exists()
    with pytest.raises(ValueError, match="skorch callbacks, got 'stop'"):
        model.set_params(callbacks=["stop"]).fit(X)
    with pytest.raises(ValueError, match="Freezer is not supported"):
        model.set_params(callbacks=[callbacks.Freezer("*")]).fit(X)


def test_a_tenth_is_held_out_of_two_recordings_per_class():
    groups, watch = np.arange(200) // 50, Watch()
    model = SDAETransformer(2, max_epochs=1, early_stopping=True, callbacks=[watch])
    model.fit(low_rank(200), groups // 2, groups)
    assert sum(watch.histories[0][-1, "batches", :, "valid_batch_size"]) == 20


def test_a_pipeline_takes_routed_groups():
    X, groups = low_rank(60), np.arange(60) // 10
    model = make_pipeline(SDAETransformer(8, max_epochs=5, random_state=0), KELMClassifier())
    options = {"cv": GroupKFold(2), "error_score": "raise"}
    expected = cross_val_score(model, X, X[:, 0] > 0, groups=groups, **options)
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(model, X, X[:, 0] > 0, params={"groups": groups}, **options)
    assert_array_equal(routed, expected)


def test_training_with_noise_repairs_corrupted_rows_better():
    X, errors = low_rank(700), []
    corrupted = np.where(
        np.random.default_rng(1).random((200, 24)) < 0.3, X[:500].mean(axis=0), X[500:]
    )
    for level in (0.3, 0):
        model = SDAETransformer((20, 12), noise_level=level, random_state=0).fit(X[:500])
        errors.append(np.mean((model.inverse_transform(model.transform(corrupted)) - X[500:]) ** 2))
    assert errors[0] < 0.85 * errors[1]


@pytest.mark.parametrize("scaling", ["column", "shared"])
def test_quality_measures_are_over_the_scaled_entries(scaling):
    X = low_rank(200) * np.arange(1, 25) + 100
    model = SDAETransformer(12, scaling=scaling, max_epochs=150, noise_level=0, random_state=0).fit(
        X
    )
    spread = np.ptp(X, axis=0) if scaling == "column" else np.ptp(X, axis=0).max()
    middle = (X.min(axis=0) + X.max(axis=0)) / 2
    clean, rebuilt = (
        (A - middle) / spread for A in (X, model.inverse_transform(model.transform(X)))
    )
    assert model.score(X) == pytest.approx(-np.sqrt(np.mean((clean - rebuilt) ** 2)))
    assert model.reconstruction_correlation(X) == pytest.approx(
        np.corrcoef(*((A - A.mean(axis=0)).ravel() for A in (clean, rebuilt)))[0, 1]
    )
    assert model.reconstruction_correlation(X) > 0.95


def test_stages_and_early_stopping():
    X = low_rank(100)
    model = SDAETransformer((8, 6, 4), max_epochs=3, random_state=0).fit(X)
    assert list(model.loss_curves_) == ["layer 1", "layer 2", "layer 3", "fine-tuning"]
    model.set_params(
        fine_tune=False, max_epochs=2000, early_stopping=True, n_iter_no_change=3, tol=0.01
    )
    assert [
        3 < len(curve) < 500
        for curve in model.fit(X, groups=np.arange(100) // 10).loss_curves_.values()
    ] == [True] * 3


@settings(max_examples=8)
@given(gain=st.sampled_from([2.0**-30, 4, 2.0**30]), dtype=st.sampled_from(["f4", "f8"]))
def test_codes_ignore_the_columns_units(gain, dtype):
    X = np.c_[low_rank(40), np.zeros(40)].astype(dtype)
    model = SDAETransformer(4, max_epochs=3, random_state=0)
    assert_array_equal(model.fit_transform(X * gain), model.fit_transform(X))
    assert np.isfinite(model.transform(X + 1e6)).all()


def test_divergence_is_reported(X):
    with pytest.warns(ConvergenceWarning, match="diverged.*learning_rate"):
        SDAETransformer(4, learning_rate=1e3, random_state=0).fit(X * 1e9)


def test_ctrl_c_is_obeyed(X, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(_descent.Descent, "move", interrupt)
    with pytest.raises(KeyboardInterrupt):
        SDAETransformer().fit(X)
    with pytest.raises(KeyboardInterrupt):
        SDAETransformer(early_stopping=True).fit(X)


@pytest.mark.parametrize(
    "model", [SDAETransformer(4, max_epochs=2), WaveletCNNTransformer(2, max_epochs=2)]
)
def test_global_state_is_left_alone(model, X, y):
    def state():
        return torch.get_rng_state().tolist(), repr(np.random.get_state()), torch.get_num_threads()  # noqa: NPY002

    before = state()
    model.fit(X, y)
    assert state() == before


@pytest.mark.parametrize("kind", [SDAETransformer, WaveletCNNTransformer])
def test_a_missing_device_is_a_clear_error(kind, y):
    with pytest.raises(ValueError, match="CUDA devices"):
        kind(device="cuda:99").fit(np.random.default_rng(0).normal(size=(40, 64)), y)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_cnn_learns_and_its_numpy_pass_equals_torch(y, device):
    X = (
        np.random.default_rng(0).normal(size=(40, 2, 200))
        + 2 * np.sin(np.arange(200)) * y[:, None, None]
    )
    model = WaveletCNNTransformer(
        18, max_epochs=25, batch_size=8, device=device, random_state=0
    ).fit(X, y)
    network = _cnn._ConvNet([*model.weights_, np.eye(64), np.zeros(64)], torch.device("cpu"))
    expected = network(torch.tensor(wavelet_image(X, 18), dtype=torch.float32)).detach()
    assert_allclose(model.transform(X), expected, atol=1e-4)
    assert model.loss_curve_[-1] < 0.1 * model.loss_curve_[0]


def test_rows_unlike_the_training_rows_score_lower():
    X = low_rank(300)
    model = SDAETransformer(8, random_state=0).fit(X[:200])
    rebuilt = model.inverse_transform(model.transform(X))
    errors = (rebuilt - X) / model.scale_
    assert_allclose(model.score_samples(X), -np.sqrt(np.mean(errors**2, axis=1)))
    scrambled = np.random.default_rng(0).permuted(X[200:], axis=0)
    assert model.score_samples(scrambled).max() < np.median(model.score_samples(X[200:]))
