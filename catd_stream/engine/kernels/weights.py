"""A source's weight: one over the upper bound on its error variance (Li et al., 2014, Eq. 7)."""

import math

import numpy as np

from catd_stream.engine.kernels.compiler import inline
from catd_stream.engine.layout import DEVIATION, EVERYONE, SCORED
from catd_stream.engine.state import TABULATED, State

PRIOR_LABEL_ERROR = 1.0  # added to every source's squared error, so that no weight is infinite
SPREAD = 1.25  # a mean absolute error as a standard deviation: about sqrt(pi / 2)
LARGEST_DEVIATION = 3.0  # in scales; it is reported as a squared error of 1, like a wrong label
BOUND_CLAIMS = 10.0  # lent to the bound in a vote, or a feed of newcomers would have no say
UNPROVEN = 6.0  # unproven claims that an item takes at face value


@inline
def bound(s: State, count: float) -> float:
    """chi2.ppf(alpha / 2, count) / count: near 0 for a newcomer, near 1 for a long record."""
    if count < TABULATED:
        below = np.uint32(count)
        low: float = s.bounds[below]
        return float(low + (count - below) * (s.bounds[below + 1] - low))
    variance = 2 / (9 * count)  # Wilson and Hilferty, 1931
    root: float = 1 - variance + s.run.normal_quantile * math.sqrt(variance)
    return root * root * root


@inline
def face_value(unproven: float) -> float:
    """The part of each vote that counts as it is. A crowd of unproven sources errs together."""
    return min(1.0, UNPROVEN / unproven)


@inline
def blended(plain: float, crowded: float, face: float) -> float:
    return face * plain + (1 - face) * crowded


@inline
def prior_deviation(s: State) -> float:
    """What one average claim adds; at least a scale, so that agreement alone proves little."""
    fade, totals = s.run.fade, s.sums[EVERYONE]
    return float(max(totals[DEVIATION] * fade / (max(totals[SCORED] * fade, 0.0) + 1), 1.0))


@inline
def mean_deviation(s: State, account: int, prior: float, fade: float) -> float:
    """A source's mean absolute error on numbers, in scales."""
    deviation, scored = s.sums[account, DEVIATION] * fade, s.sums[account, SCORED] * fade
    return float((max(deviation, 0.0) + prior) / (max(scored, 0.0) + 1))
