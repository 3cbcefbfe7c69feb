"""The format of the internal topics.

A document is its MessagePack, followed by the engine's own bytes if it has any, which may be more
than MessagePack can hold. It is cut into pieces, one a record:

format version (u1) | flags (u1) | length (u4) | the piece, as it is or compressed with LZ4
"""

import struct
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import pyarrow as pa

from catd_stream.service.errors import Fatal

FORMAT = 1
PIECE_BYTES = 900_000  # under Kafka's usual limit on a record
_HEAD = struct.Struct(">BBI")
_FIRST, _LAST, _ENGINE, _COMPRESSED = 1, 2, 4, 8
_SAMPLE_BYTES = 16_384
_CODEC = pa.Codec("lz4")


class Snapshot(msgspec.Struct, tag=0, array_like=True):
    """A shard's whole state. Its partition of the state topic starts with one."""

    manifest: dict[str, Any]
    engine: bytes
    handoff: int  # the next offset to apply from the shard's handoff partition
    number: int  # counts the shard's snapshots and entries, from 1


class Entry(msgspec.Struct, tag=1, array_like=True):
    """What one transaction did to a shard."""

    steps: list[tuple[bytes, bytes]]  # a batch, and the event time at each of its rows
    published: bytes  # a JSON array of the truths
    handoff: int


class Sums(msgspec.Struct, tag=2, array_like=True):
    """All that a shard's claims add to each source."""

    engine: bytes
    news: int  # about how many claims' worth has changed


class Parcel(msgspec.Struct, tag=3, array_like=True):
    """Rows for another worker's shard."""

    batch: bytes
    records: bytes  # with `indexes`, where the rows were read; see originals.py
    indexes: bytes


Document = Snapshot | Entry | Sums | Parcel
_decode = msgspec.msgpack.Decoder(Document).decode


def pieces(document: Document) -> Iterator[bytes]:
    engine = b""
    if isinstance(document, Snapshot | Sums):
        engine, document = document.engine, msgspec.structs.replace(document, engine=b"")
    cuts = [
        (flags, memoryview(part)[start : start + PIECE_BYTES])
        for flags, part in ((0, msgspec.msgpack.encode(document)), (_ENGINE, engine))
        for start in range(0, len(part), PIECE_BYTES)
    ]
    for number, (flags, piece) in enumerate(cuts, 1):
        flags |= _FIRST * (number == 1) | _LAST * (number == len(cuts))
        # LZ4 is slowest on what it shrinks least, such as the claims of a snapshot.
        sample = piece[len(piece) // 2 :][:_SAMPLE_BYTES]
        if 3 * len(_CODEC.compress(sample)) < 2 * len(sample):
            yield _HEAD.pack(FORMAT, flags | _COMPRESSED, len(piece)) + _CODEC.compress(piece)
        else:
            yield _HEAD.pack(FORMAT, flags, len(piece)) + piece


class Assembler:
    """Puts together the documents of one partition."""

    def __init__(self) -> None:
        self._parts: tuple[list[Any], list[Any]] = ([], [])
        self._start = -1

    def add(self, records: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        """Yield each document that the records complete, after its first offset."""
        for record in records:
            place = f"{record.topic} partition {record.partition} offset {record.offset}"
            if record.value and record.value[0] != FORMAT:
                raise Fatal(
                    f"{place} is in format {record.value[0]}, and this release reads format "
                    f"{FORMAT}. Run the release that wrote it, or use a new --group and --output."
                )
            try:
                document = self._add(record.offset, record.value or b"")
            except (OSError, ValueError, struct.error, msgspec.DecodeError) as error:
                raise Fatal(
                    f"the stored state at {place} is damaged ({error}). "
                    "Start afresh with a new --group and --output."
                ) from None
            if document is not None:
                yield self._start, document

    def _add(self, offset: int, value: bytes) -> Document | None:
        _, flags, length = _HEAD.unpack_from(value)
        if flags & _FIRST:
            self._parts, self._start = ([], []), offset
        piece = memoryview(value)[_HEAD.size :]
        if flags & _COMPRESSED:
            piece = _CODEC.decompress(piece, min(length, PIECE_BYTES))
        self._parts[bool(flags & _ENGINE)].append(piece)
        if not flags & _LAST:
            return None
        (packed, engine), self._parts = map(b"".join, self._parts), ([], [])
        document: Document = _decode(packed)
        if isinstance(document, Snapshot | Sums):
            document.engine = engine
        return document
