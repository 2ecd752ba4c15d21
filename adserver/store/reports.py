"""Sums over the daily tables, limited to what one party may see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Subquery,
    Table,
    exists,
    func,
    select,
    union_all,
)

from adserver.account import Account, Role
from adserver.errors import UserError
from adserver.store.account_tables import accounts
from adserver.store.delivery_tables import daily_empty_slots, daily_refusals, daily_requests, daily_totals
from adserver.store.keys import has_key
from adserver.store.listings import ROWS_AT_ONCE
from adserver.store.publisher_tables import tenures
from adserver.store.rollup_tables import ROLLUPS
from adserver.store.rollups import rolled_up_until, summed
from adserver.store.tables import advertisers, campaigns, listings, sites
from adserver.store.tenures import during_tenure
from adserver.store.traffic import read_refusals

Grouping = Literal["day", "campaign", "listing", "site", "topic"]
GROUP_COLUMNS: dict[Grouping, str] = {
    "day": "day",
    "campaign": "campaign_key",
    "listing": "listing_key",
    "site": "site_id",
    "topic": "topic",
}


@dataclass(frozen=True, slots=True)
class Period:
    first_day: date = date.min
    last_day: date = date.max

    def __post_init__(self) -> None:
        if self.last_day < self.first_day:
            raise UserError(f"The last day ({self.last_day}) is before the first ({self.first_day})")


@dataclass(frozen=True, slots=True)
class Scope:
    """Whose figures; with neither party, the operator's. A site or a campaign only narrows them."""

    advertiser_key: int | None = None
    publisher_key: int | None = None  # of an account
    site_id: str | None = None
    campaign_key: int | None = None

    @classmethod
    def of(cls, account: Account) -> "Scope":
        return cls(account.advertiser_key, account.key if account.role == "publisher" else None)

    @property
    def side(self) -> Role:
        if self.advertiser_key is not None:
            return "advertiser"
        return "operator" if self.publisher_key is None else "publisher"

    @property
    def has_requests(self) -> bool:
        """A request belongs to a site, and to no campaign."""
        return self.advertiser_key is None and self.campaign_key is None

    @property
    def columns(self) -> set[str]:
        """Those that `conditions` reads, beside the day."""
        parties = {
            "campaign_key": (self.advertiser_key, self.campaign_key),
            "site_id": (self.publisher_key, self.site_id),
        }
        return {name for name, given in parties.items() if given != (None, None)}

    def conditions(self, daily: Table, period: Period) -> list[ColumnElement[bool]]:
        found: list[ColumnElement[bool]] = [daily.c.day.between(period.first_day, period.last_day)]
        if self.advertiser_key is not None:
            own = select(campaigns.c.key).where(campaigns.c.advertiser_key == self.advertiser_key)
            found.append(daily.c.campaign_key.in_(own.correlate(None)))
        if self.publisher_key is not None:
            owned = tenures.c.account_key == self.publisher_key
            # The first of these only lets the database use its index.
            found.append(daily.c.site_id.in_(select(tenures.c.site_id).where(owned).correlate(None)))
            found.append(exists().where(owned, during_tenure(daily)).correlate(daily))
        if self.site_id is not None:
            found.append(daily.c.site_id == self.site_id)
        if self.campaign_key is not None:
            named = select(campaigns.c.key).where(has_key(campaigns, self.campaign_key))
            found.append(daily.c.campaign_key.in_(named.correlate(None)))
        return found


def event_sums(
    connection: Connection, scope: Scope, period: Period, by: Grouping | None, limit: int | None = None
) -> dict[Any, dict[str, int]]:
    """Views, clicks and money for each group, the most viewed first."""
    return _by_group(connection, daily_totals, scope, period, by, limit)


def request_sums(
    connection: Connection, scope: Scope, period: Period, by: Grouping | None
) -> dict[Any, dict[str, int]]:
    return _by_group(connection, daily_requests, scope, period, by)


def empty_slots(connection: Connection, scope: Scope, period: Period) -> dict[str, int]:
    """By reason, the commonest first."""
    sums = _sums(connection, daily_empty_slots, scope, period, "reason")
    query = select(sums).order_by(sums.c.slots.desc(), sums.c.reason)
    return {name: int(count) for name, count in connection.execute(query)}


def empty_slots_by_topic(connection: Connection, period: Period, reasons: Sequence[str]) -> dict[str, int]:
    """On all sites."""
    sums = _sums(connection, daily_empty_slots, Scope(), period, "topic", "reason")
    query = select(sums.c.topic, func.sum(sums.c.slots)).where(sums.c.reason.in_(reasons))
    return {topic: int(count) for topic, count in connection.execute(query.group_by(sums.c.topic))}


def refusals(connection: Connection, scope: Scope, period: Period) -> dict[str, int]:
    return read_refusals(connection, *scope.conditions(daily_refusals, period))


def shown_listing_keys(scope: Scope) -> Select[int]:
    return select(daily_totals.c.listing_key).where(*scope.conditions(daily_totals, Period()))


def describe_listings(connection: Connection, keys: Sequence[int]) -> Iterator[Row[*tuple[Any, ...]]]:
    columns = (
        listings.c.key,
        listings.c.title,
        listings.c.description,
        listings.c.url,
        listings.c.advertiser_key,
    )
    query = select(*columns, advertisers.c.name.label("advertiser")).join_from(listings, advertisers)
    for start in range(0, len(keys), ROWS_AT_ONCE):
        yield from connection.execute(query.where(listings.c.key.in_(keys[start : start + ROWS_AT_ONCE])))


def campaign_names(connection: Connection) -> dict[int, tuple[str, str]]:
    """Its advertiser's and its own. Deleted campaigns are among them."""
    query = select(campaigns.c.key, advertisers.c.name, campaigns.c.name).join_from(campaigns, advertisers)
    return {key: (advertiser, name) for key, advertiser, name in connection.execute(query)}


def site_domains(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(select(sites.c.id, sites.c.domain)).all())


def spend_by_campaign(
    connection: Connection, scope: Scope, period: Period
) -> Sequence[Row[*tuple[Any, ...]]]:
    sums = _sums(connection, daily_totals, scope, period, "campaign_key")
    query = _with_amount(sums, "spend_micros", advertisers.c.name, campaigns.c.name, campaigns.c.key)
    joined = sums.join(campaigns, campaigns.c.key == sums.c.campaign_key).join(advertisers)
    return connection.execute(query.select_from(joined)).all()


def earnings_by_site(connection: Connection, scope: Scope, period: Period) -> Sequence[Row[*tuple[Any, ...]]]:
    """A site that changed hands has a row for each owner. Days without one have no email address."""
    sums = _sums(connection, daily_totals, scope, period, "day", "site_id")
    query = _with_amount(sums, "earnings_micros", accounts.c.email, sites.c.domain, sites.c.id)
    joined = sums.join(sites, sites.c.id == sums.c.site_id).outerjoin(tenures, during_tenure(sums))
    return connection.execute(query.select_from(joined.outerjoin(accounts))).all()


def _with_amount(sums: Subquery, amount: str, *groups: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    amounts = (func.sum(sums.c[name]) for name in ("views", "clicks", amount))
    return select(*groups, *amounts).group_by(*groups).order_by(*groups)


def _sums(connection: Connection, daily: Table, scope: Scope, period: Period, *keys: str) -> Subquery:
    """A row for each value of `keys`. Past days come from a rollup, if one has all the columns needed."""
    needed = {*keys, *scope.columns}
    rollup = next((one for one in ROLLUPS[daily] if needed <= set(one.c.keys())), None)
    if rollup is None or (until := rolled_up_until(connection)) <= period.first_day:
        return summed(daily, *keys).where(*scope.conditions(daily, period)).subquery()
    parts = [(rollup, Period(period.first_day, min(period.last_day, until - timedelta(1))))]
    if until <= period.last_day:
        parts.append((daily, Period(until, period.last_day)))
    both = union_all(*(summed(one, *keys).where(*scope.conditions(one, days)) for one, days in parts))
    return summed(both.subquery(), *keys).subquery()


def _by_group(
    connection: Connection,
    daily: Table,
    scope: Scope,
    period: Period,
    by: Grouping | None,
    limit: int | None = None,
) -> dict[Any, dict[str, int]]:
    keys = [GROUP_COLUMNS[by]] if by else []
    sums = _sums(connection, daily, scope, period, *keys)
    most_viewed = [sums.c.views.desc()] if "views" in sums.c else []
    query = select(sums).order_by(*most_viewed, *(sums.c[key] for key in keys)).limit(limit)
    names = sums.c.keys()[len(keys) :]
    # PostgreSQL sums to a decimal.
    return {
        row[0] if by else None: dict(zip(names, map(int, row[len(keys) :]), strict=True))
        for row in connection.execute(query)
    }
