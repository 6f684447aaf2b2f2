"""The alarm's logic, on made-up verdicts."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgearfault.verdicts import Change, Trend, Verdict
from skgearfault.verdicts._actions import Signs

OUTER = {"part": "input bearing", "fault": "outer race", "strength": 0.6, "rise": 1.5}


def verdict(k, change=0.5, status="ok", level=(1, 1), sensor=1, turning=True, rpm=None, **more):
    found = Change(
        change,
        np.array([change]),
        "bands",
        sensor,
        np.full(2, change),
        (0, 9, "Hz"),
        np.zeros(2),
        **more,
    )
    excused = found.quieter or found.outside
    signs = Signs(change=0 if excused else change, doubts=["in doubt"] if excused else [])
    known = {"level": list(level), "turning": turning, "rpm": rpm, "signs": signs}
    return Verdict(f"{k}.wav", status=status, time=k, detail=found, **known)


KINDS = {
    ".": {},
    "c": {"change": 1.5},
    "C": {"change": 9.0},
    "f": {"change": 1.5, "findings": [OUTER]},
    "0": {"change": 9.0, "sensor": 0},
    "q": {"change": 3.0, "quieter": True},
    "o": {"change": 3.0, "outside": ["Its load, 90, is outside."]},
    "O": {"change": 3.0, "outside": ["Its load, 90, is outside."], "findings": [OUTER]},
    "s": {"change": 9.0, "level": (0.01, 0.02), "turning": False},
    "z": {"rpm": 0},
    "d": {"status": "no_signal", "level": (1, 0)},
    "x": {"change": 9.0, "status": "clipped"},
}


def follow(story, **options):
    verdicts = (
        Verdict(f"{k}.wav") if letter == "e" else verdict(k, **KINDS[letter])
        for k, letter in enumerate(story)
    )
    return Trend.from_verdicts(verdicts, **options)


@pytest.mark.parametrize(
    ("story", "alarms", "onset"),
    [
        ("..C..c..", "........", None),
        ("..cccc..", "....AAAA", 2),
        ("..CC....", "...AAA..", 2),
        ("..cc.cc", "......A", 2),
        ("ccc.cc.c", "..AAAAAA", 0),
        ("qqqqoooossss", "............", None),
        ("ccsdeocs", "......A.", 0),
        ("..x.....", "..A.....", 2),
        ("OO", ".A", 0),
        ("ccc....ccc", "..AAA....A", 7),
    ],
)
def test_alarm_and_onset(story, alarms, onset):
    found = follow(story)
    assert "".join(".A"[point.alarm] for point in found.points) == alarms
    assert (found.onset and found.onset.time) == onset


@pytest.mark.parametrize(
    ("story", "actions"),
    [
        (".c.C", "none watch none inspect"),
        ("ccc...", "watch watch inspect inspect inspect none"),
        (".zsq", "none none recheck recheck"),
        ("Czsqoe", "inspect inspect inspect inspect inspect inspect"),
        ("z", "recheck"),
    ],
)
def test_what_cannot_be_judged_carries_the_action_on(story, actions):
    assert [point.action for point in follow(story).points] == actions.split()


def test_states_tell_a_stopped_machine_from_a_dead_sensor():
    states = [point.state for point in follow(".cqosdex").points]
    assert states == [
        "normal",
        "stray",
        "quieter",
        "outside",
        "stopped",
        "no_signal",
        "error",
        "clipped",
    ]


def test_part_and_sensor_are_those_of_the_beginning():
    found = follow("..cfffcccc" + "0" * 30 + "ss")
    assert (found.part, found.fault, found.sensor, found.in_alarm) == (
        *list(OUTER.values())[:2],
        1,
        True,
    )
    assert found.summary(["motor", "output"]) == (
        "Plan an inspection: it has changed by 9.0 times the threshold; no part explains it, so a "
        "load that was not logged may be the cause. "
        "The alarm is on. The change began with the snapshot 2.wav, and showed first on output. "
        "The evidence points to the input bearing (outer race). The change was 1.5 times the "
        "threshold at first, and is now 9.0. The machine was stopped in 2 snapshots."
    )
    assert json.loads(json.dumps(found.as_rows()))[4]["findings"] == [OUTER]


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("2030-01-02T03:40:00", "on 2030-01-02 at 03:40,"),
        ("2030-01-02T03:40:10+01:00", "on 2030-01-02 at 03:40:10,"),
        ("2030-01-02T00:00:00", "on 2030-01-02,"),
        (None, "with the snapshot 0.wav,"),
    ],
)
def test_the_onset_is_said_as_a_date_or_a_file(time, words):
    first = replace(verdict(0, 9.0), time=time)
    assert f"began {words}" in Trend.from_verdicts([first, verdict(1, 9.0)]).summary()


def test_a_faint_finding_names_a_part_only_if_it_repeats():
    assert follow("cfcccfcc").part is None
    assert follow("cfcfcccc").part == "input bearing"


def test_later_findings_settle_which_of_two_parts_it_is():
    parts = ["left or right"] * 9 + ["other", "other", "right", "right"]
    verdicts = [verdict(k, 9.0, findings=[OUTER | {"part": p}]) for k, p in enumerate(parts)]
    assert Trend.from_verdicts(verdicts[:11]).part == "left or right"
    assert Trend.from_verdicts(verdicts).part == "right"


def test_a_clipped_snapshot_keeps_only_plain_findings():
    plain = OUTER | {"strength": 2.0}
    clipped = verdict(0, 9.0, status="clipped", findings=[OUTER, plain])
    assert Trend.from_verdicts([clipped]).points[0].findings == [plain]


def test_persistence_is_the_number_of_changed_snapshots():
    assert [point.alarm for point in follow("cccccc", persistence=5).points].index(True) == 4
    with pytest.raises(ValueError, match="persistence"):
        follow("c", persistence=0)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text([*KINDS, "e"], max_size=20), st.integers(0, 20))
def test_later_snapshots_change_no_earlier_alarm(story, cut):
    assert follow(story[:cut]).points == follow(story).points[:cut]
