"""An item's centre and scale, its outliers, and the truth and interval that follow."""

import math
from typing import NamedTuple

from catd_stream.engine.kernels.compiler import Claims, Record, inline, reordering, step
from catd_stream.engine.kernels.numbers.attributes import (
    SHARPEST,
    exactness,
    sharpness,
    shown_exactness,
    shrunk_scale,
)
from catd_stream.engine.kernels.numbers.selection import weighted_median
from catd_stream.engine.kernels.weights import (
    BOUND_CLAIMS,
    SPREAD,
    blended,
    bound,
    face_value,
    mean_deviation,
    prior_deviation,
)
from catd_stream.engine.layout import COUNT, NUMBERS, REVEALED_DEVIATION, REVEALS
from catd_stream.engine.state import State

CUT = 4.0  # a claim has full weight up to this many scales from the centre, and none past twice
SCALE_NOISE = 3.0  # the variance of the log of a scale taken from one deviation
_TINY, _HUGE, _FAR = 1e-307, 1e307, 1e9

# Rows of `work`, by live claim. The first two are scratch for the median.
_VALUES, _WEIGHTS, VALUE, TRUST, DEVIATION, IN_MEDIAN, OFFSET, KEPT = range(8)


class Fit(NamedTuple):
    size: int
    centre: float
    scale: float
    kept: float  # the weight of the claims that are not outliers
    pull: float  # their weighted sum of offsets
    log_scale: float  # the item's own
    noise: float  # of that
    doubt: float  # the variance of the log of `scale`


@inline
def _sharp_error(s: State, account: int, deviation: float, power: float) -> float:
    """The higher the power, the more it is taken of the record against revealed truths alone."""
    sums, fade = s.sums[account], s.run.fade
    revealed = (max(sums[REVEALED_DEVIATION] * fade, 0.0) + deviation) / (
        max(sums[REVEALS] * fade, 0.0) + 1
    )
    return float((deviation + (power - 1) / (SHARPEST - 1) * (revealed - deviation)) ** power)


@inline
def _own_scale(s: State, size: int, centre: float) -> tuple[float, float]:
    """The log of the median distance from the centre, ignoring zeros, and its variance."""
    work = s.work
    apart, total, at_centre, nearest = 0, 0.0, 0.0, math.inf
    for place in range(size):
        gap, trust = abs(work[VALUE, place] - centre), work[TRUST, place]
        work[_VALUES, apart], work[_WEIGHTS, apart] = gap, trust
        apart += gap > 0
        total += trust if gap > 0 else 0.0
        at_centre += 0.0 if gap > 0 else trust
        nearest = min(nearest, gap if gap > 0 else math.inf)
    if apart == 0:
        return 0.0, 0.0
    if (
        apart < size
    ):  # one claim at the centre sides with the nearest, so no minority sets the scale
        work[_VALUES, apart], work[_WEIGHTS, apart] = nearest, at_centre / (size - apart)
        total += work[_WEIGHTS, apart]
    gap, _ = weighted_median(work[_VALUES], work[_WEIGHTS], min(apart + 1, size), total)
    return math.log(gap), SCALE_NOISE / apart


@reordering
def _cut_outliers(
    s: State, size: int, centre: float, scale: float, power: float
) -> tuple[float, float]:
    values, trusts, deviations = s.work[VALUE], s.work[TRUST], s.work[DEVIATION]
    offsets, weights = s.work[OFFSET], s.work[KEPT]
    kept = pull = 0.0
    for place in range(size):
        offset, deviation = (
            min(max((values[place] - centre) / scale, -_FAR), _FAR),
            deviations[place],
        )
        # Scoring (power 0) weights more mildly, so that copiers do not lock in.
        variance = deviation * (deviation if power else math.sqrt(deviation))
        weight = trusts[place] / variance * min(max(2 - abs(offset) / CUT, 0.0), 1.0)
        offsets[place], weights[place] = offset, weight
        kept += weight
        pull += weight * offset
    return kept, pull


@inline
def _count_of(s: State, claim: Record, fade: float) -> float:
    return float(max(s.sums[claim.account, NUMBERS + COUNT] * fade, 0.0))


@step
def _lend(s: State, claims: Claims, share: float) -> float:
    """Give each claim this share of the trust of a longer record. Returns the total weight."""
    work, place, total = s.work, 0, 0.0
    for claim in claims:
        if not math.isnan(claim.value):
            count = _count_of(s, claim, s.run.fade)
            factor = blended(bound(s, count + BOUND_CLAIMS) / bound(s, count), 1.0, share)
            work[TRUST, place] *= factor
            work[_WEIGHTS, place] = work[IN_MEDIAN, place] = factor * work[IN_MEDIAN, place]
            place, total = place + 1, total + work[IN_MEDIAN, place]
    return total


@inline
def _weigh(s: State, claims: Claims, attribute: Record, power: float) -> tuple[int, float]:
    """Fill the rows that the median needs. Returns the number of live claims, and their weight."""
    work, prior, fade = s.work, prior_deviation(s), s.run.fade
    size, total, unproven = 0, 0.0, 0.0
    for claim in claims:
        if not math.isnan(claim.value):
            confidence = max(claim.confidence, 1e-9)
            trust = bound(s, _count_of(s, claim, fade)) * confidence
            deviation = mean_deviation(s, claim.account, prior, fade)
            work[VALUE, size] = work[_VALUES, size] = claim.value
            work[TRUST, size], work[DEVIATION, size] = trust, deviation
            if power > 1:
                weight = trust / _sharp_error(s, claim.account, deviation, power)
            else:
                weight = trust / deviation if power else trust
            work[_WEIGHTS, size] = work[IN_MEDIAN, size] = weight
            size, total, unproven = size + 1, total + weight, unproven + (confidence - trust)
    # Newcomers have a say where numbers are facts, as on labels, but a crowd of them has none.
    share = shown_exactness(attribute) * (2 * face_value(unproven) - 1)
    return size, _lend(s, claims, share) if share > 0 else total


@step
def fit(s: State, claims: Claims, attribute: Record, power: float) -> Fit:
    """Centre on the median under trust / deviation ** power. There has to be a live claim."""
    work = s.work
    size, total = _weigh(s, claims, attribute, power)
    low = high = work[VALUE, 0]
    if size > 1:
        low, high = weighted_median(work[_VALUES], work[_WEIGHTS], size, total)
    centre = low if low == high else low / 2 + high / 2
    own, noise = _own_scale(s, size, centre)
    scale, doubt = shrunk_scale(attribute, own, noise, centre)
    scale = min(max(scale, _TINY), _HUGE)

    kept, pull = _cut_outliers(s, size, centre, scale, power)
    return Fit(size, centre, scale, kept, pull, own, noise, doubt)


@inline
def estimate(found: Fit, exact: float) -> float:
    """The median where ties tell, and the mean without outliers where noise is continuous."""
    if found.kept == 0:
        return found.centre
    return found.centre + (1 - exact) * found.pull / found.kept * found.scale


@reordering
def number_verdict(
    s: State, claims: Claims, attribute: Record
) -> tuple[float, float, float, float]:
    """The truth, its confidence and its 95% interval. There has to be a live claim."""
    work, exact = s.work, exactness(attribute)
    found = fit(s, claims, attribute, sharpness(attribute))
    mean = found.pull / found.kept if found.kept else 0.0
    weight = together = apart = squares = agreeing = scatter = 0.0
    for place in range(found.size):
        offset, deviation = work[OFFSET, place], work[DEVIATION, place]
        share = work[KEPT, place] / found.kept if found.kept else 1 / found.size
        error = SPREAD * deviation if found.kept else abs(offset)
        together += share * error
        apart += (share * error) ** 2
        squares += share**2
        scatter += (share * (offset - mean)) ** 2
        agreeing += share if offset == 0 else 0.0
        weight += work[TRUST, place] / deviation**2
    largest = 1 / found.size
    for place in range(found.size if found.kept and not agreeing else 0):
        largest = max(largest, work[KEPT, place] / found.kept)
    # The fewer the claims, the more the sources' records count against this item's scatter.
    record = math.sqrt(squares)
    apart = math.sqrt((record * apart + scatter) / (record + 1 - squares))
    # The 95% point of a normal error whose scale is log-normal: 1.96 if the scale is certain.
    reach = math.exp(math.sqrt(1.711 + 2.7 * min(found.doubt, 1e4)) - 0.635)
    width = min(reach * (apart + exact * (together - apart)) * found.scale, _HUGE)
    near, same = math.erf(1 / (apart * math.sqrt(2))), (agreeing or largest) / (1 + squares)
    confidence = min(found.kept / weight * (near + exact * (same - near)), 1.0)
    value = estimate(found, exact)
    return value, confidence, value - width, value + width
