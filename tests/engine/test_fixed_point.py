import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catd_stream import CATD
from tests.engine.recount import recount
from tests.engine.reference import label_step, number_step
from tests.streams import crowd


def scored_claims(model):
    store = model.engine.store
    rows = store.open_rows()
    items, claims = store.state.items[rows], store.claims_of(rows)
    values = claims["value"]
    if model.kind == "categorical":
        values = store.labels.look_up(values.astype(int))
    scores = {"error": "error", "guessed": "part", "inverse": "inverse"}
    return pd.DataFrame(
        {
            "entity": store.entities.look_up(items["entity"].repeat(items["size"])),
            "source": store.accounts.look_up(claims["account"]),
            "value": values,
            **{name: claims[field].astype(float) for name, field in scores.items()},
        }
    )


def settled(kind, items, sources, per_item, seed):
    model = CATD(kind)
    claims = crowd(kind, items, sources, min(per_item, sources), seed)[0]
    model.learn_many(claims.sample(frac=1, random_state=seed))
    model.settle()
    return model


SHAPE = {"items": st.integers(1, 25), "sources": st.integers(2, 40), "seed": st.integers(0, 99)}


@settings(max_examples=25)
@given(per_item=st.integers(1, 20), **SHAPE)
def test_a_batch_step_on_settled_labels_changes_nothing(**shape):
    model = settled("categorical", **shape)
    before = scored_claims(model)
    after, truths = label_step(before)
    pd.testing.assert_frame_equal(before, after, atol=1e-3, rtol=0)
    assert truths == dict(zip(model.truths()["entity"], model.truths()["value"], strict=True))


@settings(max_examples=25)
@given(per_item=st.integers(2, 20), **SHAPE)
def test_a_batch_step_on_settled_numbers_changes_nothing(**shape):
    before = scored_claims(settled("numeric", **shape))
    pd.testing.assert_frame_equal(before, number_step(before, 0), atol=1e-3, rtol=0)


@pytest.mark.parametrize("per_item", [4, 12])
def test_a_batch_step_on_settled_facts_changes_nothing(per_item):
    random, model = np.random.default_rng(0), CATD("numeric")
    for entity, fact in enumerate(random.integers(10**6, size=60).tolist()):
        errors = random.normal(0, 100, per_item) * (np.arange(per_item) < 2)
        for source, error in zip(random.permutation(40).tolist(), errors, strict=False):
            model.learn_one({"entity": entity, "source": source, "value": fact + error})
    model.settle()
    before = scored_claims(model)
    pd.testing.assert_frame_equal(before, number_step(before, 1), atol=1e-3, rtol=0)


@pytest.mark.parametrize("kind", ["categorical", "numeric"])
def test_the_batch_step_does_change_an_unsettled_model(kind):
    model = CATD(kind)
    model.learn_many(crowd(kind)[0])
    before = scored_claims(model)
    after = label_step(before)[0] if kind == "categorical" else number_step(before, 0)
    assert (before["error"] - after["error"]).abs().max() > 0.01


@pytest.mark.parametrize("kind", ["categorical", "numeric"])
@settings(max_examples=15)
@given(seed=st.integers(0, 99), entities=st.sampled_from([1, 3, 40]))
def test_running_sums_equal_sums_from_scratch(kind, seed, entities):
    """Items interleave and claims are corrected, so stretches move and indexes are rebuilt."""
    random = np.random.default_rng(seed)
    limits = {"entity": entities, "source": 300, "value": 20}
    claims = pd.DataFrame({name: random.integers(most, size=3000) for name, most in limits.items()})
    model = CATD(kind)
    model.learn_many(claims)
    store, held = model.engine.store, scored_claims(model)
    assert np.array_equal(store.state.sums, recount(store))
    latest = claims.drop_duplicates(["entity", "source"], keep="last")
    assert sorted(held[list(limits)].to_numpy().tolist()) == sorted(latest.to_numpy().tolist())
    squared = held["error"] if kind == "categorical" else (held["error"] / 3) ** 2
    sources = pd.DataFrame(model.sources()).set_index("source").sort_index()
    assert sources["squared_error"].tolist() == pytest.approx(
        squared.groupby(held["source"]).sum().tolist(), abs=1e-4
    )
