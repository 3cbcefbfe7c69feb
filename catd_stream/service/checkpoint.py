"""Commits one turn of the loop."""

import math
import time
from collections.abc import Callable
from typing import Any

from kafka import OffsetAndMetadata, TopicPartition

from catd_stream.engine import Columns
from catd_stream.service.cluster import Cluster
from catd_stream.service.config import Topics
from catd_stream.service.exchange import Exchange
from catd_stream.service.journal import Journal
from catd_stream.service.messages import output_records
from catd_stream.service.offsets import Offsets, Saved, trim
from catd_stream.service.rejects import Reject
from catd_stream.service.shards import Shards
from catd_stream.service.stored import Document, Sums, pieces
from catd_stream.service.transaction import Writer

OnChanges = Callable[[Columns], None]
_TRIM_EVERY, _SNAPSHOT_GAP = 2.0, 0.08


class Checkpoint:
    def __init__(
        self,
        cluster: Cluster,
        topics: Topics,
        writer: Writer,
        shards: Shards,
        exchange: Exchange,
        worker_id: str,
        largest_reject: int,
    ) -> None:
        self._cluster, self._topics, self._writer = cluster, topics, writer
        self._shards, self._exchange, self._largest_reject = shards, exchange, largest_reject
        self._worker_id = worker_id
        self._written: dict[TopicPartition, Any] = {}  # futures of snapshots' and sums' starts
        self._obsolete: Offsets = {}
        self._trimmed = self._snapped = -math.inf

    def commit(
        self,
        rejects: list[Reject],
        sums: dict[int, Sums],
        read: Saved,
        membership: Any,
        quiet: bool,
    ) -> Columns:
        """Return the truths that it published. After an error, memory is ahead of Kafka."""
        # 1. The outputs. Rows for other workers are in the transaction already.
        changes = self._send_truths()
        for reject in rejects:
            key, value, headers = reject.as_record(self._largest_reject)
            self._writer.send(self._topics.rejects, value, key, headers)
        # 2. The state that they came from.
        touched = self._send_state(sums, quiet)
        # 3. The positions, and with them everything, provided that the partitions are still ours.
        if positions := read | dict(map(self._position, touched)):
            self._writer.commit(positions, membership)
        # 4. Only now, discard what a snapshot or newer sums have replaced.
        self._trim()
        return changes

    def note_snapshot(self, journal: Journal) -> None:
        """Mark all before it for trimming, which the writer of a restored one may have missed."""
        if journal.snapshot_offset:
            self._obsolete[TopicPartition(self._topics.state, journal.shard)] = (
                journal.snapshot_offset
            )
        if journal.handoff:
            self._obsolete[TopicPartition(self._topics.handoff, journal.shard)] = journal.handoff

    def _send_truths(self) -> Columns:
        changes = self._shards.changes()
        shards, records = changes["shard"].tolist(), []
        for shard, (key, truth, is_gone) in zip(shards, output_records(changes), strict=True):
            records.append((key, None if is_gone else truth))
            self._shards.journals[shard].note_published(truth)
        if records:
            self._writer.send_keyed(self._topics.output, records)
        return changes

    def _send_state(self, sums: dict[int, Sums], quiet: bool) -> list[Journal]:
        journals, manifest = self._shards.journals.values(), self._shards.manifest
        # Routine snapshots come one at a time and apart, so that no claim waits for two.
        due = (journal for journal in journals if journal.needs_snapshot(quiet))
        routine = next(due, None) if time.monotonic() > self._snapped + _SNAPSHOT_GAP else None
        touched = []
        for journal in journals:
            if journal is routine or journal.manifest != manifest:
                if journal.erased_at < math.inf and journal.shard not in sums:
                    sums[journal.shard] = self._exchange.export(journal.shard)
                with self._shards.lock:
                    snapshot = journal.snapshot(self._shards.engine, manifest)
                self._send_replacement(self._topics.state, journal.shard, snapshot)
                self._snapped = time.monotonic()
            elif journal.has_entry:
                self._send(self._topics.state, journal.shard, journal.entry())
            elif journal.shard not in sums:
                continue
            if journal.shard in sums:
                self._send_replacement(self._topics.sums, journal.shard, sums[journal.shard])
            touched.append(journal)
        return touched

    def _send(self, topic: str, shard: int, document: Document) -> list[Any]:
        return [self._writer.send(topic, piece, partition=shard) for piece in pieces(document)]

    def _send_replacement(self, topic: str, shard: int, document: Document) -> None:
        self._written[TopicPartition(topic, shard)] = self._send(topic, shard, document)[0]

    def _position(self, journal: Journal) -> tuple[TopicPartition, OffsetAndMetadata]:
        partition = TopicPartition(self._topics.handoff, journal.shard)
        return partition, OffsetAndMetadata(journal.handoff, journal.sign(self._worker_id))

    def _trim(self) -> None:
        for (topic, shard), future in self._written.items():
            if topic == self._topics.state:
                self._shards.journals[shard].snapshot_offset = future.value.offset
                self.note_snapshot(self._shards.journals[shard])
            elif future.value.offset:
                self._obsolete[TopicPartition(topic, shard)] = future.value.offset
        self._written = {}
        if self._obsolete and time.monotonic() > self._trimmed + _TRIM_EVERY:
            self._cluster.ask(trim, self._obsolete)
            self._obsolete, self._trimmed = {}, time.monotonic()
