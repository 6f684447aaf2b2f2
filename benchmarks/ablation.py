"""GearFaultClassifier without each of its views, and without its noisy copies.

    python benchmarks/accuracy.py DATA ablation --seeds 1

It computes the views once for each fold, so it works below the public interface.
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from skgearfault import GearFaultClassifier
from skgearfault.diagnosis._fusion import PRIORS, weigh_views
from skgearfault.diagnosis._inputs import describe, describe_copies, fit_inputs
from skgearfault.diagnosis._regime import route
from skgearfault.diagnosis._training_plan import plan_copies, plan_examples
from skgearfault.diagnosis._view_kelm import fit_view_kelm, score_views


def ablate(fs, X, y, groups, X_test, y_test, seed):
    """Balanced accuracy in percent of each variant, on one fold."""
    inputs, names, _ = fit_inputs(GearFaultClassifier(fs, speed_channel=-1), X)
    classes, labels = np.unique(y, return_inverse=True)
    targets, rng = 2 * np.eye(len(classes))[labels] - 1, np.random.default_rng(seed)
    clean = plan_examples(targets, np.ones(len(y)), groups, lambda rows: X[rows, -1, 0], False)
    noisy, rows, snr_db = plan_copies(clean, rng)
    kinds = [
        replace(clean, views=describe(inputs, X, None)),
        replace(noisy, views=describe_copies(inputs, X, rows, snr_db, rng, None)),
    ]
    prototypes, views = [kind.condense() for kind in kinds], describe(inputs, X_test, None)
    chosen = route([{"outlines": own.views["coarse"]} for own in prototypes], views)

    def score(names, chosen=chosen, learn=True):
        scores = np.empty((len(y_test), len(classes)))
        for kind in np.unique(chosen):
            shares = {name: PRIORS[name] / sum(map(PRIORS.get, names)) for name in names}
            shares = weigh_views(prototypes[kind], kinds[kind], names)[0] if learn else shares
            own = score_views([fit_view_kelm(prototypes[kind], shares)], views)[0]
            scores[chosen == kind] = own[chosen == kind]
        return 100 * balanced_accuracy_score(y_test, classes[scores.argmax(axis=1)])

    usual = [name for name in PRIORS if name != "evidence"]
    return {
        "whole": score(names),
        **{f"no {left}": score([name for name in names if name != left]) for left in usual},
        "no learned weights": score(names, learn=False),
        "no noisy copies": score(names, 0 * chosen),
    }
