"""Each claim that one method beats another, as a paired test over recordings."""

import numpy as np

from skgearfault.model_selection import paired_test, score_predictions

from study_parts.sdae_study import COMPARED, DEPTHS, INPUTS, SNRS_DB, UNCUT

SAPSO, NOISIEST = COMPARED[0], f"{SNRS_DB[-1]} dB"
# A side is a study, an experiment and, if that has several runs, one of them.
CLAIMS = {
    **{
        f"{SAPSO} over {rival}": (("sdae", SAPSO), ("sdae", rival))
        for rival in (*COMPARED[1:], INPUTS["fft"], INPUTS["features"])
    },
    **{f"{UNCUT}, over {rival}": (("sdae", UNCUT), ("sdae", rival)) for rival in COMPARED[2:]},
    f"{SAPSO} over QPSO-KELM at {NOISIEST}": (
        ("sdae", SAPSO, NOISIEST),
        ("sdae", "QPSO-KELM", NOISIEST),
    ),
    **{
        f"3 layers over {depth}": (("sdae", "depths", "3"), ("sdae", "depths", str(depth)))
        for depth in DEPTHS
        if depth != 3
    },
    **{
        f"RLMD-SSA-PNN over {rival}": (("pnn", "RLMD-SSA-PNN"), ("pnn", rival))
        for rival in ("EEMD-PNN", "EMD-BP")
    },
    **{
        f"Our default over the published {name}": ((study, f"{name}, our default"), (study, name))
        for study, name in (("sdae", SAPSO), ("pnn", "RLMD-SSA-PNN"))
    },
}


LEAST_EXPLAINED = 0.1  # of its training rows' variance, by a network that counts as trained


def trained(results, column, study, experiment, part=None):
    """Whether every autoencoder behind one side of a claim learned something."""
    runs = [run.get(part, {}) if part else run for run in results[study, experiment][column]]
    return all(run.get("explained", 1) >= LEAST_EXPLAINED for run in runs)


def pooled(results, column, study, experiment, part=None):
    """The predictions of all seeds as one evaluation, in which a recording counts once."""
    seeds = [run for run in results[study, experiment][column] if part in (None, *run)]
    labels, recordings = (
        np.concatenate([run[k] for run in seeds]) for k in ("labels", "recordings")
    )
    predicted = np.concatenate([(run[part] if part else run)["predicted"] for run in seeds])
    return score_predictions(labels, predicted, recordings, column)


def claim_rows(results):
    """For each claim and column, the claimed winner's lead and its p-value."""
    columns, rows = list(results["sdae", "depths"]), []
    for claim, sides in CLAIMS.items():
        tests = [paired_test(*(pooled(results, c, *side) for side in sides)) for c in columns]
        chances = ["< 0.001" if t.p_value < 0.001 else f"{t.p_value:.3f}" for t in tests]
        leads = [f"{100 * test.difference:+.1f}" for test in tests]
        cells = [
            f"{lead} ({chance})"
            if all(trained(results, c, *side) for side in sides)
            else "not tested"
            for c, lead, chance in zip(columns, leads, chances, strict=True)
        ]
        rows.append([claim, *cells])
    for study, experiment in (("sdae", "depths"), ("pnn", "RLMD-SSA-PNN")):
        runs = results[study, experiment].values()
        counts = [len({name for run in seeds for name in run["recordings"]}) for seeds in runs]
        rows.append([f"Recordings tested, {study.upper()} study", *counts])
    return rows
