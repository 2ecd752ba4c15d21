"""An installation with a made-up month behind it, kept until the day ends."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, func, insert, literal, select

from adserver.home import Home
from adserver.insights.clicks.training import learn_from_ledger
from adserver.installation import Installation
from adserver.inventory.campaign import CampaignSettings
from adserver.inventory.feed import read_feed
from adserver.inventory.listing import Listing
from adserver.store.accounts import add_account
from adserver.store.campaigns import all_campaigns, save_campaign
from adserver.store.delivery_tables import daily_empty_slots, daily_requests, daily_totals, ledger
from adserver.store.merging import merge_listings
from adserver.store.rollups import roll_up
from adserver.store.tables import listings
from adserver.store.tenures import save_owner
from benchmarks.reference import HOME, LISTINGS

DAYS = 30
LARGEST_ADVERTISER = "Advertiser 0"
_PRICE_MICROS, _SHARE_MICROS = 500_000, 150_000
_CLICK_SHARE = 0.01
_SITES_A_PUBLISHER = 5
_TOPICS_A_LISTING = 3


@dataclass(frozen=True, slots=True)
class Size:
    name: str
    listings: int
    parties: int  # advertisers, and as many sites
    events: int


SIZES = {one.name: one for one in (Size("small", 1000, 10, 10_000), Size("large", 100_000, 200, 10_000_000))}


def real_listings(count: int) -> list[Listing]:
    """The reference set's, under new ids when they run out. So the transformer has seen them all."""
    known = read_feed(LISTINGS).listings
    return [replace(known[number % len(known)], id=str(number)) for number in range(count)]


def home_with_history(size: Size) -> Home:
    """The largest advertiser has half of the listings. Sites and listings are popular by Zipf's law."""
    home = Home(HOME).annex(f"history-{size.name}")
    if not (finished := home.folder / f"finished-{date.today()}").exists():
        shutil.rmtree(home.folder, ignore_errors=True)
        with Installation(home) as installation:
            sites = [installation.add_site(f"site{number}.example").id for number in range(size.parties)]
            topics = list(installation.taxonomy().position)
            with installation.database.writing() as connection:
                _add_parties(connection, size, sites)
            for days_ago in reversed(range(DAYS)):
                with installation.database.writing() as connection:
                    _add_day(connection, days_ago, size.events // DAYS, sites, topics)
            while learn_from_ledger(installation.database, time.time()):  # or it would share the cores later
                pass
            while roll_up(installation.database, time.time()):
                pass
            installation.publish(pending=0)
        finished.touch()
    return home


def _add_parties(connection: Connection, size: Size, sites: list[str]) -> None:
    stock = real_listings(size.listings)
    merge_listings(connection, LARGEST_ADVERTISER, stock[::2])
    for number in range(1, size.parties):
        merge_listings(connection, f"Advertiser {number}", stock[1::2][number - 1 :: size.parties - 1])
    for campaign in all_campaigns(connection):
        paid = CampaignSettings("Paid", "cpc", _PRICE_MICROS)
        save_campaign(connection, campaign.advertiser_key, paid, campaign.key)
    add_account(connection, "operator@example.com", "operator", None)
    add_account(connection, "advertiser@example.com", "advertiser", 1)
    publisher = add_account(connection, "publisher@example.com", "publisher", None)
    for site in sites[:_SITES_A_PUBLISHER]:
        save_owner(connection, site, publisher.key, date.today())


def _add_day(connection: Connection, days_ago: int, count: int, sites: list[str], topics: list[str]) -> None:
    """Straight into the tables: ten million events would take hours through the billing code."""
    chance, day = np.random.default_rng(days_ago), date.today() - timedelta(days_ago)
    stock = np.array(connection.execute(select(listings.c.key, listings.c.campaign_key)).all())
    keys, campaigns = np.random.default_rng(0).permutation(stock)[_zipf(chance, len(stock), count)].T
    clicks = (chance.random(count) < _CLICK_SHARE).astype(int)
    offer_ids = days_ago * count + np.arange(count) - clicks  # a click follows its view
    columns = {
        "offer_id": offer_ids,
        "unix_time": np.full(count, int(time.time()) - 86_400 * days_ago - 3600),
        "day": np.full(count, day.isoformat()),
        "site_id": np.array(sites)[_zipf(chance, len(sites), count)],
        "campaign_key": campaigns,
        "listing_key": keys,
        "topic": np.array(topics)[(keys + chance.integers(_TOPICS_A_LISTING, size=count)) % len(topics)],
        "position": chance.integers(3, size=count),
        "relevance": np.full(count, 0.9),
        "views": 1 - clicks,
        "clicks": clicks,
        "spend_micros": clicks * _PRICE_MICROS,
        "earnings_micros": clicks * (_PRICE_MICROS - _SHARE_MICROS),
        "share_micros": clicks * _SHARE_MICROS,
    }
    before = connection.scalar(select(func.max(ledger.c.key))) or 0
    statement = f"INSERT INTO ledger ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    connection.exec_driver_sql(statement, list(zip(*(one.tolist() for one in columns.values()), strict=True)))
    views = func.sum(ledger.c.views)
    amounts = [func.sum(ledger.c[column.name]) for column in daily_totals.c if not column.primary_key]
    _sum_into(connection, daily_totals, before, amounts)
    _sum_into(connection, daily_requests, before, [views * 2, views * 2, views])
    _sum_into(connection, daily_empty_slots, before, [literal("no_relevant_ad"), views])


def _sum_into(connection: Connection, daily: Table, after_key: int, rest: Sequence[Any]) -> None:
    """In order of first event, which is how a server leaves the rows."""
    groups = [ledger.c[column.name] for column in daily.primary_key if column.name in ledger.c]
    query = select(*groups, *rest).where(ledger.c.key > after_key).group_by(*groups)
    connection.execute(insert(daily).from_select(list(daily.c), query.order_by(func.min(ledger.c.key))))


def _zipf(chance: np.random.Generator, ranks: int, count: int) -> NDArray[np.int64]:
    weights = 1 / np.arange(1, ranks + 1)
    return chance.choice(ranks, count, p=weights / weights.sum())
