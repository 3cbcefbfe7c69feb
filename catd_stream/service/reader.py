"""A consumer outside the group, for the state and sums topics and for looking up offsets."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from catd_stream.service.cluster import PATIENCE, WARN_EVERY, Cluster
from catd_stream.service.errors import Outage
from catd_stream.service.logs import log
from catd_stream.service.offsets import Offsets, high_watermarks
from catd_stream.service.stored import Assembler

Found = tuple[int, int, Any]  # a shard, the offset of a document, and the document


class Reader:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._consumer = cluster.open(
            KafkaConsumer,
            auto_offset_reset="earliest",  # trimming always leaves a whole document first
            fetch_max_wait_ms=1,  # a waiting fetch would hold up the next request
        )
        self._assemblers: dict[TopicPartition, Assembler] = {}

    def read_all(self, partitions: list[TopicPartition]) -> Iterator[Found]:
        """Turn to these partitions, and yield all that has been committed to them so far."""
        self._assemblers = {partition: Assembler() for partition in partitions}
        self._consumer.assign(partitions)
        for partition, start in self.starts(partitions).items():
            self._consumer.seek(partition, start)
        ends, status = self._cluster.ask(high_watermarks, partitions), self._cluster.status
        heard = warned = time.monotonic()
        while behind := [p for p in ends if (self._consumer.position(p, 100) or 0) < ends[p]]:
            if status.stop.is_set() or time.monotonic() > heard + PATIENCE:
                raise Outage(f"did not reach the end of {behind[0].topic}")
            if time.monotonic() > warned + WARN_EVERY:
                warned = time.monotonic()
                log.warning("%s partition %d is held back, as by an open transaction", *behind[0])
            status.beat()
            if polled := self._consumer.poll(5):
                heard = warned = time.monotonic()
            yield from self._documents(polled)

    def read_new(self) -> Iterator[Found]:
        """What has come since, without waiting for more."""
        deadline = time.monotonic() + 0.5
        while time.monotonic() < deadline and (polled := self._consumer.poll(0)):
            yield from self._documents(polled)

    def starts(self, partitions: Iterable[TopicPartition]) -> Offsets:
        return self._look_up(self._consumer.beginning_offsets, partitions)

    def ends(self, partitions: Iterable[TopicPartition]) -> Offsets:
        """Up to where a reader of committed records can read now."""
        return self._look_up(self._consumer.end_offsets, partitions)

    def _look_up(self, request: Any, partitions: Iterable[TopicPartition]) -> Offsets:
        partitions = list(partitions)
        deadline = time.monotonic() + PATIENCE
        while partitions:
            try:
                return dict(self._cluster.call(request, partitions, PATIENCE * 1000))
            except KeyError as missing:  # how the client reports a partition with no known leader
                if time.monotonic() > deadline or self._cluster.status.stop.wait(0.1):
                    raise Outage(f"Kafka names no leader for {missing}") from None
        return {}

    def _documents(self, polled: dict[TopicPartition, list[Any]]) -> Iterator[Found]:
        for partition, records in polled.items():
            for offset, document in self._assemblers[partition].add(records):
                yield partition.partition, offset, document
