"""What an attribute's items have in common. The sums are a prior; each engine keeps its own."""

import math

import numpy as np

from catd_stream.engine.kernels.compiler import Record, inline, step
from catd_stream.engine.kernels.weights import bound
from catd_stream.engine.layout import COUNT, DECOYS, NUMBERS
from catd_stream.engine.state import State

SHARPEST = 4.0
_DECOY_STEP = 16  # one claim in this many becomes a decoy
_TIE_FLOOR = 0.02  # rarer ties say nothing
_TIE_ODDS = 2.0  # ties this much likelier than chance begin to favour the median


@inline
def _trust(s: State, claim: Record) -> float:
    return bound(s, max(s.sums[claim.account, NUMBERS + COUNT] * s.run.fade, 0.0))


@step
def count_ties(s: State, attribute: Record, owner: int, claim: Record, before: Record) -> None:
    """Compare a new claim with the one before it on its item, if another, and with a decoy.

    Comparisons are weighted by trust, so that a flood of new sources cannot decide them.
    """
    trust = _trust(s, claim)
    if before.account != claim.account and not math.isnan(before.value):
        both = trust * _trust(s, before)
        attribute.pairs += both
        attribute.ties += both * (claim.value == before.value)
    # A decoy is a hash, so that an erased value does not live on here.
    bits = np.float64(claim.value + 0.0).view(np.int64)
    mark = np.int32((bits ^ (bits >> 29)) * 0x2545F4914F6CDD1D >> 32)
    attribute.arrivals += 1
    slot, owner = attribute.arrivals % DECOYS, owner + 1
    held_by = attribute.decoy_owners[slot]
    if held_by != 0 and held_by != owner:
        attribute.decoy_pairs += trust
        attribute.decoy_ties += trust * (mark == attribute.decoys[slot])
    if held_by == 0 or attribute.arrivals % _DECOY_STEP == 0:
        attribute.decoys[slot], attribute.decoy_owners[slot] = mark, owner


@inline
def _exactness(attribute: Record, lent_ties: float) -> float:
    """0 where noise is continuous; 1 where claims on one item tie far more often than by chance."""
    tie = (attribute.ties + lent_ties) / (attribute.pairs + 0.5)
    chance = attribute.decoy_ties / (attribute.decoy_pairs + 0.5)
    odds = (tie + _TIE_FLOOR) / (1 - tie) * (1 - chance) / (chance + _TIE_FLOOR)
    return float(min(max(odds - _TIE_ODDS, 0.0), 1.0))


@inline
def exactness(attribute: Record) -> float:
    """It starts at 1, as the median is the safe answer."""
    return _exactness(attribute, 0.25)


@inline
def shown_exactness(attribute: Record) -> float:
    """It starts at 0."""
    return _exactness(attribute, 0.0)


@inline
def sharpness(attribute: Record) -> float:
    """The power of the error in the median's weights: 1, and more as far as reveals favour it."""
    evidence = attribute.gain / math.sqrt(abs(attribute.gain_squared) + 1)
    return float(1 + (SHARPEST - 1) * min(max(evidence - 1, 0.0), 1.0))


@inline
def pool(attribute: Record, item: Record, sign: float) -> None:
    """Add, or take out, what the item says about scale and about sharper weights."""
    attribute.items += sign * (item.noise > 0)
    attribute.log_scale += sign * item.log_scale
    attribute.log_scale_squared += sign * item.log_scale**2
    attribute.noise += sign * item.noise
    attribute.gain += sign * item.gain
    attribute.gain_squared += sign * np.float64(item.gain) ** 2


@inline
def shrunk_scale(attribute: Record, own: float, noise: float, centre: float) -> tuple[float, float]:
    """An item's scale, drawn to the usual one as far as the items are alike; its log's variance.

    `noise` is the variance of `own`, the log of the item's own scale, or 0 if it has none.
    """
    if attribute.items < 0.5:
        return (math.exp(own), noise) if noise else (abs(centre) if centre else 1.0, 0.0)
    each = 1 / attribute.items
    usual = attribute.log_scale * each
    variety = max((attribute.log_scale_squared - attribute.noise) * each - usual**2, 0.0) + each
    share = variety / (variety + noise) if noise else 0.0
    return math.exp(usual + share * (own - usual)), variety * (1 - share)
