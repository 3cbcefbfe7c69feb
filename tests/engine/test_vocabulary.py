"""Names keep their rows, their text and their form, whichever way they come in."""

import itertools
from types import MappingProxyType

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from catd_stream import CATD, ClaimError
from catd_stream.claims import Fields, Names, check_row, text
from catd_stream.engine import archive, shard_of, stable_hash
from catd_stream.engine.state import Lexicon
from catd_stream.engine.vocabulary import Vocabulary

NAMES = st.one_of(
    st.text("ab\0é😀", min_size=1, max_size=20),
    st.integers(-3, 3),
    st.integers(-(2**70), 2**70),
    st.booleans(),
    st.floats(allow_nan=False, allow_infinity=False).map(lambda number: number + 0.0),
)
ODD = [None, "", " ", "\u3000", "\xa0", " a", "あ", "\ud800", "x" * 1025, "é" * 1024, b"a", [1]]
ODD += [0, -1, 7, "7", 7.0, 0.5, True, False, -(2**63), 2**63 - 1, 2**63, 10**400, 1e306]
ODD += [float("nan"), float("inf"), np.float64(0.25), np.int64(7), np.str_("a"), 1.7e12]
ODD += ["2024-01-01T00:00:00Z", "claim", "retract", -3.0, 2.0**63, np.float32(0.1), np.True_]


def spelled(names):
    return [(type(name), name) for name in names]


@given(st.lists(st.tuples(NAMES, st.integers(0, 2)), max_size=200), st.integers(0, 200))
def test_rows_are_those_of_a_dict(entries, split):
    first = {}
    expected = [first.setdefault((text(n), scope), (len(first), n))[0] for n, scope in entries]
    vocabulary = Vocabulary(Lexicon())
    names, scopes = Names.of([name for name, _ in entries]), np.int32([s for _, s in entries])
    rows = [vocabulary.row_for(*entry) for entry in entries[:split]]
    rows += vocabulary.intern(names.take(slice(split, None)), scopes=scopes[split:]).tolist()
    assert rows == expected == vocabulary.find(names, scopes=scopes).tolist()
    given_first = spelled(name for _, name in first.values())
    assert spelled(vocabulary.look_up(np.arange(len(first)))) == given_first
    assert spelled(vocabulary.name_at[row] for row in range(len(first))) == given_first


def test_names_that_differ_in_any_one_byte_stay_apart():
    names = [f"{'a' * at}b{'a' * (size - at - 1)}" for size in range(1, 41) for at in range(size)]
    assert Vocabulary(Lexicon()).intern(Names.of(names)).tolist() == list(range(len(names)))


def test_a_freed_name_leaves_no_text_and_its_row_is_used_again():
    vocabulary = Vocabulary(Lexicon())
    vocabulary.intern(Names.of(["kept", "secret", "also kept"]))
    assert vocabulary.name_at[1] == "secret"
    vocabulary.keep(np.array([True, False, True]))
    assert b"secret" not in vocabulary.lexicon.text.tobytes() + vocabulary.lexicon.names.tobytes()
    assert [vocabulary.row_of(name) for name in ("kept", "secret", "also kept")] == [0, -1, 2]
    assert (vocabulary.row_for("new"), vocabulary.name_at[1]) == (1, "new")


@given(st.lists(st.none() | NAMES, max_size=30), st.data())
def test_a_column_survives_taking_joining_and_storing(names, data):
    rows = data.draw(st.lists(st.sampled_from(range(len(names))), max_size=60)) if names else []
    taken = Names.of(names).take(np.array(rows, int))
    column = Names.from_bytes(Names.concat([taken, Names.absent(1), Names.of(names)]).to_bytes())
    expected = [*(names[row] for row in rows), None, *names]
    assert spelled(column.tolist()) == spelled(expected)
    texts = [text(name) for name in expected if name is not None]
    assert column.distinct().texts.to_pylist() == list(dict.fromkeys(texts))


@pytest.mark.parametrize("field", vars(Fields()))
@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "categorical"},
        {"kind": "numeric", "half_life": "1h"},
        {"kind": {"a": "numeric", 7: "categorical"}, "per_attribute": True},
    ],
)
def test_learn_one_takes_a_dict_as_the_checks_in_python_do(field, settings):
    quick, checked = CATD(**settings), CATD(**settings)
    base = {"entity": "e", "attribute": "a", "source": "s", "value": 1, "time": 5}
    for value, as_mapping in itertools.product(ODD, (dict, MappingProxyType, dict)):
        claim = base | {field: value}
        try:
            checked.engine.feed.push(check_row(claim, checked.engine.settings.kind, Fields()))
        except ClaimError:
            with pytest.raises(ClaimError):
                quick.learn_one(claim)
        else:
            quick.learn_one(as_mapping(claim))
        for model in (quick, checked):
            model.engine.feed.flush()
        assert quick.engine.stats() == checked.engine.stats()
    assert len({archive.to_bytes("", *model.engine.dump()) for model in (quick, checked)}) == 1


def test_a_column_that_is_not_utf8_is_refused():
    broken = pa.array([b"\xff"]).view(pa.string())
    with pytest.raises(ValueError, match="UTF"):
        CATD("numeric").learn_many(pa.table({"entity": broken, "source": ["a"], "value": [1]}))


def test_shards_are_even_and_follow_the_text():
    entities = Names.of([f"q{number}" for number in range(8000)])
    assert np.bincount(shard_of(entities, 8)).min() > 900
    assert len(set(stable_hash(Names.of([7, "7", 7.0])).tolist())) == 1
    assert shard_of(Names.absent(1), 8).tolist() == [-1]


@given(st.lists(st.text(min_size=1), min_size=1), st.integers(1, 4096))
def test_an_entity_lies_on_the_shard_that_kafka_would_give_it(entities, shards):
    """Stored items lie there, so this never changes either."""
    partitions = [(murmur2(entity.encode()) & 0x7FFFFFFF) % shards for entity in entities]
    assert shard_of(Names.of(entities), shards).tolist() == partitions


def test_the_hash_never_changes():
    """Saved models hold it."""
    names = Names.of(["q", "q1234", "a name of more than sixteen bytes"])
    assert stable_hash(names).tolist() == [2660552272, 4153183152, 1799260231]


def test_a_long_column_of_new_names_gets_its_rows_in_order():
    numbers = np.random.default_rng(0).integers(30_000, size=60_000)
    names = Names.of_texts(pa.array([f"a name of some length {number}" for number in numbers]))
    assert np.array_equal(Vocabulary(Lexicon()).intern(names), names.distinct().codes)
