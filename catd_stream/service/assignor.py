"""Deals partitions to workers: each topic evenly, and moving as few as it can.

The client's sticky assignor evens out all topics together, which may leave one worker the shards
and another the input.
"""

from collections import Counter
from typing import Any

import msgspec
from kafka.coordinator.assignors.abstract import (
    AbstractPartitionAssignor,
    ConsumerProtocolAssignment,
    ConsumerProtocolSubscription,
)

from catd_stream.service.config import Topics

Partitions = dict[str, list[int]]


def deal(counts: dict[str, int], held: dict[str, Partitions]) -> dict[str, Partitions]:
    """
    >>> deal({"t": 4}, {"old": {"t": [0, 1, 2, 3]}, "new": {}})
    {'old': {'t': [0, 1]}, 'new': {'t': [2, 3]}}
    """
    dealt: dict[str, Partitions] = {worker: {} for worker in held}
    load = Counter[str]()
    for topic, count in sorted(counts.items()):
        had = {worker: held[worker].get(topic, []) for worker in held}
        order = [w for *_, w in sorted((-len(had[w]), load[w], w) for w in held)]
        share, extra = divmod(count, len(order))
        quota = {worker: share + (place < extra) for place, worker in enumerate(order)}
        free = set(range(count))
        for worker in order:
            dealt[worker][topic] = sorted(free.intersection(had[worker]))[: quota[worker]]
            free.difference_update(dealt[worker][topic])
        for worker in order:
            dealt[worker][topic] += sorted(free)[: quota[worker] - len(dealt[worker][topic])]
            free.difference_update(dealt[worker][topic])
            load[worker] += quota[worker]
    return dealt


def follow(dealt: dict[str, Partitions], inputs: str, handoff: str, counts: dict[str, int]) -> None:
    """Deal the input as the shards are, if claims keyed by entity then need no handoff.

    >>> dealt = {"a": {"in": [0, 1], "shards": [0]}, "b": {"in": [2, 3], "shards": [1]}}
    >>> follow(dealt, "in", "shards", {"in": 4, "shards": 2})
    >>> dealt["a"]["in"], dealt["b"]["in"]
    ([0, 2], [1, 3])
    """
    partitions, shards = counts.get(inputs, 0), counts.get(handoff, 0)
    # A worker without a shard is still of use for decoding.
    if partitions and len(dealt) <= shards and partitions % shards == 0:
        for hand in dealt.values():
            hand[inputs] = [n for n in range(partitions) if n % shards in hand[handoff]]


class EvenAssignor(AbstractPartitionAssignor):  # type: ignore[misc]
    name = "catd-even-1"
    version = 0

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._held: Partitions = {}

    def metadata(self, topics: set[str]) -> Any:
        held = msgspec.json.encode(self._held)
        return ConsumerProtocolSubscription(self.version, sorted(topics), held)

    def assign(self, cluster: Any, members: list[Any]) -> dict[str, Any]:
        wanted = {member.member_id: set(member.metadata.topics) for member in members}
        held = {each.member_id: msgspec.json.decode(each.metadata.user_data) for each in members}
        topics = set.union(*wanted.values())
        counts = {topic: len(cluster.partitions_for_topic(topic) or ()) for topic in topics}
        hands = deal(counts, held)
        follow(hands, self._topics.input, self._topics.handoff, counts)
        return {
            worker: ConsumerProtocolAssignment(
                self.version, [(t, p) for t, p in dealt.items() if p and t in wanted[worker]], b""
            )
            for worker, dealt in hands.items()
        }

    def on_assignment(self, assignment: Any, generation: int) -> None:
        self._held = {}
        for topic, partition in assignment.partitions():
            self._held.setdefault(topic, []).append(partition)
