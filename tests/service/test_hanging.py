"""A broker that dies while writing a transaction's markers can leave them out for good.

That moment is a millisecond long, so these tests cut the markers from the stopped broker's files.
"""

import struct

import pytest
from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.admin import AbortTransactionSpec

from catd_stream.service.cluster import Cluster
from catd_stream.service.errors import Outage
from catd_stream.service.status import Status
from catd_stream.service.topics import prepare_topics
from catd_stream.service.transaction import Writer
from catd_stream.service.unfinished import Unfinished, new_worker_id
from tests.broker.fixtures import running
from tests.service.deployment import claim, eventually

BATCH = struct.Struct(">8xi9xh")  # its length and attributes
CONTROL = 0x20


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with running(
        tmp_path_factory.mktemp("hanging"), properties={"offsets.topic.num.partitions": 7}
    ) as own:
        yield own


def cut_last_marker(broker, topic):
    segment = max(
        broker.folder.glob(f"data/{topic}-*/*.log"), key=lambda file: file.stat().st_mtime
    )
    batches, start = segment.read_bytes(), 0
    while (end := start + 12 + BATCH.unpack_from(batches, start)[0]) < len(batches):
        start = end
    assert BATCH.unpack_from(batches, start)[1] & CONTROL
    segment.write_bytes(batches[:start])


def restart_without_markers(broker, *topics):
    broker.kill()
    for topic in topics:
        cut_last_marker(broker, topic)
    broker.start()


def at_rest(deploy):
    service = deploy(shards=1)
    service.send(b"bad", claim("q", "a", "A"))
    worker = service.spawn()
    eventually(service.rejects)
    service.drain()
    return service, worker


def assert_all_there(service, sources):
    eventually(lambda: service.truths().get("q", {}).get("claims") == len(sources))
    assert [reject["value"] for reject in service.rejects()] == [b"bad"]
    assert sorted(service.stored().sources()["source"]) == sources


def test_an_idle_worker_commits_its_hanging_transaction(deploy, broker):
    service, worker = at_rest(deploy)
    topics = service.topics
    restart_without_markers(broker, topics.state, topics.output, topics.rejects)
    assert_all_there(service, ["a"])
    service.send(claim("q", "b", "A"))
    assert_all_there(service, ["a", "b"])
    assert worker.said("committed a transaction left hanging") == 3


def test_nothing_is_written_after_a_transaction_that_may_hang(deploy, broker):
    service = deploy(shards=1)
    config, topic, status = service.config, service.topics.state, Status()
    service.cluster.ask(prepare_topics, config)
    with Cluster(config, status) as cluster:
        worker_id = new_worker_id(config)
        writer = Writer(cluster, worker_id, [topic])
        writer.send(topic, b"committed")
        writer.commit({TopicPartition(config.input, 0): OffsetAndMetadata(1, "")}, config.group_id)
        eventually(lambda: service.records(topic))
        bystander = Writer(cluster, "bystander", [config.output])
        broker.kill()
        cut_last_marker(broker, topic)
        bystander.send(config.output, b"sent while Kafka is down", b"key")
        broker.start()
        bystander.flush()
        writer.send(topic, b"next")
        with pytest.raises(Outage, match="lost the connection"):
            writer.flush()
    with Cluster(config, status) as cluster:
        successor = new_worker_id(config)
        Writer(cluster, successor, [topic])
        assert Unfinished(cluster, config, successor).end_the_hanging()
    assert [record.value for record in service.records(topic)] == [b"committed"]


def test_a_successor_commits_what_was_committed_and_guesses_at_nothing_else(deploy, broker):
    service, worker = at_rest(deploy)
    worker.stop()
    topics = service.topics
    aborted = service.cluster.open(KafkaProducer, transactional_id=new_worker_id(service.config))
    aborted.init_transactions()
    aborted.begin_transaction()
    aborted.send(topics.sums, b"never committed").get()
    aborted.abort_transaction()
    eventually(lambda: not open_transactions(service, topics.sums))
    restart_without_markers(broker, topics.state, topics.rejects, topics.sums, "__consumer_offsets")
    assert "no longer knows whether it was committed" in service.start().failure()
    service.admin("abort_transaction", *open_transactions(service, topics.sums))
    service.start()
    service.send(claim("q", "b", "A"))
    assert_all_there(service, ["a", "b"])
    assert service.records(topics.sums) == []


def open_transactions(service, topic):
    described = service.admin("describe_producers", service.partitions_of(topic))
    return [
        AbortTransactionSpec(partition, each.producer_id, each.producer_epoch, 10**6)
        for partition, its in described.items()
        for each in its.active_producers
        if each.current_transaction_start_offset >= 0
    ]


def test_state_that_was_aborted_by_hand_is_missed(deploy, broker):
    service, worker = at_rest(deploy)
    worker.stop()
    restart_without_markers(broker, service.topics.state)
    (hanging,) = open_transactions(service, service.topics.state)
    service.admin("abort_transaction", hanging)
    assert "does not hold the state" in service.start().failure()
