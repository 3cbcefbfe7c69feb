import json
import struct

from kafka import TopicPartition

from catd_stream.claims import check_columns
from catd_stream.service.originals import Originals, Origins
from catd_stream.service.parsing import Fault
from catd_stream.service.reader import Reader
from catd_stream.service.stored import Parcel


def test_a_refused_row_keeps_its_bytes_or_else_its_fields(deploy):
    service = deploy()
    sent = [
        b'{"entity": %d, "source": "s", "value": "A", "pad": "%s"}' % (n, b"x" * 9000)
        for n in range(100)
    ]
    service.send(*sent[:10])
    service.send(*sent[10:])
    service.admin("delete_records", {TopicPartition(service.topics.input, 0): 10})
    expired, kept, never_there = [3], [10, 11, 99], [500]
    offsets = expired + kept + never_there
    columns = {"entity": offsets, "source": ["s"] * 5, "value": ["A"] * 5, "time": [7] * 5}
    batch, _ = check_columns(columns, "categorical")
    records = b"".join(struct.pack("<qdii", offset, 0, 0, 1) for offset in offsets)
    origins = Origins.in_parcels([Parcel(b"", records, struct.pack("<i", -1) * 5)])
    originals = Originals(service.cluster, service.config, Reader(service.cluster))
    rejects = originals.rejects(batch, origins, dict.fromkeys(range(5), Fault("late", "")))
    values = {reject.offset: reject.value for reject in rejects}
    assert len(rejects) == 5
    assert [values[offset] for offset in kept] == [sent[offset] for offset in kept]
    for offset in expired + never_there:
        fields = {"op": "claim", "entity": offset, "source": "s", "value": "A", "time": 7}
        assert json.loads(values[offset]) == fields
