"""A click whose write stalls: the reader goes on, and nobody pays."""

import threading
from contextlib import contextmanager

import pytest
from sqlalchemy import event, select

from adserver.installation import Installation
from adserver.store.click_model import count_voided
from adserver.store.delivery_tables import ledger
from adserver.store.ledger import Totals
from adserver.web.events import UNRECORDED_HEADER
from tests.test_delivery import Market

pytestmark = pytest.mark.both_databases


@pytest.fixture
def market(empty_home):
    with Installation(empty_home) as installation:
        market = Market(installation)
        market.advertise("A", "cpc", 500_000, 10**7, 10**7)
        yield market


@contextmanager
def stalled(database, step):
    """Holds its users at one of SQLAlchemy's steps, as a slow disk or network would."""
    reached, released = threading.Event(), threading.Event()

    @event.listens_for(database.dialect.engine, step)
    def wait(*_):
        reached.set()
        released.wait()

    try:
        yield reached
    finally:
        released.set()


def click_late(market, ad, step):
    patience, market.bookkeeper.patience_seconds = market.bookkeeper.patience_seconds, 2
    with stalled(market.bookkeeper._database, step) as reached:
        response = market.client.get(ad["click_url"])
        assert reached.is_set()
    market.bookkeeper.patience_seconds = patience
    assert (response.location, response.headers[UNRECORDED_HEADER]) == ("https://a.example", "1")


def test_a_click_that_stalls_before_its_commit_is_rolled_back(market):
    ad = market.ad()
    market.client.post(ad["view_url"])
    click_late(market, ad, "after_cursor_execute")
    market.client.post(ad["view_url"])  # it is written after the click
    assert market.books() == (Totals(views=1), {"not_recorded": 1, "repeated": 1})
    market.client.get(ad["click_url"])
    assert market.books()[0].spend_micros == market.offer(ad).price_micros


def test_a_click_whose_commit_runs_late_is_reversed(market):
    ad = market.ad()
    market.client.post(ad["view_url"])
    click_late(market, ad, "commit")
    market.client.get(ad["click_url"])
    assert market.books() == (Totals(views=1), {"not_recorded": 1, "repeated": 1})
    price = market.offer(ad).price_micros
    with market.database.reading() as connection:
        entries = select(ledger.c.spend_micros).order_by(ledger.c.key)
        assert connection.scalars(entries).all() == [0, price, -price]
        assert count_voided(connection) == 0


def test_a_late_click_is_not_settled_by_the_view_after_it(market, monkeypatch):
    monkeypatch.setattr("adserver.store.events.RACE_SECONDS", 60)
    ad = market.ad()
    click_late(market, ad, "commit")
    market.client.post(ad["view_url"])
    assert market.books() == (Totals(views=1), {"not_recorded": 1})


def test_a_late_replay_leaves_the_first_click_billed(market):
    ad = market.ad()
    market.view_and_click(ad)
    billed, _ = market.books()
    click_late(market, ad, "commit")
    market.client.post(ad["view_url"])
    assert market.books() == (billed, {"repeated": 2}) and billed.spend_micros


def test_clicks_that_have_landed_leave_the_lookups_to_those_that_need_them(market, monkeypatch):
    monkeypatch.setattr("adserver.web.events.PATIENCE_SECONDS", 0)
    ad = market.ad()
    with stalled(market.store.database, "begin"):
        assert {market.client.head(ad["click_url"]).status_code for _ in range(100)} == {302}
        lookup = market.store.lookups.start(lambda: "answered")
    assert lookup.result() == "answered"
