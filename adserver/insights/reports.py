"""Requests, fill, views, clicks and money, as one party may see them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType
from sqlalchemy import Connection

from adserver.inventory.money import format_micros
from adserver.store import reports as sums
from adserver.store.reports import Grouping, Period, Scope
from adserver.store.settings import get_setting
from taxonomy import Taxonomy

_REQUESTS = ("requests", "slots", "filled_slots", "fill")
_EVENTS = ("views", "clicks", "click_rate")
_MONEY = {
    "advertiser": ("spend_micros",),
    "publisher": ("earnings_micros",),
    "operator": ("spend_micros", "earnings_micros", "share_micros"),
}


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """What isn't the reader's to see, or has no meaning here, is left out. A rate of nothing is null."""

    requests: int | UnsetType = UNSET
    slots: int | UnsetType = UNSET
    filled_slots: int | UnsetType = UNSET
    fill: float | UnsetType | None = UNSET
    views: int
    clicks: int
    click_rate: float | None
    spend_micros: int | UnsetType = UNSET
    earnings_micros: int | UnsetType = UNSET
    share_micros: int | UnsetType = UNSET


class ReportRow(Figures, frozen=True, kw_only=True):
    id: str
    name: str


class Report(msgspec.Struct, frozen=True):
    totals: Figures
    by: Grouping
    columns: tuple[str, ...]  # the figures that the rows have
    rows: list[ReportRow]
    is_complete: bool  # false if rows were left out for the limit; the totals still cover them
    refusals: dict[str, int]
    empty_slots: dict[str, int]
    first_day: date | None
    last_day: date | None
    currency: str

    def table(self, with_totals: bool = False) -> Iterator[Sequence[str]]:
        """Headings, then rows, with amounts in whole units of the currency."""
        yield [self.by, "id", *(name.replace("micros", self.currency.lower()) for name in self.columns)]
        for row in self.rows:
            yield [row.name, row.id, *self._cells(row)]
        if with_totals:
            yield ["Total", "", *self._cells(self.totals)]

    def _cells(self, figures: Figures) -> Iterator[str]:
        return (_cell(name, getattr(figures, name)) for name in self.columns)


def build_report(
    connection: Connection,
    scope: Scope,
    period: Period,
    by: Grouping,
    taxonomy: Taxonomy | None,
    limit: int | None = None,
) -> Report:
    """Days come in order, and other rows by views. `taxonomy` is only for naming topics."""
    is_of_events = by in ("campaign", "listing")
    # Other groups gain their requests before they are cut to the limit.
    events = sums.event_sums(connection, scope, period, by, limit + 1 if limit and is_of_events else None)
    with_requests = scope.has_requests and not is_of_events
    requests = sums.request_sums(connection, scope, period, by) if with_requests else {}
    groups = sorted({*events, *requests}) if by == "day" else list(events | requests)
    columns = _columns(scope, with_requests)
    names = _names(connection, by, groups[:limit], scope, taxonomy)
    rows = [
        ReportRow(id=str(key), name=name, **_figures(events.get(key, {}) | requests.get(key, {}), columns))
        for key, name in names.items()
    ]
    # Rows that are all here add up to the totals, which saves reading the tables twice.
    is_cut = is_of_events and limit and len(events) > limit
    parts = [sums.event_sums(connection, scope, period, None) if is_cut else events]
    if scope.has_requests:
        parts.append(requests if with_requests else sums.request_sums(connection, scope, period, None))
    totals: Counter[str] = Counter()
    for counts in (counts for part in parts for counts in part.values()):
        totals.update(counts)
    return Report(
        Figures(**_figures(totals, _columns(scope, scope.has_requests))),
        by,
        columns,
        rows,
        len(rows) == len(groups),
        sums.refusals(connection, scope, period),
        sums.empty_slots(connection, scope, period) if scope.has_requests else {},
        None if period.first_day == date.min else period.first_day,
        None if period.last_day == date.max else period.last_day,
        get_setting(connection, "currency"),
    )


def _columns(scope: Scope, with_requests: bool) -> tuple[str, ...]:
    return _REQUESTS * with_requests + _EVENTS + _MONEY[scope.side]


def _figures(counts: Mapping[str, int], columns: Sequence[str]) -> dict[str, Any]:
    def rate(part: str, whole: str) -> float | None:
        return round(counts[part] / counts[whole], 6) if counts.get(whole) else None

    derived = {
        "fill": rate("filled_slots", "slots"),
        "click_rate": rate("clicks", "views"),
        "share_micros": counts.get("spend_micros", 0) - counts.get("earnings_micros", 0),
    }
    return {name: derived.get(name, counts.get(name, 0)) for name in columns}


def _names(
    connection: Connection, by: Grouping, keys: Sequence[Any], scope: Scope, taxonomy: Taxonomy | None
) -> dict[Any, str]:
    known: Mapping[Any, str] = {}
    if by == "site":
        known = sums.site_domains(connection)
    elif by == "topic" and taxonomy:
        known = {topic.id: taxonomy.path(topic) for topic in taxonomy.topics} | {"": "No topic"}
    elif by == "listing":
        known = {row.key: row.title for row in sums.describe_listings(connection, keys)}
    elif by == "campaign":
        # A campaign's name is its advertiser's private note.
        form = {"advertiser": "{1}", "publisher": "{0}, campaign {2}", "operator": "{0}: {1}"}[scope.side]
        known = {key: form.format(*names, key) for key, names in sums.campaign_names(connection).items()}
    return {key: known.get(key, str(key)) for key in keys}


def _cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if column.endswith("_micros"):
        return format_micros(value)
    return f"{value:.6f}" if isinstance(value, float) else str(value)
