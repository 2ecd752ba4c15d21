"""The learned weights, as a worker applies them to a page's candidates."""

from functools import lru_cache, partial

import msgspec
import numpy as np

from adserver.delivery.forecast import Codes, Forecast, name_code
from adserver.insights.clicks import features
from adserver.insights.clicks.features import Numbers
from adserver.insights.clicks.sparse import Sparse

MOST_OPTIMISM = 0.3  # the share that is added to the click rate of a listing never shown
_REMEMBERED_PAGES = 2048  # at most 3 KB each


class Weights(msgspec.Struct, frozen=True):
    weights: Sparse
    expected_clicks: Sparse | None  # of each listing's views so far; None if nothing is to be explored


class LearnedModel:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights.weights.dense()
        expected_clicks = weights.expected_clicks.dense() if weights.expected_clicks else None
        # Not a method: a cycle through `self` would keep each minute's weights until a full collection.
        self._columns = lru_cache(_REMEMBERED_PAGES)(partial(_columns, self._weights, expected_clicks))

    def forecasts(
        self, site_id: str, page_topic: str, listing_keys: Codes, listing_topics: Codes, relevances: Numbers
    ) -> list[Forecast]:
        candidates = (
            listing_keys.tobytes(),
            listing_topics.tobytes(),
            np.asarray(relevances, np.float32).tobytes(),
        )
        return list(map(Forecast, *self._columns(site_id, page_topic, *candidates).tolist()))

    def position_effects(self) -> Numbers:
        """Each position's odds of a click, over the first's."""
        return np.exp(self._weights[features.FIRST_POSITION :][: features.POSITIONS])


def _columns(
    weights: Numbers,
    expected_clicks: Numbers | None,
    site_id: str,
    page_topic: str,
    keys: bytes,
    topics: bytes,
    packed_relevances: bytes,
) -> Numbers:
    """A row for each field of `Forecast`. The candidates come as bytes, which a cache can take as its key."""
    relevances = np.frombuffer(packed_relevances, np.float32)
    listings = features.listing_slots(np.frombuffer(keys, np.int64))
    pairs = features.topic_pair_slots(name_code(page_topic), np.frombuffer(topics, np.int64))
    own = weights[listings] + weights[pairs]
    shared = weights[features.BIAS] + weights[features.site_slot(name_code(site_id))]
    scores = own + shared + weights[features.RELEVANCE] * features.relevance_value(relevances)
    columns = [relevances, features.click_rates(relevances, scores), np.exp(own)]
    if expected_clicks is not None:
        columns.append(1 + MOST_OPTIMISM / np.sqrt(1 + expected_clicks[listings]))
    return np.array(columns)
