"""Both recipes at conditions not trained on, each beside itself without one of its parts.

    python benchmarks/recipe_accuracy.py DATA [rlmd_pnn] [sdae_kelm] [--seed 0] [--jobs -1]

Balanced accuracy in percent. Everything is fitted inside each fold. Finished cells are kept in
benchmarks/results, so a run resumes; --fresh computes them again.
"""

import argparse
import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import butter, hilbert, sosfiltfilt
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import Pipeline

from skgearfault import RLMDPermEntropyTransformer
from skgearfault.model_selection import SharedRecordingWarning, fit_with_groups
from skgearfault.recipes import make_rlmd_ssa_pnn, make_sapso_sdae_kelm

from common import RESULTS, ROTOR_TASKS, TASKS, remember, table


class OctaveBandTransformer(RLMDPermEntropyTransformer):
    """The same features, of Butterworth octave bands below half the sampling rate."""

    def _components(self, rows, with_envelopes):
        filters = [butter(4, 0.5, "highpass", output="sos")]
        filters += [
            butter(4, [0.5 ** (k + 1), 0.5**k], "bandpass", output="sos")
            for k in range(1, self.n_components_)
        ]
        bands = np.stack([sosfiltfilt(sos, rows) for sos in filters], axis=1)
        return bands, np.abs(hilbert(bands))


def with_octave_bands(recipe):
    return recipe.set_params(features=OctaveBandTransformer(**recipe["features"].get_params()))


def without_sdae(recipe):
    """Nothing is left to tune, so the search goes too."""
    tuned = recipe["search"].estimator.set_params(sdae="passthrough")
    return Pipeline([*recipe.steps[:-1], *tuned.steps])


def setting(**changes):
    return lambda recipe: recipe.set_params(**changes)


RECIPES = {"rlmd_pnn": make_rlmd_ssa_pnn, "sdae_kelm": partial(make_sapso_sdae_kelm, n_jobs=1)}
VARIANTS = {
    "rlmd_pnn": {
        "Default": setting(),
        "Octave bands for RLMD": with_octave_bands,
        "No agreement": setting(features__agreement=0),
        "No noisy copies": setting(noise__share=0),
        "As published": lambda recipe: make_rlmd_ssa_pnn(
            as_published=True, random_state=recipe["search"].random_state
        ),
    },
    "sdae_kelm": {
        "Default": setting(),
        "No SDAE": without_sdae,
        "No noisy copies": setting(noise__share=0),
    },
}


def measure(name, variant, task, data, seed):
    warnings.simplefilter("ignore", SharedRecordingWarning)  # of the inner, tuning split
    scores = []
    for _, X, y, groups, X_test, y_test in task.folds(data, seed, with_speed=False):
        model = VARIANTS[name][variant](RECIPES[name](random_state=seed))
        predicted = fit_with_groups(model, X, y, groups).predict(X_test)
        scores.append(100 * balanced_accuracy_score(y_test, predicted))
    return np.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("recipes", nargs="*", default=list(RECIPES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--fresh", action="store_true")
    args = parser.parse_args()
    tasks = TASKS | ROTOR_TASKS
    for name in args.recipes:
        cells = Parallel(args.jobs)(
            delayed(remember)(
                RESULTS / "recipes",
                f"{name}-{variant}-{task}-{args.seed}",
                partial(measure, name, variant, tasks[task], args.data, args.seed),
                args.fresh,
            )
            for task, variant in product(tasks, VARIANTS[name])
        )
        scores, rows = pd.DataFrame(np.reshape(cells, (len(tasks), -1)), index=list(tasks)), []
        for group in (TASKS, ROTOR_TASKS):
            rows += [[task, *(f"{value:.1f}" for value in scores.loc[task])] for task in group]
            means = scores.loc[list(group)].mean()
            rows.append([f"**Mean of {len(group)}**", *(f"**{value:.1f}**" for value in means)])
        print(table(["Task", *VARIANTS[name]], rows), flush=True)


if __name__ == "__main__":
    main()
