"""Sums of past days, for reports. They start empty, and the background runner fills them."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_EVENTS = ("views", "clicks", "spend_micros", "earnings_micros")
_REQUESTS = ("requests", "slots", "filled_slots")


def _create(table: str, keys: tuple[str, ...], counts: tuple[str, ...]) -> None:
    op.create_table(
        table,
        sa.Column("day", sa.Date, nullable=False),
        *(sa.Column(key, sa.Integer if key.endswith("_key") else sa.Text, nullable=False) for key in keys),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in counts),
        sa.PrimaryKeyConstraint("day", *keys, name=f"pk_{table}"),
    )
    op.create_index(f"ix_{table}_{keys[0]}", table, [keys[0], "day"])


def upgrade() -> None:
    _create("daily_totals_by_site", ("site_id",), _EVENTS)
    _create("daily_totals_by_campaign", ("campaign_key",), _EVENTS)
    _create("daily_totals_by_topic", ("topic",), _EVENTS)
    _create("daily_totals_by_listing", ("campaign_key", "listing_key"), _EVENTS)
    _create("daily_requests_by_site", ("site_id",), _REQUESTS)
    _create("daily_requests_by_topic", ("topic",), _REQUESTS)
    _create("daily_empty_slots_by_site", ("site_id", "reason"), ("slots",))
    _create("daily_empty_slots_by_topic", ("topic", "reason"), ("slots",))
