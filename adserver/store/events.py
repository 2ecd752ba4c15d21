"""Counts and bills each view and click at most once."""

from dataclasses import replace

from sqlalchemy import Connection, RowMapping, bindparam, delete, select, update

from adserver.delivery.events import Event, Refusal
from adserver.delivery.offers import Offer
from adserver.store.delivery_tables import offers
from adserver.store.ledger import enter_event, void_click
from adserver.store.spending import charge
from adserver.store.tables import sites
from adserver.store.traffic import count_refusal
from adserver.store.upserts import locked_row

RACE_SECONDS = 2  # a quick click posts its view at the same moment, and either may arrive first
_KEPT_SECONDS = 3600  # past expiry: an event may wait in a queue, and clocks differ
_FORGOTTEN_AT_ONCE = 5000
_MARK = update(offers).where(offers.c.id == bindparam("offer"))
_APPROVED = select(sites.c.approved).where(sites.c.id == bindparam("site"))


def record_event(connection: Connection, event: Event) -> Refusal | None:
    """Enters the event in the books, or counts it under the refusal that it returns."""
    offer = event.offer
    past = _locked_past(connection, offer)
    early_click_time = past["early_click_time"]

    def mark(**values: object) -> None:
        connection.execute(_MARK, {"offer": offer.id, **values})

    if past["viewed" if event.kind == "view" else "clicked"]:
        return _refuse(connection, event, "repeated")
    if event.kind == "click" and not past["viewed"]:
        mark(early_click_time=event.unix_time)
        return _refuse(connection, event, "no_view")
    settles_click = early_click_time is not None and event.unix_time - early_click_time <= RACE_SECONDS
    mark(viewed=True, clicked=event.kind == "click" or settles_click, early_click_time=None)
    refusal = _bill(connection, event)
    if settles_click:
        click = replace(event, kind="click", unix_time=early_click_time)
        count_refusal(connection, click, "no_view", -1)
        _bill(connection, click)
    return refusal


def take_back_click(connection: Connection, click: Event) -> None:
    """For one that `record_event` billed, or kept for its view. A link that was billed stays used."""
    if _locked_past(connection, click.offer)["early_click_time"] == click.unix_time:
        connection.execute(_MARK, {"offer": click.offer.id, "early_click_time": None})
        count_refusal(connection, click, "no_view", -1)
    elif not void_click(connection, click):
        return  # it has been refused or voided meanwhile
    count_refusal(connection, click, "not_recorded")


def forget_expired_offers(connection: Connection, unix_time: float) -> None:
    """A batch at a time, so that no click waits long."""
    expired = select(offers.c.id).where(offers.c.expires < int(unix_time) - _KEPT_SECONDS)
    connection.execute(delete(offers).where(offers.c.id.in_(expired.limit(_FORGOTTEN_AT_ONCE))))


def _locked_past(connection: Connection, offer: Offer) -> RowMapping:
    """An offer's view, click and replays take turns on this row, whichever worker they reach."""
    unseen = {"id": offer.id, "expires": offer.expires, "viewed": False, "clicked": False}
    return locked_row(connection, offers, unseen)


def _bill(connection: Connection, event: Event) -> Refusal | None:
    offer = event.offer
    if offer.pricing != "house" and not connection.scalar(_APPROVED, {"site": offer.site_id}):
        return _refuse(connection, event, "site_not_approved")
    if event.price_micros and not charge(connection, offer.campaign_key, event.day, event.price_micros):
        return _refuse(connection, event, "over_budget")
    enter_event(connection, event)
    return None


def _refuse(connection: Connection, event: Event, reason: Refusal) -> Refusal:
    count_refusal(connection, event, reason)
    return reason
