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
from skgearfault.datasets._files import _open
from skgearfault.kinematics import GearTrain
from skgearfault.model_selection import score_predictions
from skgearfault.report import write_report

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
    assert (tmp_path / "a.html").read_text().count("<h3>Sensor") == 2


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
    monkeypatch.setattr(_open, "BLOCK_VALUES", 1)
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
    assert page.index("&lt;b&gt;x&lt;/b&gt;") < page.index("Sensor: ") < page.index("Held-out")
    assert not any(text in page for text in ("<b>x", "<i>", "http"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")
@pytest.mark.parametrize("width", [360, 1400])
def test_report_fits_the_screen_in_a_browser(model, data, tmp_path, width):
    workflows.diagnose(model, [data / "1.wav", data / "7.wav"], report=tmp_path / "r.html")
    probe = (
        "const d = this.contentDocument; "
        "document.title = [d.documentElement.scrollWidth <= this.clientWidth,"
        "d.images.length > 9 && [...d.images].every(i => i.naturalWidth),"
        "d.querySelectorAll('b').length,"
        "[1, 2].map(_ => (d.querySelector('th button').click(),"
        "d.querySelector('td').textContent.slice(-5)))]"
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
    assert b"<title>true,true,0,1.wav,7.wav</title>" in shown.stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["inspect", "nothing.csv"], "No such file"),
        (["inspect", "1.wav", "--fs", "fast"], "--fs"),
        (["inspect", "1.wav", "--channels", "7"], "Choose from: 0, 1, 2"),
        (["inspect", "1.wav", "--teeth", "23"], "32:96"),
        (["inspect", "1.wav", "--teeth", "23:59"], "--rpm"),
        (["evaluate", ".", "--method", "nowhere:model"], "cannot be imported"),
        (["evaluate", ".", "--method", "svm"], "module:name"),
        (["evaluate", ".", "--target", "part"], "part"),
        (["train", ".", "-o", "x.html", "--report", "x.html"], "are one file"),
        (["train", ".", "-o", "index.csv", "--overwrite"], "would replace the input"),
        (["train", ".", "-o", "2.wav", "--overwrite"], "would replace the input"),
        (["train", ".", "-o", "m", "--method", "default,rlmd-pnn"], "one --method"),
        (["evaluate", "nowhere"], "No such folder"),
        (["evaluate", ".", "--test-on", "load"], "It has: speed"),
        (["evaluate", ".", "--window", "99999"], "fewer than one window"),
        (["evaluate", ".", "--report", "r.wav"], ".html"),
        (["evaluate", ".", "--jobs", "0"], "-1 for every core"),
        (["train", ".", "-o", "model.skops"], "--overwrite"),
        (["train", ".", "-o", "nowhere/m"], "folder missing"),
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
    assert score["findings"][0]["fault"] == "outer race"
    assert [score["trend"][k]["alarm"] for k in (15, -1)] == [False, True]
    assert [v["sound"] for v in score["verdicts"]] == [True] + [False] * 5
    assert "Simulated data" in (tmp_path / "skgearfault-demo.html").read_text("utf-8")


def test_a_recording_too_short_to_judge_is_not_strictly_sound(run, tmp_path):
    save(tmp_path / "a.wav", record([], 25, 70)[:600, :2])
    options = ["--teeth", "23:59", "--rpm", 1500, "--strict", "--report", tmp_path / "r.html"]
    assert run("inspect", tmp_path / "a.wav", *options)[0] == 3
    assert "was not judged" in (tmp_path / "r.html").read_text("utf-8")


def test_a_folder_its_figures_and_the_strict_exit_code(run, model, tmp_path):
    save(tmp_path / "a.wav", record([], 25, 70))
    assert run("diagnose", model, tmp_path, "--strict")[0] == 0
    save(tmp_path / "b.wav", record(STATES["=1+1"], 25, 71)[:, :2])
    code, out, _ = run("diagnose", model, tmp_path, "--rpm", 1500, "--strict", "--csv")
    sound, damaged = csv.DictReader(io.StringIO(out.lstrip("\ufeff")))
    assert (code, sound["sound"], damaged["sound"]) == (3, "True", "False")
    assert float(sound["change"]) < 1 < float(damaged["change"])
    assert (float(damaged["rpm"]), float(damaged["probability_=1+1"]) > 0.8) == (1500, True)
    assert float(sound["level_1"]) == pytest.approx(record([], 25, 70)[:, 1].std(), rel=0.05)
    assert run("diagnose", model, tmp_path, "--rpm", 1500)[0] == 0


def test_a_wrong_count_of_pulses_is_said_to_give_a_strange_speed(model, data):
    (verdict,) = workflows.diagnose(model, data / "4.wav", pulses_per_rev=2)
    assert (verdict.status, verdict.reason) == ("unfamiliar", "speed")
    assert "--pulses-per-rev" in verdict.message


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"]], ids=str)
def test_control_characters_never_reach_the_terminal(run, model, data, tmp_path, form):
    name = tmp_path / "\x1b]0;title\x07\x9b2J.wav"
    shutil.copy(data / "1.wav", name)
    _, out, err = run("diagnose", model, name, f"{name}.missing", *form)
    assert not set("\x1b\x07\x9b") & set(out + err)
    assert all("\\u001b]0;title" in text for text in (out, err))
    if form == ["--json"]:
        assert json.loads(out)[0]["file"] == str(name)


def test_a_users_own_module_is_a_method_and_must_be_trusted(run, data, tmp_path, monkeypatch):
    (tmp_path / "my_method.py").write_text(
        "from sklearn.pipeline import make_pipeline\n"
        "from skgearfault import KELMClassifier\n"
        "from skgearfault.feature_extraction import LogSpectrumTransformer\n"
        "class Mine(KELMClassifier): ...\n"
        "model = make_pipeline(LogSpectrumTransformer(), Mine())\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    assert run("train", data, "-o", "m", "--method", "my_method:model", "--window", 4096)[0] == 0
    assert "my_method.Mine" in run("diagnose", "m", data / "12.wav")[2]
    assert "=1+1" in run("diagnose", "m", data / "12.wav", "--trust", "my_method:Mine")[1]
    methods = ["--method", "sklearn.dummy:DummyClassifier", "--method", "my_method:model"]
    ranking = json.loads(run("evaluate", data, *methods, "--json")[1])["ranking"]
    assert [row["method"] for row in ranking] == methods[::-2]


def test_many_files_get_the_same_verdicts_from_other_processes(model, data, monkeypatch):
    files, module = sorted(data.glob("*.wav"))[:4], sys.modules[workflows.diagnose.__module__]
    expected = workflows.diagnose(model, files)
    monkeypatch.setattr(module, "FILES_PER_PROCESS", {False: 2, True: 2})
    monkeypatch.setattr(module, "open_recording", None)  # so none can be judged in this process
    found = workflows.diagnose(model, files, n_jobs=2)
    assert [v.verdict for v in found] == [v.verdict for v in expected]
    assert [v.change for v in found] == pytest.approx([v.change for v in expected], rel=1e-2)


def test_500_files_make_a_table_and_few_figures(model, data, tmp_path):
    (one,) = workflows.diagnose(model, data / "1.wav", report=tmp_path / "one.html")
    write_report(tmp_path / "many.html", "Many", verdicts=[one] * 500)
    single, many = ((tmp_path / f"{name}.html").read_text("utf-8") for name in ("one", "many"))
    assert (many.count("<img"), many.count("1.wav")) == (single.count("<img"), 502)
