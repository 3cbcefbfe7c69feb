"""The shards that a worker holds: one engine, and a journal for each."""

import math
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from kafka import TopicPartition
from numpy.typing import NDArray

from catd_stream.claims import Batch, Refusal, check_columns
from catd_stream.claims.packing import take
from catd_stream.engine import LATE_REASON, Columns, Engine
from catd_stream.service.config import Config
from catd_stream.service.errors import Fatal
from catd_stream.service.journal import Journal
from catd_stream.service.manifest import check_compatible, manifest_of
from catd_stream.service.reader import Reader
from catd_stream.service.status import Status
from catd_stream.service.stored import Snapshot

Documents = deque[tuple[int, Any]]  # each after its offset
_ADVANCE = check_columns({"op": ["advance"], "time": [0]}, "numeric")[0]


class Shards:
    def __init__(self, config: Config, status: Status, seed: Any = None) -> None:
        self._config, self._seed = config, seed
        self.lock, self._beat = status.lock, status.beat
        self.manifest = manifest_of(config)
        self.engine = Engine(config.settings(), config.shards, track_changes=True)
        self.journals: dict[int, Journal] = {}
        with self.lock:
            status.engine = self.engine

    def apply(
        self, shard: int | NDArray[np.int32], batch: Batch, clocks: NDArray[np.float64]
    ) -> list[Refusal]:
        """Apply rows in their order, to one shard or each to its own, and journal them."""
        with self.lock:
            refusals = self.engine.apply(batch, shard, clocks)
        # Only lateness depends on the shard alone. Another engine might take the other rows.
        unfit = [refusal.row for refusal in refusals if refusal.reason != LATE_REASON]
        if unfit:
            fit = np.flatnonzero(~np.isin(batch.row, unfit))
            batch, clocks = batch.take(fit), take(clocks, fit)
            shard = shard if isinstance(shard, int) else shard[fit]
        batch = batch.unnumbered()
        if isinstance(shard, int):
            self.journals[shard].note_step(batch, clocks)
            return refusals
        for number, journal in self.journals.items():
            if len(rows := np.flatnonzero((shard == number) | (shard < 0))):
                step = batch if len(rows) == len(batch) else batch.take(rows)
                journal.note_step(step, take(clocks, rows))
        return refusals

    def next_due(self) -> float:
        with self.lock:
            return min(map(self.engine.next_due, self.journals), default=math.inf)

    def advance(self, now: float) -> None:
        """Close what is due. It is journaled like any row, so a replay closes the same."""
        with self.lock:
            due = [shard for shard in self.journals if self.engine.next_due(shard) <= now]
        for shard in due if now > -math.inf else ():
            self.apply(shard, replace(_ADVANCE, time=np.array([now])), np.array([now]))

    def latest_clock(self) -> float:
        with self.lock:
            return max(map(self.engine.clock, self.journals), default=-math.inf)

    def changes(self) -> Columns:
        with self.lock:
            return self.engine.changes()

    def drop(self, shard: int) -> None:
        """Give up a shard's items. Its sums stand until the next owner sends newer ones."""
        del self.journals[shard]
        with self.lock:
            sums = self.engine.export_sums(shard)
            self.engine.drop_shard(shard)
            self.engine.import_sums(shard, sums)

    def read(self, shard: int, reader: Reader) -> Documents:
        """The shard's latest snapshot, and what follows it."""
        documents, partition = Documents(), TopicPartition(self._config.topics.state, shard)
        for _, offset, document in reader.read_all([partition]):
            if isinstance(document, Snapshot):
                documents.clear()  # its writer did not live to trim them
            documents.append((offset, document))
        return documents

    def restore(self, shard: int, token: str, documents: Documents) -> None:
        journal = Journal(shard, token)
        while documents:
            offset, document = documents.popleft()
            self._beat()
            with self.lock:
                if isinstance(document, Snapshot):
                    check_compatible(document.manifest, self._config)
                    journal.load(self.engine, document, offset)
                elif journal.manifest is None:
                    raise Fatal(state_is_gone(self._config))
                else:
                    journal.replay(self.engine, document)
        if journal.lacks_documents:
            raise Fatal(state_is_gone(self._config))
        if journal.manifest is None and shard == 0 and self._seed is not None:
            with self.lock:
                self.engine.drop_shard(shard)  # a rebalance may have cut short an earlier start
                self.engine.start_from(self._seed, shard)
        self.journals[shard] = journal
        # What closes in a replay was published when it first closed.
        with self.lock:
            self.engine.republish(self.engine.changes())

    def republish_if_settings_changed(self) -> None:
        if any(j.manifest not in (None, self.manifest) for j in self.journals.values()):
            with self.lock:
                self.engine.republish(self.engine.truths())


def state_is_gone(config: Config) -> str:
    return (
        f"the group {config.group_id} has read from {config.input}, but {config.topics.state} "
        "does not hold the state that came of it. To read the input again from its start, use a "
        "new --group and --output."
    )
