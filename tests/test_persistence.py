import errno
import json
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import FunctionTransformer

from skgearfault import _validation, workflows
from skgearfault.persistence import load_model, save_model

MODELS = Path(__file__).parent / "models"
SAVED = MODELS / "v1" / "default.skops"
REMEASURED = 0.05  # a classifier's probability, where its evidence view has a newer detector


def rewrite(path, change):
    with ZipFile(SAVED) as old, ZipFile(path, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


@pytest.mark.parametrize("method", ["default", "rlmd-pnn", "sdae-kelm"])
@pytest.mark.parametrize("folder", sorted(MODELS.glob("v*")), ids=lambda folder: folder.name)
def test_models_of_every_released_format_open_whole(folder, method, tmp_path):
    windows = np.load(folder / "simulated_windows.npy")
    expected = json.loads((folder / "probabilities.json").read_text())[method]
    save_model(old := load_model(folder / f"{method}.skops"), tmp_path / "again")
    for model in (old, load_model(tmp_path / "again")):
        assert (model.fs, model.window, model.classes) == (4000, 1024, ["healthy", "断齿"])
        assert (model.healthy, model.gear_orders["mesh 1"]) == ("healthy", 23)
        assert model.held_out.n_recordings == 4
        if folder.name.startswith("v1"):
            assert model.reference["orders"]["envelope"].shape == (2, 1024)
        else:
            assert [round(rpm, -1) for rpm, _ in model.normal] == [1440, 1620]
            assert (model.sensors[0], set(model.class_evidence)) == ("motor side", {*model.classes})
        found = [model.assess(X) for X in (windows, windows[:, :-1])]
        slack = REMEASURED if getattr(model.estimator, "machine", None) else 1e-4
        assert_allclose([probabilities for probabilities, _ in found], expected, atol=slack)
        if (flags := folder / "familiar.json").exists():
            assert [familiar.tolist() for _, familiar in found] == json.loads(flags.read_text())[
                method
            ]


@pytest.mark.parametrize(
    "changes", sorted(MODELS.glob("v*/changes.json")), ids=lambda f: f.parent.name
)
def test_baselines_of_every_released_format_measure_the_same_change(changes):
    for name, expected in json.loads(changes.read_text()).items():
        path = changes.with_name(f"{name}.skops")
        (found,) = workflows.diagnose(path, changes.with_name("simulated_broken.wav"))
        # A part's rise is on the scale of today's detector.
        assert found.change > 1 if found.findings else found.change == pytest.approx(expected, 1e-3)
        with ZipFile(path) as members:
            assert not any(b"skgearfault." in members.read(name) for name in members.namelist())


@pytest.mark.parametrize("name", ["baseline", "classifier"])
@pytest.mark.parametrize("folder", sorted(MODELS.glob("machine-v*")), ids=lambda f: f.name)
def test_released_models_with_a_machine_give_their_verdicts(folder, name):
    stored = json.loads((folder / "verdicts.json").read_text())[name]
    found = workflows.diagnose(folder / f"{name}.skops", folder / "new")
    for verdict, row in zip(found, stored, strict=True):
        if "mixed" in row["file"] and not row["findings"]:  # its broken half used to go unseen
            assert (verdict.sound, verdict.findings[0]["fault"]) == (False, "tooth")
            continue
        for key in ("status", "verdict", "sound", "reason", "states", "n_windows"):
            assert getattr(verdict, key) == row[key]
        for key in ("confidence", "probabilities"):
            assert getattr(verdict, key) == pytest.approx(row[key], abs=REMEASURED)
        for key in ["level", "level_db"] + ["change"] * (not verdict.findings):
            assert getattr(verdict, key) == pytest.approx(row[key], rel=1e-3, abs=1e-3)
        named = [
            [(f["part"], f["fault"]) for f in rows] for rows in (verdict.findings, row["findings"])
        ]
        assert named[0] == named[1]


def test_an_old_baseline_says_what_it_cannot_compare_and_learns_it_again(tmp_path):
    folder = MODELS / "machine-v2"
    old = load_model(folder / "baseline.skops")
    faults = np.array([defect.fault for defect in old.machine.defects])
    measured = np.isfinite(old.baseline.evidence["size"]).any(axis=(0, 2, 3))
    assert set(faults[measured]) == {"eccentricity", "wear"}
    assert "Add healthy recordings" in old.baseline.notes[-1]
    (tmp_path / "a.wav").write_bytes((folder / "new" / "simulated_healthy.wav").read_bytes())
    grown = workflows.baseline(tmp_path, add_to=old, rpm=1500).baseline
    assert np.isfinite(grown.evidence["size"]).any(axis=(0, 2, 3)).all()


def test_newer_foreign_and_oversized_files_are_refused(tmp_path, monkeypatch):
    newer = rewrite(
        tmp_path / "newer",
        lambda _, old: old.replace(b'"format_version": 1', b'"format_version": 99'),
    )
    skops.io.dump(FunctionTransformer(), tmp_path / "skops")
    (tmp_path / "pickle").write_bytes(pickle.dumps([1]))
    other_class = rewrite(
        tmp_path / "class", lambda _, old: old.replace(b'"Familiarity"', b'"BaseEstimator"')
    )
    cases = {
        newer: "version 99.*Upgrade",
        tmp_path / "skops": "not a skgearfault",
        tmp_path / "pickle": "not a skgearfault",
        other_class: "Untrusted",
    }
    for path, message in cases.items():
        with pytest.raises(ValueError, match=f"{path.name}: .*{message}"):
            load_model(path)
    monkeypatch.setattr(_validation, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to"):
        load_model(SAVED)


@settings(max_examples=40)
@given(place=st.floats(0, 0.999), flip=st.integers(0, 255))
def test_a_damaged_file_is_refused_or_unharmed(tmp_path_factory, place, flip):
    content, path = bytearray(SAVED.read_bytes()), tmp_path_factory.getbasetemp() / "damaged"
    content[int(place * len(content))] ^= flip
    path.write_bytes(content if flip else content[: int(place * len(content))])
    windows = np.load(MODELS / "v1" / "simulated_windows.npy")
    try:
        model = load_model(path)
    except ValueError:
        return
    assert_allclose(model.assess(windows)[0], load_model(SAVED).assess(windows)[0])


def test_nothing_is_written_that_could_not_be_opened(tmp_path):
    with pytest.raises(ValueError, match="cannot hold"):
        save_model(
            replace(load_model(SAVED), general=FunctionTransformer(lambda x: x)), tmp_path / "m"
        )
    assert not list(tmp_path.iterdir())


def test_an_earlier_file_survives_a_refusal_a_full_disk_and_a_kill(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "m").write_bytes(b"earlier")
    with pytest.raises(ValueError, match="exists"):
        save_model(load_model(SAVED), path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save_model(load_model(SAVED), path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    script = (
        "import os, sys; from skgearfault.persistence import *;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "save_model(load_model(sys.argv[1]), sys.argv[2], overwrite=True)"
    )
    assert subprocess.run([sys.executable, "-c", script, SAVED, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"earlier"


def test_a_model_of_format_1_that_was_saved_again_in_format_2_is_the_same():
    first = load_model(MODELS / "v1-tacho" / "default.skops")
    again = load_model(MODELS / "resaved" / "v1-tacho-in-format-2.skops")  # by version 0.2.0
    windows = np.load(MODELS / "v1-tacho" / "simulated_windows.npy")
    assert_allclose(again.estimator.score_samples(windows), first.estimator.score_samples(windows))
    assert_allclose(again.reference["Hz"]["spectrum"], first.reference["Hz"]["spectrum"])
    with pytest.raises(ValueError, match="format 1 cannot adapt"):
        again.estimator.adapt(windows)
