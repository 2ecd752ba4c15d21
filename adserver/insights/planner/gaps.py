"""The topics that have traffic and no good ad, from the counts that reports use."""

from datetime import timedelta

import msgspec
from sqlalchemy import Connection

from adserver.store.reports import Period, Scope, empty_slots_by_topic, request_sums
from adserver.store.settings import today
from taxonomy import Taxonomy

DAYS = 7
_MAX_GAPS = 50


class Gap(msgspec.Struct, frozen=True):
    id: str
    name: str
    slots: int
    unmatched_slots: int  # for which no listing was relevant enough


def read_gaps(connection: Connection, taxonomy: Taxonomy) -> list[Gap]:
    """The widest first."""
    period = Period(today(connection) - timedelta(DAYS - 1))
    asked = request_sums(connection, Scope(), period, "topic")
    unmatched = empty_slots_by_topic(connection, period, ("no_relevant_ad", "no_listings"))
    topics = sorted(unmatched.keys() & taxonomy.position, key=lambda topic: (-unmatched[topic], topic))
    return [
        Gap(key, taxonomy.name_of(key), asked[key]["slots"], unmatched[key]) for key in topics[:_MAX_GAPS]
    ]
