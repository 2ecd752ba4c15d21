"""A real server with two workers, many clients at once, replays, and a kill -9."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from urllib.parse import urlsplit

import psutil
from sqlalchemy import func, select

from adserver.bench.launch import running_adserver
from adserver.delivery.offers import OfferSigner
from adserver.installation import Installation
from adserver.inventory.campaign import CampaignSettings
from adserver.inventory.listing import Listing
from adserver.store.campaigns import save_campaign
from adserver.store.delivery_tables import daily_requests, ledger
from adserver.store.settings import get_setting
from adserver.store.traffic import read_refusals
from adserver.web.events import UNRECORDED_HEADER
from tests.books import assert_books_balance
from tests.samples import ESPRESSO

CLIENTS = 16
PAGES = 1250  # of four ads, each viewed and clicked: 10,000 events before replays
SERVE = ("serve", "--workers", "2", "--device", "cpu")
# By campaign key. The last two run out part of the way.
TERMS = {
    1: ("cpc", 900_000),
    2: ("cpm", 3_000_000),
    3: ("cpc", 400_000, None, 20_010_000),
    4: ("cpm", 1_000_000, None, 60_050),
}


def send(server, kind, path):
    """Whether the server acknowledged it."""
    try:
        with closing(server.connect()) as connection:
            connection.request("POST" if kind == "view" else "GET", path)
            response = connection.getresponse()
    except (OSError, HTTPException):
        return False
    assert response.status in ((204, 503) if kind == "view" else (302,))
    return response.status != 503 and UNRECORDED_HEADER not in response.headers


def assert_kept(database, acknowledged):
    with database.reading() as connection:
        assert_books_balance(connection)
        entered = {
            ("view" if row.views else "click", row.offer_id) for row in connection.execute(select(ledger))
        }
        over_budget = read_refusals(connection).get("over_budget", 0)
    missing = {(kind, offer) for kind, offer in acknowledged if (kind, offer.id) not in entered}
    assert len(missing) <= over_budget and {offer.campaign_key for _, offer in missing} <= {3, 4}
    return len(entered) + over_budget


def count_requests(database):
    with database.reading() as connection:
        return connection.scalar(select(func.sum(daily_requests.c.requests)))


def test_every_acknowledged_event_counts_once_and_no_budget_is_passed(empty_home):
    with Installation(empty_home) as installation:
        database, site = installation.database, installation.add_site("localhost").id
        for key, terms in TERMS.items():
            title = f"Better espresso at home: coffee grinder, machine and beans {key}"
            installation.import_listings(str(key), [Listing("1", title, "", "https://a.example")])
            with database.writing() as connection:
                save_campaign(connection, key, CampaignSettings("Paid", *terms), key)
        with database.reading() as connection:
            signer = OfferSigner(get_setting(connection, "signing_key"))
        body = {"site": site, "page": ESPRESSO, "slots": [{"id": "a", "count": 4}]}
        acknowledged = []

        def deliver(server, ad):
            """A view and then its click, as a browser sends them."""
            for kind in ("view", "click"):
                path = urlsplit(ad[f"{kind}_url"]).path
                if not send(server, kind, path):
                    return False
                acknowledged.append((kind, signer.read(kind, path.rpartition("/")[2])))
            return True

        with ThreadPoolExecutor(CLIENTS) as clients:
            with running_adserver(empty_home.folder, *SERVE) as server:
                ads = [ad for _ in range(PAGES) for ad in server.call("/v1/ads", body)[1]["slots"][0]["ads"]]
                assert len(ads) == 4 * PAGES
                chance = random.Random(0)
                chance.shuffle(ads)
                queue = [ad for ad in ads for _ in range(1 + (chance.random() < 0.1))]  # replays race
                sending = [clients.submit(deliver, server, ad) for ad in queue]
                sending[len(queue) // 3].result()
                supervisor = psutil.Process(server.process.pid)
                for process in (supervisor, *supervisor.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                unsent = [ad for ad, sent in zip(queue, sending, strict=True) if not sent.result()]
            assert len(unsent) > len(queue) // 3
            assert_kept(database, acknowledged)

            with running_adserver(empty_home.folder, *SERVE) as server:
                unsent += ads[:300]  # replays from before the restart
                while unsent:
                    sent = list(clients.map(lambda ad: deliver(server, ad), unsent))
                    unsent = [ad for ad, done in zip(unsent, sent, strict=True) if not done]
                requests = count_requests(database)
                server.call("/v1/ads", body)

        assert count_requests(database) == requests + 1  # saved at shutdown
        assert assert_kept(database, acknowledged) == 10_000
        with database.reading() as connection:
            refusals = read_refusals(connection)
            spent = select(ledger.c.campaign_key, func.sum(ledger.c.spend_micros)).group_by(
                ledger.c.campaign_key
            )
            spend = dict(connection.execute(spent).all())
            # On a busy machine a click's commit may run late, and be reversed.
            late = Counter(connection.scalars(select(ledger.c.campaign_key).where(ledger.c.clicks < 0)))
        assert len({(kind, offer.id) for kind, offer in acknowledged}) == 10_000
        assert refusals["repeated"] > 600 and refusals["over_budget"] > 1000
        prices = {offer.campaign_key: offer.price_micros for _, offer in acknowledged}
        for key, price in prices.items():
            budget = CampaignSettings("Paid", *TERMS[key]).total_budget_micros
            most = budget // price if budget else PAGES
            assert price * (most - late[key]) <= spend[key] <= price * most
