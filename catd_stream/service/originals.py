"""Reads input records again, for a row that is refused on another worker than the one that read it.

Rows travel between workers without their bytes, as hardly any are refused.
"""

import time
from collections import defaultdict
from typing import Any, NamedTuple, Self

import numpy as np
from kafka import KafkaConsumer, TopicPartition
from numpy.typing import NDArray

from catd_stream.claims import Batch, Op
from catd_stream.service.cluster import PATIENCE, Cluster
from catd_stream.service.config import Config
from catd_stream.service.decoding import Decoded, rejects_of
from catd_stream.service.errors import Outage
from catd_stream.service.messages import rebuilt
from catd_stream.service.parsing import Fault
from catd_stream.service.reader import Reader
from catd_stream.service.records import Records, keep_batches_whole, unpack
from catd_stream.service.rejects import Reject
from catd_stream.service.stored import Parcel

_RECORD = np.dtype([("offset", "<i8"), ("sent", "<f8"), ("partition", "<i4"), ("rows", "<i4")])
_FETCH_BYTES = 128 * 1024


class Origins(NamedTuple):
    """Where some rows were read: the records in turn, and each row's index in its record."""

    records: NDArray[Any]
    indexes: NDArray[np.int32]  # -1 for a record's only row

    @classmethod
    def of(cls, decoded: Decoded, rows: NDArray[np.intp]) -> Self:
        places, indexes = decoded.places(decoded.batch.row[rows])
        starts = np.flatnonzero(np.diff(places, prepend=-1))
        facts, records = decoded.records.facts.take(places[starts]), np.empty(len(starts), _RECORD)
        for name in ("offset", "sent", "partition"):
            records[name] = facts[name]
        records["rows"] = np.diff(starts, append=len(rows))
        indexes[starts[decoded.sizes[places[starts]] == 1]] = -1
        return cls(records, indexes.astype("<i4"))

    @classmethod
    def in_parcels(cls, parcels: list[Parcel]) -> Self:
        return cls(
            np.frombuffer(b"".join(parcel.records for parcel in parcels), _RECORD),
            np.frombuffer(b"".join(parcel.indexes for parcel in parcels), "<i4"),
        )

    def fact(self, name: str) -> NDArray[Any]:
        """A fact about the record of each row."""
        return self.records[name].repeat(self.records["rows"])


class Originals:
    def __init__(self, cluster: Cluster, config: Config, reader: Reader) -> None:
        self._cluster, self._topics, self._reader = cluster, config.topics, reader
        self._fields = config.field_names()
        self._consumer: Any = None

    def rejects(self, batch: Batch, origins: Origins, faults: dict[int, Fault]) -> list[Reject]:
        by_partition, rejects = defaultdict(list), []
        partitions, offsets = origins.fact("partition"), origins.fact("offset")
        for row in faults:
            topic = self._topics.input if batch.op[row] <= Op.RETRACT else self._topics.control
            by_partition[topic, int(partitions[row])].append(row)
        for (topic, number), rows in by_partition.items():
            records = self._read(TopicPartition(topic, number), offsets[rows])
            places = {offset: at for at, offset in enumerate(records.facts["offset"].tolist())}
            found = []
            for row in rows:
                offset, index = int(offsets[row]), int(origins.indexes[row])
                if offset in places:
                    found.append((places[offset], max(index, 0), faults[row]))
                else:
                    kept = rebuilt(batch, row, self._fields), None if index < 0 else index
                    rejects.append(Reject(*faults[row], topic, number, offset, None, *kept))
            rejects += rejects_of(records, found, self._topics)
        return rejects

    def _read(self, partition: TopicPartition, offsets: NDArray[np.int64]) -> Records:
        """The records at these offsets, in order, without those that Kafka no longer has."""
        consumer = self._consumer = self._consumer or self._open()
        consumer.assign([partition])
        wanted, found = np.unique(offsets), []
        wanted = wanted[wanted < self._reader.ends([partition])[partition]]
        while len(wanted):
            consumer.seek(partition, first := int(wanted[0]))
            if batches := self._poll_past(partition, first):
                records = unpack(batches, first)
                found.append(records[np.flatnonzero(np.isin(records.facts["offset"], wanted))])
            wanted = wanted[wanted >= consumer.position(partition, 0)]
        records = Records.concat(found)
        records.facts["control"] = partition.topic == self._topics.control
        return records

    def _poll_past(self, partition: TopicPartition, offset: int) -> list[Any]:
        deadline, status = time.monotonic() + PATIENCE, self._cluster.status
        while True:
            batches: list[Any] = self._consumer.poll(100).get(partition, [])
            if (self._consumer.position(partition, 0) or 0) > offset:
                return batches
            if time.monotonic() > deadline or status.stop.is_set():
                raise Outage(f"could not read a late claim again from {partition.topic}")
            status.beat()

    def _open(self) -> Any:
        consumer = self._cluster.open(
            KafkaConsumer,
            auto_offset_reset="earliest",  # which skips what has expired
            fetch_max_wait_ms=1,
            max_partition_fetch_bytes=_FETCH_BYTES,
        )
        keep_batches_whole(consumer, [self._topics.input, self._topics.control])
        return consumer
