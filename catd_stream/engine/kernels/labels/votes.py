"""One claim's vote.

A source either knows the answer or guesses from a habit. Its vote is the log likelihood ratio
of that model, with its odds of knowing cut by the chi-squared bound.
"""

import math

import numpy as np

from catd_stream.engine.kernels.compiler import Claims, inline, step
from catd_stream.engine.kernels.labels.usage import effective_labels
from catd_stream.engine.kernels.weights import BOUND_CLAIMS, PRIOR_LABEL_ERROR, bound
from catd_stream.engine.layout import (
    COUNT,
    ERROR,
    EVERYONE,
    GUESSED,
    HABITS,
    INVERSE,
    INVERSE_SQUARED,
    MOST_HABITS,
)
from catd_stream.engine.state import LANES, State

PRIOR_CLAIMS, PRIOR_GUESS = 6.0, 0.3  # a new source has made six claims and guessed 30% of them
GUESSES_PER_ERROR = 16.0  # a source that is never outvoted is not guessing
COPY_SLACK, COPY_PRIOR = 1.5, 3.0  # a source may stand alone this much less than usual; in claims

# Rows of `lanes`. Their distances are constants, which lets the compiler vectorise over claims.
VOTE, LIFTED, KNEW, TRUST, CONFIDENCE, _BOUND, _HABIT, _OWN, _ALONE, _COMPANY = range(
    0, 10 * LANES, LANES
)
_COUNT, _ERROR, _GUESSED = VOTE, LIFTED, KNEW  # what these rows hold at first
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inline
def quick_log(x: float) -> float:
    """The natural log to 1e-9, in arithmetic that vectorises where a library call does not."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    w = z * z
    series = 2 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9))))
    return float(np.int32(exponent) * math.log(2) + z * series)


@inline
def _gather(s: State, claims: Claims) -> None:
    sums, lanes, first, fade = s.sums, s.lanes, s.run.label_sums, s.run.fade
    for lane in range(len(claims)):
        claim = claims[lane]
        account, count = claim.account, max(sums[claim.account, first + COUNT] * fade, 0.0)
        lanes[_COUNT + lane], lanes[TRUST + lane] = count, bound(s, count)
        lanes[_BOUND + lane] = bound(s, count + BOUND_CLAIMS)
        lanes[_ERROR + lane] = sums[account, first + ERROR]
        lanes[_GUESSED + lane] = sums[account, first + GUESSED]
        lanes[_ALONE + lane] = sums[account, first + INVERSE_SQUARED]
        lanes[_COMPANY + lane] = sums[account, first + INVERSE]
        lanes[CONFIDENCE + lane], lanes[_OWN + lane] = claim.confidence, -1.0
        if claim.value < MOST_HABITS:
            lanes[_HABIT + lane] = sums[account, first + HABITS + np.uint32(claim.value)]
            lanes[_OWN + lane] = claim.part


@step
def cast_votes(s: State, claims: Claims, mass: float) -> None:
    """Fill the lanes for at most LANES claims, whose mass in the sums is `mass`.

    LIFTED is the vote times CATD's weight, and KNEW the chance that a right claim was no guess.
    """
    _gather(s, claims)
    lanes, first, fade = s.lanes, s.run.label_sums, s.run.fade
    even, prior_guesses = 1 / effective_labels(s), PRIOR_CLAIMS * PRIOR_GUESS
    usual = (s.sums[EVERYONE, first + INVERSE_SQUARED] * fade + 0.5) / (
        s.sums[EVERYONE, first + INVERSE] * fade + 1
    )
    slack = COPY_SLACK / usual
    for lane in range(min((len(claims) + 3) & ~3, LANES)):  # whole vectors; spare lanes are ignored
        count, trust = lanes[_COUNT + lane], lanes[TRUST + lane]
        error = max(lanes[_ERROR + lane] * fade, 0.0)
        guesses = min(max(lanes[_GUESSED + lane] * fade, 0.0), count) + prior_guesses
        # The source's habit of guessing this label is `habit / others`, leaving this claim out.
        has_habit, own = lanes[_OWN + lane] >= 0, lanes[_OWN + lane] * mass * fade
        habit = max(lanes[_HABIT + lane] * fade - own, 0.0) + prior_guesses * even
        others = max(guesses - own, prior_guesses)
        habit, others = habit if has_habit else even, others if has_habit else 1.0
        guesses = min(guesses, GUESSES_PER_ERROR * error + prior_guesses)
        known = (count + PRIOR_CLAIMS - guesses) * others
        odds = 2 * lanes[_BOUND + lane] * known / (guesses * (habit + even * others))
        # A source that seldom stands alone copies others.
        alone = slack * (lanes[_ALONE + lane] * fade + COPY_PRIOR * usual)
        independence = min(alone / (lanes[_COMPANY + lane] * fade + COPY_PRIOR), 1.0)
        lanes[CONFIDENCE + lane] = confidence = max(lanes[CONFIDENCE + lane], 1e-6)
        lanes[VOTE + lane] = vote = confidence * independence * quick_log(1 + odds)
        lanes[LIFTED + lane] = vote * trust * (trust * count / (error + PRIOR_LABEL_ERROR))
        lanes[KNEW + lane] = known / (known + guesses * habit)
