"""Claims in about half the bytes, at a fraction of what a general compressor costs.

A claim is mostly like the last one with its label. So it is stored as a header, which names that
earlier claim's slot and flags the 32-bit words that differ, and those words.
"""

import numpy as np

from catd_stream.engine.kernels.compiler import Headers, Ints, WordRows, Words, kernel, unlocked
from catd_stream.engine.layout import CLAIM
from catd_stream.engine.state import State

WORDS, SLOTS = CLAIM.itemsize // 4, 16


@kernel
def encode(
    s: State, rows: Ints, arena: WordRows, slots: WordRows, headers: Headers, words: Words
) -> int:
    """The claims of these items. `slots` starts as zeros. Returns the number of words."""
    count = end = 0
    for row in rows:
        start = s.items[row].start
        for place in range(start, start + s.items[row].size):
            value = s.claims[place].value
            slot = int(value) if 0 <= value < SLOTS else 0
            claim, like, header = arena[np.uint64(place)], slots[np.uint64(slot)], slot << WORDS
            for word in range(WORDS):  # without a branch, which would be most of the time
                bits = claim[word]
                differs = bits != like[word]
                words[np.uint64(end)] = like[word] = bits
                header, end = header | differs << word, end + differs
            headers[count], count = header, count + 1
    return end


@unlocked
def decode(headers: Headers, words: Words, slots: WordRows, claims: WordRows) -> None:
    """`slots` starts as zeros, and `words` has one to spare at its end."""
    end = 0
    for place, header in enumerate(headers):
        claim, like = claims[place], slots[header >> WORDS & SLOTS - 1]
        for word in range(WORDS):
            differs = header >> word & 1
            claim[word] = like[word] = like[word] ^ (like[word] ^ words[np.uint64(end)]) & -differs
            end += differs
