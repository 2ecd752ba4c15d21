"""Decides which of a match's candidates serve."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from adserver.delivery.auction import Bid, auction
from adserver.delivery.eligibility import campaign_obstacles
from adserver.delivery.forecast import Forecast, listing_topic
from adserver.delivery.visit import Visit
from adserver.inventory.campaign import Campaign, Pricing
from adserver.inventory.listing import StoredListing
from adserver.matching.language import ENGLISH, WORD_MATCHED

EMPTY_REASONS = {
    "empty_page": "The page has no words to match on.",
    "sensitive_page": "The page is about a sensitive subject, such as death, war or crime.",
    "unsupported_language": "The page is in a language that can't be matched.",
    "no_listings": "No listings have been imported.",
    "no_relevant_ad": "No listing is relevant enough, and no ad is better than a wrong one.",
    "no_eligible_ad": "Each relevant listing is already on the page, or may not serve here and now.",
    "blocked_by_site": "The site blocks each relevant listing, or has not opted in to its kind.",
    "site_not_approved": "Until the operator approves the site, it shows only house and test ads.",
}


_WIDER_SEARCHES = 4
_Candidate = tuple[int, Forecast, Campaign]  # a row, its forecast and its campaign


class Winner(NamedTuple):
    row: int
    forecast: Forecast
    stored: StoredListing
    pricing: Pricing
    price_micros: int  # of one click, or of one view
    listing_topic: int

    @property
    def relevance(self) -> float:
        return self.forecast.relevance


def winners(visit: Visit) -> Iterator[Winner]:
    """A page's ads in order, paid before house: each relevant and eligible, and none like an earlier one."""
    corpus, titles = visit.matcher.corpus, set[int]()

    def may_show(row: int) -> bool:
        return not titles or corpus.title_hash(row) not in titles

    def win(row: int, forecast: Forecast, campaign: Campaign, price_micros: int) -> Winner:
        titles.add(corpus.title_hash(row))
        topic = listing_topic(corpus, row)
        return Winner(row, forecast, corpus.listing(row), campaign.settings.pricing, price_micros, topic)

    house: list[_Candidate] = []
    for candidates in _searches(visit):
        for bid, price_micros in auction(_bids(candidates, visit, house), may_show):
            yield win(bid.row, bid.forecast, bid.campaign, price_micros)
    for row, forecast, campaign in sorted(house, key=lambda ad: ad[1].hoped_click_rate, reverse=True):
        if may_show(row):
            yield win(row, forecast, campaign, 0)


def _bids(candidates: Iterable[_Candidate], visit: Visit, house: list[_Candidate]) -> Iterator[Bid]:
    """House ads don't bid, and are set aside in `house`."""
    for row, forecast, campaign in candidates:
        if campaign.settings.pricing == "house":
            house.append((row, forecast, campaign))
        else:
            yield visit.bid(campaign, forecast, row)


def _searches(visit: Visit) -> Iterator[Iterator[_Candidate]]:
    """The relevant, eligible candidates of each search, by reach. Use one up before asking for the next.

    If ads that can't serve, or house ads, take most places, it searches again without them.
    """
    matcher, match, campaigns = visit.matcher, visit.match, visit.catalog.campaigns
    allowed: dict[int, bool] = {}

    def eligible(rows: list[int], forecasts: list[Forecast], keys: list[int]) -> Iterator[_Candidate]:
        ads = list(zip(rows, forecasts, keys, strict=False))
        # A campaign clears the floor if any of its ads does. House ads have no floor.
        by_rate = sorted(ads, key=lambda ad: ad[1].click_rate) if visit.catalog.has_paid_campaigns else []
        most_clicked = {key: forecast for _, forecast, key in by_rate}
        for row, forecast, key in sorted(ads, key=lambda ad: ad[1].reach, reverse=True):
            if key not in allowed:
                allowed[key] = not any(campaign_obstacles(key, visit, most_clicked.get(key, forecast)))
            if allowed[key]:
                yield row, forecast, campaigns[key]

    for _ in range(1 + _WIDER_SEARCHES):
        rows, relevances = match.rows, match.relevance
        if np.count_nonzero(hidden := matcher.corpus.hidden(rows, visit.policy.screen)):
            rows, relevances = rows[~hidden], relevances[~hidden]
        relevant = int(np.count_nonzero(relevances >= matcher.settings.min_relevance))
        keys = matcher.corpus.campaigns.take(rows).tolist()
        # The click model sees only what has passed the threshold, so it can lift nothing over it.
        yield eligible(
            rows[:relevant].tolist(), visit.forecasts(rows[:relevant], relevances[:relevant]), keys
        )
        refused = {key for key, may_serve in allowed.items() if not may_serve}
        house = set()
        if visit.shows_paid_ads and visit.catalog.has_paid_campaigns:
            house = {key for key in allowed.keys() - refused if campaigns[key].settings.pricing == "house"}
        taken = sum(map(refused.__contains__, keys)) + sum(map(house.__contains__, keys[:relevant]))
        if taken + len(hidden) - len(rows) < matcher.settings.candidates / 2:
            return
        # A few house ads among blocked listings crowd nothing out, and more of them may be needed.
        without = refused | house if taken >= matcher.settings.candidates / 2 else refused
        match = matcher.match(visit.summary, frozenset(without), visit.policy.screen)


def empty_reason(visit: Visit) -> str:
    """A key of `EMPTY_REASONS`."""
    match, matcher = visit.match, visit.matcher
    if not match.language:
        return "empty_page"
    if match.language != ENGLISH and match.language not in WORD_MATCHED:
        return "unsupported_language"
    if match.unsafe:
        return "sensitive_page"
    if len(relevant := match.rows[match.relevance >= matcher.settings.min_relevance]):
        if visit.policy.refuses_all(relevant, matcher.corpus, visit.catalog.campaigns):
            return "blocked_by_site"
        return "no_eligible_ad" if visit.shows_paid_ads else "site_not_approved"
    return "no_relevant_ad" if len(matcher.corpus) else "no_listings"
