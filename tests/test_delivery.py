"""From an ad request to the books, through a worker."""

import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace
from sqlalchemy import Engine, event, select

from adserver.delivery.events import REFUSALS
from adserver.delivery.offers import OfferSigner
from adserver.delivery.preview import preview
from adserver.installation import Installation
from adserver.inventory.campaign import CampaignSettings
from adserver.inventory.listing import Listing
from adserver.matching.models import find_model
from adserver.store.advertisers import find_advertiser
from adserver.store.campaigns import all_campaigns, save_campaign
from adserver.store.delivery_tables import daily_empty_slots, daily_requests, ledger
from adserver.store.ledger import Totals, read_totals
from adserver.store.listings import stored_listings
from adserver.store.settings import get_setting
from adserver.store.sites import site_last_seen
from adserver.store.traffic import read_refusals
from adserver.web.app import create_app
from adserver.web.bookkeeper import PATIENCE_SECONDS
from adserver.web.config import WorkerConfig
from adserver.web.read_store import ReadStore
from benchmarks.reference import ROOT
from summarizer import Page
from tests.books import assert_books_balance
from tests.samples import ESPRESSO, eventually

BEST = "Better espresso at home: coffee grinder, machine and beans"
CHROME = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Safari/537.36"


class Market:
    def __init__(self, installation):
        self.installation, self.database = installation, installation.database
        self.site = installation.add_site("localhost").id
        installation.publish()
        config = WorkerConfig(installation.home, find_model(installation.home.caches))
        self.store = ReadStore(config)
        self.app = create_app(config, self.store)
        self.client = self.app.test_client()
        self.bookkeeper = self.app.extensions["bookkeeper"]
        self.bookkeeper.patience_seconds = 60  # or a busy machine would decide what is billed
        with self.database.reading() as connection:
            self.signer = OfferSigner(get_setting(connection, "signing_key"))

    def advertise(self, name, *terms, listings=1, title=BEST):
        """`terms` are a pricing, a bid, and a daily and a total budget."""
        batch = [Listing(str(n), f"{title} {name}{n}", "", "https://a.example") for n in range(listings)]
        self.installation.import_listings(name, batch)
        with self.database.writing() as connection:
            (campaign,) = all_campaigns(connection, find_advertiser(connection, name).key)
            save_campaign(connection, campaign.advertiser_key, CampaignSettings("C", *terms), campaign.key)

    def slots(self, *slots):
        self.store.refresh()
        body = {"site": self.site, "page": ESPRESSO, "slots": [{"id": "a", **slot} for slot in slots]}
        return self.client.post("/v1/ads", json=body).json["slots"]

    def ad(self, **slot):
        return self.slots(slot)[0]["ads"][0]

    def offer(self, ad):
        return self.signer.read("view", ad["view_url"].rpartition("/")[2])

    def sales(self, **slot):
        ads = self.slots({"count": 5, **slot})[0]["ads"]
        return [(ad["advertiser"], self.offer(ad).price_micros) for ad in ads]

    def view_and_click(self, ad, **request):
        assert self.client.post(ad["view_url"], **request).status_code == 204
        assert self.client.get(ad["click_url"], **request).location == "https://a.example"

    def obstacles(self):
        with self.database.reading() as connection:
            stored, *_ = stored_listings(connection)
        catalog = self.installation.catalog()
        return " ".join(preview(Page(**ESPRESSO), stored, self.store.matcher, catalog).obstacles)

    def books(self):
        self.bookkeeper.flush()
        with self.database.reading() as connection:
            assert_books_balance(connection)
            return read_totals(connection), read_refusals(connection)


@pytest.fixture
def market(empty_home):
    with Installation(empty_home) as installation:
        yield Market(installation)


@pytest.mark.both_databases
def test_the_higher_bid_pays_the_second_price_and_house_ads_follow(market, cli):
    market.advertise("H", "house")
    market.advertise("A", "cpm", 2_000_000)
    market.advertise("B", "cpm", 3_000_000)
    assert market.sales() == [("B", 2001), ("A", 100), ("H", 0)]
    assert cli("settings", "--operator-share", 10, "--json")["operator_share_percent"] == 10
    first, _, house = market.slots({"count": 3})[0]["ads"]
    assert len(urlsplit(first["click_url"]).path) < 150
    for ad in (first, first, house):
        market.view_and_click(ad)
    assert market.books() == (Totals(2, 2, 2001, 1801, 200), {"repeated": 2})
    with market.database.reading() as connection:
        entry = connection.execute(select(ledger).order_by(ledger.c.key.desc())).first()
    assert entry.position == 2 and entry.relevance > 0.9 and entry.topic.startswith(("food", "home"))

    today = market.store.catalog.today()
    assert "Voided 2 views and 2 clicks" in cli("sites", "void", "localhost", "--from", today)
    assert market.books()[0] == Totals()
    assert "before" in cli("sites", "void", "localhost", "--from", today, "--to", "2001-01-01", status=1)


def test_a_floor_sets_the_price_or_keeps_a_bid_out(market, cli):
    market.advertise("A", "cpm", 500_000)
    market.advertise("H", "house")
    assert cli("sites", "floor", "localhost", "0.4995", "--json")["floor_cpm_micros"] == 499_500
    assert market.sales() == [("A", 500), ("H", 0)]
    cli("sites", "floor", market.site, "0.51")
    assert market.sales() == [("H", 0)] and "floor" in market.obstacles()
    assert "floor must be an amount" in cli("sites", "floor", "localhost", "cheap", status=1)
    assert "no site" in cli("sites", "floor", "other.example", "1", status=1)


@pytest.mark.both_databases
def test_an_unapproved_site_never_earns(market, cli):
    market.advertise("A", "cpc", 500_000)
    served_before = market.ad()
    cli("sites", "suspend", "localhost")
    assert market.slots({})[0]["reason"] == "site_not_approved"
    market.advertise("H", "house")
    for ad, advertiser in ((served_before, "A"), (market.ad(test=True), "A"), (market.ad(), "H")):
        assert ad["advertiser"] == advertiser
        market.view_and_click(ad)
    assert market.books() == (Totals(1, 1), {"site_not_approved": 2, "test": 2})
    cli("sites", "approve", "localhost")
    assert market.ad()["advertiser"] == "A"


@pytest.mark.parametrize(("budgets", "words"), [((250, None), "daily budget"), ((None, 250), "total budget")])
def test_a_spent_campaign_stops_and_does_not_starve_the_rest(market, budgets, words):
    market.advertise("Huge", "cpm", 500_000, *budgets, listings=150)
    market.advertise("Small", "cpm", 200_000, title="Espresso coffee grinder")
    for ad in [market.ad() for _ in range(3)]:
        assert ad["advertiser"] == "Huge"
        market.view_and_click(ad)
    totals, refusals = market.books()
    assert (totals.spend_micros, refusals) == (200, {"over_budget": 1})
    assert market.sales() == [("Small", 100)] and words in market.obstacles()


def test_a_campaign_ahead_of_its_pace_waits(market, cli):
    hours = (time.gmtime().tm_hour + 6) % 24 - 12  # west of where it is about six in the morning
    cli("settings", "--time-zone", f"Etc/GMT{hours:+d}")
    market.advertise("A", "cpm", 500_000, 400)
    for ad in [market.ad(), market.ad()]:
        market.view_and_click(ad)
    assert market.sales() == [] and "pace" in market.obstacles()


def test_a_huge_house_campaign_stays_behind_a_paid_ad(market):
    market.advertise("House", "house", listings=150)
    market.advertise("Paid", "cpc", 100_000, title="Espresso coffee grinder")
    assert [advertiser for advertiser, _ in market.sales()] == ["Paid", *["House"] * 4]


@pytest.mark.both_databases
def test_refused_clicks_land_and_leave_the_offer_to_its_reader(market):
    market.advertise("A", "cpc", 500_000)
    ad = market.ad()
    for agent in ("Mozilla/5.0 (compatible; Googlebot/2.1)", "facebookexternalhit/1.1", "Scrapy/2.11"):
        market.view_and_click(ad, headers={"User-Agent": agent})
    market.view_and_click(ad, headers={"Sec-Purpose": "prefetch;prerender"})
    assert market.client.head(ad["click_url"]).status_code == 302
    old = replace(market.offer(ad), expires=int(time.time()) - 1)
    market.view_and_click({f"{k}_url": f"/v1/{k}/{market.signer.token(k, old)}" for k in ("view", "click")})
    forged = market.client.get(f"/v1/click/{OfferSigner('another key').token('click', market.offer(ad))}")
    assert (forged.status_code, forged.location) == (404, None)
    assert market.books() == (Totals(), {"bot": 6, "prefetch": 3, "expired": 2, "forged": 1})
    market.view_and_click(ad, headers={"User-Agent": CHROME})
    assert market.books()[0].spend_micros == market.offer(ad).price_micros > 0


def test_browsers_and_http_libraries_count(market, cli):
    market.advertise("A", "cpc", 500_000)
    agents = [CHROME.replace("Chrome", "HeadlessChrome"), "curl/8.5", "Python-urllib/3.11", "node", ""]
    ads = [market.ad() for _ in agents]
    cli("listings", "delete", "0", "--advertiser", "A")  # its links must still land
    for ad, agent in zip(ads, agents, strict=True):
        market.view_and_click(ad, headers={"User-Agent": agent})
    totals, refusals = market.books()
    assert (totals.views, totals.clicks, refusals) == (5, 5, {})


def test_a_burst_of_clicks_from_one_address_is_not_billed(market):
    market.advertise("A", "cpc", 500_000)
    for _ in range(80):
        market.view_and_click(market.ad())
    totals, refusals = market.books()
    assert 50 <= totals.clicks < 80 and refusals == {"burst": 80 - totals.clicks}
    market.view_and_click(market.ad(), headers={"X-Forwarded-For": "203.0.113.9"})
    assert market.books()[0].clicks == totals.clicks + 1
    assert not any(
        b"203.0.113.9" in path.read_bytes() for path in market.installation.home.folder.glob("*.db*")
    )


def test_while_the_database_is_locked_clicks_land_unbilled_and_views_wait(market):
    market.advertise("A", "cpc", 500_000)
    viewed, unviewed = market.ad(), market.ad()
    market.client.post(viewed["view_url"])
    market.bookkeeper.patience_seconds = PATIENCE_SECONDS
    with market.database.writing():
        assert market.client.get(viewed["click_url"]).status_code == 302
        assert market.client.post(unviewed["view_url"]).status_code == 503
        market.bookkeeper.flush(patience_seconds=0)
    eventually(lambda: market.books() == (Totals(views=2), {"not_recorded": 1}))


@contextmanager
def statements():
    seen = []

    def note(_connection, _cursor, statement, *_):
        seen.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def test_an_ad_request_makes_no_database_call_and_is_counted_later(market):
    market.advertise("A", "cpc", 500_000, 10**6, 10**7)
    market.store.refresh()
    body = {"site": market.site, "page": ESPRESSO, "slots": [{"id": "a"}, {"id": "b"}]}
    with statements() as seen:
        answers = [market.client.post("/v1/ads", json=body).json for _ in range(3)]
        assert not seen
        market.books()
        assert seen
    place = (market.store.catalog.today(), market.site, answers[0]["topics"][0]["id"])
    with market.database.reading() as connection:
        assert connection.execute(select(daily_requests)).all() == [(*place, 3, 6, 3)]
        assert connection.execute(select(daily_empty_slots)).all() == [(*place, "no_eligible_ad", 3)]
        assert site_last_seen(connection, market.site)


def test_the_manual_names_every_refusal():
    manual = (ROOT / "docs" / "delivery.md").read_text("utf-8")
    assert [reason for reason in REFUSALS if f"| `{reason}` |" not in manual] == []
