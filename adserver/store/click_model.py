"""The click model's stored parts, and the ledger as the model reads it."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    LargeBinary,
    and_,
    cast,
    delete,
    exists,
    func,
    insert,
    literal_column,
    select,
)

from adserver.store.delivery_tables import click_model, ledger
from adserver.store.tables import sites


class DamagedPart(Exception):
    """It is not what this release would have written."""


class Entry(NamedTuple):
    key: int
    unix_time: int
    site_id: str
    topic: str
    listing_key: int
    listing_topic: int
    position: int
    relevance: float
    is_valid_view: bool
    clicked: bool


def save_parts(connection: Connection, parts: Mapping[str, bytes]) -> None:
    rows = [{"part": part, "digest": _digest(content), "content": content} for part, content in parts.items()]
    connection.execute(delete(click_model))
    connection.execute(insert(click_model), rows)


def part_digest(connection: Connection, part: str) -> str | None:
    digest: str | None = connection.scalar(select(click_model.c.digest).where(click_model.c.part == part))
    return digest


def read_part(connection: Connection, part: str) -> bytes | None:
    content = cast(click_model.c.content, LargeBinary)  # SQLite lets a column hold any type
    row = connection.execute(select(click_model.c.digest, content).where(click_model.c.part == part)).first()
    if row and row[0] != _digest(row[1]):
        raise DamagedPart(f"the checksum of its {part} is wrong")
    return row[1] if row else None


def newest_entry(connection: Connection) -> int:
    return connection.scalar(select(func.max(ledger.c.key))) or 0


def count_voided(connection: Connection) -> int:
    """Views only: a click that was committed late is reversed alone, and is no reason to learn all again."""
    voided = select(func.count(ledger.c.reverses)).where(ledger.c.reverses > 0, ledger.c.views < 0)
    return connection.scalar(voided) or 0


def entries_after(connection: Connection, key: int, count: int) -> list[Entry]:
    """In order, each with whether it is a view to learn from, and whether a click on it stands.

    An unapproved site's house ads are counted, but anyone may own such a site, so it teaches nothing.
    """
    click, is_approved = ledger.alias(), exists().where(sites.c.id == ledger.c.site_id, sites.c.approved)
    # SQLite uses the partial index only if the query has the same literal.
    is_its_click = click.c.offer_id == ledger.c.offer_id, click.c.clicks == literal_column("1")
    query = select(
        *ledger.c[
            "key", "unix_time", "site_id", "topic", "listing_key", "listing_topic", "position", "relevance"
        ],
        and_(ledger.c.views == 1, is_approved, _stands(ledger)),
        exists().where(*is_its_click, _stands(click)),
    )
    query = query.where(ledger.c.key > key).order_by(ledger.c.key).limit(count)
    return list(map(Entry._make, connection.execute(query)))


def _stands(entries: FromClause) -> ColumnElement[bool]:
    return ~exists().where(ledger.alias().c.reverses == entries.c.key)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
