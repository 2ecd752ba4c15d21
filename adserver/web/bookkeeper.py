"""All that a worker writes about delivery. Requests hand it over, and never wait long."""

import atexit
import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date, datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from adserver.database_url import DatabaseUrl
from adserver.delivery.events import Event, Refusal
from adserver.delivery.offers import Kind, Offer
from adserver.delivery.traffic import Refused, Traffic
from adserver.store.database import Database, cause_of, is_busy
from adserver.store.events import forget_expired_offers, record_event, take_back_click
from adserver.store.traffic import save_traffic
from adserver.web.metrics import count_event

PATIENCE_SECONDS = 0.23  # leaves time to answer a click within a quarter of a second
MAX_WAITING_EVENTS = 5000
_FLUSH_SECONDS = 1
_LAST_FLUSH_PATIENCE_SECONDS = 3
# SQLite waits longer and longer between tries, so a busy worker would starve the rest. We try often.
_TRY_SECONDS = 0.003

logger = logging.getLogger(__name__)


class Bookkeeper:
    def __init__(self, location: Path | DatabaseUrl) -> None:
        self.patience_seconds = PATIENCE_SECONDS
        self._database = Database(location, _TRY_SECONDS)
        self._writer = ThreadPoolExecutor(1, "events")
        self._places = threading.Semaphore(MAX_WAITING_EVENTS)
        self._writing_since = math.inf
        self._traffic = Traffic()
        self._counting = threading.Lock()
        self._flushing = threading.Lock()

    def count_request(self, now: datetime, site_id: str, topic: str, reasons: Sequence[str]) -> None:
        with self._counting:
            self._traffic.count_request(now, site_id, topic, reasons)

    def count_refusal(self, day: date, kind: Kind, offer: Offer | None, reason: Refusal) -> None:
        count_event(kind, reason)
        with self._counting:
            self._traffic.refusals[Refused.of(day, kind, offer, reason)] += 1

    def record(self, event: Event) -> bool:
        """Whether it was durable in time. If not, a click is unbilled, and a view waits for the database."""
        if not self._places.acquire(blocking=False):
            self.count_refusal(event.day, event.kind, event.offer, "not_recorded")
            return False
        outcome: Future[bool] = Future()
        last_word = threading.Lock()  # on a click: the writer's once it is durable, or ours once it is late
        self._writer.submit(self._write_event, event, outcome, last_word)
        try:
            # Views that waited out a long import would hold every thread that ad requests need.
            stalled = time.monotonic() - self._writing_since > self.patience_seconds
            return outcome.result(0 if stalled and event.kind == "view" else self.patience_seconds)
        except TimeoutError:
            if event.kind == "view":
                return False
            if outcome.cancel():
                self.count_refusal(event.day, event.kind, event.offer, "not_recorded")
                return False
            return False if last_word.acquire(blocking=False) else outcome.result()

    def flush(self, patience_seconds: float = _FLUSH_SECONDS) -> None:
        """Counts that can't be saved now are kept for the next time."""
        with self._flushing:
            with self._counting:
                traffic, self._traffic = self._traffic, Traffic()

            def save(connection: Connection) -> None:
                save_traffic(connection, traffic)
                forget_expired_offers(connection, time.time())

            deadline = time.monotonic() + patience_seconds
            if traffic and not self._write(save, lambda: time.monotonic() < deadline):
                with self._counting:
                    self._traffic.add_earlier(traffic)

    def keep_flushing(self) -> None:
        def flush_forever() -> None:
            while True:
                time.sleep(_FLUSH_SECONDS)
                self.flush()

        threading.Thread(target=flush_forever, name="traffic", daemon=True).start()
        atexit.register(self.flush, _LAST_FLUSH_PATIENCE_SECONDS)

    def _write_event(self, event: Event, outcome: Future[bool], last_word: threading.Lock) -> None:
        self._writing_since = time.monotonic()
        refusal: Refusal | None = None

        def save(connection: Connection) -> None:
            nonlocal refusal
            refusal = record_event(connection, event)
            if not _claim(outcome):  # the last moment at which a click can simply be dropped
                connection.rollback()

        def try_again() -> bool:
            return not outcome.cancelled() and threading.main_thread().is_alive()

        try:
            written = not outcome.cancelled() and self._write(save, try_again)
            if not _claim(outcome):
                return
            in_time = last_word.acquire(blocking=False)
            if not written:
                self.count_refusal(event.day, event.kind, event.offer, "not_recorded")
            elif in_time or refusal not in (None, "no_view"):
                count_event(event.kind, refusal or "counted")
            else:  # the commit itself ran late, and the reader has gone on
                count_event(event.kind, "not_recorded")
                self._write(partial(take_back_click, click=event), try_again)
            outcome.set_result(written)
        finally:
            self._writing_since = math.inf
            self._places.release()

    def _write(self, save: Callable[[Connection], None], try_again: Callable[[], bool]) -> bool:
        while True:
            try:
                with self._database.billing() as connection:
                    save(connection)
                return True
            except Exception as error:  # whatever it is, the background threads must go on
                if not (isinstance(error, OperationalError) and is_busy(error)):
                    logger.error("Could not write to the database: %s", cause_of(error))
                    return False
                if not try_again():
                    return False


def _claim(outcome: Future[bool]) -> bool:
    """False if the request has dropped its event. Otherwise it no longer can."""
    return outcome.running() or (not outcome.cancelled() and outcome.set_running_or_notify_cancel())
