"""The click model's learning, apart from any page or database."""

import math
from itertools import product

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adserver.delivery.forecast import name_code
from adserver.insights.clicks.features import SLOTS, VIEW, as_views, click_rates, features
from adserver.insights.clicks.ftrl import ALPHA, BETA, L1, Ftrl
from adserver.insights.clicks.learner import WARM_UP_VIEWS, Learner, LearnerState
from adserver.insights.clicks.model import MOST_OPTIMISM, LearnedModel, Weights
from adserver.insights.clicks.sparse import Sparse


def traffic(rates, count, position_bias=(1.0,), seed=0):
    """Listing n is clicked at `rates[n]`. The higher its number, the lower on the page it tends to be."""
    chance = np.random.default_rng(seed)
    views = np.zeros(count, VIEW)
    views["site"], views["page_topic"], views["relevance"] = name_code("s"), name_code("t"), 0.9
    views["listing"] = listings = chance.integers(len(rates), size=count)
    views["position"] = positions = chance.binomial(len(position_bias) - 1, (listings + 1) / (len(rates) + 1))
    views["clicked"] = chance.random(count) < np.take(rates, listings) * np.take(position_bias, positions)
    return views


def taught(views):
    learner = Learner()
    learner.learn(views)
    return learner


def forecasts(learner, *listings):
    keys, model = np.array(listings), LearnedModel(learner.weights())
    return model.forecasts("s", "t", keys, np.zeros_like(keys), np.full(len(keys), 0.9, np.float32))


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=20))
def test_a_weight_minimises_the_regularised_sum_of_past_losses(gradients):
    """FTRL-Proximal's definition, which the two running sums only abbreviate."""
    model, slot = Ftrl(np.zeros(1), np.zeros(1)), np.array([[0]])
    grid, squares = np.linspace(-8, 8, 16_001), 0.0
    objective = L1 * abs(grid) + BETA / ALPHA * grid**2 / 2
    for gradient in gradients:
        pull = (math.sqrt(squares + gradient**2) - math.sqrt(squares)) / ALPHA
        objective += gradient * grid + pull * (grid - model.weights(slot).item()) ** 2 / 2
        squares += gradient**2
        model.step(slot, np.ones((1, 1)), np.array([gradient]))
    assert model.weights(slot).item() == pytest.approx(grid[objective.argmin()], abs=0.002)


def test_it_leaves_the_guess_alone_until_it_has_seen_enough():
    learner = taught(traffic([0.5], WARM_UP_VIEWS - 1))
    assert learner.record.standing == "warming_up" and learner.weights() is None


@pytest.mark.parametrize("rates", [(0.002, 0.008), (0.01, 0.04), (0.2, 0.5)])
def test_it_learns_each_listings_rate(rates):
    learner = taught(traffic(rates, max(200_000, round(2000 / rates[0]))))
    assert [one.click_rate for one in forecasts(learner, 0, 1)] == pytest.approx(rates, rel=0.2)
    assert learner.record.predicted_clicks == pytest.approx(learner.record.clicks, rel=0.05)


def test_a_listing_is_not_blamed_for_its_position():
    views = traffic([0.02] * 4, 300_000, position_bias=(1, 0.5, 0.25))
    assert views["clicked"][views["listing"] == 3].mean() < 0.01
    learner = taught(views)
    assert [one.click_rate for one in forecasts(learner, 0, 3)] == pytest.approx([0.02, 0.02], rel=0.15)
    assert LearnedModel(learner.weights()).position_effects()[:3] == pytest.approx([1, 0.5, 0.25], rel=0.2)


def test_only_a_little_known_listing_gets_the_benefit_of_the_doubt():
    never_clicked, clicked, new = forecasts(taught(traffic([0, 0.04], 100_000)), 0, 1, 2)
    assert new.optimism == pytest.approx(1 + MOST_OPTIMISM)
    assert clicked.optimism < 1.02 and never_clicked.hoped_click_rate < new.click_rate / 2


def test_it_steps_aside_when_tastes_turn_and_comes_back():
    before = np.tile([0.002, 0.04], 200)
    learner = taught(traffic(before, 400_000))
    standings = [learner.record.standing]
    for seed in range(1, 40):
        learner.learn(traffic(before[::-1], 20_000, seed=seed))
        if learner.record.standing != standings[-1]:
            standings.append(learner.record.standing)
        if learner.record.standing == "stepped_aside":
            one, other = forecasts(learner, 0, 1)
            assert one == other and one.appeal == one.optimism == 1
            assert one.click_rate == pytest.approx(before.mean(), rel=0.2)
    assert standings == ["in_use", "stepped_aside", "in_use"]


def test_a_saved_learner_goes_on_exactly_as_it_would_have():
    learner = taught(traffic([0.01, 0.03], 10_000))
    restored = Learner(msgspec.msgpack.decode(msgspec.msgpack.encode(learner.state()), type=LearnerState))
    for one in (learner, restored):
        one.learn(traffic([0.01, 0.03], 10_000, seed=1))
    assert restored.state() == learner.state()


@settings(max_examples=25)
@given(st.text(), st.text(), st.integers(0, 2**40), st.integers(0, 2**32 - 1), st.floats(0, 1))
def test_a_worker_predicts_what_the_learner_does_at_the_first_position(
    site, topic, key, its_topic, relevance
):
    view = name_code(site), name_code(topic), key, its_topic, 0, relevance
    views = as_views([(*view, number % 9 == 0) for number in range(WARM_UP_VIEWS)])
    learner = taught(views)
    (forecast,) = LearnedModel(Weights(Sparse.of(learner.full.all_weights()), None)).forecasts(
        site, topic, np.array([key]), np.array([its_topic]), np.array([relevance])
    )
    (rate,) = click_rates(views["relevance"][:1], learner.full.scores(*features(views[:1])))
    assert forecast.click_rate == pytest.approx(rate, rel=1e-4)


@pytest.mark.parametrize(("slots", "values"), [([SLOTS], [1]), ([1], [math.nan]), ([1, 2], [1])])
def test_impossible_weights_are_refused(slots, values):
    with pytest.raises(ValueError, match="out of range"):
        Sparse(np.array(slots, "<u4").tobytes(), np.array(values, "<f4").tobytes())


def test_a_remembered_forecast_is_given_only_for_the_same_page_and_candidates():
    views = traffic([0.01, 0.04], 100_000)
    views["site"][::2], views["page_topic"][::3], views["relevance"][::5] = 1, 2, 0.7
    weights = taught(views).weights()
    model, topics = LearnedModel(weights), np.zeros(2, np.int64)
    cases = product("sx", "tx", ([0, 1], [1, 0]), (topics, topics + 1), ([0.9, 0.9], [0.9, 0.8]))
    for site, topic, keys, its_topics, relevances in [*cases] * 2:
        asked = site, topic, np.array(keys), its_topics, np.array(relevances, np.float32)
        assert model.forecasts(*asked) == LearnedModel(weights).forecasts(*asked)
