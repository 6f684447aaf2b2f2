"""How the recipes judge a candidate."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skgearfault._rows import combination_numbers, indicator_matrix
from skgearfault.model_selection import RecordingKFold, SwarmSearchCV
from skgearfault.model_selection._needs import parts_of


class HeldOutFitness:
    """A scorer: balanced accuracy, less ``mean(1 - p_true) / (2 n)``, which only breaks ties.

    Unlike accuracy alone, it still guides a search when many candidates make no error.
    It serves the search only: the fitted recipe's ``score`` is plain accuracy. With several labels
    in a row, each combination is a class, and a row is right if all its labels are. It takes
    ``sample_weight``, and asks for it under metadata routing.

    Examples
    --------
    >>> from skgearfault import PNNClassifier
    >>> X, y = [[0], [1], [8], [9]], [0, 0, 1, 1]
    >>> round(HeldOutFitness()(PNNClassifier(1.0).fit(X, y), X, y), 3)
    1.0
    """

    @property
    def final_scorer(self) -> Any:
        """What our searchers' ``score`` uses in its place."""
        with config_context(enable_metadata_routing=True):
            return get_scorer("accuracy").set_score_request(sample_weight=True)

    def get_metadata_routing(self) -> Any:
        """Say which metadata the scorer takes.

        Returns
        -------
        routing : MetadataRequest
            That of ``final_scorer``.
        """
        return self.final_scorer.get_metadata_routing()

    def __repr__(self) -> str:
        return "HeldOutFitness()"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        chances, indicators = estimator.predict_proba(X), indicator_matrix(y)
        if indicators is None:
            truth = np.ravel(y)[:, None] == estimator.classes_
            right = truth[np.arange(len(truth)), chances.argmax(axis=1)]
            doubts = 1 - (chances * truth).sum(axis=1)
        else:
            right = ((chances > 0.5) == indicators).all(axis=1)
            doubts = np.abs(chances - indicators).mean(axis=1)
        weights = np.ones(len(right)) if sample_weight is None else np.asarray(sample_weight)
        classes = np.unique(combination_numbers(y), return_inverse=True)[1]
        hits, totals = np.bincount(classes, right * weights), np.bincount(classes, weights)
        recalls = hits[totals > 0] / totals[totals > 0]
        return float(recalls.mean() - np.average(doubts, weights=weights) / (2 * len(right)))


def search_step(
    searcher: type[SwarmSearchCV], estimator: Any, space: dict[str, Any], **options: Any
) -> tuple[str, SwarmSearchCV]:
    """The step named "search", by default scoring three folds of whole recordings."""
    return "search", searcher(
        estimator, space, **{"scoring": HeldOutFitness(), "cv": RecordingKFold(3), **options}
    )


def weighted_pipeline(steps: list[tuple[str, Any]]) -> Pipeline:
    """A pipeline in which, under metadata routing, whatever can take weights asks for them."""
    recipe = Pipeline(steps)
    with config_context(enable_metadata_routing=True):
        for part in parts_of(recipe):
            if hasattr(part, "fit") and has_fit_parameter(part, "sample_weight"):
                part.set_fit_request(sample_weight=True)
                if hasattr(part, "set_score_request"):
                    part.set_score_request(sample_weight=True)
    return recipe
