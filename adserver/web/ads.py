"""POST /v1/ads."""

import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Annotated

import msgspec
from flask import Blueprint, Response, request
from werkzeug.sansio.utils import get_current_url

from adserver.delivery.offers import LIFETIME_SECONDS, Offer, OfferSigner
from adserver.delivery.selection import Winner, empty_reason, winners
from adserver.delivery.visit import Visit
from adserver.insights.related.shelf import RelatedPage
from adserver.insights.sightings import Sighting
from adserver.inventory.listing import StoredListing
from adserver.sites import Site
from adserver.store.database import Database
from adserver.web.admission import Admission
from adserver.web.bookkeeper import Bookkeeper
from adserver.web.json_api import json_response
from adserver.web.metrics import count_answer
from adserver.web.observer import Observer
from adserver.web.page_requests import PageReader, PageRequest, has_key, preflight
from adserver.web.proxy import COUNTRY
from adserver.web.read_store import ReadStore
from summarizer import Page, summarize
from summarizer.urls import host_of

MAX_SLOTS = 20
MAX_ADS_A_SLOT = 10
MAX_LIFETIME_HOURS = 7 * 24
_MAX_URL_CHARACTERS = 1000


class Slot(msgspec.Struct, frozen=True):
    id: Annotated[str, msgspec.Meta(max_length=200)]
    count: Annotated[int, msgspec.Meta(ge=1, le=MAX_ADS_A_SLOT)] = 1
    test: bool = False


class AdRequest(PageRequest, frozen=True):
    slots: Annotated[tuple[Slot, ...], msgspec.Meta(max_length=MAX_SLOTS)] = (Slot("main"),)
    # Of the view and click URLs. A newsletter is read long after it is made.
    lifetime_hours: Annotated[int, msgspec.Meta(ge=1, le=MAX_LIFETIME_HOURS)] | None = None

    def field_needing_key(self) -> str:
        return "lifetime_hours" if self.lifetime_hours else super().field_needing_key()

    def expiry(self) -> int:
        return int(time.time()) + (self.lifetime_hours * 3600 if self.lifetime_hours else LIFETIME_SECONDS)


class Ad(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    description: str
    domain: str
    click_url: str
    view_url: str
    advertiser: str
    price: str = ""
    image_url: str = ""


class FilledSlot(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    ads: list[Ad]
    reason: str = ""
    related: tuple[RelatedPage, ...] = ()  # the site's own pages, where there is no ad


_root_url = lru_cache(maxsize=64)(get_current_url)


def ads_blueprint(
    store: ReadStore,
    key_database: Database,
    signer: OfferSigner,
    bookkeeper: Bookkeeper,
    observer: Observer,
    public_url: str,
) -> Blueprint:
    blueprint = Blueprint("ads", __name__)
    blueprint.add_url_rule("/v1/ads", view_func=preflight, methods=["OPTIONS"])
    reader = PageReader(store, key_database, msgspec.json.Decoder(AdRequest))
    admission = Admission()

    @blueprint.post("/v1/ads", provide_automatic_options=False)
    def ads() -> Response:
        asked, site, page = reader.read()
        summary, matcher = summarize(page), store.matcher
        with admission.turn() as hurried:
            light = hurried and not matcher.remembers(summary)
            country, test = request.environ.get(COUNTRY, ""), all(slot.test for slot in asked.slots)
            visit = Visit(
                summary, matcher.light if light else matcher, store.catalog, site.domain, country, site, test
            )
            slots = fill(asked, site, visit)
            if site.id in observer.shelf:
                slots = _with_related(slots, asked, observer.shelf.related(site.id, page.url, summary))
        if not observer.queue.skips():
            observer.queue.add(_sighting(site, page, visit))
        tier = "full" if visit.matcher.settings.page_tokens else "light"
        count_answer(tier, any(slot.ads for slot in slots))
        return json_response({"tier": tier, "topics": visit.match.topics, "slots": slots})

    def fill(asked: AdRequest, site: Site, visit: Visit) -> list[FilledSlot]:
        topic = visit.top_topic
        queue = enumerate(winners(visit))
        base_url, expires = (
            public_url or _root_url(request.scheme, request.host, request.root_path),
            asked.expiry(),
        )
        slots = []
        for slot in asked.slots:
            chosen = [
                _ad(
                    winner.stored, _offer(winner, site, topic, position, slot.test, expires), signer, base_url
                )
                for position, winner in islice(queue, slot.count)
            ]
            slots.append(FilledSlot(slot.id, chosen, "" if chosen else empty_reason(visit)))
        bookkeeper.count_request(visit.now, site.id, topic, [slot.reason for slot in slots])
        return slots

    return blueprint


def _with_related(
    slots: list[FilledSlot], asked: AdRequest, pages: Iterator[RelatedPage]
) -> list[FilledSlot]:
    return [
        slot if slot.ads else msgspec.structs.replace(slot, related=tuple(islice(pages, wanted.count)))
        for slot, wanted in zip(slots, asked.slots, strict=True)
    ]


def _sighting(site: Site, page: Page, visit: Visit) -> Sighting:
    environ = request.environ
    return Sighting(
        site.id,
        environ["REMOTE_ADDR"],
        page.url[:_MAX_URL_CHARACTERS],
        visit.summary,
        visit.match.language,
        visit.top_topic,
        bool(page.private),
        has_key(environ),  # a wrong one has been refused by now
    )


def _offer(winner: Winner, site: Site, topic: str, position: int, test: bool, expires: int) -> Offer:
    return Offer(
        site_id=site.id,
        campaign_key=winner.stored.campaign_key,
        listing_key=winner.stored.key,
        pricing=winner.pricing,
        price_micros=winner.price_micros,
        topic=topic,
        position=position,
        relevance_permille=round(winner.relevance * 1000),
        test=test,
        expires=expires,
        listing_topic=winner.listing_topic,
    )


def _ad(stored: StoredListing, offer: Offer, signer: OfferSigner, base_url: str) -> Ad:
    listing = stored.listing
    return Ad(
        id=listing.id,
        title=listing.title,
        description=listing.description,
        domain=host_of(listing.url).removeprefix("www."),
        click_url=f"{base_url}v1/click/{signer.token('click', offer)}",
        view_url=f"{base_url}v1/view/{signer.token('view', offer)}",
        advertiser=stored.advertiser,
        price=listing.price,
        image_url=stored.image and f"{base_url}v1/images/{stored.image}",
    )
