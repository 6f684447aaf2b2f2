"""How the recipes judge a candidate."""

from typing import Any

import numpy as np

from skgearfault.model_selection import RecordingKFold, SwarmSearchCV


def held_out_score(estimator: Any, X: Any, y: Any) -> float:
    """Balanced accuracy, less ``mean(1 - p_true) / (2 n)``, which only breaks ties.

    Unlike accuracy alone, it still guides a search when many candidates make no error.
    """
    labels = np.asarray(y)
    chances, truth = estimator.predict_proba(X), labels[:, None] == estimator.classes_
    right = truth[np.arange(len(labels)), chances.argmax(axis=1)]
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    doubt = np.mean(1 - (chances * truth).sum(axis=1))
    return float(np.mean(np.bincount(classes, right) / counts) - doubt / (2 * len(labels)))


def search_step(
    searcher: type[SwarmSearchCV], estimator: Any, space: dict[str, Any], **options: Any
) -> tuple[str, SwarmSearchCV]:
    """The step named "search", by default scoring three folds of whole recordings."""
    return "search", searcher(
        estimator, space, **{"scoring": held_out_score, "cv": RecordingKFold(3), **options}
    )
