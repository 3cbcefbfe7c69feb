import copy
import itertools
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from river import checks, compose

from catd_stream import CATD, CATDClassifier, CATDRegressor, ClaimError
from catd_stream.claims import MAX_ATTRIBUTES
from tests.streams import assert_same, crowd, results, say, source, trained, truth

KINDS = pytest.mark.parametrize("kind", ["categorical", "numeric"])
MIXED = {"temperature": "numeric", "sky": "categorical"}


@pytest.mark.parametrize("model", [lambda: CATD("numeric"), CATDRegressor, CATDClassifier])
def test_river_checks(model):
    checks.check_estimator(model())
    assert len(model()._unit_test_skips()) <= 1


def test_unknown_item():
    model = trained("categorical")
    assert model.predict_one({"entity": "never"}) is None
    assert model.predict_one({"entity": "e1", "attribute": "never"}) is None
    assert model.predict_proba_one({"entity": "never"}) == {}
    assert model.debug_one({"entity": "never"}) == "'never' has no claims"


def test_columns():
    truths, sources = results(trained("numeric"))
    assert list(truths) == ["entity", "value", "confidence", "lower", "upper", "claims", "final"]
    assert list(sources) == [
        *("source", "claims", "squared_error", "variance_lower", "variance_upper", "weight")
    ]
    assert (truths["lower"] < truths["value"]).all()
    assert (truths["value"] < truths["upper"]).all()
    assert np.allclose(sources["weight"], 1 / sources["variance_upper"])


def test_a_proven_source_beats_lucky_newcomers():
    model = CATD("categorical")
    for number in range(40):
        label = "ABCD"[number % 4]
        say(model, number, proven=label, second=label, third=label if number % 3 else "E")
    say(model, 0, lucky="A", lucky_too="A")
    say(model, "contested", lucky="B", lucky_too="B", proven="C")
    assert model.predict_one({"entity": "contested"}) == "C"
    assert source(model, "proven")["weight"] > 10 * source(model, "lucky")["weight"]


def with_a_numeric_record(noise):
    """Five sources on 100 items. With no noise, one of them in turn is off and the others tie."""
    model, random = CATD("numeric"), np.random.default_rng(0)
    for number, value in enumerate(random.integers(10**6, size=100).tolist()):
        errors = noise * random.normal(size=5) + 10 * (np.arange(5) == number % 5)
        say(model, number, **{f"proven{n}": value + error for n, error in enumerate(errors)})
    return model


@pytest.mark.parametrize(("noise", "newcomers"), [(0, 2), (0, 100), (10, 2), (10, 6), (10, 100)])
def test_a_proven_source_beats_lucky_newcomers_on_numbers(noise, newcomers):
    model = with_a_numeric_record(noise)
    say(model, "contested", proven0=100, **{f"new{n}": 900 for n in range(newcomers)})
    assert model.predict_one({"entity": "contested"}) == 100


def test_lucky_newcomers_have_no_say_while_a_numeric_stream_is_young():
    model, random = CATD("numeric"), np.random.default_rng(0)
    for number in range(15):
        say(model, number, proven=number, **{f"other{n}": random.normal(number) for n in range(4)})
    say(model, 0, lucky=0, lucky_too=0)
    say(model, "contested", lucky=900, lucky_too=900, proven=100)
    assert model.predict_one({"entity": "contested"}) == 100


def test_a_few_newcomers_who_tie_on_a_fact_beat_a_source_that_is_only_prolific():
    model = with_a_numeric_record(0)
    for number in range(1000):
        say(model, f"unchecked{number}", prolific=number)
    say(model, "contested", prolific=100, **{f"new{n}": 900 for n in range(4)})
    assert model.predict_one({"entity": "contested"}) == 900


@pytest.mark.parametrize("settle", [False, True])
@pytest.mark.parametrize("order", [{"a": "yes", "b": "no"}, {"b": "no", "a": "yes"}])
def test_a_tie_has_one_winner_in_both_orders_and_is_uncertain(order, settle):
    for model in (CATD("categorical"), trained("categorical")):
        say(model, "q", **order)
        if settle:
            model.settle()
        assert model.predict_one({"entity": "q"}) == "no"
        assert truth(model, "q")["confidence"] <= 0.5 + 1e-6


def test_a_wider_tie_is_uncertain():
    model = say(CATD("categorical"), "q", a="yes", b="yes", c="yes", d="no", e="no", f="no")
    model.settle()
    assert truth(model, "q")["confidence"] < 0.7


def test_answering_three_times_is_one_vote():
    model = CATD("categorical")
    for _ in range(3):
        say(model, "q", loud="A")
    say(model, "q", first="B", second="B")
    assert (truth(model, "q")["value"], truth(model, "q")["claims"]) == ("B", 3)


@pytest.mark.parametrize(("kind", "value"), [("categorical", "A"), ("numeric", 0.1)])
@pytest.mark.parametrize("sources", [["only"], ["a", "b", "c"]])
def test_agreement_or_a_single_source(kind, value, sources):
    model = CATD(kind)
    for entity in range(200):
        say(model, entity, **dict.fromkeys(sources, value))
    model.settle()
    truths, table = results(model)
    assert set(truths["value"]) == {value}
    assert np.isfinite(table.drop(columns="source").to_numpy(float)).all()
    assert (table["weight"] > 0).all()


@KINDS
def test_one_claim_from_a_stranger_is_not_certain(kind):
    value = 120.0 if kind == "numeric" else "A"
    for model in (CATD(kind), trained(kind)):
        lone = truth(say(model, "lone", stranger=value), "lone")
        assert lone["value"] == value
        assert lone["confidence"] < 0.9
        assert kind == "categorical" or lone["lower"] < value < lone["upper"]


@KINDS
def test_an_item_with_only_empty_values_has_no_truth(kind):
    model = CATD(kind)
    for value in ("", None, math.nan):
        with pytest.raises(ClaimError, match="'value' is"):
            say(model, "q", someone=value)
    assert model.predict_one({"entity": "q"}) is None
    assert [len(table) for table in results(model)] == [0, 0]


def test_ids_compare_as_text_and_come_back_as_first_given(tmp_path):
    model = CATD("categorical")
    model.learn_one({"entity": 7, "source": 1, "value": 2})
    model.save(tmp_path / "model")
    model = CATD.load(tmp_path / "model")
    model.learn_one({"entity": "7", "source": "1", "value": "2"})
    model.learn_many({"entity": ["7", "007"], "source": [2, 2.0], "value": ["2", True]})
    assert repr(model.truths()["entity"]) == "[7, '007']"
    assert repr(model.truths()["value"]) == "[2, True]"
    assert model.truths()["claims"].tolist() == [2, 1]
    assert model.sources()["source"] == [1, 2]
    assert model.predict_one({"entity": 7.0}) == 2


@pytest.mark.parametrize("factor", [2.0, -3.7, 1e-300, 1e300, -1e298])
def test_scaling_the_values_scales_the_truths(factor):
    claims, _ = crowd("numeric")
    scaled = CATD("numeric")
    scaled.learn_many(claims.assign(value=claims["value"] * factor))
    plain, truths = trained("numeric").truths(), scaled.truths()
    assert np.array(truths["value"]) / factor == pytest.approx(plain["value"], rel=1e-6)
    assert np.isfinite([truths["lower"], truths["upper"], truths["confidence"]]).all()


def test_huge_and_tiny_values_on_one_item():
    model = say(CATD("numeric"), "q", a=1e-300, b=2e-300, c=3e-300, d=1e300, e=-1e300)
    model.settle()
    assert 1e-300 <= model.predict_one({"entity": "q"}) <= 3e-300
    assert np.isfinite(model.sources()["weight"]).all()


def test_mixed_kinds():
    model = CATD(MIXED)
    say(model, "oslo", attribute="sky", a="rain", b="rain", c="sun")
    say(model, "oslo", attribute="temperature", a=4, b="4.0", c=4.0, d=39)
    assert model.predict_one({"entity": "oslo", "attribute": "sky"}) == "rain"
    assert model.predict_one({"entity": "oslo", "attribute": "temperature"}) == 4
    assert pd.DataFrame(model.truths())["value"].tolist() == ["rain", 4]
    assert pl.DataFrame(model.truths())["value"].to_list() == ["rain", "4"]
    assert source(model, "a")["claims"] == 2
    with pytest.raises(ValueError, match="numeric item has no probabilities"):
        model.predict_proba_one({"entity": "oslo", "attribute": "temperature"})


@KINDS
@pytest.mark.parametrize(
    "bad",
    [{"entity": ""}, {"source": None}, {"value": math.inf}, {"value": []}, {"confidence": 2}],
    ids=str,
)
def test_a_bad_claim_leaves_no_trace(kind, bad):
    model = trained(kind)
    before = model.engine.__reduce__()[1]
    good = {"entity": "new", "source": "new", "value": 1.5, "confidence": 1}
    with pytest.raises(ClaimError, match=next(iter(bad))):
        model.learn_one(good | bad)
    with pytest.raises(ClaimError, match=f"row 1: '{next(iter(bad))}'"):
        model.learn_many(pd.DataFrame([good, good | bad], dtype=object))
    assert model.engine.__reduce__()[1] == before


def test_too_many_attributes():
    count = MAX_ATTRIBUTES
    frame = pd.DataFrame({"entity": "e", "attribute": range(count + 1), "source": "s", "value": 1})
    model = CATD("numeric")
    with pytest.raises(ClaimError, match=f"row {count}: 'attribute' is one more than the limit"):
        model.learn_many(frame)
    model.learn_many(frame[:count])
    with pytest.raises(ClaimError, match="limit"):
        say(model, "e", attribute="another", s=1)


@KINDS
@pytest.mark.parametrize("settings", [{}, {"close_after": 9, "half_life": 40, "remember": 20}])
@given(cuts=st.lists(st.integers(0, 360), max_size=6), seed=st.integers(0, 3))
def test_batch_sizes_and_reads_do_not_matter(kind, settings, cuts, seed):
    claims = crowd(kind, seed=seed)[0]
    claims["entity"] = claims["entity"].sample(frac=1, random_state=seed).to_numpy()
    whole, parts = CATD(kind, **settings), CATD(kind, **settings)
    whole.learn_many(claims)
    for turn, (start, end) in enumerate(itertools.pairwise([0, *sorted(cuts), len(claims)])):
        if turn % 2:
            parts.learn_many(claims[start:end])
        else:
            for claim in claims[start:end].to_dict("records"):
                parts.learn_one(claim)
                parts.predict_one(claim)
        parts.truths(), parts.sources(), parts.debug_one({"entity": "e3"})
    assert_same(whole, parts)


@KINDS
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_with_other_field_names(kind, library):
    names = {"entity": "task", "source": "worker", "value": "label"}
    model = CATD(kind, fields=names)
    model.learn_many(library(crowd(kind)[0].rename(columns=names).to_dict("list")))
    assert_same(model, trained(kind))
    asked = ["e3", "never", "e1", "e3"]
    answers = pa.chunked_array(model.predict_many(library({"task": asked}))).to_pylist()
    assert answers == [model.predict_one({"task": task}) for task in asked]
    assert answers[0] is not None


def test_predict_many_keeps_the_index():
    frame = pd.DataFrame({"entity": ["e1", "e2"]}, index=[10, 5])
    assert trained("numeric").predict_many(frame).index.tolist() == [10, 5]


def test_probabilities_agree_with_the_truth():
    model = trained("categorical")
    for row in pd.DataFrame(model.truths()).to_dict("records"):
        chances = model.predict_proba_one(row)
        assert next(iter(chances.items())) == (row["value"], pytest.approx(row["confidence"]))
        assert sum(chances.values()) <= 1 + 1e-9


def test_explanation():
    model = say(trained("numeric"), "q", s0=50, s1=51, s2=49, s20=52, s24=9000)
    why = model.explain({"entity": "q"})
    assert [one.source for one in why.sources if one.outlier] == ["s24"]
    assert sum(one.share for one in why.sources) == pytest.approx(1)
    assert why.sources[0].source in ("s0", "s1", "s2")
    assert why.sources[0].variance_upper == source(model, why.sources[0].source)["variance_upper"]
    assert "outlier" in model.debug_one({"entity": "q"})
    labels = say(trained("categorical"), "q", s0="A", s1="A", s20="B").explain({"entity": "q"})
    assert (labels.value, [label for label, _ in labels.runners_up]) == ("A", ["B"])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: m.clone(include_attributes=True)])
def test_copies_are_independent(duplicate):
    model = trained("categorical")
    say(duplicate(model), "extra", someone="A")
    assert_same(model, trained("categorical"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "number"}, "kind must be"),
        ({"alpha": 0}, "alpha must be"),
        ({"window": "soon"}, "window: 'soon' is not a duration"),
        ({"lateness": "1m"}, "lateness needs a window"),
        ({"fields": {"worker": "source"}}, "there is no field 'worker'"),
        ({"fields": {"entity": "value"}}, "two fields are both named"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        CATD(**{"kind": "numeric"} | settings)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))])
def test_a_copy_of_a_pipeline_learns_by_itself(duplicate):
    pipeline = compose.Select("entity", "source", "value") | CATD("categorical")
    other = say(duplicate(say(pipeline, "shared", a="A")), "extra", a="B")
    assert pipeline["CATD"].truths()["entity"] == ["shared"]
    assert other["CATD"].truths()["entity"] == ["shared", "extra"]


@pytest.mark.parametrize("column", ["q1", {0: "q1", 1: "q2"}, {"q1", "q2"}, 7])
def test_what_is_no_column_is_refused(column):
    with pytest.raises(ClaimError, match="'entity' must be a column"):
        CATD("categorical").learn_many({"entity": column, "source": ["a", "b"], "value": [1, 2]})
