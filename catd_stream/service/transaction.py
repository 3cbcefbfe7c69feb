"""Writing to Kafka: with a bounded buffer, and for a worker whole or not at all."""

from collections import deque
from typing import Any

from kafka import KafkaProducer

from catd_stream.service.bulk import Record, by_partition, fill_open_batch
from catd_stream.service.cluster import Cluster
from catd_stream.service.errors import Outage
from catd_stream.service.link import ProducerLink
from catd_stream.service.offsets import Saved

_MOST_BUFFERED = 32 * 1024 * 1024  # the client's own buffer has no bound
_RECORD_OVERHEAD = 1024  # bytes of memory that the client keeps for each record


class Sender:
    def __init__(self, cluster: Cluster, producer: Any) -> None:
        self._cluster, self._producer = cluster, producer
        self._unconfirmed: list[Any] = []
        self._buffered = 0

    def send(
        self,
        topic: str,
        value: bytes | None,
        key: bytes | None = None,
        headers: list[tuple[str, bytes]] | None = None,
        partition: int | None = None,
    ) -> Any:
        """Return the record's future, whose `value.offset` is known after a flush."""
        future = self._producer.send(topic, value, key, headers, partition)
        self._unconfirmed.append(future)
        self._buffered += len(value or b"") + _RECORD_OVERHEAD
        if self._buffered > _MOST_BUFFERED:
            self.flush()
        return future

    def send_keyed(self, topic: str, records: list[Record]) -> None:
        """As `send` of each, in a third of the time."""
        for partition, its_records in by_partition(self._producer, topic, records).items():
            waiting = deque(its_records)
            while waiting:
                key, value = waiting.popleft()
                self.send(topic, value, key, partition=partition)
                if filled := fill_open_batch(self._producer, topic, partition, waiting):
                    self._unconfirmed.append(filled)
                    self._buffered += filled.size

    def flush(self) -> None:
        self._cluster.call(self._confirm, meanwhile=self.check)

    def check(self) -> None:
        """Raise if the producer must not go on."""

    def _confirm(self) -> None:
        self._producer.flush()
        # A send can fail without failing its transaction.
        for future in self._unconfirmed:
            future.get()
        self._unconfirmed, self._buffered = [], 0


class Writer(Sender):
    """All that a worker writes. The broker hears of a transaction only with its first record."""

    def __init__(self, cluster: Cluster, worker_id: str, topics: list[str]) -> None:
        super().__init__(cluster, cluster.open(KafkaProducer, transactional_id=worker_id))
        self.link: ProducerLink = self._producer._sender._client
        cluster.call(self._producer.init_transactions)
        for topic in topics:  # or the first send would block to learn of it
            cluster.call(self._producer.partitions_for, topic)
        self._producer.begin_transaction()

    def commit(self, positions: Saved, membership: Any) -> None:
        """The broker refuses the positions, and so all of it, if the partitions have moved on."""
        self._cluster.call(self._finish, positions, membership, meanwhile=self.check)
        self._producer.begin_transaction()

    def check(self) -> None:
        if self.link.is_in_doubt:
            raise Outage("lost the connection to the transaction coordinator after a commit")

    def _finish(self, positions: Saved, membership: Any) -> None:
        self._producer.send_offsets_to_transaction(positions, membership)
        self._confirm()
        self._producer.commit_transaction()
