"""Values of which an installation has one."""

import secrets
from datetime import date, datetime
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, delete, insert, select

from adserver.store.tables import settings

Name = Literal[
    "signing_key", "catalog_revision", "taxonomy", "currency", "time_zone", "operator_share", "rolled_up"
]
_DEFAULTS = {"currency": "USD", "time_zone": "UTC", "operator_share": "30"}


def get_setting(connection: Connection, name: Name) -> str:
    return connection.scalar(select(settings.c.value).where(settings.c.name == name)) or _DEFAULTS.get(
        name, ""
    )


def set_setting(connection: Connection, name: Name, value: str) -> None:
    connection.execute(delete(settings).where(settings.c.name == name))
    connection.execute(insert(settings).values(name=name, value=value))


def today(connection: Connection) -> date:
    return datetime.now(ZoneInfo(get_setting(connection, "time_zone"))).date()


def touch_catalog(connection: Connection) -> None:
    """Call with every change to campaigns, advertisers, sites, the currency or the time zone."""
    # Random, not counted: a restored backup must not be mistaken for a later state.
    set_setting(connection, "catalog_revision", secrets.token_hex(8))
