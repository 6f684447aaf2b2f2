"""Dropping a candidate once the folds that it has met show that it cannot catch the leader."""

from collections.abc import Callable, Sequence

import numpy as np

# Scores of some candidates of the batch on some folds; None if time has run out.
Meet = Callable[[Sequence[int], Sequence[int]], np.ndarray | None]

FEWEST_FINISHED = 5  # candidates meet every fold until this many have
N_LEADERS = 10
DEVIATIONS = 2.0
FURTHER_FOLDS = 0.33  # the share of the folds past the first that a candidate meets, on average


class Race:
    """The finished candidates' scores on each fold, and the fits that are left to spend.

    Some folds are easier than others. So a candidate's mean is estimated as its mean so far, plus
    the gap that the leaders showed between those folds and all. It goes on while that estimate,
    plus two deviations of the gap, beats the best.

    Near the optimum most candidates might, so each one also brings an allowance of fits. Where
    that runs short, only the most promising go on. On five folds it is 2.32.
    """

    def __init__(self, n_folds: int) -> None:
        self.n_folds, self.allowance = n_folds, 1 + FURTHER_FOLDS * (n_folds - 1)
        self.finished = np.empty((0, n_folds))
        self.credit = FEWEST_FINISHED * (n_folds - self.allowance)

    def enter(self, scores: np.ndarray, n_fits: Sequence[int]) -> None:
        """Take note of concluded candidates, which have NaN for each fold that they missed."""
        self.finished = _leaders(self.finished, scores)
        self.credit += self.allowance * len(scores) - sum(n_fits)

    def run(self, n_candidates: int, first_fold: int, meet: Meet) -> np.ndarray | None:
        """Each candidate's mean, or an estimate below the best if it was dropped. NaN if it failed.

        The race itself stays as it is, so an interrupted batch can be run again.
        """
        fitness, waiting = np.full(n_candidates, np.nan), np.arange(n_candidates)
        leaders, credit = self.finished, self.credit + self.allowance * n_candidates
        while len(waiting) and len(leaders) < FEWEST_FINISHED:
            rows, waiting = np.split(waiting, [FEWEST_FINISHED - len(leaders)])
            if (scores := meet(rows.tolist(), range(self.n_folds))) is None:
                return None
            fitness[rows], leaders = scores.mean(axis=1), _leaders(leaders, scores)
            credit -= scores.size
        # Were it always the same fold, the swarm would come to suit that one.
        order = np.roll(np.arange(self.n_folds), -first_fold).tolist()
        for n_met in range(1, self.n_folds + 1):
            if not len(waiting):
                break
            folds = sorted(order[:n_met])
            if (scores := meet(waiting.tolist(), folds)) is None:
                return None
            credit -= len(waiting)
            fitness[waiting] = scores.mean(axis=1)
            if n_met < self.n_folds:
                affordable = max(0, int((credit + 1e-9) // (self.n_folds - n_met)))
                fitness[waiting], hopeful = _forecast(fitness[waiting], leaders, folds)
                waiting = waiting[hopeful[:affordable]]
        return fitness


def _leaders(earlier: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The best rows of both that have a score on every fold, the best first."""
    rows = np.vstack([earlier, scores[np.isfinite(scores).all(axis=1)]])
    return rows[np.argsort(-rows.mean(axis=1), kind="stable")[:N_LEADERS]]


def _forecast(
    means: np.ndarray, leaders: np.ndarray, folds: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Estimates that stay below the best; and who may yet beat it, the most promising first."""
    overall = leaders.mean(axis=1)
    gaps, best = overall - leaders[:, folds].mean(axis=1), overall[0]
    estimates, rounding = means + gaps.mean(), 1e-12 * abs(best)
    ranked = np.argsort(-estimates, kind="stable")
    hopeful = ranked[estimates[ranked] + DEVIATIONS * gaps.std() > best + rounding]
    return np.minimum(estimates, np.nextafter(best, -np.inf)), hopeful
