"""Windows and closing: neither a backlog nor a quiet topic may change what is on time."""

import time

import pytest

from tests.service.deployment import claim, eventually

LONG_AGO = 1_420_070_400


def readings(minute, place="p", sources="abcde"):
    return [claim(place, s, minute, time=LONG_AGO + 60 * minute + 1) for s in sources]


@pytest.mark.parametrize("workers", [1, 2])
def test_items_close_on_a_topic_that_has_gone_quiet(deploy, workers):
    service = deploy(close_after="2s")
    service.start_together(workers)
    service.send([claim(entity, source, "A") for entity in range(12) for source in "ab"])
    eventually(lambda: [truth["final"] for truth in service.truths().values()] == [True] * 12)
    sent = [b'{"entity": %d,  "source": "c", "value": "B", "note": 1.50}' % n for n in range(12)]
    places = service.send(*sent, b"[%s]" % b",".join(sent), key=b"key")
    service.drain()
    late = sorted(service.rejects(), key=lambda r: (int(r["offset"]), int(r.get("index", 0))))
    offsets = [place.offset for place in places + places[-1:] * 11]
    assert [(r["reason"], int(r["offset"])) for r in late] == [("late", at) for at in offsets]
    assert [reject["value"] for reject in late] == sent * 2
    assert {record.key for record in service.records(service.topics.rejects)} == {b"key"}
    assert {(truth["value"], truth["claims"]) for truth in service.truths().values()} == {("A", 2)}


def test_time_passes_for_a_shard_that_gets_no_claims(deploy):
    service = deploy(kind="numeric", window="1m", lateness="0s", shards=12)
    service.send(readings(0, "quiet"), *(readings(minute, "busy") for minute in range(5)))
    service.send(readings(0, "quiet", "z"))
    service.start()
    service.drain()
    assert [reject["reason"] for reject in service.rejects()] == ["late"]
    truth = service.truths()['["quiet",null,"2015-01-01T00:00:00Z"]']
    assert (truth["final"], truth["claims"]) == (True, 5)


def test_a_claim_dated_years_ahead_closes_nothing(deploy):
    service = deploy(kind="numeric", window="1h")
    ahead = int(time.time() + 3000) * 1000  # a broker refuses over an hour
    service.send(readings(0))
    service.send(claim("other", "wrong", 1, time="2090-01-01"), timestamp_ms=ahead)
    service.send(readings(1, sources="fg"))
    service.start()
    service.drain()
    assert not service.rejects()
    assert not any(truth["final"] for truth in service.truths().values())


@pytest.mark.parametrize("workers", [1, 3])
def test_a_backlog_on_one_partition_does_not_make_its_claims_late(deploy, workers):
    """Partition 0 holds megabytes and the others next to nothing, so they are read far ahead."""
    service, minutes = deploy(kind="numeric", window="1m", partitions=3), 150
    for minute in range(minutes):
        at = {"timestamp_ms": 1000 * (LONG_AGO + 60 * minute)}
        slow = [reading | {"padding": "x" * 30_000} for reading in readings(minute, "p", "ab")]
        service.send(slow, partition=0, **at)
        service.send(readings(minute, "p", "cdefgh"), partition=1 + minute % 2, **at)
    for _ in range(workers):
        service.start()
    service.drain()
    assert not service.rejects()
    assert [truth["claims"] for truth in service.truths().values()] == [8] * minutes
    eventually(lambda: sum(truth["final"] for truth in service.truths().values()) >= minutes - 3)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_close_waits_for_the_claims_sent_before_it(deploy, workers):
    service = deploy(partitions=3)
    for source in range(150):
        claims = [claim(entity, source, "A", padding="x" * 8_000) for entity in range(8)]
        service.send(claims, partition=source % 3)
    for entity in range(8):
        service.control("close", entity=entity)
    for _ in range(workers):
        service.start()
    service.drain()
    assert not service.rejects()
    assert [(t["claims"], t["final"]) for t in service.truths().values()] == [(150, True)] * 8
