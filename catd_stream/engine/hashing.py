"""Hashes of names that are the same in every process and release."""

import numpy as np
from numpy.typing import NDArray

from catd_stream.claims import Names
from catd_stream.engine.kernels.naming import mark_texts
from catd_stream.engine.kernels.placing import place_texts


def stable_hash(names: Names) -> NDArray[np.int64]:
    """32 bits for each row, by its text; -1 where the name is absent."""
    marks = np.empty(len(names.texts), np.int64)
    mark_texts(*names.utf8, marks)
    return names.spread(marks, -1)


def shard_of(entities: Names, shards: int) -> NDArray[np.int32]:
    """Each row's shard; -1 for a row that has no entity and concerns every shard.

    It is the partition, of that many, that Kafka gives a record whose key is the entity.
    """
    places = np.empty(len(entities.texts), np.int64)
    place_texts(*entities.utf8, shards, places)
    return entities.spread(places.astype(np.int32), -1)
