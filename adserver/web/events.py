"""Views and clicks."""

import time
from concurrent.futures import Future
from functools import partial

from flask import Blueprint, Response, request
from werkzeug.utils import redirect
from werkzeug.wrappers import Response as AnyResponse

from adserver.delivery.bots import is_bot
from adserver.delivery.events import Event, Refusal
from adserver.delivery.limits import BURSTS, Limiter
from adserver.delivery.offers import Kind, Offer, OfferSigner
from adserver.store.listings import landing_url
from adserver.web.bookkeeper import PATIENCE_SECONDS, Bookkeeper
from adserver.web.json_api import ApiError
from adserver.web.lookups import NoAnswer, answer, database_down
from adserver.web.read_store import ReadStore

UNRECORDED_HEADER = "X-Not-Recorded"
_LONGEST_LOOKUP_SECONDS = 2
_PURPOSE_HEADERS = ("Sec-Purpose", "Purpose", "X-Purpose", "X-Moz")
_PIXEL = bytes.fromhex(
    "47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b"
)


def events_blueprint(
    store: ReadStore, signer: OfferSigner, bookkeeper: Bookkeeper, limit_bursts: bool
) -> Blueprint:
    blueprint = Blueprint("events", __name__)
    bursts = {kind: Limiter(rate) for kind, rate in BURSTS.items()}

    def signed_offer(kind: Kind, token: str) -> Offer:
        if offer := signer.read(kind, token):
            return offer
        bookkeeper.count_refusal(store.catalog.today(), kind, None, "forged")
        raise _unknown_ad()

    def plain_refusal(event: Event) -> Refusal | None:
        """One that needs no database."""
        if event.offer.test:
            return "test"
        if event.unix_time > event.offer.expires:
            return "expired"
        if _is_prefetch():
            return "prefetch"
        if is_bot(request.user_agent.string):
            return "bot"
        if limit_bursts and bursts[event.kind].wait_seconds(request.remote_addr or "", event.unix_time):
            return "burst"
        return None

    def settle(kind: Kind, offer: Offer) -> bool:
        event = Event(kind, offer, time.time(), store.catalog.today())
        if refusal := plain_refusal(event):
            bookkeeper.count_refusal(event.day, kind, offer, refusal)
            return True
        return bookkeeper.record(event)

    @blueprint.route("/v1/view/<token>", methods=["GET", "POST"])
    def view(token: str) -> Response:
        """Refused or counted, the answer is the same, so that it teaches a cheat nothing."""
        if not settle("view", signed_offer("view", token)):
            raise ApiError(503, "not_recorded", "The database is busy; it is safe to try again")
        if request.method != "POST":  # an image, where no script can run
            return Response(_PIXEL, mimetype="image/gif", headers={"Cache-Control": "no-store"})
        return Response(status=204, headers={"Access-Control-Allow-Origin": "*"})

    @blueprint.get("/v1/click/<token>")
    def click(token: str) -> AnyResponse:
        offer = signed_offer("click", token)
        deadline = time.monotonic() + PATIENCE_SECONDS
        lookup = store.lookups.start(partial(stored_url, offer))
        recorded = settle("click", offer)  # the reader goes on, whether or not this works
        response = redirect(destination(offer, lookup, deadline))
        response.headers["Cache-Control"] = "no-store"
        if not recorded:
            response.headers[UNRECORDED_HEADER] = "1"
        return response

    def stored_url(offer: Offer) -> str | None:
        with store.database.reading() as connection:
            return landing_url(connection, offer.listing_key)

    def destination(offer: Offer, lookup: Future[str | None] | None, deadline: float) -> str:
        """The database has the latest URL. Only a listing that no longer serves has to wait for it."""
        try:
            url = answer(lookup, deadline - time.monotonic())
        except NoAnswer:
            url = store.known_landing_url(offer.listing_key) or _late_answer(lookup)
        finally:
            if lookup:
                lookup.cancel()  # left in the queue, it would take the place of one that a reader needs
        if not url:
            raise _unknown_ad()
        return url

    return blueprint


def _late_answer(lookup: Future[str | None] | None) -> str | None:
    try:
        return answer(lookup, _LONGEST_LOOKUP_SECONDS)
    except NoAnswer:
        raise database_down() from None


def _is_prefetch() -> bool:
    purposes = " ".join(request.headers.get(name, "") for name in _PURPOSE_HEADERS).lower()
    return request.method == "HEAD" or "prefetch" in purposes or "preview" in purposes


def _unknown_ad() -> ApiError:
    return ApiError(404, "unknown_ad", "This link is not one that the server gave out")
