"""A worker with its own database, whose publishers and advertisers use it over HTTP."""

import time
from contextlib import contextmanager

from adserver.delivery.events import Event
from adserver.delivery.offers import Offer
from adserver.installation import Installation
from adserver.matching.models import find_model
from adserver.publishing.sites import set_approval
from adserver.store.events import record_event
from adserver.store.settings import today
from adserver.web.config import WorkerConfig
from adserver.web.read_store import ReadStore
from tests.office import Office
from tests.samples import ESPRESSO


@contextmanager
def serving_office(home):
    """Unlike the fixture `office`, it serves the listings that its members add."""
    with Installation(home) as installation:
        installation.publish()
    with Office(home, ReadStore(WorkerConfig(home, find_model(home.caches)))) as office:
        yield office


def add_site(office, publisher, domain="localhost"):
    """Approved. Returns its id."""
    site = publisher.api("POST", "/sites", {"domain": domain})["id"]
    return set_approval(office.database, site, True).id


def slot(office, site, page=ESPRESSO, count=3):
    office.read_store.refresh()
    body = {"site": site, "page": page, "slots": [{"id": "main", "count": count}]}
    return office.visitor().post("/v1/ads", json=body).json["slots"][0]


def titles(office, site, page=ESPRESSO, count=3):
    return {ad["title"] for ad in slot(office, site, page, count)["ads"]}


def sell(office, site, campaign, listing, price=1001, day=None, topic="food/coffee", click=True):
    """Enters a view, and its click at `price`, as a worker does."""
    offer = Offer(site, campaign, listing, "cpc", price, topic)
    with office.database.writing() as connection:
        for kind in ("view", "click")[: 1 + click]:
            assert not record_event(connection, Event(kind, offer, time.time(), day or today(connection)))
