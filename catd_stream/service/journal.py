"""A shard's partition of the state topic: a snapshot, then what each transaction did since."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from catd_stream.claims import Batch, Op
from catd_stream.claims.packing import pack, unpack
from catd_stream.engine import Engine
from catd_stream.service.stored import Entry, Snapshot

_ENTRY_COST = 4096  # replaying any entry costs about as much as this many more bytes
_SMALL = 256 * 1024
_ERASURE_DELAY = 5.0  # lets one snapshot serve a run of erasures
_ERASURE_SHARE = 0.002  # of a worker's time, for each shard


@dataclass
class Journal:
    shard: int
    token: str = ""  # the note on its committed offset, which tells whether another has written
    handoff: int = 0
    documents: int = 0  # snapshots and entries ever written
    manifest: dict[str, Any] | None = None  # of its snapshot
    snapshot_offset: int = 0
    erased_at: float = math.inf
    _steps: list[tuple[bytes, bytes]] = field(default_factory=list)
    _published: list[bytes] = field(default_factory=list)
    _snapshot_bytes: int = 0
    _snapshot_seconds: float = 0.0
    _entry_bytes: int = 0
    _stored_handoff: int = 0

    @property
    def has_entry(self) -> bool:
        return bool(self._steps or self._published or self.handoff != self._stored_handoff)

    @property
    def lacks_documents(self) -> bool:
        """Whether its last commit counted more of them than have been read."""
        return bool(self.token) and self.documents < int(self.token.rpartition(".")[2])

    def sign(self, worker_id: str) -> str:
        self.token = f"{worker_id[-32:]}.{self.documents}"
        return self.token

    def note_step(self, batch: Batch, clocks: NDArray[np.float64]) -> None:
        self._steps.append((batch.to_bytes(), pack(clocks, "<f8")))
        self._note_erasure(batch)

    def note_published(self, truth: bytes) -> None:
        self._published.append(truth)

    def needs_snapshot(self, quiet: bool) -> bool:
        """Once the entries outgrow the snapshot, so that each claim is copied a bounded number of
        times and a restore costs what the state does. Sooner when there is time to spare."""
        limit = max(self._snapshot_bytes, 4 * _SMALL)
        delay = max(_ERASURE_DELAY, self._snapshot_seconds / _ERASURE_SHARE)
        outgrown = self._entry_bytes > (limit / 8 if quiet else limit)
        return outgrown or time.monotonic() > self.erased_at + delay

    def entry(self) -> Entry:
        entry = Entry(self._steps, b"[%s]" % b",".join(self._published), self.handoff)
        self._steps, self._published = [], []
        self._count(entry)
        return entry

    def snapshot(self, engine: Engine, manifest: dict[str, Any]) -> Snapshot:
        started = time.thread_time()
        snapshot = Snapshot(
            manifest, engine.export_shard(self.shard), self.handoff, self.documents + 1
        )
        self._snapshot_seconds = time.thread_time() - started
        self._start_from(snapshot)
        return snapshot

    def load(self, engine: Engine, snapshot: Snapshot, offset: int) -> None:
        engine.import_shard(self.shard, snapshot.engine)
        self.handoff, self.snapshot_offset = snapshot.handoff, offset
        self._start_from(snapshot)

    def replay(self, engine: Engine, entry: Entry) -> None:
        """The same rows at the same event times, so the same ones are late and the same close."""
        for rows, clocks in entry.steps:
            batch = Batch.from_bytes(rows)
            engine.apply(batch, self.shard, unpack(clocks, "<f8", len(batch)))
            self._note_erasure(batch)
        # Weights do not replay bit for bit, so the truths may differ from those published.
        if truths := msgspec.json.decode(entry.published):
            engine.note_published({name: [truth[name] for truth in truths] for name in truths[0]})
        self.handoff = entry.handoff
        self._count(entry)

    def _start_from(self, snapshot: Snapshot) -> None:
        self.manifest, self._snapshot_bytes = snapshot.manifest, len(snapshot.engine)
        self._steps, self._published, self._entry_bytes = [], [], 0
        self.erased_at, self._stored_handoff = math.inf, snapshot.handoff
        self.documents = snapshot.number

    def _count(self, entry: Entry) -> None:
        self._entry_bytes += _ENTRY_COST + len(entry.published)
        self._stored_handoff, self.documents = entry.handoff, self.documents + 1
        self._entry_bytes += sum(len(rows) for rows, _ in entry.steps)

    def _note_erasure(self, batch: Batch) -> None:
        if (batch.op == Op.FORGET).any():
            self.erased_at = min(self.erased_at, time.monotonic())
