"""What each categorical claim adds to its source's sums."""

import math

import numpy as np

from catd_stream.engine.kernels.compiler import Claims, Record, inline, step
from catd_stream.engine.kernels.labels.tallying import (
    KNEW,
    LIFTED,
    SEAT,
    VOTE,
    rank,
    set_chances,
    tally,
)
from catd_stream.engine.kernels.labels.votes import PRIOR_GUESS
from catd_stream.engine.kernels.sums import count_claim, on_grain
from catd_stream.engine.kernels.weights import blended, face_value
from catd_stream.engine.layout import (
    ERROR,
    EVERYONE,
    GUESSED,
    HABITS,
    INVERSE,
    INVERSE_SQUARED,
    MOST_HABITS,
)
from catd_stream.engine.state import State

UNCHECKED_ERROR = 0.15  # of a claim that no other has met
OWN_SHARE = 0.25  # the most of a crowded item's votes that a claim has when it is scored


@inline
def set_unchecked(claim: Record) -> None:
    claim.error, claim.part, claim.inverse = on_grain(UNCHECKED_ERROR), on_grain(PRIOR_GUESS), 0.0


@step
def _uncheck(s: State, claims: Claims, mass: float) -> float:
    """Take back the score of a claim that now stands alone."""
    for claim in claims:
        if claim.inverse and not math.isnan(claim.value):
            count_claim(s, claim, False, -mass)
            set_unchecked(claim)
            count_claim(s, claim, False, mass)
            return 1.0
    return 0.0


@step
def score_labels(s: State, claims: Claims, live: int, revealed: float, mass: float) -> float:
    """Score each claim by how likely its label is. Returns the largest move."""
    if live < 2 and math.isnan(revealed):
        return _uncheck(s, claims, mass)
    found, proven, unproven = tally(s, claims, mass, 0)
    if found == 0:
        return 0.0
    best, unclaimed = rank(s, found, unproven)
    if s.run.tracking and math.isnan(revealed):
        s.run.winner = s.candidates[best].label
        s.run.certainty = set_chances(s, found, best, unclaimed, proven, unproven)
    face, top = face_value(unproven), s.candidates[best].score
    second = math.log(unclaimed) if unclaimed and face < 1 else -math.inf
    total, votes = unclaimed * math.exp(-top) if unclaimed else 0.0, 0.0
    for seat, candidate in enumerate(s.candidates[:found]):
        candidate.chance = 1.0 if seat == best else math.exp(candidate.score - top)
        total += candidate.chance
        votes += blended(candidate.plain, candidate.lifted, face)
        if seat != best:
            second = max(second, candidate.score)
    for candidate in s.candidates[:found]:
        candidate.chance /= total
        candidate.guessed = 0.0
        if not math.isnan(revealed):
            candidate.chance = 1.0 if candidate.label == revealed else 0.0
    s.run.doubt = 1 - s.candidates[best].chance if math.isnan(revealed) else 0.0
    largest = OWN_SHARE * votes if face < 1 and math.isnan(revealed) else math.inf
    return _rescore(s, claims, found, mass, face, largest, top, second)


@inline
def _rescore(
    s: State,
    claims: Claims,
    found: int,
    mass: float,
    face: float,
    largest: float,
    top: float,
    second: float,
) -> float:
    """Replace the claims' scores in the sums; the total's share is added up and posted once."""
    sums, work, first, candidates = s.sums, s.work, s.run.label_sums, s.candidates
    moved = errors = inverses = squares = 0.0
    for place in range(len(claims)):
        claim = claims[place]
        if math.isnan(claim.value):
            continue
        candidate, account = candidates[np.uint32(work[SEAT, place])], claim.account
        chance = candidate.chance
        excess = blended(work[VOTE, place], work[LIFTED, place], face) - largest
        if excess > 0:  # no source grades itself
            rival = second if candidate.score == top else top
            lead = candidate.score - excess / (1 - OWN_SHARE) - rival
            chance = min(chance, 1 / (1 + math.exp(-lead)))
        error, guessed = on_grain((1 - chance) ** 2), on_grain(1 - chance * work[KNEW, place])
        inverse, before = on_grain(1 / candidate.claims), np.float64(claim.inverse)
        worse, guessier = error - claim.error, guessed - claim.part
        square = on_grain(inverse * inverse) - on_grain(before * before)
        sums[account, first + ERROR] += mass * worse
        sums[account, first + GUESSED] += mass * guessier
        sums[account, first + INVERSE] += mass * (inverse - before)
        sums[account, first + INVERSE_SQUARED] += mass * square
        if candidate.label < MOST_HABITS:
            sums[account, first + HABITS + candidate.label] += mass * guessier
        claim.error, claim.part, claim.inverse = error, guessed, inverse
        candidate.guessed += guessier
        errors, inverses, squares = errors + worse, inverses + (inverse - before), squares + square
        moved = max(moved, abs(guessier))
    sums[EVERYONE, first + ERROR] += mass * errors
    sums[EVERYONE, first + INVERSE] += mass * inverses
    sums[EVERYONE, first + INVERSE_SQUARED] += mass * squares
    for candidate in candidates[:found]:
        sums[EVERYONE, first + GUESSED] += mass * candidate.guessed
        if candidate.label < MOST_HABITS:
            sums[EVERYONE, first + HABITS + candidate.label] += mass * candidate.guessed
    return moved
