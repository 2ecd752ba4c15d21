"""Campaign rules and listing changes, as an ad request meets them."""

from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from adserver.delivery.preview import listing_topics, preview
from adserver.installation import Installation
from adserver.inventory.campaign import CampaignSettings, Targeting
from adserver.inventory.listing import Listing
from adserver.matching.models import find_model
from adserver.store.campaigns import all_campaigns, save_campaign
from adserver.store.listings import stored_listings
from adserver.web.app import create_app
from adserver.web.config import WorkerConfig
from adserver.web.read_store import ReadStore
from summarizer import Page
from tests.samples import ESPRESSO

GRINDER = Listing("grinder", "Espresso coffee grinder", "", "https://a.example")
TODAY = date.today()


class Shop:
    """An installation with one listing, and a worker that serves it."""

    def __init__(self, installation):
        self.installation = installation
        self.site = installation.add_site("localhost").id
        installation.import_listings("A", [GRINDER])
        config = WorkerConfig(installation.home, find_model(installation.home.caches))
        self.store = ReadStore(config)
        self.client = create_app(config, self.store).test_client()

    def set_rules(self, advertiser_key=1, **settings):
        with self.installation.database.writing() as connection:
            (campaign,) = all_campaigns(connection, advertiser_key)
            save_campaign(
                connection, advertiser_key, CampaignSettings("House", "house", **settings), campaign.key
            )

    def slot(self, page=ESPRESSO, **request):
        self.store.refresh()
        body = {"site": self.site, "page": page, "slots": [{"id": "a", "count": 3}]}
        return self.client.post("/v1/ads", json=body, **request).json["slots"][0]

    def titles(self, page=ESPRESSO, **request):
        return [ad["title"] for ad in self.slot(page, **request)["ads"]]


@pytest.fixture
def shop(empty_home):
    with Installation(empty_home) as installation:
        yield Shop(installation)


def test_each_rule_lets_through_and_holds_back(shop):
    with shop.installation.database.reading() as connection:
        (stored,) = stored_listings(connection)
    assert listing_topics(stored, shop.store.matcher)[0].id.startswith(("food", "home"))
    for rule, passing, failing in [
        ("keywords", ("tea", "grinders"), ("coffee table",)),
        ("negative_keywords", ("tea",), ("bean",)),
        ("required_topics", ("food",), ("pets",)),
        ("avoided_topics", ("pets",), ("food",)),
        ("allowed_sites", ("localhost",), ("other.example",)),
        ("blocked_sites", ("other.example",), ("localhost",)),
        ("languages", ("en",), ("de",)),
    ]:
        for entries, serves in ((passing, True), (failing, False)):
            shop.set_rules(targeting=Targeting(**{rule: entries}))
            assert shop.slot().get("reason") == (None if serves else "no_eligible_ad"), (rule, entries)
            seen = preview(Page(**ESPRESSO), stored, shop.store.matcher, shop.store.catalog)
            assert (seen.serves, len(seen.obstacles)) == (serves, not serves)
    for settings in ({"paused": True}, {"starts": TODAY + timedelta(2)}, {"ends": TODAY - timedelta(2)}):
        shop.set_rules(**settings)
        assert not shop.titles()


def test_the_country_comes_only_from_a_trusted_proxy(shop):
    shop.set_rules(targeting=Targeting(countries=("DE",)))
    assert shop.titles(headers={"CF-IPCountry": "de"})
    assert not shop.titles(headers={"CF-IPCountry": "FR"}) and not shop.titles()
    assert not shop.titles(headers={"CF-IPCountry": "DE"}, environ_base={"REMOTE_ADDR": "203.0.113.9"})


def test_sensitive_pages_need_an_opt_in(shop):
    shop.installation.import_listings("A", [replace(GRINDER, title="Donate to the earthquake rescue appeal")])
    page = {"url": "http://localhost/", "title": "Earthquake death toll rises", "terms": ["rescue", "killed"]}
    assert shop.slot(page)["reason"] == "sensitive_page"
    shop.set_rules(targeting=Targeting(sensitive_pages=True))
    assert shop.titles(page)


def test_changes_serve_without_a_new_snapshot_and_survive_one(shop, cli):
    snapshot = shop.installation.home.snapshots.current()
    shop.installation.import_listings("A", [replace(GRINDER, title="Espresso machine")])
    shop.installation.import_listings("B", [replace(GRINDER, title="Espresso coffee beans")])
    assert sorted(shop.titles()) == ["Espresso coffee beans", "Espresso machine"]
    cli("listings", "pause", "grinder", "--advertiser", "A")
    assert shop.titles() == ["Espresso coffee beans"]
    cli("listings", "resume", "grinder", "--advertiser", "A")
    cli("advertisers", "suspend", "B")
    assert shop.titles() == ["Espresso machine"]
    assert shop.installation.home.snapshots.current() == snapshot
    assert shop.installation.publish(pending=0) != snapshot
    assert shop.titles() == ["Espresso machine"] and len(shop.store.matcher.corpus) == 2


@pytest.mark.parametrize("in_snapshot", [True, False])
def test_a_huge_campaign_that_cannot_serve_does_not_starve_the_rest(shop, in_snapshot):
    crowd = [
        replace(GRINDER, id=str(n), title=f"Better espresso at home: coffee grinder, machine and beans {n}")
        for n in range(300 if in_snapshot else 150)
    ]
    shop.installation.import_listings("Huge", crowd)
    assert GRINDER.title not in shop.titles()
    shop.set_rules(advertiser_key=2, paused=True)
    assert shop.titles() == [GRINDER.title]
