"""Principal components for a recipe, which is built before the size of its data is known."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.utils import check_array


class CappedPCA(PCA):
    """scikit-learn's ``PCA``, which keeps fewer components where the data has fewer.

    Parameters
    ----------
    n_components : int, default=None
        The most that are kept; ``n_components_`` says how many were.
    copy, whiten, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer
        As in ``PCA``.
    random_state : int, RandomState or None, default=None
        As in ``PCA``.

    Examples
    --------
    >>> CappedPCA(78).fit_transform(np.eye(20, 400)).shape
    (20, 20)
    """

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Training rows.
        y : None
            Ignored.

        Returns
        -------
        self : CappedPCA
        """
        plain = PCA(**self.get_params())
        if isinstance(self.n_components, Integral):
            shape = check_array(X, accept_sparse=True, ensure_all_finite=False).shape
            plain.set_params(n_components=min(self.n_components, *shape))
        self.__dict__.update(vars(plain.fit(X)), n_components=self.n_components)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Find the components, and project the rows on them.

        Parameters
        ----------
        X, y : array-like
            As in `fit`.

        Returns
        -------
        projected : ndarray of shape (n_rows, n_components_)
        """
        return self.fit(X).transform(X)
