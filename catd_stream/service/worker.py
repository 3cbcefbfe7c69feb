"""One worker, from joining the group until it stops or a transaction fails."""

import time
from typing import Any

from catd_stream.service.budget import Budget
from catd_stream.service.checkpoint import Checkpoint, OnChanges
from catd_stream.service.cluster import Cluster
from catd_stream.service.config import Config
from catd_stream.service.exchange import Exchange
from catd_stream.service.group import Group
from catd_stream.service.inbox import Inbox
from catd_stream.service.originals import Originals
from catd_stream.service.peers import Peers
from catd_stream.service.reader import Reader
from catd_stream.service.routing import Router
from catd_stream.service.shards import Shards
from catd_stream.service.takeover import Takeover, check_state_exists
from catd_stream.service.tally import Tally
from catd_stream.service.timekeeper import Timekeeper
from catd_stream.service.topics import prepare_topics
from catd_stream.service.transaction import Writer
from catd_stream.service.unfinished import Unfinished

_FEWEST_BYTES, _MOST_BYTES = 256 * 1024, 12 * 1024 * 1024  # of input in one turn
_LONG_TURN = 2.0
_IDLE_WAIT, _SHORT_WAIT = 0.5, 0.02
_QUIET = 1.0
_REFINE_VISITS = 50_000


class Worker:
    _inbox: Inbox
    _peers: Peers

    def __init__(
        self,
        cluster: Cluster,
        config: Config,
        shards: Shards,
        worker_id: str,
        on_changes: OnChanges | None,
    ) -> None:
        check_state_exists(cluster, config)
        largest_reject, topics = cluster.ask(prepare_topics, config), config.topics
        self._cluster, self._config, self._shards = cluster, config, shards
        self._status, self._tally = cluster.status, Tally(cluster.status, on_changes)
        self._unfinished = Unfinished(cluster, config, worker_id)
        self._writer = writer = Writer(cluster, worker_id, topics.written)
        self._reader = Reader(cluster)
        self._timed = config.settings().timed
        self._clock = Timekeeper(config.settings())
        originals = Originals(cluster, config, self._reader)
        self._router = Router(config, shards, self._clock, writer, originals)
        self._exchange = Exchange(config, shards, self._reader)
        self._checkpoint = Checkpoint(
            cluster, topics, writer, shards, self._exchange, worker_id, largest_reject
        )
        self._group = Group(cluster, config)
        self._takeover: Takeover | None = None
        self._budget, self._settled = Budget(), True
        self._turn_bytes, self._last_input = _FEWEST_BYTES, time.monotonic()

    def run(self) -> None:
        wait = 0.0
        while not self._status.stop.is_set():
            self._writer.check()
            # A partition can also lose its leader, and so a marker, unseen.
            if self._unfinished.check_is_due and self._unfinished.end_the_hanging():
                self._writer.link.note_markers_written()
            polled = self._group.poll(wait)
            if self._group.membership is None:
                self._status.beat("joining")
            elif self._group.dealt_anew or self._takeover:
                self._status.beat("restoring")
                self._take_over()
                wait = 0
            else:
                self._status.beat("running")
                wait = self._turn(polled)

    def _take_over(self) -> None:
        shards = self._shards
        if self._group.dealt_anew or not self._takeover:
            self._group.dealt_anew = False
            self._unfinished.end_the_hanging()
            self._unfinished.fence_the_departed()
            self._takeover = Takeover(
                self._cluster, self._config, self._group, shards, self._reader
            )
        if not self._takeover.step():
            return
        (self._inbox, self._peers), self._takeover = self._takeover.finish(), None
        with shards.lock:
            claims = shards.engine.stats()["claims"]
        self._exchange.start(news=max(claims, 1))
        self._budget.earn(claims)
        self._settled = False
        self._clock.resume(shards.latest_clock())
        shards.republish_if_settings_changed()
        for journal in shards.journals.values():
            self._checkpoint.note_snapshot(journal)
        self._status.shards = tuple(sorted(shards.journals))
        self._commit()

    def _turn(self, polled: dict[Any, list[Any]]) -> float:
        """Do what can be done now, commit it, and return how long the next poll may wait."""
        started = time.monotonic()
        busy = self._take_input(polled)
        self._move_clock()
        self._take_news(busy)
        refining = not busy and self._can_refine and not self._inbox.lag
        if refining:
            self._refine_and_commit()
        else:
            self._commit()
        if busy:
            self._last_input = time.monotonic()
            # Input that is dear to process, such as a flood of rejects, is taken in smaller bites.
            factor = 2 if self._last_input - started < _LONG_TURN else 0.25
            self._turn_bytes = int(min(max(self._turn_bytes * factor, _FEWEST_BYTES), _MOST_BYTES))
        self._status.lag = self._inbox.lag
        if (refining and self._can_refine) or (busy and self._inbox.holds_claims):
            return 0
        waiting = self._inbox.lag or self._inbox.holds_control or self._peers.expecting
        return _SHORT_WAIT if waiting or self._can_refine else _IDLE_WAIT

    def _take_input(self, polled: dict[Any, list[Any]]) -> bool:
        inbox, peers, handoff = self._inbox, self._peers, self._config.topics.handoff
        received = [partition for partition in polled if partition.topic == handoff]
        for partition in received:
            self._router.receive(partition.partition, polled[partition])
        peers.note_progress(self._group.consumer)
        inbox.add(polled)
        inbox.look(every=0.9 if self._timed else 5)
        records = inbox.take(self._turn_bytes if peers.caught_up else 0, peers.mark)
        if records:
            self._router.route(records, peers.mark)
        return bool(received or records)

    def _move_clock(self) -> None:
        due = self._shards.next_due()
        self._clock.catch_up(self._inbox.reached, self._peers.mark, due)
        self._shards.advance(self._clock.now)
        if self._inbox.holds_control or self._clock.needs_marks(self._shards.next_due()):
            self._peers.look()

    def _take_news(self, busy: bool) -> None:
        started = time.thread_time()
        if news := self._exchange.receive():
            self._budget.spend(since=started)
        if news or busy:
            self._budget.earn(news + self._router.applied)
            self._exchange.note_rows(self._router.applied)
            self._settled = False

    @property
    def _can_refine(self) -> bool:
        return not self._settled and self._budget.available

    def _refine_and_commit(self) -> None:
        # Longer the longer it has been quiet, as a claim is then less likely to be kept waiting.
        until = time.monotonic() + min((time.monotonic() - self._last_input) / 5, 0.2)
        started = time.thread_time()
        while True:
            with self._shards.lock:
                self._settled = self._shards.engine.refine(_REFINE_VISITS)
            if self._settled or time.monotonic() > until:
                break
        self._commit()
        self._budget.spend(since=started)
        if self._settled and not self._exchange.has_news:
            self._budget.forfeit()

    def _commit(self) -> None:
        router, sums = self._router, {}
        quiet = not router.applied and time.monotonic() - self._last_input > _QUIET
        if self._exchange.is_due(self._settled, quiet) and self._budget.available:
            started = time.thread_time()
            sums = self._exchange.export_all()
            self._budget.spend(since=started)
        read, membership = self._inbox.positions(), self._group.membership
        changes = self._checkpoint.commit(router.rejects, sums, read, membership, quiet)
        self._tally.add(router.applied, router.rejects, changes)
        router.applied, router.rejects = 0, []
