"""What only a real GPU can show. These tests skip without one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from skgearfault import KELMClassifier, PNNClassifier, SDAETransformer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_threads_that_share_a_gpu_get_the_networks_that_each_gets_alone():
    X = np.random.default_rng(0).random((300, 128))

    def codes(seed):
        model = SDAETransformer((48, 16), max_epochs=20, device="cuda", random_state=seed)
        return model.fit(X, np.arange(300) % 3).transform(X)

    alone = [codes(seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(codes, range(8))), alone, atol=1e-5)


def test_a_large_pnn_predicts_in_bounded_gpu_memory():
    rng = np.random.default_rng(0)
    y = np.arange(100_000) % 2
    X = rng.normal(size=(len(y), 8)) + 2 * y[:, None]
    model = PNNClassifier(1.0, device="cuda").fit(X, y)
    torch.cuda.reset_peak_memory_stats()
    assert model.score(X[:40_000], y[:40_000]) > 0.99
    assert torch.cuda.max_memory_allocated() < 2 * 2**30


def test_kelm_keeps_its_precision_where_tf32_is_allowed():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 64)).astype(np.float32), np.arange(2000) % 3
    expected = KELMClassifier(1000).fit(X, y).decision_function(X + 0.1)
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        scores = KELMClassifier(1000, device="cuda").fit(X, y).decision_function(X + 0.1)
    finally:
        torch.set_float32_matmul_precision(before)
    assert_allclose(scores, expected, atol=1e-3)
