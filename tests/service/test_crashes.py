"""Every claim counts once, whatever befalls the workers or the broker. SOAK=1 is the long run."""

import random
import signal
import time

from tests.broker.fixtures import running
from tests.broker.server import Broker, free_port
from tests.service.deployment import SOAK, eventually
from tests.service.game import Stream

QUICK = {"session_timeout": "3s"}


def freeze_in_a_transaction(service, worker):
    while True:
        worker.send_signal(signal.SIGSTOP)
        time.sleep(0.02)
        (ongoing,) = service.admin("list_transactions", None, None, ["Ongoing"]).values()
        if any(each.transactional_id.startswith(service.config.group_id) for each in ongoing):
            return
        worker.send_signal(signal.SIGCONT)
        service.send([])  # so that it has something to commit
        time.sleep(random.uniform(0, 0.02))


def test_kill_9_at_random_moments(deploy, undisturbed_error):
    service, kills, draw = deploy(**QUICK), 50 if SOAK else 4, random.Random(9)
    stream = Stream(service)
    for kill in range(kills):
        worker = service.spawn()
        if kill % 5 == 3:  # while it starts, joins or restores
            worker.wait_for("reading")
            time.sleep(draw.uniform(0.5, 3.5))
        else:
            worker.wait_for("running with")
            stream.release((kill + 1) / (kills + 1), 1.5)
            time.sleep(draw.uniform(0, 1.0))
            if kill % 2:  # chance alone would seldom find a transaction open
                freeze_in_a_transaction(service, worker)
        assert worker.poll() is None, worker.log.read_text()
        worker.stop()
    service.spawn()
    stream.assert_nothing_lost_or_repeated(undisturbed_error)
    aborted = sum(worker.said("aborting the open transaction") for worker in service.workers)
    print(f"{aborted} of {kills} kills left a transaction open")
    assert aborted


def test_a_frozen_worker_is_fenced_when_it_wakes(deploy, undisturbed_error):
    service, rounds = deploy(**QUICK), 6 if SOAK else 1
    stream, frozen = Stream(service), service.spawn().wait_for("running with")
    for number in range(rounds):
        stream.release((number + 0.9) / rounds, 8)
        time.sleep(0.5)
        freeze_in_a_transaction(service, frozen)
        other = service.start()
        eventually(lambda other=other: len(other.status.shards) == 4 and other.status.claims)
        frozen.send_signal(signal.SIGCONT)
        eventually(lambda other=other: len(other.status.shards) == 2)
        other.stop()
    stream.assert_nothing_lost_or_repeated(undisturbed_error)
    assert frozen.poll() is None


def kill_in_a_commit(broker):
    """As it records the decision, which follows the offsets. About half of these lose markers."""
    for topic in ("__consumer_offsets", "__transaction_state"):
        (log,) = broker.folder.glob(f"data/{topic}-0/*.log")
        size, deadline = log.stat().st_size, time.monotonic() + 5
        while log.stat().st_size == size and time.monotonic() < deadline:
            pass
    broker.kill()


def test_a_broker_restart(deploy, undisturbed_error, tmp_path):
    with running(tmp_path / "broker") as broker:
        service, rounds = deploy(broker.address), 10 if SOAK else 1
        stream, worker = Stream(service), service.spawn().wait_for("running with")
        for number in range(rounds):
            stream.release((number + 0.9) / rounds, 3)
            time.sleep(1)
            warnings = worker.said("no answer from Kafka")
            (Broker.kill if number % 2 else kill_in_a_commit)(broker)
            worker.wait_for("no answer from Kafka", warnings + 1)
            broker.start()
            service.drain()
        stream.assert_nothing_lost_or_repeated(undisturbed_error)
        print(f"{worker.said('left hanging')} markers were missing after {rounds} restarts")
        broker.kill()
        worker.terminate()
        assert worker.wait(30) == 0


def test_three_workers_killed_and_added_throughout(deploy, undisturbed_error):
    service, kills = deploy(partitions=6, shards=12, **QUICK), 20 if SOAK else 2
    stream, draw = Stream(service), random.Random(8)
    workers = [service.spawn() for _ in range(3)]
    for kill in range(kills):
        # Every other one dies while the newest is still joining or restoring.
        workers[-1].wait_for("reading" if kill % 2 else "running with")
        stream.release((kill + 1) / (kills + 1), 2)
        time.sleep(draw.uniform(0.5, 2))
        assert all(worker.poll() is None for worker in workers)
        workers.pop(draw.randrange(3)).stop()
        workers.append(service.spawn())
    stream.assert_nothing_lost_or_repeated(undisturbed_error)


def test_an_unreachable_broker_is_reported_and_waited_for(deploy):
    address = f"127.0.0.1:{free_port()}"
    worker = deploy().spawn(bootstrap_servers=address, log_format="json")
    worker.wait_for(f'"message": "no answer from Kafka at {address}')
    worker.send_signal(signal.SIGINT)
    assert worker.wait(30) == 0
    assert not worker.said("Traceback")
