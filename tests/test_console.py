"""The advertiser's pages, as a browser without scripts uses them."""

from datetime import timedelta

import pytest

from adserver.advertising.advertisers import set_approval
from adserver.store.feeds import change_feed
from tests.office import COFFEE_CSV, form_values, parsed, words
from tests.publishers import sell
from tests.samples import article_html

SHOPIFY_CSV = (
    b"Handle,Title,Body (HTML),Published,Variant Price\nmug,Stoneware mug,<p>Holds coffee</p>,true,9\n"
)
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def member(office):
    return office.member("acme")


@pytest.fixture
def answer(office, member):
    """Answers an import's question, lets it run, and returns its page."""

    def run(path, question=None, **fields):
        if question:
            assert member.submit(path, answer=question, **fields).status_code == 200
        office.run_jobs()
        return words(member.page(path).main)

    return run


def test_every_campaign_field_is_saved_and_shown_again(office, member):
    taxonomy = office.read_store.matcher.snapshot.classifier.taxonomy
    wanted, unwanted = taxonomy.children()[0], taxonomy.children(taxonomy.children()[1].id)[0]
    typed = {
        "name": "Spring",
        "pricing": "cpm",
        "bid": "2,5",
        "daily_budget": "10",
        "total_budget": "0.000001",
        "starts": "2030-01-01",
        "ends": "2030-02-01",
        "paused": "y",
        "keywords": "Flat white, espresso\r\nlatte",
        "negative_keywords": "decaf",
        "required_topics": wanted.name.upper(),
        "avoided_topics": taxonomy.path(unwanted),
        "allowed_sites": "https://www.news.example/a blog.example",
        "blocked_sites": "spam.example",
        "languages": "en, de-AT",
        "countries": "us gb",
        "sensitive_pages": "y",
        "utm_source": "ads",
    }
    member.submit(f"{member.base}/campaigns/new", **typed)
    (campaign,) = member.api("GET", "/campaigns")
    assert campaign["settings"] == {
        "name": "Spring",
        "pricing": "cpm",
        "bid_micros": 2_500_000,
        "daily_budget_micros": 10_000_000,
        "total_budget_micros": 1,
        "starts": "2030-01-01",
        "ends": "2030-02-01",
        "paused": True,
        "targeting": {
            "keywords": ["flat white", "espresso", "latte"],
            "negative_keywords": ["decaf"],
            "required_topics": [wanted.id],
            "avoided_topics": [unwanted.id],
            "allowed_sites": ["news.example", "blog.example"],
            "blocked_sites": ["spam.example"],
            "languages": ["en", "de"],
            "countries": ["US", "GB"],
            "sensitive_pages": True,
        },
        "utm": {"utm_source": "ads"},
    }
    path = f"{member.base}/campaigns/{campaign['key']}"
    assert "is saved" in member.submit(path, **form_values(member.page(path).select_one(".campaign"))).text
    assert member.api("GET", "/campaigns") == [campaign]


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("bid", "", "A bid is needed"),
        ("bid", "0", "Bid must be above zero"),
        ("daily_budget", "1,000", "Daily budget is ambiguous"),
        ("ends", "2001-01-01", "is before"),
        ("starts", "soon", "Not a valid date"),
        ("countries", "Germany", "not an ISO country code"),
        ("required_topics", "Travell", "do you mean “Travel"),
        ("name", "Coffee", "already named"),
    ],
)
def test_a_mistake_is_marked_at_its_field_and_nothing_typed_is_lost(member, field, typed, cause):
    member.add_campaign("Coffee")
    sent = {
        "name": "Tea",
        "pricing": "cpc",
        "bid": "1",
        "starts": "2030-01-01",
        "keywords": "a\nb",
        field: typed,
    }
    response = member.submit(f"{member.base}/campaigns/new", **sent)
    page = parsed(response)
    assert response.status_code == 422 and cause in page.select_one(f"#{field}-note").text
    assert sent.items() <= form_values(page.select_one(".campaign")).items()


@pytest.mark.parametrize(
    ("budget", "spent", "days_ago", "status"),
    [
        ("total_budget_micros", 900_000, 1, "Live"),
        ("total_budget_micros", 999_000, 1, "Budget spent"),  # the rest can't pay the floor
        ("daily_budget_micros", 1_000_000, 0, "Spent for today"),
        ("daily_budget_micros", 1_000_000, 1, "Live"),
    ],
)
def test_a_campaign_with_a_spent_budget_is_not_called_live(office, member, budget, spent, days_ago, status):
    campaign = member.add_campaign(**{budget: 1_000_000})
    set_approval(office.database, member.account.advertiser_key, True)
    day = office.catalog().today() - timedelta(days_ago)
    sell(office, office.add_site("localhost").id, campaign, member.add_listing(campaign), spent, day)
    assert words(member.page(f"{member.base}/campaigns/").select_one("[data-label=Status]")) == status


def test_only_an_operator_gives_ads_away(office, member):
    path, fields = f"{member.base}/campaigns/new", {"name": "Free", "pricing": "house"}
    assert member.submit(path, **fields).status_code == 422
    assert office.member("boss", "operator").submit(path, **fields).status_code == 200
    assert "Unbilled" in words(member.page(f"{member.base}/campaigns/"))


def test_an_upload_is_previewed_before_it_changes_anything(member, answer):
    assert "First, a campaign" in words(member.page(f"{member.base}/imports/"))
    member.add_campaign()
    assert "Choose a file" in member.submit(f"{member.base}/imports/", campaign=1).text
    path = member.upload(COFFEE_CSV)
    assert member.page(path).select_one("noscript meta[http-equiv=refresh]")
    preview = answer(path)
    assert "New 2" in preview and "4 broken url is missing" in preview and "Fresh espresso beans" in preview
    assert "is waiting for you" in words(member.page(member.base))
    assert member.api("GET", "/listings")["total"] == 0
    assert "Imported." in answer(path, "apply")
    assert "Awaits approval" in words(member.page(member.base))
    assert "already finished" in member.submit(f"{path}/cancel").text


def test_an_upload_asks_for_the_shop_and_the_campaign(member, answer):
    member.add_campaign("Coffee")
    mugs = member.add_campaign("Mugs")
    path = member.upload(SHOPIFY_CSV)
    assert "Where is your shop?" in answer(path)
    assert "must be a web address" in member.submit(path, answer="shop_url", shop_url="ftp://a b").text
    assert "Which campaign" in answer(path, "shop_url", shop_url="mugs.example")
    assert "Import 1 listing" in answer(path, "campaign", campaign=mugs)
    answer(path, "apply")
    (record,) = member.api("GET", "/listings")["listings"]
    assert (record["campaign_key"], record["listing"]["url"]) == (mugs, "https://mugs.example/products/mug")


def test_an_upload_asks_for_columns_and_before_stopping_most_listings(member, answer):
    member.add_listing(member.add_campaign())
    path = member.upload(b"Wat,Waar,Meer\nKoffie,https://a.example/,Vers gebrand\n", replace="y")
    assert "Which column is which?" in answer(path)
    columns = {"column-title": "Wat", "column-url": "Waar"}
    assert "Not used: Meer" in answer(path, "columns", **columns)
    assert "Vers gebrand" in answer(path, "columns", **columns, **{"column-description": "Meer"})
    assert "This stops 1 of your 1 active listing" in answer(path, "apply")
    assert "Imported." in answer(path, "apply", confirmed="y")
    assert [one["listing"]["title"] for one in member.api("GET", "/listings")["listings"]] == ["Koffie"]


def test_a_file_that_cannot_be_read_says_why(member, answer):
    member.add_campaign()
    assert "no row could be imported; line 2" in answer(member.upload(b"title,url\nA,nowhere\n"))


def test_listings_are_searched_paged_changed_and_exported(member):
    coffee, tea, path = member.add_campaign(), member.add_campaign("Tea"), f"{member.base}/listings/"
    keys = [member.add_listing(coffee, f"Kettle {n}" if n % 10 else f"Teapot {n}") for n in range(30)]
    second = member.page(member.page(f"{path}?q=kettle").select_one("[rel=next]")["href"])
    assert "27 listings" in words(second) and len(second.select("tbody tr")) == 2

    assert "3 listings moved" in member.submit(path, change="moved", campaign=tea, chosen=keys[::10]).text
    assert "1 listing paused" in member.submit(path, change="paused", chosen=keys[0]).text
    assert "1 listing deleted" in member.submit(path, change="deleted", chosen=keys[10]).text
    assert "Tick some listings" in member.submit(path, change="deleted").text
    export = member.page(f"{path}?campaign={tea}&state=active").find("a", string="CSV")["href"]
    _, only_row = member.get(export).text.splitlines()
    assert "Teapot 20" in only_row

    values = form_values(member.page(f"{path}{keys[1]}").select_one("form.card"))
    refused = parsed(member.submit(f"{path}{keys[1]}", **values | {"url": "nowhere", "title": "Urn"}))
    assert "Landing URL must start with" in words(refused) and refused.select_one("#title")["value"] == "Urn"
    assert parsed(member.submit(f"{path}{keys[1]}", **values | {"title": "Urn"})).h1.text == "Urn"


def test_a_preview_says_why_an_ad_would_serve_or_not(office, member):
    campaign = member.add_campaign(targeting={"blocked_sites": ["spam.example"], "countries": ["US"]})
    listing = member.add_listing(campaign, "Burr coffee grinder for espresso", description="For fresh beans")
    path, espresso = (
        f"{member.base}/listings/{listing}",
        "Better espresso at home\nGrind coffee beans finely.",
    )
    topics = [topic["name"] for topic in member.api("GET", f"/listings/{listing}/topics")]
    assert topics and all(name in words(member.page(path).select_one(".topics")) for name in topics)

    def obstacles(text=espresso, **fields):
        verdict = parsed(
            member.submit(f"{path}/preview", text=text, **{"country": "us"} | fields)
        ).select_one("#verdict")
        listed = [words(item) for item in verdict.select(".bullets li")]
        assert verdict.h2.text.startswith("No" if listed else "Yes")
        return listed

    assert "approved" in obstacles()[0]
    set_approval(office.database, member.account.advertiser_key, True)
    assert obstacles() == []
    assert "relevant" in obstacles(article_html("puppys-first-month"))[0]
    assert len(obstacles(url="https://www.spam.example/a", country="de")) == 2
    member.api("POST", "/listings/pause", {"keys": [listing]})
    assert obstacles() == ["The listing is paused."]
    found = member.api("POST", f"/listings/{listing}/preview", {"text": espresso, "country": "US"})
    assert not found["serves"] and "espresso" in found["shared_words"]

    for field, typed in (("url", "spam"), ("country", "Germany"), ("text", "<div>" * 20_000)):
        page = parsed(member.submit(f"{path}/preview", **{"text": espresso, field: typed}))
        assert page.select_one(f"#{field}[aria-invalid]") and typed in form_values(page.main.form)[field]


def test_a_feed_shows_its_status_and_keeps_its_password(office, member):
    fields = {"url": "https://me:hush@shop.example/feed", "campaign": member.add_campaign(), "every_hours": 6}
    assert "Not fetched yet" in member.submit(f"{member.base}/feeds/new", **fields).text
    path = f"{member.base}/feeds/1"
    page = member.page(path)
    assert "hush" not in str(page)
    member.submit(path, **form_values(page.select_one("main form")) | {"column-title": "Wat"})
    with office.database.writing() as connection:
        saved = connection.exec_driver_sql("SELECT settings FROM feeds").scalar_one()
        change_feed(connection, 1, status="needs_confirmation", message="It would stop 9 of 10")
    assert "me:hush@" in saved and '"title":"Wat"' in saved
    assert "It would stop 9 of 10" in words(member.page(member.base))
    assert "Import anyway" in words(member.page(f"{member.base}/feeds/"))
    member.submit(f"{path}/refresh", confirmed="yes")
    assert member.api("GET", "/feeds/1")["confirmed"]


def test_users_text_stays_text_on_every_page_that_links_lead_to(office):
    operator = office.member("boss", "operator")
    invited = operator.submit(
        "/console/accounts/invite", email="<b>@example.com", role="advertiser", name=MARKUP
    )
    assert invited.status_code == 200
    operator.environ_base["HTTP_ADVERTISER_KEY"] = "1"
    campaign = operator.add_campaign(MARKUP, targeting={"keywords": [f"</textarea>{MARKUP}"]})
    operator.add_listing(campaign, MARKUP, description=MARKUP, price=MARKUP, id=MARKUP)
    operator.api(
        "POST", "/feeds", {"campaign_key": campaign, "settings": {"url": f"https://a.example/{MARKUP}"}}
    )
    for content in (f"{MARKUP},b\n1,2\n", f"title,url,{MARKUP}\nA,{MARKUP},1\n"):
        operator.api("POST", "/imports", query_string={"file_name": MARKUP}, data=content)
    office.run_jobs()

    waiting, seen, showing = ["/console/advertisers/"], set(), 0
    while waiting:
        seen.add(path := waiting.pop())
        response = operator.get(path, follow_redirects=True)
        assert (
            response.status_code == 200
            and "script-src 'self';" in response.headers["Content-Security-Policy"]
        )
        if response.mimetype == "text/html":
            page = parsed(response)
            assert not page.select("[onerror]"), path
            showing += MARKUP in page.get_text()
            waiting += {link["href"] for link in page.select("a[href^='/console']")} - seen - set(waiting)
    assert showing > 10
