"""The accuracy reached on public data with default settings. `make accuracy` prints it all."""

import numpy as np
import pytest

from benchmarks import scoring
from catd_stream.simulate import SCENARIOS
from tests.datasets import CROWD


def test_game():
    game = scoring.labels("game")
    assert game.live <= 4.0
    assert game.settled <= 3.7
    assert max(game.live_ece, game.settled_ece) <= 0.03


def test_game_with_each_answer_revealed():
    assert scoring.game_with_reveals() <= 4.2


def test_a_flood_of_new_sources_costs_under_a_point():
    live, settled = scoring.game_with_flood()
    assert live < scoring.labels("game").live + 1
    assert settled < scoring.labels("game").settled + 1


def test_the_ten_crowd_sets():
    mean = scoring.Labels(*np.mean([scoring.labels(name) for name in CROWD], axis=0))
    assert mean.live <= 14.0
    assert mean.settled <= 13.2
    assert max(mean.live_ece, mean.settled_ece) <= 0.08
    assert scoring.labels("polarity").live <= 9.5


@pytest.mark.parametrize("name", [*CROWD, "flight"])
def test_never_much_worse_than_voting(name):
    scores = scoring.labels(name)
    assert scores.settled <= scores.voting + 1.5


def test_population_uncleaned():
    errors = scoring.numbers("population")
    assert errors["settled"].mean() <= 1200
    assert scoring.error_rate(errors, "settled") <= 0.142


def test_emotion():
    assert scoring.numbers("emotion")["settled"].mean() <= 12.0


@pytest.mark.parametrize(("revealed", "most"), [(0.0, 0.95), (0.05, 0.75)])
def test_weather(revealed, most):
    assert scoring.over_median(scoring.numbers("weather", revealed), "settled") <= most


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_intervals_cover_in_the_papers_simulations(scenario):
    assert 0.92 <= scoring.simulated_coverage(scenario) <= 0.98
