import os

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import resample_poly

from skgearfault.datasets import load_folder
from skgearfault.datasets._files import _duplicates
from skgearfault.workflows import evaluate, inspect

PULSES = 0.5 * (np.arange(8000) % 160 < 40)


def noise(seed, n=8000):
    return 0.1 * np.random.default_rng(seed).normal(size=n)


def save(path, *channels, fs=8000):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.transpose(channels), fs, "DOUBLE")


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["ok/10.wav", "ok/2.wav", "worn/1.wav", "worn/2.wav"]):
        save(tmp_path / name, noise(seed), PULSES)
    (tmp_path / "ok" / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "ok" / "README.txt").write_text("Rig 7")
    return tmp_path


def test_sub_folders_become_windows_in_numeric_order(folder):
    data = load_folder(folder, window=3000)
    assert data.groups[::2].tolist() == ["ok/2.wav", "ok/10.wav", "worn/1.wav", "worn/2.wav"]
    assert data.y.tolist() == ["ok"] * 4 + ["worn"] * 4
    assert_array_equal(data.X[1], [noise(1)[3000:6000]])
    assert_array_equal(load_folder(folder, window=3000, overlap=0.5).X[1], [noise(1)[1500:4500]])


def test_a_tachometer_is_never_silently_vibration(folder):
    assert (
        "Channel 1 looks like a tachometer or a speed, and is left out"
        in load_folder(folder).notes[0]
    )
    assert "is used as vibration" in load_folder(folder, channels=[0, 1]).notes[0]
    data = load_folder(folder, tacho=1, pulses_per_rev=2)
    assert (data.X.shape[1], data.speed_channel) == (2, -1)
    assert_allclose(data.X[:, 1], 25)
    with pytest.raises(ValueError, match="3000 rpm, but 1500 rpm is stated"):
        load_folder(folder, tacho=1, rpm=1500)


def test_index_gives_labels_speeds_and_conditions(folder):
    (folder / "INDEX.CSV").write_text(
        "file,label,rpm,load\nOK\\2.WAV,a,1500,low\n./worn/1.wav,b,1200,high\n"
    )
    data = load_folder(folder, window=8000, with_speed=True)
    assert data.groups.tolist() == ["ok/2.wav", "worn/1.wav"]
    assert data.X[:, -1, 0].tolist() == [25, 20]
    assert data.conditions["load"].tolist() == ["low", "high"]


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("file,label\nok/2.wav,a\nok/3.wav,b", "line 3: There is no file 'ok/3.wav'"),
        ("file,label\nok/2.wav,a\nOK/2.wav,b", "line 3: .* listed twice"),
        ("file,label,fs\nok/2.wav,a,4000", "8000 Hz by the file but 4000 Hz by index.csv"),
    ],
)
def test_a_wrong_index_is_refused(folder, index, message):
    (folder / "index.csv").write_text(index)
    with pytest.raises(ValueError, match=message):
        load_folder(folder)


@pytest.mark.parametrize(
    "copy",
    [
        noise(0),
        np.round(9.81 * noise(0) + 3, 3),
        noise(0)[1003:6000],
        np.r_[noise(0)[5000:], noise(9, 3000)],
    ],
    ids=["same", "rescaled", "excerpt", "overlap"],
)
def test_duplicates_are_caught(folder, copy):
    save(folder / "worn/3.wav", copy, PULSES[: len(copy)])
    with pytest.raises(ValueError, match=r"10\.wav and .*3\.wav hold the same samples"):
        load_folder(folder)


def test_recordings_of_one_tone_are_no_duplicates(tmp_path):
    for seed in range(4):
        save(
            tmp_path / f"{seed % 2}/{seed}.wav", np.sin(0.1 * np.arange(8000)) + 0.01 * noise(seed)
        )
    assert len(set(load_folder(tmp_path).groups)) == 4


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        ([0 * PULSES, PULSES], "no signal"),
        ([noise(7)], "1 channel.*2 were expected"),
        ([noise(7, 99), PULSES[:99]], "99 samples"),
    ],
)
def test_an_unusable_recording_is_named(folder, channels, message):
    save(folder / "worn/3.wav", *channels)
    with pytest.raises(ValueError, match=rf"3\.wav: .*{message}"):
        load_folder(folder, window=1000)


def test_a_missing_rate_is_asked_for(tmp_path):
    (tmp_path / "ok").mkdir()
    np.savetxt(tmp_path / "ok/a.txt", noise(0))
    with pytest.raises(ValueError, match="--fs"):
        load_folder(tmp_path)


@pytest.mark.parametrize("method", ["default", "rlmd-pnn"])
def test_the_rate_cannot_become_the_label(tmp_path, method):
    for seed in range(24):
        fs = (8000, 12_000)[seed % 2]
        save(
            tmp_path / f"{fs}/{seed}.wav",
            resample_poly(noise(seed, 48_000), 1, 48_000 // fs),
            fs=fs,
        )
    score = evaluate(tmp_path, method=method, window=1024)
    assert "12 recording(s) at 12000 Hz were resampled" in " ".join(score.notes)
    assert score.balanced_accuracy < 0.68


def test_a_single_file_takes_its_speed_from_the_current_index(folder):
    for rpm in (1500, 900):
        (folder / "index.csv").write_text(f"file,label,rpm\nOK\\2.wav,a,{rpm}\nok/10.wav,a,\n")
        os.utime(folder / "index.csv", (rpm, rpm))
        assert [inspect(folder / name).rpm for name in ("ok/2.wav", "ok/10.wav", "worn/1.wav")] == [
            rpm,
            None,
            None,
        ]


def test_the_search_for_duplicates_compares_few_of_many_alike_recordings(monkeypatch):
    signals = [np.sin(0.1 * np.arange(600) + seed) + 1e-3 * noise(seed, 600) for seed in range(400)]
    assert _duplicates.find_duplicate([*map(noise, range(300)), noise(77)[900:]]) == (77, 300)
    compared = []
    monkeypatch.setattr(_duplicates, "_agree", lambda *pair: compared.append(None))
    assert _duplicates.find_duplicate(signals) is None
    assert len(compared) <= _duplicates.MOST_TRIALS * len(signals)
