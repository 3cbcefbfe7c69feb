import random
from types import SimpleNamespace

import pytest

from catd_stream.service.errors import Fatal
from catd_stream.service.stored import Assembler, Entry, Snapshot, pieces


def as_records(values):
    return [
        SimpleNamespace(topic="t", partition=0, offset=n, value=v) for n, v in enumerate(values)
    ]


def test_documents_of_any_size_come_back_across_polls():
    noise = random.Random(0).randbytes(2_000_000)
    documents = [Snapshot({"kind": "numeric"}, noise, 7, 1), Entry([(noise, b"")], b"[]", 8)]
    records, assembler = as_records(p for each in documents for p in pieces(each)), Assembler()
    assert max(len(record.value) for record in records) < 1_000_000
    found = [found for record in records for found in assembler.add([record])]
    assert found == list(zip([0, 4], documents, strict=True))


@pytest.mark.parametrize("damage", [lambda v: v[:3], lambda v: v[:-9], lambda v: None])
def test_damage_is_named_with_its_place(damage):
    (value,) = pieces(Entry([], b"[]", 0))
    with pytest.raises(Fatal, match="t partition 0 offset 0 is damaged"):
        list(Assembler().add(as_records([damage(value)])))
