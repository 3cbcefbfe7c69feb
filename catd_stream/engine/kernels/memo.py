"""Reading an item after each of its claims, without counting all of them each time.

A memo holds the tally of a read, and the next read adds only the claims that came since. It is
no part of the model. It is dropped once it could be out of date by more than a trifle.
"""

import math

from catd_stream.engine.kernels.arena import claims_of
from catd_stream.engine.kernels.compiler import Record, inline, step
from catd_stream.engine.kernels.labels.tallying import (
    rank,
    seat_of,
    set_chances,
    tally,
)
from catd_stream.engine.kernels.reading import truth_of
from catd_stream.engine.kernels.weights import blended, face_value
from catd_stream.engine.layout import MEMO_LABELS, NONE, OPEN
from catd_stream.engine.state import State

ALWAYS_EXACT = 256  # no change to an item of this many claims is ever left out of a read
LAG = 64  # a larger one may leave out one change for each this many further claims
_FADE_STEP = 0.01
_CLEAR_LEAD = 0.1  # of all votes; weights that moved since they were cast could undo less
_FEWEST_LABELS = 8  # fewer claims are counted faster than they are recalled


@inline
def _is_current(s: State, row: int, item: Record, memo: Record) -> bool:
    if memo.row != row or memo.era != s.run.era or item.size > 2 * memo.first_size:
        return False
    if abs(s.run.fade - memo.fade) > _FADE_STEP * memo.fade:
        return False
    changes = item.changes - memo.changes
    missed = changes - (item.size - memo.first_size if memo.whole else 0)
    elsewhere = s.run.orders - memo.orders - changes
    allowed = min(item.size * float(item.size) / ALWAYS_EXACT, max(item.size, s.run.orders / 16))
    return bool(missed * LAG <= max(item.claims - ALWAYS_EXACT, 0) and elsewhere <= allowed)


@inline
def _start(s: State, row: int, item: Record) -> int:
    slot: int = s.memo_slots[row]
    if s.memos[slot].row != row:
        s.run.next_memo = s.memo_slots[row] = slot = (s.run.next_memo + 1) % len(s.memos)
    memo = s.memos[slot]
    memo.row, memo.era, memo.orders, memo.changes = row, s.run.era, s.run.orders, item.changes
    memo.first_size, memo.size, memo.found, memo.whole = item.size, 0, 0, not item.numeric
    memo.proven, memo.unproven, memo.fade = 0.0, 0.0, s.run.fade
    return slot


@step
def _keep_leaders(s: State, found: int, memo: Record) -> None:
    memo.found, memo.whole = min(found, MEMO_LABELS), memo.whole and found <= MEMO_LABELS
    labels, claims, plain, lifted = memo.labels, memo.claims, memo.plain, memo.lifted
    for place in range(memo.found):
        seat = place
        if found > MEMO_LABELS:
            for other in range(found):
                if s.candidates[other].score > s.candidates[seat].score:
                    seat = other
        candidate = s.candidates[seat]
        labels[place], claims[place] = candidate.label, candidate.claims
        plain[place], lifted[place] = candidate.plain, candidate.lifted
        candidate.score = -math.inf


@step
def _continue_tally(s: State, item: Record, memo: Record, with_chances: bool) -> bool:
    """Returns whether the winner's lead is clear."""
    for seat in range(memo.found):
        candidate = s.candidates[seat_of(s, memo.labels[seat], seat)]
        candidate.claims = memo.claims[seat]
        candidate.plain, candidate.lifted = memo.plain[seat], memo.lifted[seat]
    found, proven, unproven = tally(s, claims_of(s, item)[memo.size :], item.mass, memo.found)
    memo.size = item.size
    memo.proven += proven
    memo.unproven += unproven
    best, unclaimed = rank(s, found, memo.unproven)
    memo.value, memo.confidence = s.candidates[best].label, 1.0
    if with_chances:
        memo.confidence = set_chances(s, found, best, unclaimed, memo.proven, memo.unproven)
    votes, rival = 0.0, -math.inf
    for seat, candidate in enumerate(s.candidates[:found]):
        votes += blended(candidate.plain, candidate.lifted, face_value(memo.unproven))
        rival = rival if seat == best else max(rival, candidate.score)
    lead: float = s.candidates[best].score - rival
    _keep_leaders(s, found, memo)
    return lead > _CLEAR_LEAD * votes


@step
def recall(s: State, row: int, with_chances: bool) -> tuple[float, float]:
    """An item's value and, if asked for, its confidence and its candidates' chances."""
    s.run.candidates = 0
    if row == NONE:
        return math.nan, 0.0
    item = s.items[row]
    if item.status != OPEN or not math.isnan(item.revealed) or item.claims == 0:
        return truth_of(s, item)[:2]
    if item.size <= (ALWAYS_EXACT if item.numeric or with_chances else _FEWEST_LABELS):
        return truth_of(s, item)[:2]
    memo = s.memos[s.memo_slots[row]]
    if _is_current(s, row, item, memo) and (
        item.numeric or _continue_tally(s, item, memo, with_chances) or item.size > ALWAYS_EXACT
    ):
        return memo.value, memo.confidence
    memo = s.memos[_start(s, row, item)]
    if item.numeric:
        memo.value, memo.confidence, _, _ = truth_of(s, item)
    else:
        _continue_tally(s, item, memo, with_chances)
    return memo.value, memo.confidence
