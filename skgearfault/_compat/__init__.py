"""Everything that this package takes from the private parts of scikit-learn."""

from numbers import Integral, Real

import numpy as np
from sklearn.base import _fit_context as fit_context
from sklearn.utils import _safe_indexing as take_rows
from sklearn.utils._param_validation import Interval, StrOptions, validate_parameter_constraints
from sklearn.utils.validation import _check_feature_names_in as check_input_features
from sklearn.utils.validation import _check_method_params as take_fit_params
from sklearn.utils.validation import _check_sample_weight as check_sample_weight
from sklearn.utils.validation import _num_samples as count_rows

__all__ = [
    "COUNT",
    "FLOATS",
    "METADATA_REQUEST",
    "NON_NEGATIVE",
    "POSITIVE",
    "SHARE",
    "Interval",
    "StrOptions",
    "check_input_features",
    "check_sample_weight",
    "count_rows",
    "fit_context",
    "take_fit_params",
    "take_rows",
    "validate_parameter_constraints",
]

METADATA_REQUEST = "_metadata_request"  # where set_fit_request and its kin leave their word
COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, np.inf, closed="neither")
NON_NEGATIVE = Interval(Real, 0, np.inf, closed="left")
SHARE = Interval(Real, 0, 1, closed="both")
FLOATS = [np.float64, np.float32]  # for dtype=: either is kept, and all else becomes the first
