"""The runner's loops. Each has a thread, so that a slow host holds up neither uploads nor the others."""

import logging
import time
from collections.abc import Callable
from functools import partial
from threading import Event, Thread

from sqlalchemy.exc import OperationalError

from adserver.advertising.background.feeds import refresh_next_feed
from adserver.advertising.background.images import fetch_due_images
from adserver.advertising.background.site_pages import check_next_page
from adserver.advertising.background.uploads import run_next_job
from adserver.advertising.jobs import clean_up
from adserver.fetcher import Fetcher
from adserver.images import ImageShelf
from adserver.insights.clicks.training import REST_SECONDS, learn_from_ledger
from adserver.insights.retention import forget_expired
from adserver.installation import Installation
from adserver.store import rollups
from adserver.store.database import cause_of

# A step, which says whether it found work, and the seconds to rest when it found none.
Loop = tuple[Callable[[], bool | None], float]
_RETRY_SECONDS = 5

logger = logging.getLogger(__name__)


def node_loops(installation: Installation, stopped: Event) -> list[Loop]:
    """Work on the files that this node sees."""
    loops: list[Loop] = [
        (partial(_publish, installation, stopped), 1),
        (installation.repair_shared_snapshot, 5),
        (lambda: clean_up(installation.database, installation.home, time.time()), 3600),
    ]
    if not installation.home.sees_all_files:
        loops.append((partial(run_next_job, installation), 0.7))
    return loops


def leader_loops(installation: Installation, fetcher: Fetcher | None) -> list[Loop]:
    """Work that one node does for all. With no fetcher, feeds and images wait."""
    database, home = installation.database, installation.home
    loops: list[Loop] = [
        (lambda: learn_from_ledger(database, time.time()), REST_SECONDS),
        (lambda: rollups.roll_up(database, time.time()), rollups.REST_SECONDS),
        (lambda: forget_expired(database, time.time()), 600),
    ]
    if home.sees_all_files:
        loops.append((partial(run_next_job, installation), 0.7))
    if fetcher:
        loops.append((lambda: refresh_next_feed(installation, fetcher, time.time()), 1))
        loops.append((lambda: check_next_page(database, fetcher, time.time()), 1))
    if fetcher and home.sees_all_files:  # or ads would link to images that only one node has
        shelf = ImageShelf(home.images, fetcher)
        loops.append((lambda: fetch_due_images(database, shelf, time.time()), 1))
    return loops


def start_loops(loops: list[Loop], stopped: Event) -> list[Thread]:
    threads = [Thread(target=_repeat, args=(*loop, stopped), daemon=True) for loop in loops]
    for thread in threads:
        thread.start()
    return threads


def _publish(installation: Installation, stopped: Event) -> None:
    start = time.monotonic()
    installation.publish()
    stopped.wait(time.monotonic() - start)  # a trickle of changes, such as images, must not keep a core busy


def _repeat(step: Callable[[], bool | None], rest_seconds: float, stopped: Event) -> None:
    while not stopped.is_set():
        try:
            if not step():
                stopped.wait(rest_seconds)
        except Exception as error:  # a full disk or a locked database passes, and the work is still there
            foreseen = isinstance(error, OSError | OperationalError)
            message = "Background work failed, and will be tried again: %s"
            logger.error(message, cause_of(error), exc_info=not foreseen)
            stopped.wait(_RETRY_SECONDS)
