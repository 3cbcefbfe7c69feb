"""Takes each row to the shard of its entity: directly if it is here, else by the handoff topic."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catd_stream.claims import Batch, Refusal
from catd_stream.engine import LATE_REASON, shard_of
from catd_stream.service.config import Config
from catd_stream.service.decoding import Decoder
from catd_stream.service.inbox import NOTHING, Mark
from catd_stream.service.originals import ORIGIN, Originals, origins_of
from catd_stream.service.parsing import Fault
from catd_stream.service.records import Records
from catd_stream.service.rejects import Reject
from catd_stream.service.shards import Shards
from catd_stream.service.stored import Assembler, Parcel, pieces
from catd_stream.service.timekeeper import Timekeeper
from catd_stream.service.transaction import Writer

_PARCEL_ROWS = 12_000  # as a rule, these fit one record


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
        self.applied = 0
        self.rejects: list[Reject] = []

    def route(self, records: Records, others: Mark) -> None:
        decoded, rejects = self._decoder.decode(records)
        batch, shards = decoded.batch, shard_of(decoded.batch.entity, self._count)
        clocks = self._clock.read(batch, decoded.fact("sent"), others)
        everywhere = shards < 0  # an erasure
        here = np.isin(shards, list(self._shards.journals)) | (
            everywhere & bool(self._shards.journals)
        )
        if here.all():
            faults = self._apply(shards, batch, clocks)
        else:
            faults = self._apply(shards[here], batch.take(here), clocks[here])
        if elsewhere := sorted(set(range(self._count)) - set(self._shards.journals)):
            origins = origins_of(decoded)
            for shard in elsewhere:
                rows = np.flatnonzero((shards == shard) | everywhere)
                for start in range(0, len(rows), _PARCEL_ROWS):
                    some = rows[start : start + _PARCEL_ROWS]
                    self._hand_off(shard, batch.take(some), origins[some])
        self.rejects += rejects + decoded.rejects(faults)

    def receive(self, shard: int, records: list[Any]) -> None:
        """Apply what other workers routed to one of this worker's shards."""
        parcels = [parcel for _, parcel in Assembler().add(records)]
        batch = Batch.concat([Batch.from_bytes(parcel.batch) for parcel in parcels])
        batch = replace(batch, row=np.arange(len(batch)))
        origins = np.frombuffer(b"".join(parcel.origins for parcel in parcels), ORIGIN)
        clocks = self._clock.read(batch, origins["sent"], NOTHING)
        self.rejects += self._originals.rejects(batch, origins, self._apply(shard, batch, clocks))
        self._shards.journals[shard].handoff = records[-1].offset + 1

    def _apply(
        self, shard: int | NDArray[np.int32], batch: Batch, clocks: NDArray[np.float64]
    ) -> dict[int, Fault]:
        refusals = self._shards.apply(shard, batch, clocks)
        self.applied += len(batch) - len(refusals)
        return {refusal.row: _fault(refusal) for refusal in refusals}

    def _hand_off(self, shard: int, batch: Batch, origins: NDArray[Any]) -> None:
        records = list(pieces(Parcel(batch.unnumbered().to_bytes(), origins.tobytes())))
        if len(records) == 1:
            self._writer.send(self._topics.handoff, records[0], partition=shard)
            return
        # Several workers write to the partition, so the pieces of one parcel could be parted.
        for half in (slice(len(batch) // 2), slice(len(batch) // 2, None)):
            self._hand_off(shard, batch.take(half), origins[half])


def _fault(refusal: Refusal) -> Fault:
    if refusal.reason == LATE_REASON:
        return Fault("late", "it is late: its item or window is closed")
    return Fault("invalid", refusal.message)
