"""Sums past days ahead of the reports that ask for them, and knows up to which day those sums hold.

Billing never touches them. A void or a late event shows in the ledger, and takes its day's sums out of use.
"""

import time
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Executable, FromClause, Select, Table, delete, func, insert, select, tuple_

from adserver.store.click_model import newest_entry
from adserver.store.database import Database
from adserver.store.delivery_tables import ledger
from adserver.store.rollup_tables import ROLLUPS
from adserver.store.settings import get_setting, set_setting

REST_SECONDS = 60
_GRACE_SECONDS = 600  # after midnight, for the workers' last counts
_DAYS_SUMMED_AGAIN = 2  # requests are in no ledger, and a worker keeps their counts through an outage
_ROWS_AT_ONCE = 1000  # clicks wait while a batch is written
_PAUSE_SECONDS = 0.005  # between batches, so that they get their turn
_DAY = timedelta(1)
_KEYS = {column.name for daily in ROLLUPS for column in daily.primary_key}


def rolled_up_until(connection: Connection) -> date:
    """The first day for which the rollups don't hold."""
    if not (mark := get_setting(connection, "rolled_up")):
        return date.min
    until, last_entry = mark.split()
    touched = connection.scalar(select(func.min(ledger.c.day)).where(ledger.c.key > int(last_entry)))
    return min(date.fromisoformat(until), touched or date.max)


def summed(daily: FromClause, *keys: str) -> Select[*tuple[Any, ...]]:
    """Each count, under its own name, for each value of `keys`."""
    counts = (func.coalesce(func.sum(one), 0).label(one.name) for one in daily.c if one.name not in _KEYS)
    groups = [daily.c[key] for key in keys]
    return select(*groups, *counts).group_by(*groups)


def roll_up(database: Database, unix_time: float) -> bool:
    """The next past day that has figures, if there is one. Only the leading runner may call it."""
    with database.writing() as connection:  # so that no void is under way, with keys below this one
        last_entry = newest_entry(connection)
    with database.reading() as connection:
        zone = ZoneInfo(get_setting(connection, "time_zone"))
        open_day = datetime.fromtimestamp(unix_time - _GRACE_SECONDS, zone).date()
        until = rolled_up_until(connection)
        day = min(_first_day(connection, daily, until) for daily in ROLLUPS)
    if day >= open_day:
        if until > date.min:
            _mark(database, until, last_entry)  # which keeps the ledger's unread end short
        return False
    start = min(until, day - _DAY * _DAYS_SUMMED_AGAIN) if day + _DAY == open_day else until
    _mark(database, start, last_entry)  # readers leave these days alone while they are written
    for daily, rollups in ROLLUPS.items():
        for rollup in rollups:
            _fill(database, daily, rollup, start, day)
    _mark(database, day + _DAY, last_entry)
    return True


def _first_day(connection: Connection, daily: Table, since: date) -> date:
    return connection.scalar(select(func.min(daily.c.day)).where(daily.c.day >= since)) or date.max


def _mark(database: Database, until: date, last_entry: int) -> None:
    with database.writing() as connection:
        if get_setting(connection, "rolled_up") != (mark := f"{until} {last_entry}"):
            set_setting(connection, "rolled_up", mark)


def _fill(database: Database, daily: Table, rollup: Table, first: date, last: date) -> None:
    key = rollup.primary_key.columns
    some = select(*key).where(rollup.c.day.between(first, last)).limit(_ROWS_AT_ONCE).correlate(None)
    while _write(database, delete(rollup).where(tuple_(*key).in_(some))):
        pass
    query = summed(daily, *key.keys()).where(daily.c.day.between(first, last))
    with database.reading() as connection:
        for rows in connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
            _write(database, insert(rollup), [row._asdict() for row in rows])


def _write(database: Database, statement: Executable, rows: list[dict[str, Any]] | None = None) -> int:
    time.sleep(_PAUSE_SECONDS)
    with database.writing() as connection:
        return connection.execute(statement, rows).rowcount
