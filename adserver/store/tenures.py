"""Who owns each site, and who did on each day."""

from datetime import date

from sqlalchemy import ColumnElement, Connection, FromClause, and_, delete, insert, select, update

from adserver.store.publisher_tables import tenures

_PRESENT = tenures.c.until == date.max


def owner_keys(connection: Connection) -> dict[str, int]:
    """By site id. A site that the operator added has none."""
    query = select(tenures.c.site_id, tenures.c.account_key).where(_PRESENT)
    return dict(connection.execute(query).all())


def owner_key(connection: Connection, site_id: str) -> int | None:
    query = select(tenures.c.account_key).where(_PRESENT, tenures.c.site_id == site_id)
    key: int | None = connection.scalar(query)
    return key


def save_owner(connection: Connection, site_id: str, account_key: int | None, today: date) -> None:
    """A site's first owner gets its past too. A later one starts today."""
    of_site = tenures.c.site_id == site_id
    starts = connection.scalars(select(tenures.c.since).where(of_site)).all()
    since = max(today, *starts) if starts else date.min  # a new time zone can turn the day back
    connection.execute(delete(tenures).where(of_site, _PRESENT, tenures.c.since == since))
    connection.execute(update(tenures).where(of_site, _PRESENT).values(until=since))
    if account_key is not None:
        tenure = {"site_id": site_id, "since": since, "until": date.max, "account_key": account_key}
        connection.execute(insert(tenures).values(tenure))


def during_tenure(daily: FromClause) -> ColumnElement[bool]:
    """Joins a table of daily counts to the tenure that each row falls in."""
    day = daily.c.day
    return and_(tenures.c.site_id == daily.c.site_id, tenures.c.since <= day, day < tenures.c.until)
