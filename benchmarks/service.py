"""`catd run` on a real broker, beside its peers: python -m benchmarks.service [PART ...]"""

import functools
import itertools
import sys
import tempfile
import time

import msgspec
import numpy as np
from kafka import KafkaProducer

from benchmarks.streaming.latency import latencies
from benchmarks.streaming.peers import forward, poll_seconds, quix_seconds
from benchmarks.streaming.remote import Remote
from catd_stream.service.topics import create_missing
from catd_stream.service.transaction import Sender
from catd_stream.simulate import game_show
from tests.broker import Broker
from tests.service.deployment import Deployment, eventually

SHARDS = 6  # the default


def records(claims, per_record):
    """A game show with as many players as the real one, as (key, value) pairs."""
    for table, _ in game_show(claims // 100, players=37_000).chunks():
        rows = table.select(["entity", "source", "value"]).to_pylist()
        for at in range(0, len(rows), per_record):
            some = rows[at] if per_record == 1 else rows[at : at + per_record]
            yield rows[at]["entity"].encode(), msgspec.json.encode(some)


def fill(service, load):
    sender, load = Sender(service.cluster, service.producer), iter(load)
    while some := list(itertools.islice(load, 5000)):
        sender.send_keyed(service.topics.input, some)
    sender.flush()


def consume(service, claims):
    """A new worker, and its seconds from joining the group to committing the last claim."""
    worker = Remote(service)
    first, last = worker.report(0), worker.report(claims)
    assert first.claims == 0
    return worker, last.wall - first.wall


def show(work, ours, peer, theirs, target):
    print(f"{work}: {ours:,.0f}/s, {ours / theirs:.2f}x {peer} ({theirs:,.0f}); target {target}")


def single(deploy, claims=1_000_000):
    with deploy() as service:
        fill(service, records(claims, 1))
        worker, seconds = consume(service, claims)
        worker.stop()
        work, ours, few = "One claim a record", claims / seconds, claims // 4
        show(work, ours, "a bare poll loop", claims / poll_seconds(service, claims, False), "0.5x")
        show(work, ours, "Quix Streams voting", few / quix_seconds(service, few), "4x")


@functools.cache
def packed(deploy, claims=4_000_000):
    with deploy() as service:
        fill(service, records(claims, 100))
        worker, seconds = consume(service, claims)
        worker.stop()
        bare = claims / poll_seconds(service, claims // 100, True)
    show("100 claims a record", claims / seconds, "a bare poll and decode", bare, "0.5x")
    return claims / seconds


def latency(deploy, seconds=15):
    rate, found = packed(deploy) / 4, []
    load = [value for _, value in records(int(rate * (seconds + 5)), 100)]
    for peer in (None, forward):
        with deploy() as service:
            if peer:
                service.cluster.ask(create_missing, {service.topics.output: {}})
            Remote(service, peer).report(*([] if peer else [0]))
            found.append(
                1000 * np.percentile(latencies(service, load, rate / 100, seconds), [50, 99])
            )
    (median, tail), (bare_median, bare_tail) = found
    print(
        f"Latency at {rate:,.0f} claims/s: median {median:.0f} ms, p99 {tail:.0f} ms, "
        f"{tail / bare_tail:.2f}x a bare transactional loop "
        f"({bare_median:.0f} and {bare_tail:.0f} ms); target 3x and 500 ms"
    )


def share_of_a_core(worker, seconds, meanwhile=lambda: None):
    before = worker.report()
    for _ in range(seconds):
        meanwhile()
        time.sleep(1)
    after = worker.report()
    return (after.processor - before.processor) / (after.wall - before.wall)


def come_to_rest(*workers):
    """Wait until they have stopped refining and exchanging."""

    def truths_and_time():
        reports = [worker.report() for worker in workers]
        return sum(each.truths for each in reports), sum(each.processor for each in reports)

    while True:
        truths, processor = truths_and_time()
        time.sleep(5)
        if (after := truths_and_time())[0] == truths and after[1] - processor < 0.1 * len(workers):
            return


def restore(deploy, claims=10_000_000, per_record=100):
    with deploy(session_timeout="3s") as service:
        fill(service, records(claims, per_record))
        worker, first = consume(service, claims)
        for when in ("killed at its last commit", "at rest"):
            worker.kill()
            worker = Remote(service)
            report = worker.report(0)
            seconds = report.wall - report.restoring_since
            print(
                f"Restoring {claims:,} claims, {when}: {seconds:.1f} s, {first / seconds:.1f}x "
                f"faster than consuming them at {per_record} a record ({first:.1f} s); target 5x"
            )
            come_to_rest(worker)
        idle, trickle = share_of_a_core(worker, 20), records(100_000, 1)
        # The first stretch spends what the worker saved up while idle.
        for _ in range(2):
            busy = share_of_a_core(worker, 15, lambda: service.send(next(trickle)[1]))
        print(f"Idle: {idle:.1%} of a core (target 2%), and {busy:.1%} with a claim a second")


def restore_single(deploy):
    restore(deploy, per_record=1)


def scale(deploy):
    for claims, per_record in ((2_000_000, 1), (8_000_000, 100)):
        keyed = list(records(claims, per_record))
        # As a producer spreads records without keys: about 16 KB to one partition, then another.
        run = 300 // per_record
        spread = [(b"%d" % (at // run), value) for at, (_, value) in enumerate(keyed)]
        for how, load in (("keyed by entity", keyed), ("spread at random", spread)):
            pairs = [[cost(deploy, load, claims, count) for count in (1, 2)] for _ in range(3)]
            ratios = sorted(two / one for (one, _), (two, _) in pairs)
            each, shares = pairs[-1][1]
            print(
                f"Two workers, {per_record} a record, {how}: they hold {shares[0]:.0%} and "
                f"{shares[1]:.0%} and spend {each:.2f} µs a claim, {ratios[1]:.2f}x what one does "
                f"({ratios[0]:.2f} to {ratios[2]:.2f}); target 1.25x"
            )


def balanced_workers(service, count):
    workers = [Remote(service) for _ in range(count)]
    eventually(lambda: {each.report(0).shards for each in workers} == {SHARDS // count})
    return workers


def cost(deploy, load, claims, count):
    """Microseconds of processor time a claim, over so many workers, and the share of each."""
    with deploy(partitions=6) as service:
        workers = balanced_workers(service, count)
        # An open transaction holds the input back, so that all of it arrives at once.
        gate = service.cluster.open(KafkaProducer, transactional_id=service.topics.input)
        gate.init_transactions()
        gate.begin_transaction()
        for partition in range(6):
            gate.send(service.topics.input, b"[]", partition=partition).get()
        fill(service, load)
        before = sum(worker.report().processor for worker in workers)
        gate.commit_transaction()
        eventually(lambda: sum(each.report().claims for each in workers) == claims, 900)
        reports = [worker.report() for worker in workers]
        service.admin("delete_topics", [service.topics.input])
    spent = sum(report.processor for report in reports) - before
    return 1e6 * spent / claims, [report.claims / claims for report in reports]


def idle_pair(deploy, claims=1_000_000):
    with deploy(partitions=6) as service:
        workers = balanced_workers(service, 2)
        fill(service, records(claims, 100))
        service.drain()
        come_to_rest(*workers)
        idle = max(share_of_a_core(worker, 15) for worker in workers)
    print(f"Idle, each of two workers: {idle:.1%} of a core (target 2%)")


PARTS = {
    part.__name__: part
    for part in (single, packed, latency, restore, restore_single, scale, idle_pair)
}


def main(names):
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker:
        deploy = functools.partial(Deployment, broker.address, folder, shards=SHARDS)
        for name in names or PARTS:
            PARTS[name](deploy)


if __name__ == "__main__":
    main(sys.argv[1:])
