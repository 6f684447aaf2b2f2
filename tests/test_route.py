"""A plant of simulated machines, and one of public recordings, through `route`."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
import soundfile
from distributed import Client
from joblib import parallel_config

from skgearfault import workflows
from skgearfault.datasets import Fault, simulate
from skgearfault.exceptions import DataSetError
from skgearfault.kinematics import Machine
from skgearfault.verdicts import RouteEntry
from skgearfault.verdicts._route import mark_overdue
from skgearfault.workflows import _route

FS, RPM = 12_800, 1500
GEOMETRY = "[[bearing]]\nname='input'\nshaft=1\nballs=9\nball_diameter=7.94\npitch_diameter=39.04\n"
EXPECTED = {
    "loud": "urgent",
    "damaged": "inspect",
    "=geometry <b>": "inspect",
    "bad file": "recheck",
    "bad machine file": "recheck",
    "bad model": "recheck",
    "empty": "recheck",
    "overdue": "recheck",
    "sound": "none",
    "stored": "none",
}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    plant = tmp_path_factory.mktemp("plant")
    (toml := plant / "machine.toml").write_text(GEOMETRY)
    machine, seeds = Machine.from_toml(toml), iter(range(999))

    def record(folder, days, faults=(), gain=1, month=3):
        (plant / folder).mkdir(parents=True, exist_ok=True)
        for day in days:
            run = simulate(machine, faults, fs=FS, calibrated=True, random_state=next(seeds))
            path = plant / folder / f"2026-{month:02}-{day:02}.wav"
            soundfile.write(path, gain * run.vibration.T, FS, "FLOAT")

    record("sound/healthy", range(1, 9), month=1)
    record("sound", [20, 21])
    for name in ("loud", "damaged", "bad file", "bad machine file", "bad model"):
        shutil.copytree(plant / "sound", plant / name)
    record("loud", [22], gain=6)
    record("damaged", [22, 23], [Fault("outer_race")])
    record("=geometry <b>", [21, 22], [Fault("outer_race")])
    for name in ("damaged", "=geometry <b>"):
        shutil.copy(toml, plant / name)
    (plant / "bad file" / "2026-03-19.wav").write_bytes(b"RIFF")
    (plant / "bad machine file" / "machine.toml").write_text("[[bearing")
    (plant / "bad model" / "model.skops").write_text("no model")
    (plant / "empty").mkdir()
    shutil.copytree(plant / "sound" / "healthy", plant / "overdue" / "Healthy")
    record("overdue", [10, 11], month=1)
    record("stored", [20, 21])
    workflows.baseline(plant / "sound" / "healthy", plant / "stored" / "model.skops", rpm=RPM)
    return plant


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def entries(plant):
    before = snapshot(plant)
    found = workflows.route(plant, rpm=RPM)
    assert snapshot(plant) == before
    return {entry.machine: entry for entry in found}


def test_each_machine_gets_what_its_folder_allows_and_the_most_pressing_leads(entries):
    assert {name: entry.action for name, entry in entries.items()} == EXPECTED
    assert [entry.action for entry in entries.values()] == list(EXPECTED.values())
    bases = [entries[name].basis for name in ("stored", "sound", "=geometry <b>")]
    assert bases == ["model", "baseline", "recording"]
    for name in ("damaged", "=geometry <b>"):
        assert entries[name].findings[0]["fault"] == "outer race"
    assert (entries["sound"].n_recordings, entries["sound"].time) == (2, "2026-03-21T00:00:00")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad file", "2026-03-19.wav"),
        ("bad machine file", "machine.toml"),
        ("bad model", "model.skops"),
        ("empty", "no recordings"),
        ("overdue", "69 days older"),
    ],
)
def test_a_recheck_names_its_cause(entries, name, cause):
    assert cause in entries[name].message


def test_it_agrees_with_trend(plant, entries):
    folder = plant / "damaged"
    model = workflows.baseline(folder / "healthy", machine=folder / "machine.toml", rpm=RPM)
    alone = workflows.trend(model, sorted(folder.glob("*.wav")), rpm=RPM)
    assert entries["damaged"].history == [point.change for point in alone.points]


def test_a_bad_file_or_a_missing_speed_hides_no_urgent_machine(plant, tmp_path):
    shutil.copytree(plant / "loud", tmp_path / "loud")
    (tmp_path / "loud" / "2026-03-30.wav").write_bytes(b"RIFF")
    shutil.copytree(plant / "=geometry <b>", tmp_path / "shaking")
    limits = "velocity_limits = [1e-6, 2e-6, 3e-6]\n[[channel]]\nunit = 'g'\n"
    (tmp_path / "shaking" / "machine.toml").write_text(limits + GEOMETRY)
    assert [entry.action for entry in workflows.route(tmp_path)] == ["urgent", "urgent"]


def test_a_stored_classifier_names_the_state(plant, tmp_path):
    shutil.copytree(plant / "sound" / "healthy", tmp_path / "known" / "healthy")
    shutil.copytree(plant / "=geometry <b>", tmp_path / "known" / "outer")
    folder = shutil.copytree(plant / "=geometry <b>", tmp_path / "plant" / "pump")
    workflows.train(tmp_path / "known", folder / "model.skops", rpm=RPM)
    (entry,) = workflows.route(folder.parent, rpm=RPM)
    assert "outer" in entry.message.replace("outer race", "")
    assert entry.findings[0]["fault"] == "outer race"  # by the machine file, which the model lacks


def test_one_index_may_give_the_speeds_of_the_healthy_recordings_too(plant, tmp_path):
    folder = shutil.copytree(plant / "damaged", tmp_path / "damaged")
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*.wav")]
    pd.DataFrame({"file": files, "rpm": RPM}).to_csv(folder / "index.csv", index=False)
    (entry,) = workflows.route(tmp_path)
    assert (entry.basis, entry.action, entry.n_recordings) == ("baseline", "inspect", 4)


def test_overdue_goes_by_each_machines_own_rounds_and_ignores_one_wrong_clock():
    rounds = {"hourly": ("2026-03-10", 1 / 24), "monthly": ("2026-02-01", 30), "hours": (7.0, None)}
    rounds |= dict.fromkeys("abc", ("2026-03-20", 7)) | {"wrong clock": ("2036-03-20", 7)}
    plant = [RouteEntry(k, time=time, interval_days=days) for k, (time, days) in rounds.items()]
    assert [entry.machine for entry in mark_overdue(plant) if entry.action != "none"] == ["hourly"]


def test_a_machines_own_folder_is_no_plant(plant):
    with pytest.raises(DataSetError, match="one folder for each machine"):
        workflows.route(plant / "sound")


def test_dask_gives_the_same_list(plant, entries):
    with Client(processes=False, n_workers=2, dashboard_address=None), parallel_config("dask"):
        assert workflows.route(plant, rpm=RPM, n_jobs=2) == list(entries.values())


def test_the_page_counts_actions_keeps_names_as_text_and_draws_only_the_worst(
    plant, tmp_path, monkeypatch
):
    monkeypatch.setattr(_route, "MAX_PICTURED", 2)
    found = workflows.route(plant, rpm=RPM, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert [entry.machine for entry in found if entry.evidence] == ["loud", "damaged"]
    assert page.index("<b>5</b> recheck") < page.index("=geometry &lt;b&gt;")
    assert page.count('href="#machine-') == page.count('id="machine-') == 8


def command(plant, *options):
    return [sys.executable, "-m", "skgearfault", "route", plant, "--rpm", str(RPM), *options]


def test_the_command_prints_json_and_csv(plant, entries):
    done = subprocess.run(command(plant, "--json", "--strict"), capture_output=True)
    assert done.returncode == 3
    assert [row["machine"] for row in json.loads(done.stdout)] == list(entries)
    done = subprocess.run(command(plant, "--csv", "--jobs", "1"), capture_output=True, check=True)
    rows = {row["machine"]: row for row in csv.DictReader(done.stdout.decode().splitlines())}
    assert rows["'=geometry <b>"]["findings"] == "input bearing: outer race"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_a_terminated_command_leaves_no_worker(plant):
    with psutil.Popen(command(plant, "--jobs", "2"), stdout=subprocess.DEVNULL) as process:
        while len(children := process.children(recursive=True)) < 3 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]


def test_a_plant_of_public_recordings_comes_out_in_order(real_data, tmp_path):
    def fill(folder, name, query, last="2026-03-20"):
        index = pd.read_csv(real_data / name / "index.csv").query(query)[["file", "fs", "rpm"]]
        (tmp_path / folder).mkdir(parents=True)
        for file in [*index.file, "machine.toml"]:
            shutil.copy(real_data / name / file, tmp_path / folder)
        times = pd.date_range(end=last, periods=len(index), freq="D")
        index.assign(time=times).to_csv(tmp_path / folder / "index.csv", index=False)

    lives = {"failing": (950, 975), "worn": (640, 665), "sound": (300, 325), "late": (300, 325)}
    for name, (first, end) in lives.items():
        last = "2025-11-01" if name == "late" else "2026-03-20"
        fill(name, "ims", f"{first} <= snapshot <= {end} and snapshot % 5 == 0", last)
        fill(f"{name}/healthy", "ims", "snapshot < 240 and snapshot % 20 == 0")
    fill("outer race", "mfpt", "file == 'outer_1.wav'")
    fill("unreadable", "mfpt", "label == 'normal'")
    np.save(tmp_path / "unreadable" / "x.npy", np.full(99, np.nan))
    (tmp_path / "unreadable" / "x.npy").replace(tmp_path / "unreadable" / "normal_2.wav")
    found = [(entry.machine, entry.action) for entry in workflows.route(tmp_path)]
    assert found == [
        ("failing", "urgent"),
        ("worn", "inspect"),
        ("outer race", "inspect"),
        ("late", "recheck"),
        ("unreadable", "recheck"),
        ("sound", "none"),
    ]
