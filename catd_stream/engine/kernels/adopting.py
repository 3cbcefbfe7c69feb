"""Taking over items that another engine held."""

import math

import numpy as np

from catd_stream.engine.kernels.arena import claims_of
from catd_stream.engine.kernels.compiler import Indexes, Items, Record, inline, unlocked
from catd_stream.engine.kernels.deadlines import enqueue
from catd_stream.engine.kernels.items import link, mark_dirty, take_row
from catd_stream.engine.kernels.kinds import admit, note_newcomer
from catd_stream.engine.kernels.numbers.attributes import pool
from catd_stream.engine.layout import EXPIRED, OPEN
from catd_stream.engine.state import State


@inline
def _own(item: Record, value: float, labels: Indexes) -> float:
    return value if item.numeric or math.isnan(value) else float(labels[np.uint32(value)])


@unlocked
def adopt(
    s: State,
    items: Items,
    entities: Indexes,
    attributes: Indexes,
    accounts: Indexes,
    labels: Indexes,
) -> None:
    """Add items whose claims lie in turn past the arena's end, with the scores that they had.

    The last four give this engine's row for each of the other engine's.
    """
    for place, given in enumerate(items):
        row = take_row(s)
        s.items[row] = items[place]
        item = s.items[row]
        item.queued = item.dirty = False
        item.entity, item.attribute = entities[item.entity], attributes[item.attribute]
        item.value, item.revealed = (
            _own(item, item.value, labels),
            _own(item, item.revealed, labels),
        )
        item.start, item.capacity, item.edition = s.run.arena if item.size else 0, item.size, 0
        s.run.arena += item.size
        if item.status == OPEN:
            item.claims = 0
            pool(s.attributes[item.attribute], item, 1.0)
        claims = claims_of(s, item)
        for offset, claim in enumerate(claims):
            claim.account, claim.value = accounts[claim.account], _own(item, claim.value, labels)
            if not math.isnan(claim.value):
                admit(s, item, claim)
            note_newcomer(s, item, row, claims, offset)
        if item.status != EXPIRED:
            link(s, row)
        if given.queued:
            enqueue(s, row, given.due)
        if given.dirty:
            mark_dirty(s, row)
