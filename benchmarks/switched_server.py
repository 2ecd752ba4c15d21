"""A server whose learning is switched by GET /learning/on and /learning/off. For `benchmarks.learning`."""

import sys
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from adserver.home import Home
from adserver.insights.related.shelf import PageShelf
from adserver.installation import Installation
from adserver.web import observer
from adserver.web.app import create_app, keep_running
from adserver.web.config import WorkerConfig
from adserver.web.read_store import ReadStore
from adserver.web.server import ServeOptions, serve


class ObserverClock:
    """Runs only while learning is on, so each second of that gets a second's share of the periodic work."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._reading, self._started, self._is_running = time.time(), time.monotonic(), True
        self._observer_sleeps = False

    def time(self) -> float:
        return self._reading + (time.monotonic() - self._started) * self._is_running

    monotonic = time

    def sleep(self, seconds: float) -> None:
        with self._changed:
            due, self._observer_sleeps = self.time() + seconds, True
            self._changed.notify_all()
            while not self._is_running or self.time() < due:
                self._changed.wait(due - self.time() if self._is_running else None)
            self._observer_sleeps = False

    def run(self, is_running: bool) -> None:
        """Waits for the observer's round to end, which must not fall into the other side's time."""
        with self._changed:
            self._changed.wait_for(lambda: self._observer_sleeps)
            self._reading, self._started, self._is_running = self.time(), time.monotonic(), is_running
            self._changed.notify_all()


def start_worker(config: WorkerConfig) -> WSGIApplication:
    clock, store, switched_off = ObserverClock(), ReadStore(config), ExitStack()
    patch.object(observer, "time", clock).start()
    app = keep_running(create_app(config, store), store)
    watcher = app.extensions["observer"]

    def switch(is_on: bool) -> None:
        clock.run(is_on)
        switched_off.close()
        if not is_on:
            for owner, name, idle in (
                (watcher.queue, "skips", lambda: True),
                (watcher, "shelf", PageShelf()),
                (store._clicks, "with_model", lambda _, catalog: replace(catalog, click_model=None)),
            ):
                switched_off.enter_context(patch.object(owner, name, idle))
        store.refresh()
        if (store.catalog.click_model is not None) != is_on:
            raise RuntimeError("The click model didn't follow the switch")

    def dispatch(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if not environ["PATH_INFO"].startswith("/learning/"):
            return app(environ, respond)
        switch(environ["PATH_INFO"].endswith("/on"))
        respond("200 OK", [])
        return []

    return dispatch


if __name__ == "__main__":
    worker = "benchmarks.switched_server:start_worker"
    options = ServeOptions(port=int(sys.argv[1]), device="cpu", rate_limit=0, worker=worker)
    serve(Installation(Home.from_environment()), options)
