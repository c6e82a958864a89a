"""Fitting scikit-learn's logistic regression alike in every supported version."""

import warnings
from typing import Any


def fit_logistic(model: Any, table: Any, labels: Any, **settings: Any) -> Any:
    """1.10 deprecates `C` and liblinear, and the versions before it lack their successors."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return model.set_params(**settings).fit(table, labels)
