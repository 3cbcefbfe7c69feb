"""Several workers in one group."""

import logging

import numpy as np
import pytest

from tests.service import game
from tests.service.deployment import claim, eventually


def test_three_workers_on_unkeyed_game(deploy, undisturbed_error):
    service = deploy(partitions=6, shards=12)
    workers = service.start_together(3)
    game.Stream(service).assert_nothing_lost_or_repeated(undisturbed_error)
    held = [set(worker.ask("truths")["entity"]) for worker in workers]
    assert sum(map(len, held)) == len(set.union(*held)), "an item lives on one worker"
    assert all(0.25 < len(items) / sum(map(len, held)) < 0.42 for items in held)


def test_three_workers_on_population(deploy):
    (claims, known), errors = game.load("population"), []
    for workers in (1, 3):
        service = deploy(kind="numeric", partitions=6, shards=12)
        service.start_together(workers)
        # A source keeps to one partition, so that its later claim on an item stays the later one.
        for number, some in claims.groupby(claims["source"].factorize()[0] % 6):
            rows = some.to_dict("records")
            service.send(
                *(rows[n : n + 100] for n in range(0, len(rows), 100)), partition=int(number)
            )
        truths = game.settled(service)
        values = np.array([truths[entity]["value"] for entity in known["entity"]])
        errors.append(np.abs(values - known["value"].astype(float)).mean())
    print("MAE with one worker and with three:", errors)
    assert abs(errors[1] / errors[0] - 1) <= 0.1


@pytest.mark.parametrize(("partitions", "handed_off"), [(8, False), (6, True)])
def test_claims_keyed_by_entity_go_straight_to_their_worker(deploy, partitions, handed_off):
    service = deploy(partitions=partitions, shards=4)
    service.start_together(2)
    for entity in range(40):
        service.send(claim(entity, "s", "A"), key=b"%d" % entity)
    service.drain()
    assert len(service.truths()) == 40
    assert bool(service.records(service.topics.handoff)) == handed_off


def test_a_source_proven_on_one_worker_wins_on_another(deploy):
    service = deploy()
    here, there = service.start_together(2)
    service.send([claim(entity, "scout", "A") for entity in range(200)])
    service.drain()
    proving, disputed = here.ask("truths")["entity"], there.ask("truths")["entity"][0]
    service.send({"op": "retract", "entity": disputed, "source": "scout"})
    service.send(
        [claim(disputed, "good", "X"), claim(disputed, "bad1", "Y"), claim(disputed, "bad2", "Y")]
    )
    eventually(lambda: service.truths().get(str(disputed), {}).get("value") == "Y")
    for entity in proving:
        honest = [claim(entity, source, "A") for source in ("good", "a")]
        service.send([*honest, claim(entity, "bad1", "C"), claim(entity, "bad2", "D")])
    eventually(lambda: service.truths()[str(disputed)]["value"] == "X")
    assert there.status.claims < 200, "it never saw those claims"


def test_only_the_shards_that_move_are_restored(deploy, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("catd"), "propagate", True)
    caplog.set_level("INFO", "catd")
    service = deploy(shards=6)
    service.send([claim(entity, "a", "A") for entity in range(60)])
    (first,) = service.start_together(1)
    service.drain()
    engine, second = first.status.engine, service.start()
    service.wait_balanced([first, second])
    assert "3 kept, 0 restored" in caplog.text
    second.stop()
    service.wait_balanced([first])
    assert "3 kept, 3 restored" in caplog.text
    assert first.status.engine is engine
    assert len(first.ask("truths")["entity"]) == 60


def test_any_keying_added_partitions_and_reveals(deploy):
    service = deploy(partitions=2)
    service.start_together(2)
    for entity in range(20):
        service.send(claim(entity, "by entity", "A"), key=b"%d" % entity)
        service.send(claim(entity, "by source", "A"), key=b"by source")
        service.send(claim(entity, "by another rule", "A"), partition=entity % 3 % 2)
    service.admin("create_partitions", {service.topics.input: 4})
    eventually(lambda: len(service.partitions_of(service.topics.input)) == 4)
    producer = service.cluster.open(type(service.producer))
    producer.partitions_for(service.topics.input)
    service.producer = producer
    for entity in range(20):
        service.send(claim(entity, "added", "A"), partition=2 + entity % 2)
        service.control("reveal", entity=entity, value="B")
    service.drain()
    assert [(t["value"], t["claims"]) for t in service.truths().values()] == [("B", 4)] * 20


def test_more_workers_than_shards_and_parcels_larger_than_a_record(deploy):
    service, draw = deploy(shards=1, partitions=2), np.random.default_rng(1)
    for number in range(8):
        claims = [claim("q", f"{number}.{n}", draw.bytes(4000).hex()) for n in range(100)]
        service.send(claims, partition=number % 2)
    workers = [service.start(), service.start()]
    eventually(lambda: all(worker.status.phase == "running" for worker in workers))
    service.drain()
    records = [
        [claim("r", f"{k}.{n}", draw.bytes(4000).hex()) for n in range(100)] for k in range(16)
    ]
    service.send(*records)
    service.drain()
    assert {key: truth["claims"] for key, truth in service.truths().items()} == {
        "q": 800,
        "r": 1600,
    }
