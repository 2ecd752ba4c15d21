"""Every fetch here reaches a server of the test's own."""

import time

import pytest

from adserver.advertising.background.site_pages import check_next_page
from adserver.fetcher import Fetcher
from adserver.insights.related.collector import CLIENT_RATE
from adserver.insights.related.shelf import MAX_RELATED
from adserver.insights.retention import forget_expired
from adserver.inventory.listing import Listing
from tests.publishers import add_site
from tests.readers import made_up_page, stored_bytes, visit
from tests.samples import ESPRESSO
from tests.test_fetcher import LOOPBACK, running_site, trusting_fetcher

TITLE = "Choosing an espresso grinder for fresh coffee beans"
HTML = f"<title>{TITLE}</title><main>An espresso grinder turns coffee beans into a good shot.</main>".encode()
READING = ESPRESSO | {"url": "http://shop.test/better-espresso"}
DAY = 86_400


@pytest.fixture
def web(monkeypatch):
    with running_site(monkeypatch) as site:
        yield site


@pytest.fixture
def publisher(worker):
    publisher = worker.member("editor", "publisher")
    publisher.site = add_site(worker, publisher, "shop.test")
    publisher.path = f"/sites/{publisher.site}/related"
    return publisher


@pytest.fixture
def turned_on(worker, publisher):
    publisher.submit(f"/console{publisher.path}/", enabled="yes")
    visit(worker, publisher.site, [])
    return publisher


def related(worker, publisher, page=READING):
    visit(worker, publisher.site, [])
    (slot,) = visit(worker, publisher.site, [page | {"private": True}])[0]["slots"]
    assert (slot["ads"], slot["reason"]) == ([], "no_listings")
    return slot.get("related", [])


def with_key(publisher):
    return {"headers": {"Authorization": f"Bearer {publisher.api_key}"}}


def test_nothing_is_kept_until_a_site_turns_it_on(worker, publisher):
    visit(worker, publisher.site, [made_up_page(1, host="shop.test", title=TITLE)], **with_key(publisher))
    publisher.api("POST", f"{publisher.path}/pages", {"url": "http://shop.test/a", "title": TITLE}, 422)
    assert publisher.api("GET", publisher.path) == {"enabled": False, "waiting": 0, "pages": []}
    assert b"/notes/" not in stored_bytes(worker)


def test_a_readers_page_is_listed_as_the_fetcher_finds_it_and_leaves_when_it_goes(worker, turned_on, web):
    url = web.serve("/grinders", HTML, Content_Type="text/html")
    visit(
        worker, turned_on.site, [ESPRESSO | {"url": f"{url}?token=1", "title": "Espresso coffee zebrafish"}]
    )
    assert related(worker, turned_on) == [] and b"zebrafish" not in stored_bytes(worker)

    check_next_page(worker.database, trusting_fetcher(), time.time())
    assert related(worker, turned_on) == [{"title": TITLE, "url": url}]
    assert "grinder" in turned_on.api("GET", turned_on.path)["pages"][0]["tags"]
    assert related(worker, turned_on, READING | {"url": url}) == []
    assert related(worker, turned_on, made_up_page(1, "kayak", "river", host="shop.test")) == []

    web.serve("/grinders", status=404)
    for later, listed in ((60, 1), (DAY + 60, 0)):
        check_next_page(worker.database, trusting_fetcher(), time.time() + later)
        assert len(related(worker, turned_on)) == listed
    assert [path for path, _ in web.requests] == ["/grinders"] * 2


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 403},
        {"status": 302, "Location": "/sign-in"},
        {"body": b'<meta name="robots" content="noindex">' + HTML},
        {"body": HTML + b"<p data-ad-private>"},
        {"X_Robots_Tag": "noindex, nofollow"},
        {"Content_Type": "text/plain"},
        {"body": b"<main>No title</main>"},
        None,
    ],
)
def test_a_page_that_is_not_plainly_public_is_forgotten(worker, turned_on, web, answer):
    web.serve("/sign-in", HTML, Content_Type="text/html")
    url = web.serve("/zebrafish", **{"body": HTML, "Content_Type": "text/html"} | (answer or {}))
    visit(worker, turned_on.site, [ESPRESSO | {"url": url}])
    assert turned_on.api("GET", turned_on.path)["waiting"] == 1
    guarded = Fetcher(resolve=lambda host: [LOOPBACK])  # which refuses an address that isn't public
    check_next_page(worker.database, trusting_fetcher() if answer else guarded, time.time())
    assert bool(web.requests) == bool(answer)
    assert related(worker, turned_on) == [] and b"zebrafish" not in stored_bytes(worker)


def test_a_reader_can_name_only_a_few_pages_and_none_that_is_private_or_elsewhere(worker, turned_on):
    strays = [made_up_page(1, host="other.test"), made_up_page(2, host="shop.test", private=True)]
    visit(worker, turned_on.site, strays, headers={"Origin": "http://shop.test"})
    assert turned_on.api("GET", turned_on.path)["waiting"] == 0
    visit(worker, turned_on.site, [made_up_page(n, host="shop.test") for n in range(80)], ["198.51.100.1"])
    assert turned_on.api("GET", turned_on.path)["waiting"] == CLIENT_RATE.at_once


@pytest.mark.both_databases
def test_a_publisher_lists_hides_and_deletes_its_pages(worker, turned_on):
    page, path = {"url": "http://shop.test/grinders", "title": TITLE}, turned_on.path
    visit(worker, turned_on.site, [page], **with_key(turned_on))
    assert related(worker, turned_on) == [page]
    visit(worker, turned_on.site, [page | {"private": True}], **with_key(turned_on))
    assert related(worker, turned_on) == []

    for url in ("http://other.test/", "javascript://shop.test/%0aalert(1)", "http://other.test\\@shop.test/"):
        response = turned_on.post(f"/api/v1{path}/pages", json=page | {"url": url}, **with_key(turned_on))
        assert response.status_code == 422 or response.json["url"] == "http://shop.test/"
    turned_on.api("PUT", path, {"enabled": False})
    assert turned_on.api("PUT", path, {"enabled": True})["pages"] == []

    sent = turned_on.api("POST", f"{path}/pages", page | {"title": f"<b>{TITLE}"}, 201)
    assert turned_on.page(f"/console{path}/").select_one("tbody a").text == f"<b>{TITLE}"
    turned_on.submit(f"/console{path}/{sent['id']}/hide")
    visit(worker, turned_on.site, [page], **with_key(turned_on))
    assert related(worker, turned_on) == [] and b"grinders" not in stored_bytes(worker)

    turned_on.api("POST", f"{path}/pages", page, 201)
    for days, listed in ((29, [page]), (31, [])):
        forget_expired(worker.database, time.time() + days * DAY)
        assert related(worker, turned_on) == listed


def test_a_slot_that_has_an_ad_gets_no_related_page(worker, turned_on):
    turned_on.api("POST", f"{turned_on.path}/pages", {"url": "http://shop.test/grinders", "title": TITLE})
    worker.import_listings(
        "Roaster", [Listing("1", "Espresso machine and coffee grinder", "", "https://r.example")]
    )
    worker.read_store.refresh()
    visit(worker, turned_on.site, [])
    body = {"site": turned_on.site, "page": READING, "slots": [{"id": name} for name in "abc"]}
    slots = worker.visitor().post("/v1/ads", json=body).json["slots"]
    assert [(len(slot["ads"]), len(slot.get("related", []))) for slot in slots] == [(1, 0), (0, 1), (0, 0)]


def test_a_page_gets_its_best_related_pages_each_title_once_however_often_it_asks(worker, turned_on):
    titles = [f"Espresso coffee beside a kayak on the lagoon {number}" for number in range(MAX_RELATED)]
    for number, title in enumerate([*titles, TITLE, TITLE]):
        turned_on.api(
            "POST", f"{turned_on.path}/pages", {"url": f"http://shop.test/{number}", "title": title}
        )
    for _ in range(2):
        visit(worker, turned_on.site, [])
    body = {"site": turned_on.site, "page": READING, "slots": [{"id": name, "count": 10} for name in "abc"]}
    first, again = (worker.visitor().post("/v1/ads", json=body).json["slots"] for _ in range(2))
    found = [page["title"] for slot in first for page in slot.get("related", [])]
    assert first == again and found[0] == TITLE and len(found) == len(set(found)) == MAX_RELATED
