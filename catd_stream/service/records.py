"""Input records as columns, read straight from Kafka's record batches.

The client makes several objects for each record, which costs more than all the rest of the
service, and it stops for good at a header whose name is not UTF-8. So it is left to fetch, check,
decompress and skip aborted batches, and hands over the others whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecord
from numpy.typing import NDArray

from catd_stream.service.compiled import checked
from catd_stream.service.errors import Fatal

FACTS = np.dtype(
    [
        ("control", "?"),  # whether it is from the control topic
        ("partition", "i4"),
        ("offset", "i8"),
        ("timestamp", "i8"),
        ("bytes", "i8"),
        ("key_start", "i8"),
        ("key_size", "i4"),  # -1 if there is none
        ("sent", "f8"),  # the timestamp in seconds, made to rise along the partition
        ("seen", "f8"),  # when this worker fetched it
    ],
    align=True,
)
_OPAQUE = np.dtype((np.void, FACTS.itemsize))  # numpy copies these whole, and not field by field


@dataclass(frozen=True)
class Records:
    facts: NDArray[Any]
    fetches: NDArray[np.object_]  # the bytes that hold its key, which only a reject needs
    values: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.facts)

    def __getitem__(self, which: slice | NDArray[np.intp]) -> Self:
        facts = self.facts.view(_OPAQUE)[which].view(FACTS)
        return type(self)(facts, self.fetches[which], self.values[which])

    def key(self, record: int) -> bytes | None:
        start, size = self.facts[["key_start", "key_size"]][record].tolist()
        return None if size < 0 else bytes(self.fetches[record][start : start + size])

    @classmethod
    def empty(cls, count: int = 0) -> Self:
        return cls(np.zeros(count, FACTS), np.empty(count, object), np.empty(count, object))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if len(parts := [part for part in parts if len(part)]) < 2:
            return parts[0] if parts else cls.empty()
        return cls(
            np.concatenate([part.facts.view(_OPAQUE) for part in parts]).view(FACTS),
            np.concatenate([part.fetches for part in parts]),
            np.concatenate([part.values for part in parts]),
        )


def keep_batches_whole(consumer: Any, topics: Sequence[str]) -> None:
    """Make `poll` give, for these topics, one record a batch, with the batch as its value."""

    class WholeBatches(Fetcher.PartitionRecords):  # type: ignore[misc]
        def _unpack_records(self, partition: Any, fetched: Any, *rest: Any) -> Any:
            fetched = _Fetched(fetched) if partition.topic in topics else fetched
            return super()._unpack_records(partition, fetched, *rest)

    consumer._fetcher.PartitionRecords = WholeBatches


class _Fetched:
    def __init__(self, fetched: Any) -> None:
        self._fetched = fetched

    def next_batch(self) -> Any:
        if (batch := self._fetched.next_batch()) is None:
            return None
        if batch.magic != 2:
            raise Fatal("the input has records from before Kafka 0.11; copy them to a new topic")
        return batch if batch.is_control_batch else _Whole(batch)


class _Whole:
    def __init__(self, batch: Any) -> None:
        self.batch = batch

    def __getattr__(self, name: str) -> Any:
        return getattr(self.batch, name)

    def __len__(self) -> int:
        return int(self.batch.records_count)

    def __iter__(self) -> Any:
        batch = self.batch
        yield DefaultRecord(batch.size_in_bytes, batch.last_offset, 0, 0, None, self, [])


def unpack(polled: list[Any], first_offset: int) -> Records:
    """The records of one partition's whole batches, from an offset on."""
    batches = [iter(record.value.batch) for record in polled]  # `iter` decompresses
    data = b"".join(memoryview(batch._buffer)[batch._pos :] for batch in batches)
    heads = np.array(
        [
            (b.records_count, b.base_offset, b.first_timestamp, b.max_timestamp, b.timestamp_type)
            for b in batches
        ]
    )
    counts = heads[:, 0]
    base_offset, first_stamp, last_stamp, stamped_by_broker = heads[:, 1:].repeat(counts, 0).T
    found = np.empty((counts.sum(), 6), np.int64)
    _scan(np.frombuffer(data, np.uint8), found)
    stamp, offset, key_start, key_size, start, size = found.T
    facts = np.zeros(len(offset), FACTS)
    facts["partition"], facts["offset"] = polled[0].partition, base_offset + offset
    facts["timestamp"] = np.where(stamped_by_broker, last_stamp, first_stamp + stamp)
    facts["bytes"], facts["key_start"], facts["key_size"] = key_size + size, key_start, key_size
    records = Records(facts, np.array([data], object).repeat(len(facts)), _cut(data, start, size))
    return records[int(facts["offset"].searchsorted(first_offset)) :]


def compile_unpacking() -> None:
    _scan(np.frombuffer(b"", np.uint8), np.empty((0, 6), np.int64))


def _cut(data: bytes, starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.object_]:
    pieces, present = np.empty(len(starts), object), sizes >= 0
    spans = zip(starts[present].tolist(), (starts + sizes)[present].tolist(), strict=True)
    pieces[present] = np.fromiter((data[start:end] for start, end in spans), object)
    return pieces


@checked
def _varint(data: NDArray[np.uint8], at: int) -> tuple[int, int]:
    zigzag = shift = 0
    while data[at] & 0x80:
        zigzag, shift, at = zigzag | (data[at] & 0x7F) << shift, shift + 7, at + 1
    zigzag |= data[at] << shift
    return (zigzag >> 1) ^ -(zigzag & 1), at + 1


@checked
def _scan(data: NDArray[np.uint8], found: NDArray[np.int64]) -> None:
    """For each record: its timestamp and offset deltas, and the start and size of key and value."""
    end = 0
    for record in found:
        size, at = _varint(data, end)
        end = at + size
        record[0], at = _varint(data, at + 1)  # after one byte of attributes
        record[1], at = _varint(data, at)
        record[3], record[2] = _varint(data, at)
        record[5], record[4] = _varint(data, record[2] + max(record[3], 0))
