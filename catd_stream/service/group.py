"""Membership of the consumer group, which deals out the input partitions and the shards."""

from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition

from catd_stream.claims import parse_duration
from catd_stream.service.assignor import EvenAssignor
from catd_stream.service.cluster import PATIENCE, Cluster
from catd_stream.service.config import Config
from catd_stream.service.offsets import Saved
from catd_stream.service.records import keep_batches_whole

_SHORTEST_FETCH_MS = 20


class Group(ConsumerRebalanceListener):  # type: ignore[misc]
    """A rebalance happens only within `poll`, when no transaction is open."""

    def __init__(self, cluster: Cluster, config: Config) -> None:
        self._cluster = cluster
        # Proof of membership for commits, from when the partitions were dealt. The client's own
        # may have been reset to a form that the broker does not check.
        self.membership: Any = None
        self.dealt_anew = False
        timeout = int(parse_duration(config.session_timeout) * 1000)
        self.consumer = cluster.open(
            KafkaConsumer,
            group_id=config.group_id,
            session_timeout_ms=timeout,
            heartbeat_interval_ms=min(1000, timeout // 4),
            metadata_max_age_ms=5000,  # how soon added input partitions are noticed
            partition_assignment_strategy=[EvenAssignor(config.topics)],
        )
        topics = config.topics
        keep_batches_whole(self.consumer, [topics.input, topics.control])
        self.consumer.subscribe([topics.input, topics.control, topics.handoff], listener=self)
        cluster.call(self.consumer.partitions_for_topic, topics.handoff)

    def poll(self, seconds: float) -> dict[TopicPartition, list[Any]]:
        # A join that ends between two polls is thrown away, so wait well for one.
        milliseconds = int(1000 * (seconds if self.membership else 0.5))
        # A fetch can go out without the one busy partition, which then waits for it to time out.
        self.consumer._fetcher.config["fetch_max_wait_ms"] = max(milliseconds, _SHORTEST_FETCH_MS)
        polled: dict[TopicPartition, list[Any]] = self.consumer.poll(milliseconds)
        return polled

    def saved(self, partitions: list[TopicPartition]) -> Saved:
        """Committed positions, once no transaction can change them."""
        found = {
            partition: self._cluster.call(self.consumer.committed, partition, True, PATIENCE * 1000)
            for partition in partitions
        }
        return {partition: saved for partition, saved in found.items() if saved}

    # These two run on the client's thread, where nothing may block.

    def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        self.membership = None

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self.consumer.pause(*assigned)
        for partition in assigned:
            self.consumer.seek(partition, 0)  # a stand-in until the saved position is read
        self.membership, self.dealt_anew = self.consumer.group_metadata(), True
