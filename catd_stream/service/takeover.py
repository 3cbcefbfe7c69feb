"""After a rebalance: keep the shards that stayed, restore the others, and find where to read."""

import time
from concurrent.futures import ThreadPoolExecutor

from kafka import TopicPartition

from catd_stream.service.cluster import Cluster
from catd_stream.service.config import Config
from catd_stream.service.errors import Fatal
from catd_stream.service.group import Group
from catd_stream.service.inbox import Inbox
from catd_stream.service.logs import log
from catd_stream.service.offsets import high_watermarks, saved_positions
from catd_stream.service.peers import Peers
from catd_stream.service.reader import Reader
from catd_stream.service.shards import Documents, Shards, state_is_gone
from catd_stream.service.topics import partition_counts


def check_state_exists(cluster: Cluster, config: Config) -> None:
    """Refuse to go on from committed offsets with no state. Call before creating topics."""
    saved, topic = cluster.ask(saved_positions, config.group_id), config.topics.state
    if any(partition.topic == config.input and at.offset for partition, at in saved.items()):
        count = cluster.ask(partition_counts, [topic]).get(topic, 0)
        ends = cluster.ask(high_watermarks, [TopicPartition(topic, n) for n in range(count)])
        if not any(ends.values()):
            raise Fatal(state_is_gone(config))


class Takeover:
    """Restores one shard a step, so that the worker can answer a further rebalance in between."""

    def __init__(
        self, cluster: Cluster, config: Config, group: Group, shards: Shards, reader: Reader
    ) -> None:
        self._cluster, self._config, self._group = cluster, config, group
        self._shards, self._reader, self._started = shards, reader, time.monotonic()
        dealt = sorted(group.consumer.assignment())
        self._saved = group.saved(dealt)
        self._handoffs = [p for p in dealt if p.topic == config.topics.handoff]
        self._inputs = [p for p in dealt if p.topic != config.topics.handoff]
        self._tokens = {
            p.partition: (self._saved[p].metadata or "") if p in self._saved else ""
            for p in self._handoffs
        }
        # A shard that left and came back while this worker was not looking has another token.
        for shard, journal in list(shards.journals.items()):
            if self._tokens.get(shard) != journal.token or journal.manifest is None:
                shards.drop(shard)
        self._to_restore = [shard for shard in self._tokens if shard not in shards.journals]
        self._kept = len(shards.journals)
        self._next: Documents | None = None

    def step(self) -> bool:
        """Return whether every shard is here."""
        if self._to_restore:
            shard = self._to_restore.pop(0)
            documents = self._read(shard) if self._next is None else self._next
            with ThreadPoolExecutor(1) as pool:  # so that the next shard is read meanwhile
                restored = pool.submit(self._shards.restore, shard, self._tokens[shard], documents)
                self._next = self._read(self._to_restore[0]) if self._to_restore else None
                restored.result()
        return not self._to_restore

    def _read(self, shard: int) -> Documents:
        return self._shards.read(shard, self._reader)

    def finish(self) -> tuple[Inbox, Peers]:
        config, consumer = self._config, self._group.consumer
        if len(self._saved) < len(self._inputs + self._handoffs):
            self._check_positions_exist()
        starts = self._reader.starts(self._inputs)
        starts |= {p: self._saved[p].offset for p in self._inputs if p in self._saved}
        for partition in self._handoffs:
            consumer.seek(partition, self._shards.journals[partition.partition].handoff)
            consumer.resume(partition)
        count = self._cluster.ask(partition_counts, [config.input]).get(config.input, 0)
        theirs = {TopicPartition(config.input, n) for n in range(count)} - set(self._inputs)
        log.info(
            "running with shards %s (%d kept, %d restored in %.2f s) and %d of %d input partitions",
            *(list(self._tokens), self._kept, len(self._tokens) - self._kept),
            *(time.monotonic() - self._started, count - len(theirs), count),
        )
        return (
            Inbox(consumer, self._reader, starts, config.topics.control),
            Peers(self._cluster, self._reader, config.group_id, sorted(theirs), self._handoffs),
        )

    def _check_positions_exist(self) -> None:
        config, journals = self._config, self._shards.journals.values()
        if not any(journal.manifest and not journal.token for journal in journals):
            return
        saved = self._cluster.ask(saved_positions, config.group_id)
        if not any(partition.topic == config.input for partition in saved):
            raise Fatal(
                f"the group {config.group_id} has state, but its position in {config.input} has "
                "expired or was deleted. Set the positions in it and in "
                f"{config.topics.control} with kafka-consumer-groups --reset-offsets, or read the "
                "input again from its start with a new --group and --output."
            )
