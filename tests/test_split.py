import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from skgearfault.model_selection import ConditionSplit, RecordingKFold, SharedRecordingWarning
from skgearfault.model_selection._time_blocks import hold_out


@given(
    counts=st.lists(st.integers(2, 7), min_size=2, max_size=4),
    n_splits=st.integers(2, 6),
    seed=st.integers(0, 9),
)
def test_recordings_stay_whole_and_every_class_is_trained_on(counts, n_splits, seed):
    groups = np.random.default_rng(seed).permutation(np.arange(sum(counts)).repeat(3))
    y, cv = np.arange(len(counts)).repeat(counts)[groups], RecordingKFold(n_splits)
    folds = list(cv.split(y, y, groups))
    assert len(folds) == cv.get_n_splits(y, y, groups)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert set(y[train]) == set(y)


def test_recordings_with_several_labels_stay_whole(X, y):
    groups = np.arange(40) // 4
    assert [set(groups[a]) & set(groups[b]) for a, b in RecordingKFold().split(X, y, groups)] == [
        set()
    ] * 5


@pytest.mark.parametrize("hop", [64, 32, 7])
@pytest.mark.parametrize("grouped", [True, False])
def test_overlapping_windows_of_one_recording_share_no_sample(hop, grouped):
    X = np.vstack(
        [sliding_window_view(np.arange(2000.0) + start, 64)[::hop] for start in (0, 5000)]
    )
    y = X[:, 0] >= 5000
    with pytest.warns(SharedRecordingWarning, match="optimistic"):
        folds = list(RecordingKFold().split(X, y, y if grouped else None))
    for train, test in folds:
        assert not np.intersect1d(X[train], X[test]).size
        assert np.abs(train[y[train], None] - test[y[test]]).min() > 1


def test_only_the_class_with_one_recording_is_cut():
    y, groups = np.repeat(["a", "a", "b"], 10), np.repeat([0, 1, 2], 10)
    assert RecordingKFold(2).describe(y, y, groups).endswith("one recording: b")
    with pytest.warns(SharedRecordingWarning, match="shows b"):
        assert [
            set(groups[a]) & set(groups[b]) for a, b in RecordingKFold(2).split(y, y, groups)
        ] == [{2}] * 2


def test_conditions_are_held_out_and_named():
    speed = pd.Series([30.0, 30, 40, 50], name="speed")
    assert [a.tolist() for a, _ in ConditionSplit(speed, train_on_one=True).split(speed)] == [
        [0, 1],
        [2],
        [3],
    ]
    assert "speed held out in turn (30, 40, 50)" in ConditionSplit(speed).describe()
    with pytest.raises(ValueError, match="both sides"):
        list(ConditionSplit(speed).split(speed, groups=[0, 1, 1, 2]))


@pytest.mark.parametrize("n_recordings", [1, 2, 3, 10, 12])
def test_about_the_asked_share_of_each_class_is_held_out(n_recordings):
    groups = np.arange(3 * n_recordings).repeat(20)
    held = hold_out(len(groups), 0.1, groups % 3, groups)
    assert pd.Series(held).groupby(groups % 3).mean().between(0.08, 0.12).all()
    by_recording = held.reshape(-1, 20)
    assert (np.diff(by_recording.astype(int)) >= 0).all()  # only the end of a recording
    assert (by_recording.all(axis=1) == by_recording.any(axis=1)).all() == (n_recordings >= 10)
