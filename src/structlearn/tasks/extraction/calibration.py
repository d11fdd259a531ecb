"""From the model's probability of an entity to the chance that it is right (Platt, 1999)."""

from typing import Any

import numpy as np

from structlearn._arrays import Floats

AS_THEY_ARE = (1.0, 0.0)
USUAL, _FIRMNESS = (0.5, -0.7), np.array([4.0, 1.0])
"""A slope and an offset for when no entities are held out, and how firmly they resist a few."""
_SUREST = 1e-6


def calibrated(chances: Any, calibration: tuple[float, float]) -> Floats:
    slope, offset = calibration
    return 1 / (1 + np.exp(-slope * _log_odds(chances) - offset))


def fit_calibration(chances: Floats, is_right: Any) -> tuple[float, float]:
    """Logistic regression on the log odds, by Newton's method with damped steps."""
    rows, values = np.column_stack([_log_odds(chances), np.ones(len(chances))]), np.array(USUAL)
    for _ in range(50):
        fitted = calibrated(chances, (values[0], values[1]))
        gradient = rows.T @ (fitted - is_right) + _FIRMNESS * (values - USUAL)
        curvature = (rows.T * fitted * (1 - fitted)) @ rows + np.diag(_FIRMNESS)
        step = np.linalg.solve(curvature, gradient)
        values -= step / max(1.0, 4 * np.abs(step).max())
    # A higher probability must stay a higher confidence.
    return max(float(values[0]), 0.05), float(values[1])


def _log_odds(chances: Any) -> Floats:
    chances = np.clip(chances, _SUREST, 1 - _SUREST)
    return np.log(chances / (1 - chances))
