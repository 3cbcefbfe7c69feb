"""From votes to a score and a probability for each label.

A crowd of unproven sources errs together, so the larger it is, the more each vote on that item
is scaled by CATD's weight.
"""

import math

import numpy as np

from catd_stream.engine.kernels.compiler import Claims, inline, step
from catd_stream.engine.kernels.labels import votes
from catd_stream.engine.kernels.labels.usage import effective_labels, share_of
from catd_stream.engine.kernels.naming import sorts_before
from catd_stream.engine.kernels.weights import UNPROVEN, blended, face_value
from catd_stream.engine.state import LANES, State

RARE = 0.25  # no label's prior is below this part of an even share
TIE = 1e-9

VOTE, LIFTED, KNEW, SEAT = range(4)  # rows of `work`, by claim


@inline
def seat_of(s: State, label: int, found: int) -> int:
    """The label's place among the candidates. A new one gets the place `found`."""
    if s.labels[label].seat == 0:
        s.labels[label].seat = found + 1
        candidate = s.candidates[found]
        candidate.label, candidate.claims, candidate.plain, candidate.lifted = label, 0, 0.0, 0.0
    return int(np.uint32(s.labels[label].seat - 1))


@step
def tally(s: State, claims: Claims, mass: float, found: int) -> tuple[int, float, float]:
    """Add votes to the `found` candidates there are; `mass` is that of the claims in the sums.

    Returns the number of candidates, and the amounts of proven and unproven claims.
    """
    work, lanes, proven, unproven = s.work, s.lanes, 0.0, 0.0
    for start in range(0, len(claims), LANES):
        some = claims[start : start + LANES]
        votes.cast_votes(s, some, mass)
        for lane in range(len(some)):
            if math.isnan(some[lane].value):
                continue
            vote, lifted = lanes[votes.VOTE + lane], lanes[votes.LIFTED + lane]
            confidence, trust = lanes[votes.CONFIDENCE + lane], lanes[votes.TRUST + lane]
            proven += confidence * trust
            unproven += confidence * (1 - trust)
            seat = seat_of(s, int(np.uint32(some[lane].value)), found)
            found = max(found, seat + 1)
            candidate, place = s.candidates[np.uint32(seat)], np.uint32(start + lane)
            candidate.claims += 1
            candidate.plain += vote
            candidate.lifted += lifted
            work[VOTE, place], work[LIFTED, place], work[SEAT, place] = vote, lifted, seat
            work[KNEW, place] = lanes[votes.KNEW + lane]
    return found, proven, unproven


@step
def rank(s: State, found: int, unproven: float) -> tuple[int, float]:
    """Score the candidates and free their seats. Returns the winner and the unclaimed prior."""
    labels, face = effective_labels(s), face_value(unproven)
    best, unclaimed = 0, 1.0
    for seat in range(found):
        candidate, leader = s.candidates[seat], s.candidates[best]
        s.labels[candidate.label].seat, share = 0, share_of(s, candidate.label)
        unclaimed -= share
        prior = votes.quick_log(max(labels * share, RARE))
        candidate.score = prior + blended(candidate.plain, candidate.lifted, face)
        lead = candidate.score - leader.score
        tied = seat != best and abs(lead) <= TIE  # then the text decides, never the arrival
        if lead > TIE or (tied and sorts_before(s.label_names, candidate.label, leader.label)):
            best = seat
    return best, labels * unclaimed if unclaimed > TIE else 0.0


@inline
def _rival(gap: float, softness: float) -> float:
    """A rival's odds against the winner. Claims err together, so a wide gap counts for less."""
    if gap <= 0:
        return math.exp(-gap)
    base = 1 + softness * gap
    return max(math.exp(-gap), 1 / (base * math.sqrt(math.sqrt(base))))


@step
def set_chances(
    s: State, found: int, best: int, unclaimed: float, proven: float, unproven: float
) -> float:
    """Give each candidate its probability, and return the winner's."""
    softness = 3 / math.sqrt(max(proven + min(unproven, UNPROVEN), 1.0))
    top = s.candidates[best].score
    total = _rival(top - math.log(unclaimed), softness) if unclaimed else 0.0
    for candidate in s.candidates[:found]:
        candidate.chance = _rival(top - candidate.score, softness)
        total += candidate.chance
    for candidate in s.candidates[:found]:
        candidate.chance /= total
    s.run.candidates = found
    return 1 / total


@step
def label_verdict(s: State, claims: Claims, mass: float) -> tuple[float, float, float, float]:
    """There has to be a live claim."""
    found, proven, unproven = tally(s, claims, mass, 0)
    s.run.unproven = unproven
    best, unclaimed = rank(s, found, unproven)
    confidence = set_chances(s, found, best, unclaimed, proven, unproven)
    return float(s.candidates[best].label), confidence, math.nan, math.nan
