"""Merges a worker's input and control partitions into the order in which records were sent.

Without this, a backlog would let one partition run ahead of another, and close what the other
still has claims for.
"""

import math
import time
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from kafka import OffsetAndMetadata, TopicPartition
from numpy.typing import NDArray

from catd_stream.service.offsets import Offsets, Saved
from catd_stream.service.reader import Reader
from catd_stream.service.records import Records, unpack

_LANE_BYTES = 12 * 1024 * 1024  # a partition is not fetched while this much of it waits
_RECORD_OVERHEAD = 40
_CLOCK_SKEW = 60.0


class Mark(NamedTuple):
    """Of the records in Kafka at `as_of`, all those sent before `sent` have been dealt with."""

    sent: float
    as_of: float


NOTHING, EVERYTHING = Mark(-math.inf, -math.inf), Mark(math.inf, math.inf)


@dataclass
class _Lane:
    """One partition's records, from their fetch until they are taken."""

    is_control: bool
    position: int
    fetched_until: float = -math.inf
    taken_until: float = -math.inf
    committed: int = -1
    held: Records = field(default_factory=Records.empty)
    held_bytes: int = 0
    is_full: bool = False

    @property
    def next_offset(self) -> int:
        return int(self.held.facts["offset"][0]) if self.held else self.position

    def add(self, records: Records, now: float) -> None:
        if not records:
            return
        facts, stamps = records.facts, records.facts["timestamp"] / 1000
        # A record dated in the future, or before the one ahead of it, keeps its place in line.
        stamps[stamps > now + _CLOCK_SKEW] = 0
        facts["sent"] = np.maximum.accumulate(stamps.clip(min(self.fetched_until, now), now))
        facts["seen"], facts["control"] = now, self.is_control
        facts["bytes"] += _RECORD_OVERHEAD
        self.held_bytes += int(facts["bytes"].sum())
        self.held, self.fetched_until = Records.concat([self.held, records]), facts["sent"][-1]

    def remove(self, count: int) -> Records:
        first = self.held[:count]
        if count:
            self.taken_until = float(first.facts["sent"][-1])
            self.held_bytes -= int(first.facts["bytes"].sum())
            self.held = self.held[count:] if count < len(self.held) else Records.empty()
        return first


def _first_to_fill(lanes: list[NDArray[Any]], most_bytes: int) -> list[int]:
    """How many records of each lane, given by their facts, are among the earliest that fit."""
    if not lanes:
        return []
    order = np.concatenate([facts["sent"] for facts in lanes]).argsort(kind="stable")
    sizes = np.concatenate([facts["bytes"] for facts in lanes])[order]
    order = order[: np.searchsorted(sizes.cumsum() - sizes, most_bytes)]
    lane_of = np.arange(len(lanes)).repeat([len(facts) for facts in lanes])
    return list(np.bincount(lane_of[order], minlength=len(lanes)).tolist())


class Inbox:
    def __init__(self, consumer: Any, reader: Reader, starts: Offsets, control_topic: str) -> None:
        self._consumer, self._reader = consumer, reader
        # Claims come first among records with the same timestamp.
        order = sorted(starts, key=lambda partition: (partition.topic == control_topic, partition))
        self._lanes = {p: _Lane(p.topic == control_topic, starts[p]) for p in order}
        self._ends: Offsets = {}
        self._looked = -math.inf
        self.reached = -math.inf  # every claim sent before this has been taken
        for partition, start in starts.items():
            consumer.seek(partition, start)
            consumer.resume(partition)

    @property
    def lag(self) -> int:
        return sum(max(0, end - self._lanes[p].next_offset) for p, end in self._ends.items())

    @property
    def holds_claims(self) -> bool:
        return any(lane.held and not lane.is_control for lane in self._lanes.values())

    @property
    def holds_control(self) -> bool:
        return any(lane.held and lane.is_control for lane in self._lanes.values())

    @property
    def behind(self) -> list[_Lane]:
        """The lanes that have not been fetched up to the ends last looked up."""
        return [self._lanes[p] for p, end in self._ends.items() if self._lanes[p].position < end]

    def add(self, polled: dict[TopicPartition, list[Any]]) -> None:
        now = time.time()
        for partition, lane in self._lanes.items():
            if batches := polled.get(partition):
                lane.add(unpack(batches, lane.position), now)
            # Beyond the last record there may be transaction markers.
            lane.position = self._consumer.position(partition, 0) or lane.position

    def look(self, every: float) -> None:
        """Learn where the partitions end, since an empty lane may be idle or only slow."""
        waiting = self.holds_claims or self.holds_control
        due = abs(time.time() - self._looked) > every
        blocking = [lane for lane in self.behind if not lane.is_full]
        if due or (waiting and not blocking):
            self._looked = time.time()
            self._ends = self._reader.ends(self._lanes)

    def take(self, most_bytes: int, others: Mark) -> Records:
        """The records whose turn has come.

        A control record also waits for the claims that `others`, the other workers, have to read.
        """
        lanes, behind = list(self._lanes.values()), self.behind
        inputs = min([self._looked] + [ln.fetched_until for ln in behind if not ln.is_control])
        bound = min([inputs] + [ln.fetched_until for ln in behind if not ln.is_full])
        ready = []
        for partition, lane in self._lanes.items():
            facts = lane.held.facts[: most_bytes // _RECORD_OVERHEAD + 1]
            count = min(
                bisect_left(facts["offset"], self._ends.get(partition, 0)),
                bisect_right(facts["sent"], bound),
            )
            if lane.is_control:
                due = (facts["sent"] < min(inputs, others.sent)) & (facts["seen"] <= others.as_of)
                count = min(count, int(np.count_nonzero(due)))
            ready.append(facts[:count])
        counts = _first_to_fill(ready, most_bytes)
        taken = Records.concat(list(map(_Lane.remove, lanes, counts)))
        left = [lane.held.facts["sent"][0] for lane in lanes if lane.held and not lane.is_control]
        self.reached = min([inputs, *left])
        self._hold_back_full_lanes()
        if max(counts, default=0) == len(taken):
            return taken
        return taken[taken.facts["sent"].argsort(kind="stable")]

    def positions(self) -> Saved:
        """Those that moved since the last call. The note on each is for the other workers."""
        moved = {}
        for partition, lane in self._lanes.items():
            if lane.next_offset != lane.committed:
                lane.committed = lane.next_offset
                moved[partition] = OffsetAndMetadata(lane.committed, repr(lane.taken_until))
        return moved

    def _hold_back_full_lanes(self) -> None:
        for partition, lane in self._lanes.items():
            if lane.is_full != (full := lane.held_bytes > _LANE_BYTES):
                lane.is_full = full
                (self._consumer.pause if full else self._consumer.resume)(partition)
