import csv
import io
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from skgearfault import workflows
from skgearfault.cli import main
from skgearfault.datasets import Fault, simulate
from skgearfault.diagnosis import score_predictions
from skgearfault.kinematics import GearTrain
from skgearfault.workflows import _diagnose

FS = 16_000
STATES = {"正常": [], "<b>x</b>": [Fault("broken")], "=1+1": [Fault("outer_race")]}


def record(faults, hertz, seed):
    options = {
        "fs": FS,
        "duration_s": 1.1,
        "n_channels": 2,
        "pulses_per_rev": 4,
        "random_state": seed,
    }
    run = simulate(GearTrain([(23, 59)]), faults, shaft_hz=hertz, **options)
    return np.vstack([run.vibration, run.tacho]).T


def save(path, samples, fs=FS):
    soundfile.write(path, samples, fs, "FLOAT")
    return path


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("data"), ["file,label,speed"]
    for label, faults in STATES.items():
        for hertz in (20, 23, 26, 29, 32):
            save(folder / f"{len(lines)}.wav", record(faults, hertz, len(lines)))
            lines.append(f"{len(lines)}.wav,{label},{hertz}")
    (folder / "index.csv").write_text("\n".join(lines), "utf-8")
    return folder


@pytest.fixture(scope="module")
def model(data):
    path = data / "model.skops"
    workflows.train(
        data, path, tacho=2, pulses_per_rev=4, window=4096, gearbox=GearTrain([(23, 59)])
    )
    return path


@pytest.fixture
def run(capsys):
    def call(*args):
        try:
            main(list(map(str, args)))
            code = 0
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return call


def test_inspect(run, tmp_path):
    np.savetxt(
        tmp_path / "a.csv",
        np.c_[np.arange(17_600) / FS, samples := record([], 25, 0)],
        delimiter=";",
    )
    found = json.loads(
        run("inspect", tmp_path / "a.csv", "--json", "--tacho", 2, "--pulses-per-rev", 4)[1]
    )
    assert [found[key] for key in ("fs", "n_samples", "n_channels")] == [FS, 17_600, 3]
    assert found["std"] == pytest.approx(samples.std(axis=0))
    assert found["rpm"] == pytest.approx(1500, rel=0.005)
    assert found["status"] == ["ok", "ok", "tachometer"]
    text = run(
        "inspect",
        tmp_path / "a.csv",
        "--rpm",
        1500,
        "--teeth",
        "23:59",
        "--report",
        tmp_path / "a.html",
    )[1]
    assert "16000 Hz (from the time column)" in text
    assert (tmp_path / "a.html").read_text().count("<img") == 2


def test_evaluate_names_its_split(run, data):
    score = json.loads(run("evaluate", data, "--test-on", "Speed", "--window", 4096, "--json")[1])
    assert score["balanced_accuracy"] > 0.8
    assert "speed held out" in score["split"]
    text = run("evaluate", data, "--method", "rlmd-pnn", "--window", 4096)[1]
    assert all(
        part in text
        for part in ("<b>x</b>", "正常", "Confusion", "5 folds of whole recordings", "interval")
    )


def test_scores_by_window_and_by_recording():
    score = score_predictions(
        np.array(list("aaaaaabb")),
        np.array(list("aababbbb")),
        np.array([0, 0, 0, 1, 1, 1, 2, 2]),
        "",
    )
    assert (score.balanced_accuracy, score.recording_accuracy) == (0.75, 2 / 3)
    assert score.confusion == [[3, 3], [0, 2]]
    assert score.recording_interval == pytest.approx((0.2077, 0.9385), abs=1e-4)


def test_a_new_process_diagnoses_without_repeating_the_options(model, tmp_path):
    files = [
        save(tmp_path / f"{k}.wav", record(faults, 27.5, 100 + k))
        for k, faults in enumerate(STATES.values())
    ]
    command = [sys.executable, "-m", "skgearfault", "diagnose", model, *files, "--json"]
    verdicts = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [(v["verdict"], v["status"], v["confidence"] > 0.8) for v in verdicts] == [
        (s, "ok", True) for s in STATES
    ]


def test_trouble_is_never_a_confident_class_and_stops_no_other_file(run, model, tmp_path):
    good, hiss = record(STATES["=1+1"], 25, 50), np.random.default_rng(0).normal(size=(17_600, 2))
    cases = {
        "ok": [good, good * [1e3, 1e-3, 1]],
        "no_signal": [
            good * [1, 0, 1],
            np.c_[hiss[:, 0], good[:, 1:]],
            0 * good,
            np.round(good / 2) * 0.002,
            np.r_[good[:8000], 0 * good[8000:]],
        ],
        "clipped": [good.clip([-1, -9, -9], 9), np.sign(good)],
        "unfamiliar": [good + 3 * np.sin(np.arange(17_600) ** 2 / 20_000)[:, None] * [1, -1, 0]],
        "error": [good[:, :2], good[:999], good * [1, 1, 0]],
    }
    files = [
        save(tmp_path / f"{status}{k}.wav", x)
        for status in cases
        for k, x in enumerate(cases[status])
    ]
    code, out, err = run("diagnose", model, *files, tmp_path / "missing.wav", "--json")
    verdicts = json.loads(out)
    assert [v["status"] for v in verdicts] == [
        status for status in cases for _ in cases[status]
    ] + ["error"]
    assert all((v["verdict"], v["confidence"]) == (None, 0) for v in verdicts[2:])
    assert (code, err.count("Error: ")) == (1, 4)


def test_other_rates_wirings_and_lengths(model, tmp_path, monkeypatch):
    good = record(STATES["=1+1"], 25, 50)
    files = [
        save(tmp_path / f"{up}.wav", resample_poly(good, up, 2), FS * up // 2) for up in (3, 1)
    ]
    faster, slower = workflows.diagnose(model, files)
    assert (faster.verdict, slower.status) == ("=1+1", "error")
    assert "converted from 24000 Hz" in faster.message
    assert "lacks part of the band" in slower.message
    for rpm in (1500, None):
        (verdict,) = workflows.diagnose(
            model, save(tmp_path / "two.wav", good[:, :2]), channels=[0, 1], rpm=rpm
        )
        assert (verdict.verdict, "without one" in verdict.message) == ("=1+1", rpm is None)
    monkeypatch.setattr(_diagnose, "BLOCK_VALUES", 1)
    (verdict,) = workflows.diagnose(
        model, save(tmp_path / "long.wav", np.tile(good, (12, 1))), rpm=1500
    )
    assert (verdict.verdict, verdict.n_windows) == ("=1+1", 51)


def test_users_text_stays_text(run, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [
        save(tmp_path / f"@[red]<i>{k}.wav", record(f, 25, 60 + k)).name
        for k, f in enumerate(STATES.values())
    ]
    rows = list(
        csv.DictReader(io.StringIO(run("diagnose", model, *files, "--csv")[1].lstrip("\ufeff")))
    )
    assert [row["verdict"] for row in rows] == ["正常", "<b>x</b>", "'=1+1"]
    assert rows[0]["file"] == "'@[red]<i>0.wav"
    assert "@[red]<i>0.wav" in run("diagnose", model, *files, "--report", "r.html")[1]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.index("&lt;b&gt;x&lt;/b&gt;") < page.index("Evidence") < page.index("Held-out")
    assert not any(text in page for text in ("<b>x", "<i>", "http"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")
@pytest.mark.parametrize("width", [360, 1400])
def test_report_fits_the_screen_in_a_browser(model, data, tmp_path, width):
    workflows.diagnose(model, [data / "1.wav", data / "7.wav"], report=tmp_path / "r.html")
    probe = (
        "const d = this.contentDocument; "
        "document.title = [d.documentElement.scrollWidth <= this.clientWidth,"
        "[...d.images].filter(i => i.naturalWidth).length, d.querySelectorAll('b').length]"
    )
    (tmp_path / "frame.html").write_text(
        f'<iframe src="r.html" width="{width}" onload="{probe}"></iframe>'
    )
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", (tmp_path / "frame.html").as_uri()],
        capture_output=True,
        timeout=120,
    )
    assert b"<title>true,4,0</title>" in shown.stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["inspect", "nothing.csv"], "No such file"),
        (["inspect", "1.wav", "--fs", "fast"], "--fs"),
        (["inspect", "1.wav", "--channels", "7"], "Choose from: 0, 1, 2"),
        (["inspect", "1.wav", "--teeth", "23"], "32:96"),
        (["evaluate", "nowhere"], "No such folder"),
        (["evaluate", ".", "--test-on", "load"], "It has: speed"),
        (["evaluate", ".", "--window", "99999"], "fewer than one window"),
        (["evaluate", ".", "--report", "1.wav"], ".html"),
        (["evaluate", ".", "--jobs", "0"], "-1 for every core"),
        (["train", ".", "-o", "model.skops"], "--overwrite"),
        (["train", ".", "-o", "nowhere/m"], "folder is missing"),
        (["train", ".", "-o", "m", "--healthy", "fine"], "Choose from"),
        (["diagnose", "1.wav", "2.wav"], "not a skgearfault model"),
        (["diagnose", "model.skops"], "FILES"),
    ],
)
def test_a_mistake_gives_one_line(run, model, monkeypatch, args, message):
    monkeypatch.chdir(model.parent)
    code, out, err = run(*args)
    assert (code > 0, out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_text_files_keep_the_rate_that_training_was_given(run, tmp_path):
    for seed in range(8):
        label, faults = [("healthy", []), ("broken", [Fault("broken")])][seed % 2]
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        np.savetxt(
            tmp_path / "data" / label / f"{seed}.csv", record(faults, 25, seed)[:, 0], "%.4f"
        )
    np.savetxt(tmp_path / "new.csv", record([Fault("broken")], 25, 9)[:, 0], "%.4f")
    assert run("train", tmp_path / "data", "-o", tmp_path / "m", "--fs", FS)[0] == 0
    (verdict,) = json.loads(run("diagnose", tmp_path / "m", tmp_path / "new.csv", "--json")[1])
    assert verdict["verdict"] == "broken"
    assert "16000 Hz, is from the model" in verdict["message"]


def test_demo_is_marked_as_simulated(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    score = json.loads(run("demo", "--json")[1])
    assert score["balanced_accuracy"] > 0.9
    assert score["split"].startswith("simulated")
    assert "Simulated data" in (tmp_path / "skgearfault-demo.html").read_text("utf-8")


def test_real_gearbox_at_a_speed_left_out(real_data, tmp_path):
    folder = real_data / "phm09_spur"
    header, *lines = (folder / "index.csv").read_text().splitlines()
    (tmp_path / "index.csv").write_text(
        "\n".join([header, *(f"{folder}/{x}" for x in lines if "40hz" not in x)])
    )
    model = workflows.train(tmp_path, channels=[0, 1], tacho=2, pulses_per_rev=10)
    files = sorted(folder.glob("*40hz*"))
    assert model.healthy == "spur1"
    assert (
        sum(
            v.verdict == f.name[:5]
            for v, f in zip(workflows.diagnose(model, files), files, strict=True)
        )
        >= 15
    )
