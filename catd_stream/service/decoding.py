"""Kafka records to valid rows and rejects."""

import time
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catd_stream.claims import Batch, Fields, Kinds, Op, check_columns
from catd_stream.service.config import Topics
from catd_stream.service.logs import log
from catd_stream.service.parsing import Fault, is_array, parse, split
from catd_stream.service.records import Records, compile_unpacking
from catd_stream.service.rejects import Reject

CONTROL_OPS = (Op.REVEAL, Op.CLOSE, Op.FORGET)
_LATEST_TIMESTAMP = 1e14  # milliseconds, in the year 5138
_ALLOWED = np.array([[op in (Op.CLAIM, Op.RETRACT), op in CONTROL_OPS] for op in Op])
_NOT_ALLOWED = (
    "the claims topic takes only claim and retract; reveal, close and forget go to {}",
    "the control topic {} takes only reveal, close and forget",
)

Refused = tuple[int, int, Fault]  # a record, the claim's index in it, and why


@dataclass
class Decoded:
    """`batch.row` numbers the rows of all the records together, bad ones included."""

    batch: Batch
    records: Records
    sizes: NDArray[np.int64]  # the rows in each record
    topics: Topics

    def fact(self, name: str) -> NDArray[Any]:
        """A fact about the record of each valid row."""
        facts = self.records.facts[name].repeat(self.sizes)
        return facts if len(facts) == len(self.batch) else facts[self.batch.row]

    def places(self, rows: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """Each row's record, and its index in that record."""
        record, first_rows = self._numbering
        return (record := record.take(rows)), rows - first_rows.take(record)

    @cached_property
    def _numbering(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        return np.arange(len(self.sizes)).repeat(self.sizes), self.sizes.cumsum() - self.sizes

    def rejects(self, faults: dict[int, Fault]) -> list[Reject]:
        if not (rows := sorted(faults)):
            return []
        places = (column.tolist() for column in self.places(np.array(rows, np.int64)))
        return rejects_of(
            self.records, zip(*places, (faults[row] for row in rows), strict=True), self.topics
        )


def rejects_of(records: Records, refused: Iterable[Refused], topics: Topics) -> list[Reject]:
    """From an array only the bad claim is kept, so that sending it again repeats no other."""
    rejects, last, pieces = [], None, None
    for record, index, fault in refused:
        key, value = records.key(record), records.values[record]
        if record != last:
            last, pieces = record, split(value) if is_array(value) else None
        kept = (pieces[index], index) if isinstance(pieces, list) else (value, None)
        control, partition, offset, *_ = records.facts[record].tolist()
        topic = topics.control if control else topics.input
        rejects.append(Reject(*fault, topic, partition, offset, key, *kept))
    return rejects


class Decoder:
    def __init__(self, kinds: Kinds, fields: Fields, topics: Topics) -> None:
        self._kinds, self._fields, self._topics = kinds, fields, topics
        self._names = astuple(fields)

    def decode(self, records: Records) -> tuple[Decoded, list[Reject]]:
        """Never raises for what a record holds."""
        sizes, tables, faults = parse(records.values.tolist(), self._names)
        batches = []
        for columns, rows in tables:
            batch, refusals = check_columns(columns, self._kinds, self._fields)
            batches.append(replace(batch, row=rows[batch.row]))
            faults |= {int(rows[each.row]): Fault("invalid", each.message) for each in refusals}
        batch = Batch.concat(batches)
        batch = batch.take(batch.row.argsort(kind="stable")) if len(batches) > 1 else batch
        decoded = Decoded(batch, records, sizes, self._topics)

        stamps = decoded.fact("timestamp")
        usable = (stamps >= 0) & (stamps < _LATEST_TIMESTAMP)
        stamps = np.where(usable, stamps / 1000, decoded.fact("seen"))
        decoded.batch = replace(batch, time=np.where(np.isnan(batch.time), stamps, batch.time))

        control = decoded.fact("control").view(np.uint8)
        if not (allowed := _ALLOWED[batch.op, control]).all():
            for row, topic in zip(batch.row[~allowed].tolist(), control[~allowed], strict=True):
                faults[row] = Fault("not_allowed", _NOT_ALLOWED[topic].format(self._topics.control))
            decoded.batch = decoded.batch.take(allowed)
        return decoded, decoded.rejects(faults)


def compile_decoder() -> None:
    """Now, so that the first claim does not wait for it."""
    started = time.process_time()
    compile_unpacking()
    parse([b'{"text": "a", "number": 1}'], ["text", "number"])
    if time.process_time() - started > 1.5:
        log.info("compiled the decoder, once for this install")
