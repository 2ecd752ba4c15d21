"""The books: an entry for each counted event, their daily sums, and the entries that void them."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, exists, func, insert, literal_column, select

from adserver.delivery.events import Event
from adserver.errors import UserError
from adserver.store.database import Database
from adserver.store.delivery_tables import daily_totals, ledger
from adserver.store.settings import get_setting
from adserver.store.spending import refund
from adserver.store.upserts import add_counts

_VOIDED_AT_ONCE = 500  # clicks wait while a batch is written
_PAUSE_SECONDS = 0.005  # between batches, so that they get their turn


class Totals(msgspec.Struct, frozen=True):
    views: int = 0
    clicks: int = 0
    spend_micros: int = 0
    earnings_micros: int = 0
    share_micros: int = 0  # the operator's


_AMOUNTS = Totals.__struct_fields__
_STANDING = select(ledger).where(
    ledger.c.reverses.is_(None), ~exists().where(ledger.alias().c.reverses == ledger.c.key)
)


def enter_event(connection: Connection, event: Event) -> None:
    """Its price must have been charged in the same transaction."""
    offer, price = event.offer, event.price_micros
    share = price and price * int(get_setting(connection, "operator_share")) // 100
    amounts = Totals(int(event.kind == "view"), int(event.kind == "click"), price, price - share, share)
    entry = {
        "offer_id": offer.id,
        "unix_time": int(event.unix_time),
        "day": event.day,
        "site_id": offer.site_id,
        "campaign_key": offer.campaign_key,
        "listing_key": offer.listing_key,
        "topic": offer.topic,
        "position": offer.position,
        "relevance": offer.relevance_permille / 1000,
        "listing_topic": offer.listing_topic,
    }
    _enter(connection, [entry | msgspec.structs.asdict(amounts)])


def read_totals(connection: Connection, *conditions: ColumnElement[bool]) -> Totals:
    """Net of voids. The conditions are on `daily_totals`."""
    sums = (func.coalesce(func.sum(column), 0) for column in daily_totals.c if not column.primary_key)
    views, clicks, spend, earnings = map(int, connection.execute(select(*sums).where(*conditions)).one())
    return Totals(views, clicks, spend, earnings, spend - earnings)


def void_events(database: Database, site_id: str, first_day: date, last_day: date) -> Totals:
    """Reverses a site's entries and gives the budgets back. Run again, it reverses only what is left."""
    if last_day < first_day:
        raise UserError(f"The last day ({last_day}) is before the first ({first_day})")
    days = select(daily_totals.c.day).distinct().where(daily_totals.c.site_id == site_id)
    with database.reading() as connection:
        busy_days = connection.scalars(days.where(daily_totals.c.day.between(first_day, last_day))).all()
        newest = connection.scalar(select(func.max(ledger.c.key))) or 0
    standing = _STANDING.where(ledger.c.site_id == site_id, ledger.c.key <= newest)
    voided: Counter[str] = Counter()
    for day in busy_days:
        after = 0
        while True:
            batch = standing.where(ledger.c.day == day, ledger.c.key > after).order_by(ledger.c.key)
            with database.writing() as connection:
                entries = [dict(row) for row in connection.execute(batch.limit(_VOIDED_AT_ONCE)).mappings()]
                if not entries:
                    break
                _reverse(connection, day, entries)
            voided.update({name: sum(entry[name] for entry in entries) for name in _AMOUNTS})
            after = entries[-1]["key"]
            time.sleep(_PAUSE_SECONDS)
    return Totals(**voided)


def void_click(connection: Connection, click: Event) -> bool:
    """Whether it had an entry to reverse."""
    is_click = ledger.c.clicks == literal_column("1")  # SQLite's partial index needs the literal
    is_this = ledger.c.offer_id == click.offer.id, ledger.c.unix_time == int(click.unix_time)
    if entry := connection.execute(_STANDING.where(is_click, *is_this)).mappings().first():
        _reverse(connection, entry["day"], [dict(entry)])
    return entry is not None


def _reverse(connection: Connection, day: date, entries: Sequence[Mapping[str, Any]]) -> None:
    """`reverses` is unique, so of two that void the same entry at once, one fails whole."""
    spend: Counter[int] = Counter()
    reversals = []
    for entry in entries:
        spend[entry["campaign_key"]] += entry["spend_micros"]
        reversal = {**entry, **{name: -entry[name] for name in _AMOUNTS}, "unix_time": int(time.time())}
        reversal["reverses"] = reversal.pop("key")
        reversals.append(reversal)
    for campaign_key, micros in sorted(spend.items()):
        refund(connection, campaign_key, day, micros)
    _enter(connection, reversals)


def _enter(connection: Connection, entries: Sequence[Mapping[str, Any]]) -> None:
    connection.execute(insert(ledger), entries)
    sums = ({column.name: entry[column.name] for column in daily_totals.c} for entry in entries)
    add_counts(connection, daily_totals, *sums)
