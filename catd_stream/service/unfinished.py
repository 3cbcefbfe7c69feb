"""Ends the group's transactions that would otherwise hold back every read_committed reader.

One is left open by a worker that dies. One hangs when its coordinator has decided it, but took a
partition without a leader for deleted and wrote no marker there (KAFKA-20734).
"""

import contextlib
import re
import time
import uuid
from typing import Any

from kafka import KafkaProducer, TopicPartition
from kafka import errors as kafka_errors
from kafka.admin import AbortTransactionSpec

from catd_stream.service.cluster import Cluster
from catd_stream.service.config import Config
from catd_stream.service.errors import Fatal, Outage
from catd_stream.service.logs import log
from catd_stream.service.topics import partition_counts

_OFFSETS = "__consumer_offsets"
_ENDED = ("CompleteCommit", "CompleteAbort", "Empty")
_CHECK_EVERY = 60.0

Open = dict[tuple[TopicPartition, int, int], Any]  # by partition, producer id and first offset


def new_worker_id(config: Config) -> str:
    """A worker's client id and transactional id."""
    return f"{config.group_id}.{uuid.uuid4().hex}"


class Unfinished:
    def __init__(self, cluster: Cluster, config: Config, worker_id: str) -> None:
        self._cluster, self._group, self._own = cluster, config.group_id, worker_id
        self._topics = config.topics.written
        self._checked = time.monotonic()

    @property
    def check_is_due(self) -> bool:
        return time.monotonic() > self._checked + _CHECK_EVERY

    def fence_the_departed(self) -> None:
        """Abort what former members left open, without waiting for its timeout."""
        for each in self._cluster.ask(self._unattended, {"state_filters": ["Ongoing"]}):
            if (worker := each.transactional_id) != self._own:
                log.info("aborting the open transaction of %s, which has left the group", worker)
                producer = self._cluster.open(KafkaProducer, transactional_id=worker)
                self._cluster.call(producer.init_transactions)
                self._cluster.close(producer)

    def end_the_hanging(self) -> bool:
        """Write the commit markers that are missing. Returns False if it is too soon to tell."""
        self._checked = time.monotonic()
        return self._cluster.ask(self._mark_hanging)

    def _unattended(self, admin: Any, filters: dict[str, Any]) -> list[Any]:
        """This worker's transactions and former members'. Other members see to their own."""
        # In this order: only a member begins a transaction, so one not listed later has left.
        is_ours = re.compile(re.escape(self._group) + r"\.[0-9a-f]{32}").fullmatch
        listings = admin.list_transactions(**filters).values()
        ours = [each for listing in listings for each in listing if is_ours(each.transactional_id)]
        if not ours:
            return []
        group = admin.describe_groups([self._group])[self._group]
        if group["error"]:
            raise kafka_errors.CoordinatorNotAvailableError(f"{self._group}: {group['error']}")
        others = {member["client_id"] for member in group["members"]} - {self._own}
        return [each for each in ours if each.transactional_id not in others]

    def _mark_hanging(self, admin: Any) -> bool:
        admin.describe_transactions([self._own])  # it fails until the coordinator is back
        if not (before := self._open(admin)):
            return True
        producers = {"producer_id_filters": {producer for _, producer, _ in before}}
        listed = {each.producer_id: each for each in self._unattended(admin, producers)}
        # It hangs if it was open both before and after its coordinator called it done.
        ended = {key for key in before if key[1] in listed and listed[key[1]].state in _ENDED}
        for key in sorted(ended and ended & self._open(admin).keys()):
            partition, last = key[0], listed[key[1]]
            place = f"{partition.topic} partition {partition.partition}"
            if last.transactional_id == self._own:
                # A marker would also end whatever its producer wrote next, so that one retires.
                raise Outage(f"a transaction hangs on {place}")
            # An abort is a producer's last act. What hangs may be that, or a commit before it.
            if last.state != "CompleteCommit":
                raise Fatal(
                    f"a broker's failure left a transaction hanging on {place} at offset {key[2]}, "
                    "and Kafka no longer knows whether it was committed. Read the input again with "
                    "a new --group and --output, or risk its records with kafka-transactions abort."
                )
            _commit(admin, partition, before[key], place)
        return all(each.state in _ENDED for each in listed.values())

    def _open(self, admin: Any) -> Open:
        found: Open = {}
        for topic in (*self._topics, _OFFSETS):
            # A worker needs no right to read its output or the offsets, and may have none.
            with contextlib.suppress(kafka_errors.TopicAuthorizationFailedError):
                count = partition_counts(admin, [topic]).get(topic, 0)
                numbers = range(count)
                if count and topic == _OFFSETS:
                    numbers = range(own := _java_hash(self._group) % count, own + 1)
                described = admin.describe_producers(TopicPartition(topic, n) for n in numbers)
                for partition, its in described.items():
                    for producer in its.active_producers:
                        if (start := producer.current_transaction_start_offset) >= 0:
                            found[partition, producer.producer_id, start] = producer
        return found


def _java_hash(text: str) -> int:
    """What Kafka places a group's offsets by: the absolute value of String.hashCode."""
    value = 0
    for unit in memoryview(text.encode("utf-16"))[2:].cast("H"):
        value = (31 * value + unit) % 2**32
    return min(value, 2**32 - value) % 2**31


def _commit(admin: Any, partition: TopicPartition, producer: Any, place: str) -> None:
    spec = AbortTransactionSpec(
        partition, producer.producer_id, producer.producer_epoch, max(producer.coordinator_epoch, 0)
    )
    request = admin._abort_transaction_request(spec)  # the client has no call that commits
    request.markers[0].transaction_result = True

    async def send() -> Any:
        (leader,) = await admin._async_get_leader_for_partitions([partition])
        return await admin._manager.send(request, node_id=leader)

    try:
        admin._abort_transaction_process_response(admin._manager.run(send), spec)
    except kafka_errors.ClusterAuthorizationFailedError:
        raise Fatal(
            f"a broker's failure left a transaction hanging on {place}. Allow Alter on the cluster "
            "(ClusterAction on older brokers) for one start, and the worker will commit it. "
            "Aborting it by hand would lose records."
        ) from None
    log.warning("committed a transaction left hanging on %s", place)
