"""Machines and their files."""

import pytest
from hypothesis import given

from skgearfault.exceptions import MachineError
from skgearfault.kinematics import (
    Bearing,
    BearingOrders,
    GearTrain,
    Machine,
    MountedBearing,
    Planetary,
    Sensor,
    as_machine,
)
from skgearfault.testing import machines

FILE = """
name = "Conveyor 3"

[[stage]]
teeth = [32, 96]

[[stage]]
sun = 20
planet = 40
ring = 100
planets = 3

[[channel]]
name = "motor side"
unit = "m/s²"

[[channel]]
name = "belt side"
unit = "g"
sensitivity = 0.1

[[bearing]]
name = "input"
shaft = 1
balls = 8
ball_diameter = 0.3125
pitch_diameter = 1.319

[[bearing]]
name = "output"
shaft = 3
channel = "belt side"
orders = { outer = 3.052, inner = 4.948, ball = 3.984, cage = 0.382 }
"""


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "machine.toml").write_text(text, encoding)
    return Machine.from_toml(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_gives_the_machine_built_by_hand(tmp_path, encoding):
    assert read(tmp_path, FILE, encoding) == Machine(
        [(32, 96), Planetary(20, 40, 100)],
        [
            MountedBearing("input", Bearing(8, 0.3125, 1.319)),
            MountedBearing("output", BearingOrders(3.052, 4.948, 3.984, 0.382), 3, channel=1),
        ],
        [Sensor("motor side", "m/s^2"), Sensor("belt side", "g", 0.1)],
        "Conveyor 3",
    )


def test_frequencies_follow_the_shafts(tmp_path):
    expected = {"shaft 2": 12, "shaft 3": 2, "mesh 1": 1152, "mesh 2": 200, "mesh 2, 2×": 400}
    expected |= {"stage 2 sun fault": 30, "stage 2 planet fault": 5, "stage 2 ring fault": 6}
    expected |= {"mesh 1 - 1 x shaft 2": 1140, "output bearing inner race": 9.896}
    lines = read(tmp_path, FILE).frequencies(36)
    assert lines[list(expected)].to_dict() == pytest.approx(expected)


@given(machines())
def test_the_gears_of_a_stage_pass_teeth_at_one_rate(machine):
    for gear in machine.gears:
        assert gear.turns * gear.teeth == pytest.approx(gear.mesh)
    assert len({defect[:2] for defect in machine.defects}) == len(machine.defects)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ball_diameter", "ball_diamter", r"bearing\]\] 1 \('input'\).*mean 'ball_diameter'"),
        ("[[bearing]]", "[[bearings]]", "'bearings' is unknown. Did you mean 'bearing'"),
        ("teeth = [32, 96]", "teeth = [32]", r"stage\]\] 1.*driving, driven"),
        ("teeth = [32, 96]", "teeth = [32, 96.5]", "tooth count of stage 1"),
        ("teeth = [32, 96]", "teeth = [true, 96]", "whole numbers"),
        ("teeth = [32, 96]", "teeth = [32, 96]\nsun = 20", "either teeth"),
        ("planets = 3", "", r"stage\]\] 2.*lacks planets"),
        ("planets = 3", "planets = 0", "planets must be at least 1"),
        ("ring = 100", "ring = 60", "cannot hold"),
        ("balls = 8", 'balls = "8"', "balls must be a whole number"),
        ("pitch_diameter = 1.319", "pitch_diameter = nan", "pitch_diameter must be a finite"),
        ("shaft = 3", "shaft = 4", "'output' is on shaft 4, but the last shaft is 3"),
        ("shaft = 3", "", "lacks shaft"),
        ("outer = 3.052", "outer = 5.1", "swapped"),
        ("ball = 3.984", "ball = 1.992", "ball's spin. Give twice that, 3.984"),
        ("cage = 0.382", "cage = 11.4", "not hertz"),
        ("cage = 0.382", "cage = 0", "orders: cage must be"),
        ('channel = "belt side"', 'channel = "belt"', "'belt', but no"),
        ('channel = "belt side"', "channel = 2", "channels listed are 0 to 1"),
        ('unit = "g"', 'unit = "volt"', r"channel\]\] 2.*unit must be one of"),
        ('unit = "g"', "", "needs its unit"),
        ('"output"', '"input"', "Two entries are named 'input bearing'"),
        ("= 1.319", "= 1,319", "not TOML.*line 27"),
        (FILE, "[stage]\nteeth = [1, 2]", "double brackets"),
        (FILE, "", "describes nothing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_entry_is_named(tmp_path, old, new, message):
    with pytest.raises(MachineError, match=f"machine.toml: .*{message}"):
        read(tmp_path, FILE.replace(old, new))


def test_every_description_gives_the_same_machine(tmp_path):
    read(tmp_path, "stage = [{ teeth = [32, 96] }]")
    for described in ["32:96", GearTrain([(32, 96)]), tmp_path / "machine.toml"]:
        assert as_machine(described) == Machine([(32, 96)])
    assert as_machine("20:40:100") == as_machine(Planetary(20, 40, 100))
    assert as_machine("20:40:100:3, 8:42").shafts == pytest.approx((1, 1 / 6, 8 / 42 / 6))
    with pytest.raises(MachineError, match="cannot be read"):
        as_machine(tmp_path / "none.toml")


@pytest.mark.parametrize("teeth", ["32", "32:96,", "32:9.6", "32:-96", "1:2:3:4:5", "0:5"])
def test_wrong_teeth_are_refused(teeth):
    with pytest.raises(MachineError, match=r"[Ss]tage"):
        Machine.from_teeth(teeth)


def test_diameters_in_two_units_are_refused():
    assert Bearing(9, 0.3126, 1.537).orders.outer == pytest.approx(3.585, abs=1e-3)
    with pytest.raises(ValueError, match=r"fill only 2% .* same unit"):
        Bearing(9, 0.3126, 39.04)
