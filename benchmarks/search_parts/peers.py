"""Random search and Optuna's TPE, each until it has spent a number of fits."""

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterSampler

# Each as Optuna's manual sets it up. A trial reports after every fold.
PRUNERS = {
    "TPE": lambda pruners: pruners.NopPruner(),
    "TPE, median": lambda pruners: pruners.MedianPruner(),
    "TPE, halving": lambda pruners: pruners.SuccessiveHalvingPruner(min_resource=1),
    "TPE, Wilcoxon": lambda pruners: pruners.WilcoxonPruner(p_threshold=0.1),
}


def axes_of(space):
    """One distribution for each (parameter, place in its tuple)."""
    return {
        (name, k): axis
        for name, values in space.items()
        for k, axis in enumerate(values if isinstance(values, tuple) else [values])
    }


def fold_losses(model, space, scorer, X, y, folds):
    """A function from a point to a generator that fits one fold for each loss that it gives."""

    def losses(point):
        setting = {
            name: tuple(point[name, k] for k in range(len(values)))
            if isinstance(values, tuple)
            else point[name, 0]
            for name, values in space.items()
        }
        for train, test in folds:
            fitted = clone(model).set_params(**setting).fit(X[train], y[train])
            yield -scorer(fitted, X[test], y[test])

    return losses


def run_random(axes, losses, n_candidates, seed):
    points = ParameterSampler(axes, n_candidates, random_state=seed)
    return min(np.mean(list(losses(point))) for point in points)


def run_tpe(name, axes, losses, n_fits, n_folds, seed):
    """The least mean loss of a trial that met every fold."""
    import optuna

    def suggest(trial, key, axis):
        low, high = axis.support()
        if axis.dist.name == "randint":
            return trial.suggest_int(str(key), int(low), int(high))
        return trial.suggest_float(str(key), low, high, log=axis.dist.name == "loguniform")

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler, pruner = optuna.samplers.TPESampler(seed=seed), PRUNERS[name](optuna.pruners)
    study, paired = optuna.create_study(sampler=sampler, pruner=pruner), "Wilcoxon" in name
    spent, least = 0, np.inf
    while spent < n_fits:
        trial, found = study.ask(), []
        for loss in losses({key: suggest(trial, key, axis) for key, axis in axes.items()}):
            found.append(loss)
            trial.report(loss if paired else np.mean(found), len(found))
            if len(found) < n_folds and trial.should_prune():
                break
        spent += len(found)
        if len(found) == n_folds:
            least = min(least, np.mean(found))
        if len(found) == n_folds or paired:  # its manual advises returning the estimate
            study.tell(trial, np.mean(found))
        else:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    return least
