"""The daily tables' past days, summed over all of their keys but one or two. Derived, and only for speed."""

from sqlalchemy import Column, Index, Table

from adserver.store.delivery_tables import daily_empty_slots, daily_requests, daily_totals
from adserver.store.tables import metadata


def _rollup(daily: Table, by: str, *keys: str) -> Table:
    kept = (column for column in daily.c if column.name in ("day", *keys) or not column.primary_key)
    columns = (
        Column(one.name, one.type, primary_key=one.primary_key, nullable=False, autoincrement=False)
        for one in kept
    )
    return Table(f"{daily.name}_by_{by}", metadata, *columns, Index(None, keys[0], "day"))


# The first that has a query's columns answers it.
ROLLUPS: dict[Table, tuple[Table, ...]] = {
    daily_totals: (
        _rollup(daily_totals, "site", "site_id"),
        _rollup(daily_totals, "campaign", "campaign_key"),
        _rollup(daily_totals, "topic", "topic"),
        _rollup(daily_totals, "listing", "campaign_key", "listing_key"),
    ),
    daily_requests: (_rollup(daily_requests, "site", "site_id"), _rollup(daily_requests, "topic", "topic")),
    daily_empty_slots: (
        _rollup(daily_empty_slots, "site", "site_id", "reason"),
        _rollup(daily_empty_slots, "topic", "topic", "reason"),
    ),
}
