"""MurmurHash2 with Kafka's seed: the hash by which its default partitioner places a key."""

import numpy as np

from catd_stream.engine.kernels.compiler import Bytes, Ints, Offsets, inline, kernel
from catd_stream.engine.kernels.memory import address_of, load_byte, load_half

_SEED, _MIXER, _LOW = 0x9747B28C, 0x5BD1E995, 0xFFFFFFFF


@inline
def _murmur2(text: int, size: int) -> int:
    mixed, whole = _SEED ^ size, size & ~3
    for at in range(0, whole, 4):
        word = load_half(text + at) * _MIXER & _LOW
        mixed = (mixed * _MIXER ^ (word ^ word >> 24) * _MIXER) & _LOW
    for at in range(whole, size):
        mixed ^= load_byte(text + at) << 8 * (at - whole)
    if whole < size:
        mixed = mixed * _MIXER & _LOW
    mixed = (mixed ^ mixed >> 13) * _MIXER & _LOW
    return mixed ^ mixed >> 15


@kernel
def place_texts(offsets: Offsets, data: Bytes, count: int, places: Ints) -> None:
    for row in range(len(places)):
        mixed = _murmur2(address_of(data) + offsets[row], offsets[row + 1] - offsets[row])
        places[row] = np.uint32(mixed & 0x7FFFFFFF) % np.uint32(count)
