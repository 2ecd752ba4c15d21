"""Made-up readers click on the ads that the real auction picks, and the real learner learns from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import msgspec
import numpy as np

from adserver.delivery.catalog import Catalog
from adserver.delivery.forecast import name_code
from adserver.delivery.selection import winners
from adserver.delivery.visit import Visit
from adserver.errors import UserError
from adserver.insights.clicks.features import SLOTS, VIEW, Numbers, Views
from adserver.insights.clicks.learner import Learner
from adserver.insights.clicks.model import LearnedModel
from adserver.matching.matcher import Matcher
from summarizer import Summary

# The readers. These were fixed before the first run; don't move them to flatter the model.
CLICK_RATE_BY_GRADE = (0.002, 0.01, 0.02)  # an unjudged ad has grade 0
POSITION_BIAS = (1.0, 0.7, 0.5)
APPEAL_SPREAD = 0.5  # the standard deviation of its logarithm; its mean is 1
ROUNDS = 100

Grades = Mapping[str, int]  # by listing id


class Outcome(msgspec.Struct, frozen=True):
    seed: int
    relevance_clicks: int
    model_clicks: int
    predicted_clicks: float  # by what the auction was using when each ad was served
    weights: int
    seen_features: int
    nonzero_weights: int
    rounds_in_use: int


@dataclass(frozen=True)
class _Showing:
    """A row for each page, a column for each position."""

    views: Views
    filled: Numbers
    true_rates: Numbers
    predicted_rates: Numbers


class Simulation:
    def __init__(self, pages: Sequence[tuple[Summary, Grades]], matcher: Matcher, catalog: Catalog) -> None:
        self._pages, self._matcher, self._catalog = pages, matcher, catalog

    def run(
        self, seed: int, page_views: int, learner: Learner | None = None
    ) -> tuple[Outcome, LearnedModel | None]:
        """Both sides get the same pages and the same luck. The model is returned as it ends."""
        chance = np.random.default_rng(seed)
        appeal = chance.lognormal(-(APPEAL_SPREAD**2) / 2, APPEAL_SPREAD, len(self._matcher.corpus.campaigns))
        by_relevance = self._show(None, appeal)
        learner, model, unsettled = learner or Learner(), None, np.empty(0, VIEW)
        relevance_clicks, model_clicks, predicted, rounds_in_use = 0, 0, 0.0, 0
        for pages in np.array_split(chance.integers(len(self._pages), size=page_views), ROUNDS):
            # Within a round nothing changes, so one auction a page stands for all of its views.
            showing, luck = self._show(model, appeal), chance.random((len(pages), len(POSITION_BIAS)))
            views = showing.views[pages]
            views["clicked"] = luck < showing.true_rates[pages]
            relevance_clicks += int((luck < by_relevance.true_rates[pages]).sum())
            model_clicks += int(views["clicked"].sum())
            predicted += float(showing.predicted_rates[pages].sum())
            rounds_in_use += learner.record.standing == "in_use"
            learner.learn(unsettled)  # a round late, as the server waits for late clicks
            unsettled = views[showing.filled[pages] > 0]
            model = LearnedModel(weights) if (weights := learner.weights()) else None
        counts = SLOTS, *learner.weight_counts()
        return Outcome(seed, relevance_clicks, model_clicks, predicted, *counts, rounds_in_use), model

    def _show(self, model: LearnedModel | None, appeal: Numbers) -> _Showing:
        catalog, shape = replace(self._catalog, click_model=model), (len(self._pages), len(POSITION_BIAS))
        showing = _Showing(np.zeros(shape, VIEW), np.zeros(shape), np.zeros(shape), np.zeros(shape))
        effects = model.position_effects() if model else np.ones(len(POSITION_BIAS))
        for page, (summary, grades) in enumerate(self._pages):
            visit = Visit(summary, self._matcher, catalog)
            context = name_code(visit.site_id), name_code(visit.top_topic)
            for position, winner in enumerate(islice(winners(visit), len(POSITION_BIAS))):
                place, stored, rate = (page, position), winner.stored, winner.forecast.click_rate
                grade = int(np.clip(grades.get(stored.listing.id, 0), 0, len(CLICK_RATE_BY_GRADE) - 1))
                view = *context, stored.key, winner.listing_topic, position, winner.relevance, False
                showing.views[place], showing.filled[place] = view, 1
                showing.true_rates[place] = (
                    CLICK_RATE_BY_GRADE[grade] * POSITION_BIAS[position] * appeal[winner.row]
                )
                odds = rate / (1 - rate) * effects[position]
                showing.predicted_rates[place] = odds / (1 + odds)
        return showing


def overall(runs: list[Outcome]) -> dict[str, float]:
    def total(field: str) -> float:
        amount: float = sum(getattr(run, field) for run in runs)
        return amount

    plain, learned, nonzero = total("relevance_clicks"), total("model_clicks"), total("nonzero_weights")
    if not (plain and learned):
        raise UserError("No ad was clicked: the pages get too few ads, or there are too few page views")
    return {
        "relevance_clicks": plain,
        "model_clicks": learned,
        "gain": learned / plain - 1,
        "predicted_over_actual": total("predicted_clicks") / learned,
        "zero_share": 1 - nonzero / total("weights"),
        "zero_share_of_seen": 1 - nonzero / max(1, total("seen_features")),
    }
