"""A second-price auction on expected revenue a view, among ads that are about equally relevant.

All of it is in whole numbers, so that no rounding can lift a price over a bid.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from operator import attrgetter

import msgspec

from adserver.delivery.forecast import Forecast
from adserver.inventory.campaign import Campaign

RELEVANCE_BAND = 0.02  # the most relevance that a bid can make up for
_MILLION = 1_000_000


class Bid(msgspec.Struct, frozen=True):
    """Prices are in micros, for one click or for one view."""

    row: int
    forecast: Forecast
    campaign: Campaign
    least_price: int  # that clears the floor
    most_price: int
    rate: int  # billed events in a million views
    revenue: int  # from a million views at the most price

    @property
    def clears_floor(self) -> bool:
        return self.least_price <= self.most_price


def full_bid(campaign: Campaign) -> int:
    """In whole micros, for one click or for one view."""
    return campaign.settings.bid_micros // (1000 if campaign.settings.pricing == "cpm" else 1)


def make_bid(
    row: int, forecast: Forecast, campaign: Campaign, floor_cpm_micros: int, budget_left: int
) -> Bid:
    """A campaign bids no more than it has left, or it would win views that it can't pay for."""
    rate = expected = _MILLION
    if campaign.settings.pricing == "cpc":
        # Optimism helps against other bids, but not over the site's floor.
        rate = round(forecast.hoped_click_rate * _MILLION) or 1
        expected = round(forecast.click_rate * _MILLION) or 1
    most = min(full_bid(campaign), budget_left)
    least = -(-floor_cpm_micros * 1000 // expected) or 1
    return Bid(row, forecast, campaign, least, most, rate, most * rate)


def auction(bids: Iterable[Bid], may_show: Callable[[int], bool]) -> Iterator[tuple[Bid, int]]:
    """Each position's winner and price, from bids that come in falling order of reach.

    It reads no further into `bids` than it must, and asks `may_show` only about rows that would win or bear
    on a price. The answer may change between positions.
    """
    won: set[int] = set()
    bids = filter(attrgetter("clears_floor"), bids)
    while True:
        bids, ahead = tee(bids)
        if not (ranked := _ranked_band((bid for bid in ahead if bid.row not in won), may_show)):
            return
        winner = next(bid for bid in ranked if may_show(bid.row))
        others = (bid for bid in ranked if bid.campaign.advertiser_key != winner.campaign.advertiser_key)
        to_beat = next((bid.revenue for bid in others if may_show(bid.row)), 0)
        won.add(winner.row)
        yield winner, min(winner.most_price, max(winner.least_price, to_beat // winner.rate + 1))


def _ranked_band(bids: Iterator[Bid], may_show: Callable[[int], bool]) -> list[Bid]:
    """Those whose reach is near the highest bar, by revenue. Of two that tie, the first stays ahead."""
    band, bar = [], -1.0
    for bid in bids:
        if bid.forecast.reach < bar - RELEVANCE_BAND:
            break
        if bid.forecast.bar > bar:
            if not may_show(bid.row):
                continue
            bar = bid.forecast.bar
        band.append(bid)
    return sorted(band, key=attrgetter("revenue"), reverse=True)
