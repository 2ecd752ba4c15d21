"""How an advertiser's campaigns stand, in a word or two."""

from datetime import datetime
from typing import NamedTuple

from adserver.advertising.campaigns import list_campaigns
from adserver.advertising.listings import count_listings
from adserver.delivery.auction import full_bid, make_bid
from adserver.delivery.catalog import Catalog
from adserver.delivery.forecast import Forecast
from adserver.inventory.campaign import Advertiser, Campaign
from adserver.web.backend import backend

LIVE = "Live"


class Standing(NamedTuple):
    campaign: Campaign
    listings: int
    active_listings: int
    status: str
    tone: str


def standings(advertiser: Advertiser) -> list[Standing]:
    database, catalog = backend().database, backend().catalog()
    counts, found = count_listings(database, advertiser.key), []
    for campaign in list_campaigns(database, advertiser.key):
        states = counts.get(campaign.key, {})
        active = states.get("active", 0)
        status = _status(campaign, advertiser.approved, active, catalog)
        found.append(Standing(campaign, sum(states.values()), active, *status))
    return found


def _status(campaign: Campaign, approved: bool, active_listings: int, catalog: Catalog) -> tuple[str, str]:
    settings, today = campaign.settings, catalog.today()
    if settings.paused:
        return "Paused", ""
    if settings.ends and settings.ends < today:
        return "Ended", ""
    if not active_listings:
        return "No active listings", "warn"
    if not approved:
        return "Awaits approval", "warn"
    if settings.starts and settings.starts > today:
        return f"Starts {settings.starts}", ""
    if settings.pricing != "house":
        cheapest = _cheapest_price(campaign, catalog)
        if catalog.spending.left_in_all(campaign) < cheapest:
            return "Budget spent", "warn"
        if catalog.spending.left_today(campaign, datetime.now(catalog.time_zone)) < cheapest:
            return "Spent for today", "warn"
    return LIVE, "good"


def _cheapest_price(campaign: Campaign, catalog: Catalog) -> int:
    """A budget is seldom spent to the micro: a campaign stops when the rest can't pay any site's floor."""
    floor = min((site.floor_cpm_micros for site in catalog.sites.values() if site.approved), default=0)
    bid = make_bid(0, Forecast.guess(1), campaign, floor, full_bid(campaign))
    return min(bid.least_price, bid.most_price)
