"""One service on a real broker: its topics, its workers, and what it has published."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path

import msgspec
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from catd_stream.engine import Engine, Settings
from catd_stream.service.cluster import Cluster
from catd_stream.service.config import Config
from catd_stream.service.connection import Connection
from catd_stream.service.decoding import compile_decoder
from catd_stream.service.offsets import high_watermarks, saved_positions
from catd_stream.service.reader import Reader
from catd_stream.service.shards import Shards
from catd_stream.service.status import Status
from catd_stream.service.supervisor import serve
from catd_stream.service.topics import create_missing, partition_counts

ROOT = Path(__file__).parents[2]
SOAK = bool(os.environ.get("SOAK"))  # the long versions of the tests


def eventually(condition, seconds=90):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


def claim(entity, source, value, **others):
    return {"entity": entity, "source": source, "value": value, **others}


class InThread(threading.Thread):
    """A worker in this process, which is quick to start and open to inspection."""

    def __init__(self, config, **options):
        super().__init__(daemon=True)
        self.status, self.error = Status(), None
        self._serve = lambda: serve(config, self.status, **options)
        self.start()

    def run(self):
        try:
            self._serve()
        except Exception as error:
            self.error = error

    def stop(self):
        self.status.stop.set()
        self.join()

    def failure(self):
        self.join(90)
        error, self.error = self.error, None
        return str(error)

    def ask(self, method, *arguments):
        with self.status.lock:
            return getattr(self.status.engine, method)(*arguments)


class InProcess(subprocess.Popen):
    """`catd run`, in a folder of its own that is wiped when it ends."""

    def __init__(self, settings, folder):
        self.folder = tempfile.TemporaryDirectory(dir=folder)
        self.log = Path(self.folder.name + ".log")
        variables = {f"CATD_{name.upper()}": str(value) for name, value in settings.items()}
        variables |= {"PYTHONPATH": str(ROOT), "TMPDIR": self.folder.name}
        with self.log.open("wb") as log:
            command = [sys.executable, "-m", "catd_stream", "run"]
            super().__init__(command, stderr=log, cwd=self.folder.name, env=os.environ | variables)

    def said(self, words):
        return self.log.read_text().count(words)

    def wait_for(self, words, times=1):
        eventually(lambda: self.poll() is not None or self.said(words) >= times, 300)
        assert self.said(words) >= times, self.log.read_text()
        return self

    def stop(self):
        self.kill()
        self.wait()
        self.folder.cleanup()


class Deployment:
    """A context manager. `settings` are those of `catd run`."""

    def __init__(self, address, folder, partitions=1, **settings):
        name = uuid.uuid4().hex[:8]
        self.address, self.folder, self.partitions, self.workers = address, folder, partitions, []
        self.settings = {
            "bootstrap_servers": address,
            "input": f"{name}-claims",
            "output": f"{name}-truths",
            "kind": "categorical",
            "shards": 4,
            "session_timeout": "6s",
        } | settings
        self.config = msgspec.convert(self.settings, Config)
        self.topics = self.config.topics

    def __enter__(self):
        Engine(Settings("numeric"))  # compile now, so that no wait includes it
        compile_decoder()
        self.cluster = Cluster(Connection(bootstrap_servers=self.address), Status()).__enter__()
        wanted = {self.topics.input: {"num_partitions": self.partitions}, self.topics.control: {}}
        self.cluster.ask(create_missing, wanted)
        self.producer = self.cluster.open(KafkaProducer, max_request_size=2**25)
        self._consumer = self.cluster.open(
            KafkaConsumer, auto_offset_reset="earliest", fetch_max_wait_ms=5
        )
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.stop()
        self.cluster.__exit__()
        self.check_workers()

    def check_workers(self):
        for worker in self.workers:
            if error := getattr(worker, "error", None):
                raise error

    def admin(self, method, *arguments):
        return self.cluster.ask(getattr(KafkaAdminClient, method), *arguments)

    def start(self, on_changes=None, sources=None, **changed):
        config = msgspec.convert(self.settings | changed, Config)
        self.workers.append(InThread(config, on_changes=on_changes, start_from=sources))
        return self.workers[-1]

    def start_together(self, count):
        workers = [self.start() for _ in range(count)]
        self.wait_balanced(workers)
        return workers

    def wait_balanced(self, workers):
        def balanced():
            self.check_workers()
            held = [w.status.shards if w.status.phase == "running" else () for w in workers]
            return all(held) and sum(map(len, held)) == self.config.shards

        eventually(balanced)

    def spawn(self, **changed):
        self.workers.append(InProcess(self.settings | changed, self.folder))
        return self.workers[-1]

    def send(self, *values, topic=None, **options):
        """Send bytes and None as they are, and anything else as JSON."""
        sent = []
        for value in values:
            raw = value if isinstance(value, bytes | None) else json.dumps(value).encode()
            key = {"key": b"key"} if raw is None else {}
            sent.append(self.producer.send(topic or self.topics.input, raw, **key | options))
        self.producer.flush()
        return [future.get() for future in sent]

    def control(self, op, **fields):
        time.sleep(0.002)  # the two topics are ordered by their timestamps
        self.send({"op": op, **fields}, topic=self.topics.control)
        time.sleep(0.002)

    def partitions_of(self, *topics):
        counts = self.cluster.ask(partition_counts, list(topics))
        return [TopicPartition(topic, n) for topic in counts for n in range(counts[topic])]

    def drain(self, seconds=120):
        """Wait until all input has been applied and committed."""
        ends = self.cluster.ask(
            high_watermarks, self.partitions_of(self.topics.input, self.topics.control)
        )
        eventually(lambda: self._has_read(ends), seconds)
        # A handoff partition ends in transaction markers, which no position covers.
        records = self.records(self.topics.handoff)
        ends = {TopicPartition(r.topic, r.partition): r.offset + 1 for r in records}
        eventually(lambda: self._has_read(ends), seconds)

    def _has_read(self, ends):
        self.check_workers()
        saved = self.cluster.ask(saved_positions, self.config.group_id)
        return saved and all(ends[p] <= (saved[p].offset if p in saved else 0) for p in ends)

    def records(self, topic):
        """All that a read_committed reader can see now."""
        if not (partitions := self.partitions_of(topic)):
            return []
        self._consumer.assign(partitions)
        self._consumer.seek_to_beginning()
        ends, records = self._consumer.end_offsets(partitions), []
        while any(self._consumer.position(p) < ends[p] for p in partitions):
            records += [record for some in self._consumer.poll(10).values() for record in some]
        return records

    def truths(self):
        """The last record of each key, as compaction would leave them."""
        last = {record.key.decode(): record.value for record in self.records(self.topics.output)}
        return {key: json.loads(value) for key, value in last.items() if value is not None}

    def rejects(self):
        return [
            {name: entry.decode() for name, entry in record.headers} | {"value": record.value}
            for record in self.records(self.topics.rejects)
        ]

    def stored(self):
        """An engine made from the state topic alone."""
        with Cluster(Connection(bootstrap_servers=self.address), Status()) as cluster:
            shards, reader = Shards(self.config, Status()), Reader(cluster)
            for shard in range(self.config.shards):
                shards.restore(shard, "", shards.read(shard, reader))
        return shards.engine
