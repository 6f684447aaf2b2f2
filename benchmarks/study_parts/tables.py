"""The studies' tables. ``results[study, experiment][column]`` lists the seeds."""

import numpy as np

from common import table
from study_parts import pnn_study, sdae_study
from study_parts.claims import claim_rows

# As reported on the studies' private data, under a shuffled split.
REPORTED = {
    "SAPSO-SDAE-KELM": 100,
    "PSO-SDAE-KELM": 97.33,
    "CNN-SSA-ELM": 93.33,
    "QPSO-KELM": 92,
    "FFT input": 96.67,
    "23 statistics as input": 98.67,
    "RLMD-SSA-PNN": 97.33,
    "EEMD-PNN": 91.33,
    "EMD-BP": 74.67,
}
REPORTED_IN_NOISE = {
    "SAPSO-SDAE-KELM": (100, 99.33, 98.67, 98, 97.33),
    "PSO-SDAE-KELM": (100, 98.67, 97.33, 96.67, 95.33),
    "CNN-SSA-ELM": (100, 96, 91.33, 88.67, 84.67),
    "QPSO-KELM": (100, 94.67, 90, 85.33, 82.67),
}
REPORTED_BY_DEPTH = {
    "accuracy": (99.33, 100, 98, 96.67),
    "untuned": ("",) * 4,
    "explained": ("",) * 4,
    "rmse": (0.0125, 0.0093, 0.0392, 0.0534),
    "pearson": (0.983, 0.996, 0.976, 0.978),
}


def cells(runs, pick, digits=1):
    """Mean ± deviation over the seeds, for each column."""
    values = [[pick(run) for run in seeds] for seeds in runs.values()]
    return [
        f"{np.mean(v):.{digits}f}" + (f" ± {np.std(v, ddof=1):.{digits}f}" if len(v) > 1 else "")
        for v in values
    ]


def recalls(seeds):
    confusion = np.sum([run["confusion"] for run in seeds], axis=0)
    return 100 * confusion.diagonal() / confusion.sum(axis=1).clip(1)


def all_tables(results):
    """Titles and tables, in the order of the studies."""
    columns = list(results["sdae", "depths"])
    yield "Paired tests of the claims", table(["Lead in points (p)", *columns], claim_rows(results))
    for study, module in (("sdae", sdae_study), ("pnn", pnn_study)):
        rows = []
        for name in module.METHODS:
            runs = results[study, name]
            seconds = np.mean([run["seconds"] for run in runs[columns[0]]])
            rows.append(
                [
                    name,
                    REPORTED.get(name, ""),
                    *cells(runs, lambda r: r["accuracy"]),
                    f"{seconds:.1f}",
                ]
            )
        title = f"The {'SDAE-KELM' if study == 'sdae' else 'RLMD-PNN'} study's methods"
        yield title, table(["Accuracy, %", "Reported", *columns, "Seconds"], rows)

    rows = [
        [
            f"{depth} layers, {measure}",
            reported[k],
            *cells(
                results["sdae", "depths"],
                lambda r, d=depth, m=measure: r[str(d)][m],
                1 if measure in ("accuracy", "untuned") else 3,
            ),
        ]
        for measure, reported in REPORTED_BY_DEPTH.items()
        for k, depth in enumerate(sdae_study.DEPTHS)
    ]
    yield "Depth of the SDAE", table(["", "Reported", *columns], rows)

    networks = [n for n in sdae_study.METHODS if "explained" in results["sdae", n][columns[0]][0]]
    rows = [[name, *cells(results["sdae", name], lambda r: r["explained"], 2)] for name in networks]
    yield "What the networks learned", table(["Training variance rebuilt", *columns], rows)

    rows = [
        [name, reported, *cells(results["sdae", name], lambda r: -r["convergence"][-1], 4)]
        for name, reported in (("SAPSO-SDAE-KELM", 0.01), ("PSO-SDAE-KELM", 0.028))
    ]
    yield "SAPSO against PSO", table(["Best RMSE", "Reported", *columns], rows)

    rows = [
        [
            f"{name}, {snr_db} dB",
            REPORTED_IN_NOISE.get(name, [""] * 5)[k],
            *(
                f"{first[f'{snr_db} dB']['accuracy']:.1f}"
                for first, *_ in results["sdae", name].values()
            ),
        ]
        for name in (*sdae_study.COMPARED, *sdae_study.OURS)
        for k, snr_db in enumerate(sdae_study.SNRS_DB)
    ]
    yield "Noise in training and test", table(["Accuracy, %", "Reported", *columns], rows)

    rows = [
        [
            name,
            *(" ".join(f"{r:.0f}" for r in recalls(own)) for own in results["sdae", name].values()),
        ]
        for name in sdae_study.COMPARED
    ]
    rows.append(
        [
            "Classes",
            *("; ".join(own[0]["classes"]) for own in results["sdae", "QPSO-KELM"].values()),
        ]
    )
    yield "Accuracy of each class", table(["Recall, %", *columns], rows)

    header = [
        "Method",
        "Noise",
        "Correlation, fast tone",
        "Slow tone",
        "RMSE inside",
        "RMSE at the ends",
        "RLMD is better in",
    ]
    yield "Decomposing a known signal", table(header, pnn_study.decompositions())

    leaks, pnn = results["sdae", "leaks"], results["pnn", "RLMD-SSA-PNN"]
    names = [name for name, run in leaks[columns[0]][0].items() if isinstance(run, dict)]
    rows = [[name, *cells(leaks, lambda r, n=name: r[n]["accuracy"])] for name in names]
    rows.append(["Test error in the fitness (leaky)", *cells(pnn, lambda r: r["leaky"])])
    rows.append(["Held-out error in the fitness", *cells(pnn, lambda r: r["accuracy"])])
    yield "Demonstrations of leakage", table(["Accuracy, %", *columns], rows)
