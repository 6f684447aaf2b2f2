"""From a case to rows of measures, each with whether it is of a real fault."""

import numpy as np

from skgearfault.kinematics import Machine
from skgearfault.signal._detector._families import PADDING, Lines
from skgearfault.signal._detector._gears import Gears
from skgearfault.signal._detector._scores import rates_to_seek
from skgearfault.signal._detector._stretch import prepare

# Sound bearings show their lines too. A simulated flaw that modulates less is not learned from.
FAINT = 0.18


def _stretch(case, machine):
    pace = np.broadcast_to(case.shaft_hz / case.fs, len(case.x))
    return prepare(case.x[None].astype(float), case.fs, pace, machine)


def _matches(case, places, hertz):
    """Whether families lie at a rate. That of a real fault is only known by its geometry."""
    reach = 0.03 if case.source == "real" else 0.02 if case.source == "gearbox" else 0.006
    return np.abs(places / hertz - 1) < reach


def _bearings(case, stretch):
    own = [d for d in case.machine.defects if not d.mesh]
    sought = [defect for _, defect in rates_to_seek(stretch, case.machine.defects)]
    lines, left = Lines(stretch, case.machine), {d: f for d, f in case.faults.items() if not d.mesh}
    while sought:
        found = lines.search(sought)
        hertz = found.place / PADDING / stretch.duration_s
        labels, known = np.zeros(len(hertz), bool), np.ones(len(hertz), bool)
        for defect, rate in left.items():
            named = np.array([d[:2] == defect[:2] for d in sought])
            there = _matches(case, hertz, rate) | named & _matches(case, 2 * hertz, rate)
            if defect in own:
                labels |= named & there
            else:  # a wrong catalogue that happens to fit cannot be found out
                orders = np.array([d.order for d in sought])
                fits = np.abs(found.place / lines.per_order / orders - 1) < 0.03
                known &= ~(there & (fits | (not stretch.speed.confirmed)))
        known &= ~labels | (found.fit > 5)  # or else the fault is buried, and this is chance
        known &= ~labels | (found.depth > FAINT) | (case.source == "real")
        if len(left) > 1:  # the fainter of two faults has its turn next
            best = np.where(labels, found.fit, -1).argmax()
            known &= ~labels | (np.arange(len(sought)) == best)
        yield "bearing", found.measures[known], labels[known]
        if not labels.any():
            return
        best = np.where(labels, found.fit, -1).argmax()
        defect = sought[best]
        lines.remove(found.place[best], [d.sideband for d in own if d.part == defect.part])
        sought = [d for d in sought if d[:2] != defect[:2]]
        left = {d: rate for d, rate in left.items() if d[:2] != defect[:2]}


def _strays(case, stretch, machine):
    if (found := Lines(stretch, machine).strays()) is None:
        return
    hertz = found.place / PADDING / stretch.duration_s
    labels = np.zeros(len(hertz), bool)
    for defect, rate in case.faults.items():
        labels |= _matches(case, hertz, rate)
        labels |= _matches(case, 2 * hertz, rate) & (defect.fault == "ball") & ~labels.any()
    height, _, lead = found.measures[:, -3:].T  # in the envelope of the loudest resonance
    plain = (found.depth > FAINT) | (lead == 0) & (height > 1.5)
    known = ~labels | plain | (case.source == "real")
    yield "stray", found.measures[known], labels[known]


def _gears(case, stretch):
    gears = Gears(stretch, case.machine)
    rates = {d.order for d in case.faults if d.fault == "tooth"}
    seen = [g for g in case.machine.gears if 8 <= g.strikes * stretch.turns < gears.n_bins / 16]
    distinct = list({round(g.strikes, 9): g for g in seen}.values())
    for explained in [[], list(rates)] if rates else [[]]:
        left = [g for g in distinct if not np.isclose(g.strikes, explained).any()]
        if left:
            averages = gears.averages(left, explained)
            labels = [np.isclose(g.strikes, list(rates)).any() for g in left]
            yield "tooth", np.array([a.measures[0] for a in averages]), np.array(labels)
    eccentric = [d.part for d in case.faults if d.fault == "eccentricity"]
    for gear in case.machine.gears:
        if gear.turns * stretch.turns >= 8 and gears.shows_runout(gear):
            yield "eccentricity", gears.runout(gear)[0], np.array([gear.name in eccentric])


def examples(case, number):
    """A list of (decision, measures, labels)."""
    stretch, found = _stretch(case, case.machine), []
    if case.machine.bearings:
        found += _bearings(case, stretch)
    if stretch.tracked or (case.machine.stages and stretch.speed.confirmed):
        found += _gears(case, stretch)
    bare = Machine(case.machine.stages if number % 2 else ())
    return [*found, *_strays(case, _stretch(case, bare), bare)]
