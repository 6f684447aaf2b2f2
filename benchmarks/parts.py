"""How well, and how fast, `find_faults` names damaged parts.

    python benchmarks/parts.py races transfer gearboxes sound timing --data FOLDER
    python benchmarks/parts.py simulated speed

FOLDER holds the public sets. Each rig is judged by a detector that did not learn from it, so
learn_detector.py must have run first.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from scipy import fft
from sklearn.metrics import balanced_accuracy_score

from skgearfault import KELMClassifier
from skgearfault.datasets import simulate
from skgearfault.diagnosis import find_faults
from skgearfault.feature_extraction import FaultEvidenceTransformer
from skgearfault.kinematics import Bearing, Machine, MountedBearing
from skgearfault.signal import envelope_spectrum, fault_evidence, tachometer_speed

from common import best_time, seconds, table
from detector_parts.cases import with_drawn_bearings
from detector_parts.rigs import INNER, OUTER, SETS, listed, machine_of, read
from detector_parts.training import left_out
from random_machines import KINDS, draw_case

FIRST_SEED = 10_000  # nothing was learned from a seed this high
BOARD = ("cwru", "mfpt", "ims", "adi_rotor", "phm09_spur", "phm09_helical")


def recordings(data, name, query="fs > 0"):
    """Yield the index row and the arguments of `find_faults` for each recording."""
    channels = SETS[name].channels if name in SETS else [0]
    for row in listed(data, name, query):
        yield row, (*read(data, name, row, channels), machine_of(data, name))


def ours(x, fs, shaft_hz, machine, error=0.0):
    return list(find_faults(x, fs, shaft_hz * (1 + error), machine).fault)


def kurtogram(x, fs, least_hz):
    """Of the bands from the whole to a 64th, half overlapping, that whose envelope peaks most."""
    spectrum, scores = fft.rfft(x - x.mean()), {}
    for count in 2 ** np.arange(7):
        width = len(spectrum) // count
        if count == 1 or width * fs / len(x) > least_hz:
            for start in range(0, len(spectrum) - width + 1, width // 2):
                power = np.abs(fft.ifft(spectrum[start : start + width], 2 * width)) ** 2
                scores[start, start + width - 1] = np.mean(power**2) / np.mean(power) ** 2
    return tuple(np.multiply(max(scores, key=scores.get), fs / len(x)))


def textbook(x, fs, shaft_hz, machine, choose_band=None):
    """Races whose first three envelope harmonics average five times the spectrum around them."""
    races, found = [d for d in machine.defects if "race" in d.fault], []
    band = choose_band and choose_band(x[0], fs, 3.5 * shaft_hz * max(d.order for d in races))
    hertz, amplitude = envelope_spectrum(x[0], fs, band)
    for race in races:
        heights = []
        for line in race.order * shaft_hz * np.arange(1, 4):
            a, b, c, d = np.searchsorted(hertz, line * np.array([0.8, 0.985, 1.015, 1.2]))
            heights.append(amplitude[b - 1 : c + 1].max() / np.median(amplitude[a : d + 1]))
        found.append((np.exp(np.log(heights).mean()), race.fault))
    return [fault for height, fault in sorted(found, reverse=True) if height > 5]


METHODS = {
    "`find_faults`": ours,
    "Kurtogram": partial(textbook, choose_band=kurtogram),
    "Envelope of the whole band": textbook,
}


def percent(values):
    return f"{100 * np.mean(values):.1f}"


def races(options):
    """Race faults named first or misnamed, and sound recordings accused: means over the sets."""
    off = {f"`find_faults`, speed {e:+.0%}": partial(ours, error=e) for e in (-0.05, 0.05)}
    rows = []
    for method, find in (METHODS | off).items():
        named, misnamed, accused = {}, {}, {}
        for name in BOARD:
            for truth, query in SETS[name].states.items():
                with left_out(SETS[name].rig):
                    firsts = [
                        find(*given)[:1] for _, given in recordings(options.data, name, query)
                    ]
                if truth:
                    named.setdefault(name, []).extend(f == [truth] for f in firsts)
                    misnamed.setdefault(name, []).extend(f not in ([], [truth]) for f in firsts)
                else:
                    accused[name] = list(map(bool, firsts))
        means = [[np.mean(v) for v in by_set.values()] for by_set in (named, misnamed, accused)]
        each = [", ".join(f"{100 * share:.0f}" for share in means[k]) for k in (0, 2)]
        rows.append([method, *map(percent, means), *each])
    by_set = [f"Named: {', '.join(named)}", f"Accused: {', '.join(accused)}"]
    return table(["Method", "Named", "Misnamed", "Accused", *by_set], rows)


def race_windows(data, name, window_s):
    """The evidence in each window of a set's race faults, and its label."""
    features, labels = [], []
    for truth in (INNER, OUTER):
        for _, (x, fs, hertz, machine) in recordings(data, name, SETS[name].states[truth]):
            n = round(window_s * fs)
            windows = x[0, : x.shape[1] // n * n].reshape(-1, n)
            evidence = FaultEvidenceTransformer(fs, machine, shaft_hz=hertz)
            features.append(evidence.fit_transform(windows))
            labels += [truth] * len(windows)
    return np.vstack(features), labels


def transfer(options):
    """KELM on the evidence: trained on one rig's inner and outer races, tested on the other's."""
    rows = []
    for window_s in (1 / 3, 1):
        rows.append(row := [f"{window_s:.2g} s"])
        for pair in [("cwru", "mfpt"), ("mfpt", "cwru")]:
            with left_out(pair[1]):
                train, (X, y) = (race_windows(options.data, name, window_s) for name in pair)
            row.append(percent(balanced_accuracy_score(y, KELMClassifier().fit(*train).predict(X))))
    return table(["Window", "CWRU to MFPT", "MFPT to CWRU"], rows)


def gearboxes(options):
    """Everything found on the faulty gearboxes, the ball faults and the field recordings."""
    rows = []
    for name, query in [
        ("hou_gearbox", "label == 'faulty'"),
        ("zamanian", "label != 'healthy'"),
        ("qin_sun", "fs > 0"),
        ("phm09_spur", "label != 'spur1'"),
        ("phm09_helical", "label != 'helical1'"),
        ("broken_tooth", "label == 'broken'"),
        ("cwru", "location == 'ball'"),
        ("adi_rotor", "label == 'ball'"),
        ("mfpt_field", "fs > 0"),
    ]:
        counts, found = Counter(), {}
        rig = SETS[name].rig if name in SETS else None if name == "qin_sun" else name
        for row, given in recordings(options.data, name, query):
            with left_out(rig):
                evidence = fault_evidence(*given)
            counts[label := getattr(row, "unit", row.label)] += 1
            found.setdefault(label, Counter()).update(
                [f"{f['part']}, {f['fault']}" for f in evidence.findings]
                + [f"unexplained {f['order']:.1f}" for f in evidence.unexplained]
            )
        for label, seen in found.items():
            said = "; ".join(f"{what}: {count}" for what, count in seen.most_common())
            rows.append([name, label, counts[label], said or "nothing"])
    return table(["Set", "State", "Recordings", "Findings"], rows)


def sound(options):
    """Sound recordings accused with their own geometry or bearings that they lack, or listing
    unexplained impacts without any; the last also by the detector that learned from every rig."""
    rng, rows = np.random.default_rng(FIRST_SEED), []
    for name, known in SETS.items():
        counts = []
        for _, (*signal, machine) in recordings(
            options.data, name, known.states.get(None, "fs < 0")
        ):
            with left_out(known.rig):
                own = [ours(*signal, m) for m in (machine, with_drawn_bearings(rng, machine))]
                strays = fault_evidence(*signal).unexplained
            counts.append([True, *map(bool, [*own, strays, fault_evidence(*signal).unexplained])])
        if counts:
            rows.append([name, *np.sum(counts, axis=0)])
    rows.append(["All", *np.sum([row[1:] for row in rows], axis=0)])
    header = ["Recordings", "Own geometry", "Random bearings", "Unexplained", "As shipped"]
    return table(["Set", *header], rows)


def timing(options):
    """The time for all the recordings of each set, beside the kurtogram's."""
    rows = []
    for name in BOARD:
        every = [
            g for q in SETS[name].states.values() for _, g in recordings(options.data, name, q)
        ]
        times = [
            sum(best_time(partial(find, *given), repeats=2) for given in every)
            for find in list(METHODS.values())[:2]
        ]
        rows.append([name, len(every), *times])
    rows.append(["All", *(sum(column) for column in list(zip(*rows, strict=True))[1:])])
    rows = [[name, n, seconds(a), seconds(b), f"{b / a:.1f}"] for name, n, a, b in rows]
    return table(["Set", "Recordings", "`find_faults`", "Kurtogram", "Ratio"], rows)


def outcome(seed, kind, severity, error=0.0, tacho=False, **options):
    """Whether the strongest finding names the damaged part alone, among others, or not at all."""
    run, machine, truth = draw_case(seed, kind, severity, pulses_per_rev=4, **options)
    speed = tachometer_speed(run.tacho, run.fs, 4) if tacho else run.shaft_hz.mean() * (1 + error)
    found = find_faults(run.vibration, run.fs, speed, machine)
    if found.empty:
        return "nothing"
    parts = found.part[0].split(" or ")
    return "wrong" if not truth or truth[0] not in parts else "right" if len(parts) == 1 else "tie"


def simulated(options):
    """Faults put on the right part, and sound machines accused, over random geometries."""
    conditions = {f"Severity {severity:g}": (severity, {}) for severity in (0.25, 0.5, 0.75, 1)} | {
        "1, noise at 5 dB": (1, {"snr_db": 5}),
        "1, noise at −5 dB": (1, {"snr_db": -5}),
        "1, speed 5% off": (1, {"error": 0.05}),
        "1, 30% ramp, tachometer": (1, {"ramp": 0.3, "tacho": True}),
        "0.5, `untidiness=2`": (0.5, {"untidiness": 2}),
        "1, `untidiness=2`": (1, {"untidiness": 2}),
    }

    def count(n_cases, kind, severity, changes):
        seeds = range(FIRST_SEED, FIRST_SEED + n_cases)
        return Counter(outcome(seed, kind, severity, **changes) for seed in seeds)

    rows = []
    for name, (severity, changes) in conditions.items():
        seen = [count(options.cases, kind, severity, changes) for kind in KINDS]
        total, accused = sum(seen, Counter()), ""
        if severity == 1:
            sound = count(options.cases * (3 if changes else 10), None, 0, changes)
            accused = f"{sound['wrong']} of {sound.total()}"
        shares = [own["right"] / options.cases for own in seen]
        shares += [total[key] / total.total() for key in ("right", "tie", "wrong")]
        rows.append([name, *(f"{100 * share:.0f}" for share in shares), accused])
    kinds = [kind.removesuffix("_race").capitalize() for kind in KINDS]
    return table(["Case", *kinds, "All", "Tied", "Wrong", "Sound, accused"], rows)


def speed(_):
    """Times faster than real time, for one channel at 50 kHz."""
    bearings = [MountedBearing(f"shaft {k}", Bearing(8, 0.3125, 1.319), k) for k in (1, 2, 3)]
    gearbox, lengths = Machine([(32, 96), (48, 80)], bearings), (1, 4, 30, 240)
    runs = [
        simulate(gearbox, fs=50_000, duration_s=s, shaft_hz=30, random_state=0).vibration
        for s in lengths
    ]
    cases = [(f"{name}, gearbox", find, gearbox) for name, find in METHODS.items()]
    cases.insert(1, ("`find_faults`, one bearing", ours, Machine(bearings=bearings[:1])))
    rows = []
    for name, find, machine in cases:
        times = [best_time(partial(find, x, 50_000, 30, machine), budget_s=1) for x in runs]
        rows.append([name, *(f"{s / time:.0f}" for s, time in zip(lengths, times, strict=True))])
    return table(["Method", *(f"{s} s" for s in lengths)], rows)


def main():
    sections = {
        f.__name__: f for f in (races, transfer, gearboxes, sound, timing, simulated, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="+", choices=sections)
    parser.add_argument("--data", type=Path, help="the folder of public sets")
    parser.add_argument("--cases", type=int, default=30, help="simulated cases of each fault")
    options = parser.parse_args()
    if not options.data and set(options.sections) - {"simulated", "speed"}:
        parser.error("real recordings need --data")
    for name in options.sections:
        print(sections[name].__doc__, sections[name](options), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()
