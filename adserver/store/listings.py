"""Stored listings, as the read store and a click need them."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec
from sqlalchemy import Connection, Executable, func, select

from adserver.inventory.campaign import with_utm
from adserver.inventory.listing import Listing, StoredListing
from adserver.store.tables import advertisers, campaigns, listings

State = Literal["active", "paused", "inactive", "deleted"]
LISTING_COLUMNS = tuple(listings.c[name] for name in Listing.__struct_fields__)
ROWS_AT_ONCE = 500

_ACTIVE = (
    select(listings.c.key, advertisers.c.name, listings.c.campaign_key, listings.c.image, *LISTING_COLUMNS)
    .join_from(listings, advertisers)
    .where(listings.c.state == "active")
)


def stored_listings(connection: Connection, advertiser: str | None = None) -> Iterator[StoredListing]:
    """The active ones in order of key, whether or not their campaign and advertiser may serve now."""
    query = _ACTIVE if advertiser is None else _ACTIVE.where(advertisers.c.name == advertiser)
    return _stream(connection, query.order_by(listings.c.key))


def count_changed(connection: Connection, since: int) -> int:
    """Rows in any state that changed after the revision `since`."""
    return connection.scalar(select(func.count()).where(listings.c.revision > since)) or 0


def changed_listings(connection: Connection, since: int, limit: int | None = None) -> Iterator[StoredListing]:
    """Active ones that changed after the revision `since`, the latest first."""
    newest_first = _ACTIVE.order_by(listings.c.revision.desc(), listings.c.key.desc())
    return _stream(connection, newest_first.where(listings.c.revision > since).limit(limit))


def listings_with_keys(connection: Connection, keys: Sequence[int]) -> Iterator[StoredListing]:
    """The active ones among them."""
    return _stream(connection, _ACTIVE.where(listings.c.key.in_(keys)))


def changed_keys(connection: Connection, since: int) -> list[int]:
    return list(connection.scalars(select(listings.c.key).where(listings.c.revision > since)))


def inactive_keys(connection: Connection, since: int) -> list[int]:
    """Of listings that changed after the revision `since`, and are paused, inactive or deleted."""
    query = select(listings.c.key).where(listings.c.revision > since, listings.c.state != "active")
    return list(connection.scalars(query))


def landing_url(connection: Connection, key: int) -> str | None:
    """In any state: a reader may click an ad long after it was shown."""
    query = select(listings.c.url, campaigns.c.utm).join_from(listings, campaigns)
    row = connection.execute(query.where(listings.c.key == key)).first()
    return with_utm(row.url, msgspec.json.decode(row.utm)) if row else None


def _stream(connection: Connection, query: Executable) -> Iterator[StoredListing]:
    with connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)) as rows:
        for key, advertiser, campaign_key, image, *fields in rows:
            yield StoredListing(key, advertiser, Listing(*fields), campaign_key, image)
