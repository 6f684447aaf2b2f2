"""Intact files of unusual kinds, and odd file systems."""

import io
import json
import os
import struct
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import pyuff
import soundfile
from numpy.testing import assert_allclose
from scipy.io import savemat

from skgearfault import KELMClassifier, _atomic, _validation, workflows
from skgearfault.datasets import make_gearbox_windows
from skgearfault.exceptions import LimitError, ModelFileError, RecordingError
from skgearfault.io import _recording, read_recording
from skgearfault.kinematics import Machine
from skgearfault.persistence import load_model, save_model

X = 0.5 * np.sin(np.arange(2000.0))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_machine_file_as_notepad_saves_it(tmp_path, encoding):
    text = 'name = "Förderband"\r\n[[channel]]\r\nunit = "G"\r\n'
    (path := tmp_path / "m.toml").write_bytes(text.encode(encoding))
    machine = Machine.from_toml(path)
    assert (machine.name, machine.sensors[0].to_si) == ("Förderband", 9.80665)


def test_a_matlab_string_beside_the_signal_is_passed_over(tmp_path):
    def element(kind, *parts):
        content = b"".join(parts)
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def flags(kind):
        return element(6, struct.pack("<II", kind, 0))

    shape, numbers = struct.pack("<ii", 6, 1), struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)
    handle = element(14, flags(13), element(5, shape), element(1), element(6, numbers))
    names = (element(1, name) for name in (b"note", b"MCOS", b"string"))
    savemat(path := tmp_path / "a.mat", {"vib": X})
    path.write_bytes(path.read_bytes() + element(14, flags(17), *names, handle))
    assert_allclose(read_recording(path).data, [X])


def test_uff_with_a_time_for_each_sample(tmp_path):
    dataset = {"type": 58, "binary": 0, "func_type": 1, "data": X, "x": np.arange(2000) / 10_000}
    dataset |= {f"{end}_{key}": 1 for end in ("rsp", "ref") for key in ("node", "dir")}
    dataset |= {"rsp_ent_name": "a", "ref_ent_name": "a", "abscissa_spacing": 0}
    dataset |= {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12}
    pyuff.UFF(path := str(tmp_path / "a.uff")).write_sets(
        dataset | {"orddenom_spec_data_type": 0}, "add"
    )
    found = read_recording(path)
    assert found.fs == 10_000
    assert_allclose(found.data, [X], atol=1e-5)


def test_flac_of_unknown_length_is_not_called_damaged(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", X, 25_600)
    content = path.read_bytes()
    path.write_bytes(content[:22] + bytes(4) + content[26:])
    with pytest.raises(RecordingError, match="does not state its length"):
        read_recording(path)


def test_an_npz_is_refused_by_its_header(tmp_path, monkeypatch):
    np.savez_compressed(path := tmp_path / "a.npz", x=np.zeros(2000, "i1"))
    monkeypatch.setattr(_recording, "MAX_VALUES", 1000)
    monkeypatch.setattr(np, "load", None)
    with pytest.raises(LimitError, match="2,000 values"):
        read_recording(path)


def rewrite(path, **changed):
    with ZipFile(io.BytesIO(path.read_bytes())) as old, ZipFile(path, "w") as new:
        for name in dict.fromkeys([*old.namelist(), *changed]):
            new.writestr(name, changed.get(name) or old.read(name))


def test_a_model_edited_to_hold_nothing_is_refused(tmp_path):
    data = make_gearbox_windows(classes={"healthy": []}, n_windows=1, random_state=0)
    workflows.baseline(data, path := tmp_path / "m.skops")
    with ZipFile(path) as archive:
        tree = json.loads(archive.read("skgearfault.json"))
    tree["model"]["state"]["baseline"] = None
    rewrite(path, **{"skgearfault.json": json.dumps(tree)})
    with pytest.raises(ModelFileError, match="has neither"):
        load_model(path)


def test_the_archive_within_a_model_file_counts_towards_the_limit(tmp_path, monkeypatch):
    save_model(KELMClassifier(), path := tmp_path / "m.skops")
    with ZipFile(inner := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("schema.json", bytes(10**6))
    rewrite(path, **{"foreign.skops": inner.getvalue()})
    monkeypatch.setattr(_validation, "MAX_UNPACKED_BYTES", 10**5)
    with pytest.raises(LimitError, match="unpacks to"):
        load_model(path)


def test_files_without_inode_numbers_are_told_apart_by_their_paths(tmp_path, monkeypatch):
    report, recording, stat = tmp_path / "r.html", tmp_path / "a.wav", os.stat
    report.touch()
    recording.touch()

    def without_inode(*args, **options):
        mode, _, *rest = stat(*args, **options)
        return os.stat_result([mode, 0, *rest])

    monkeypatch.setattr(os, "stat", without_inode)
    _atomic.check_outputs([(report, True)], [recording])
    with pytest.raises(ValueError, match="would replace the input"):
        _atomic.check_outputs([(recording, True)], [recording])
