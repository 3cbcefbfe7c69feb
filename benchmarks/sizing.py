"""Fits the sizing model of docs/operations.md, and checks it on a worker that it has not seen."""

import multiprocessing
import resource
import sys
import time

import numpy as np
import pyarrow as pa

from catd_stream.claims import check_columns
from catd_stream.engine import Engine, Settings
from catd_stream.service.stored import Snapshot, Sums, pieces

CHUNK = 100_000
UNITS = ("open claim", "item", "source", "share of a source in another shard")
# Claims, items, sources, and other shards that know every source.
FITTED = [
    (1_000_000, 10_000, 10_000, 0),
    (6_000_000, 60_000, 10_000, 0),
    (3_000_000, 1_000_000, 10_000, 0),
    (3_000_000, 30_000, 1_000_000, 0),
    (3_000_000, 30_000, 500_000, 6),
]
CHECKED = (8_000_000, 400_000, 700_000, 3)


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def measure(kind, claims, items, sources, others):
    """Peak memory, then the stored bytes and the seconds of a snapshot and of the sums."""
    engine, draw = Engine(Settings(kind), 1 + others, track_changes=True), np.random.default_rng(0)
    for start in range(0, claims, CHUNK):
        rows = np.arange(start, start + CHUNK)
        numbers = {"entity": rows * items // claims, "source": rows * 7919 % sources}
        columns = {name: pa.array(10**11 + ids).cast(pa.string()) for name, ids in numbers.items()}
        values = draw.binomial(3, 0.15, CHUNK) if kind == "categorical" else draw.normal(size=CHUNK)
        engine.apply(check_columns(columns | {"value": pa.array(values)}, kind)[0])
        engine.changes()
    if others:
        started = time.process_time()
        sums = engine.export_sums(0)
        sent = sum(map(len, pieces(Sums(sums, 0))))
        sending, started = time.process_time() - started, time.process_time()
        for shard in range(others):
            engine.import_sums(1 + shard, sums)
        receiving = (time.process_time() - started) / others
        peak = peak_bytes()
        stored = sum(map(len, pieces(Snapshot({}, engine.export_shard(0), 0, 1))))
        return (
            peak,
            stored / claims,
            sent / sources,
            1e6 * sending / sources,
            1e6 * receiving / sources,
        )
    return (peak_bytes(),)


def main():
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(measure, ("numeric", CHUNK, 1, 1, 0))  # compiling would count as memory
        for kind in ("categorical", "numeric"):
            shapes = [*FITTED, CHECKED]
            found = [pool.apply(measure, (kind, *shape)) for shape in shapes]
            terms = np.array([(1, c, i, s, s * others) for c, i, s, others in shapes], float)
            base, *costs = model = np.linalg.solve(terms[:-1], [each[0] for each in found[:-1]])
            peak, stored, sent, sending, receiving = found[-1]
            print(f"{kind}: {base / 1e6:.0f} MB to start")
            for unit, cost in zip(UNITS, costs, strict=True):
                print(f"  {cost:.0f} bytes for each {unit}")
            print(f"  predicted {terms[-1] @ model / 1e6:.0f} MB, measured {peak / 1e6:.0f} MB")
            print(f"  a snapshot stores {stored:.0f} bytes a claim")
            print(f"  a share: {sent:.0f} bytes, {sending:.1f} µs to send, {receiving:.1f} to take")


if __name__ == "__main__":
    main()
