"""Takes each row to the shard of its entity: directly if it is here, else by the handoff topic."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catd_stream.claims import Batch, Refusal
from catd_stream.claims.packing import take
from catd_stream.engine import LATE_REASON, shard_of
from catd_stream.service.config import Config
from catd_stream.service.decoding import Decoded, Decoder
from catd_stream.service.inbox import NOTHING, Mark
from catd_stream.service.originals import Originals, Origins
from catd_stream.service.parsing import Fault
from catd_stream.service.records import Records
from catd_stream.service.rejects import Reject
from catd_stream.service.shards import Shards
from catd_stream.service.stored import PIECE_BYTES, Assembler, Parcel, pieces
from catd_stream.service.timekeeper import Timekeeper
from catd_stream.service.transaction import Writer

_PARCEL_BYTES, _ENVELOPE = PIECE_BYTES * 9 // 10, 64


class Router:
    """`applied` and `rejects` add up until the caller clears them."""

    def __init__(
        self,
        config: Config,
        shards: Shards,
        clock: Timekeeper,
        writer: Writer,
        originals: Originals,
    ) -> None:
        self._originals = originals
        self._shards, self._clock, self._writer = shards, clock, writer
        self._topics, self._count = config.topics, config.shards
        self._decoder = Decoder(config.settings().kind, config.field_names(), self._topics)
        self._parcel_rows = 1000  # as many as filled the last one
        self.applied = 0
        self.rejects: list[Reject] = []

    def route(self, records: Records, others: Mark) -> None:
        decoded, rejects = self._decoder.decode(records)
        batch, shards = decoded.batch, shard_of(decoded.batch.entity, self._count)
        clocks = self._clock.read(batch, decoded.fact("sent"), others)
        journals, counts = self._shards.journals, np.bincount(shards + 1, minlength=self._count + 1)
        concerned = np.flatnonzero(counts[1:] + counts[0]).tolist()  # an erasure concerns them all
        if journals.keys() >= set(concerned):
            faults = self._apply(shards, batch, clocks) if concerned else {}
        else:
            faults = {}
            for shard in concerned:
                rows = np.flatnonzero((shards == shard) | (shards < 0))
                if shard in journals:
                    faults |= self._apply(shard, batch.take(rows), take(clocks, rows))
                else:
                    self._hand_off(shard, decoded, rows)
        self.rejects += rejects + decoded.rejects(faults)

    def receive(self, shard: int, records: list[Any]) -> None:
        """Apply what other workers routed to one of this worker's shards."""
        parcels = [parcel for _, parcel in Assembler().add(records)]
        batch = Batch.concat([Batch.from_bytes(parcel.batch) for parcel in parcels])
        batch = replace(batch, row=np.arange(len(batch)))
        origins = Origins.in_parcels(parcels)
        clocks = self._clock.read(batch, origins.fact("sent"), NOTHING)
        if faults := self._apply(shard, batch, clocks):
            self.rejects += self._originals.rejects(batch, origins, faults)
        self._shards.journals[shard].handoff = records[-1].offset + 1

    def _apply(
        self, shard: int | NDArray[np.int32], batch: Batch, clocks: NDArray[np.float64]
    ) -> dict[int, Fault]:
        refusals = self._shards.apply(shard, batch, clocks)
        self.applied += len(batch) - len(refusals)
        return {refusal.row: _fault(refusal) for refusal in refusals}

    def _hand_off(self, shard: int, decoded: Decoded, rows: NDArray[np.intp]) -> None:
        """In parcels of one record: several workers write there, so pieces could be parted."""
        while len(rows):
            some = rows[: self._parcel_rows]
            batch, origins = decoded.batch.take(some).unnumbered(), Origins.of(decoded, some)
            parts = batch.to_bytes(), origins.records.tobytes(), origins.indexes.tobytes()
            size = sum(map(len, parts))
            self._parcel_rows = max(1, len(some) * _PARCEL_BYTES // size)
            if size <= PIECE_BYTES - _ENVELOPE:
                (record,) = pieces(Parcel(*parts))
                self._writer.send(self._topics.handoff, record, partition=shard)
                rows = rows[len(some) :]


def _fault(refusal: Refusal) -> Fault:
    if refusal.reason == LATE_REASON:
        return Fault("late", "it is late: its item or window is closed")
    return Fault("invalid", refusal.message)
