"""Past days are summed ahead, and no figure may show it."""

import time
from datetime import UTC, date, datetime, timedelta
from itertools import product

import pytest
from sqlalchemy import delete

from adserver.delivery.traffic import Traffic
from adserver.insights.reports import build_report
from adserver.insights.statements import build_statement
from adserver.store import rollups
from adserver.store.delivery_tables import daily_totals
from adserver.store.ledger import void_events
from adserver.store.reports import GROUP_COLUMNS, Period, Scope, empty_slots_by_topic, event_sums
from adserver.store.rollups import roll_up, rolled_up_until
from adserver.store.settings import set_setting
from adserver.store.tenures import save_owner
from adserver.store.traffic import save_traffic
from tests.publishers import add_site, sell

pytestmark = pytest.mark.both_databases

NOON = datetime.fromtimestamp(time.time(), UTC).replace(hour=12)


def ago(days):
    return NOON.date() - timedelta(days)


class Books:
    """Two advertisers on two sites for a week. The first site changed hands three days ago."""

    def __init__(self, office):
        self.office, self.database = office, office.database
        first, second = (office.member(name, "publisher") for name in ("news", "blog"))
        self.sites = add_site(office, first), add_site(office, second, "blog.example")
        with self.database.writing() as connection:
            save_owner(connection, self.sites[0], second.account.key, ago(3))
        self.ads = []
        for advertiser in map(office.member, ("acme", "bolt")):
            campaign = advertiser.add_campaign()
            self.ads.append((campaign, advertiser.add_listing(campaign)))
        for number, (days, site, ad) in enumerate(product((6, 4, 3, 1, 0), self.sites, self.ads)):
            sell(office, site, *ad, 1000 + number, ago(days), f"topic{number % 3}", click=number % 5 > 0)
            self.request(days, site, f"topic{number % 3}")
        self.scopes = [
            Scope(),
            Scope(advertiser_key=1),
            Scope(campaign_key=2),
            Scope(site_id=self.sites[0]),
            Scope(site_id=self.sites[0], campaign_key=1),
            *(Scope(publisher_key=one.account.key) for one in (first, second)),
        ]

    def request(self, days, site, topic):
        traffic = Traffic()
        traffic.count_request(NOON - timedelta(days), site, topic, ["", "no_relevant_ad"])
        with self.database.writing() as connection:
            save_traffic(connection, traffic)

    def roll_up(self, days_later=0):
        while roll_up(self.database, NOON.timestamp() + days_later * 86_400):
            pass

    def until(self):
        with self.database.reading() as connection:
            return rolled_up_until(connection)

    def assert_exact(self):
        def figures():
            yield empty_slots_by_topic(connection, Period(), ["no_relevant_ad"])
            for scope, period in product(self.scopes, (Period(), Period(ago(4), ago(3)), Period(ago(0)))):
                yield build_statement(connection, scope, period)
                yield from (build_report(connection, scope, period, by, None) for by in GROUP_COLUMNS)

        with self.database.writing() as connection:
            quick = list(figures())
            set_setting(connection, "rolled_up", "")
            assert quick == list(figures())
            connection.rollback()


@pytest.fixture
def books(office, monkeypatch):
    monkeypatch.setattr(rollups, "_ROWS_AT_ONCE", 3)
    return Books(office)


def test_past_days_are_read_from_their_sums_and_give_the_same_figures(books):
    assert books.until() == date.min
    assert roll_up(books.database, NOON.timestamp()) and books.until() == ago(5)
    books.assert_exact()
    books.roll_up()
    assert books.until() == ago(0)
    books.assert_exact()
    with books.database.writing() as connection:
        connection.execute(delete(daily_totals))
        assert event_sums(connection, Scope(), Period(), None)[None]["views"] == 16


@pytest.mark.parametrize("change", ["void", "late event"])
def test_a_change_to_a_past_day_shows_at_once_and_is_summed_again(books, change):
    books.roll_up()
    if change == "void":
        assert void_events(books.database, books.sites[0], ago(4), ago(3)).views == 4
    else:
        sell(books.office, books.sites[1], *books.ads[0], day=ago(4))
    assert books.until() == ago(4)
    books.assert_exact()
    books.roll_up()
    assert books.until() == ago(0)
    books.assert_exact()


def test_requests_that_were_saved_late_are_summed_with_the_next_day(books):
    books.roll_up()
    books.request(1, books.sites[0], "late")
    books.roll_up(days_later=1)
    assert books.until() == ago(-1)
    books.assert_exact()
