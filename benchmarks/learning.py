"""Ad throughput over HTTP with all learning on, against off: python -m benchmarks.learning

Linux, two cores or more. One worker is switched between short rounds, so that neither a change in the
machine's speed nor a process's luck with memory favours a side.
"""

import argparse
import sys
import time
from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import replace

from adserver.bench.launch import Server, free_port, running
from adserver.bench.load import HOST, new_requests, repeated_requests, replay
from adserver.bench.trial import stock_with_paid_ads
from adserver.evaluation.dataset import read_dataset
from adserver.home import Home
from adserver.insights.clicks.learner import Learner
from adserver.insights.clicks.simulation import Simulation
from adserver.insights.clicks.stored import Checkpoint, save
from adserver.insights.related.pages import MAX_PAGES, described, record
from adserver.installation import Installation
from adserver.inventory.feed import read_feed
from adserver.store.site_pages import set_related
from benchmarks.paid import CLIENT_CORE, SERVER_CORE, on_core
from benchmarks.reference import HOME, LISTINGS, RELEVANCE, reference_pages
from summarizer import Page, summarize
from summarizer.html import read_html
from summarizer.urls import page_path

LEARNED = Home(HOME).annex("learned")
_ROUND_SECONDS = 0.25
_WARM_UP_SECONDS = 4
_NUMBER = "918273645"  # in a URL, and replaced by as many digits


def learned_site(pages: dict[str, Page]) -> str:
    """Among paid ads, with a click model in use and a full list of related pages. Kept between runs."""
    with Installation(LEARNED) as installation:
        if sites := installation.catalog().sites:
            installation.publish(pending=0)
            return next(iter(sites))
        site, learner = stock_with_paid_ads(installation, read_feed(LISTINGS).listings), Learner()
        summaries, qrels = [summarize(page) for page in pages.values()], read_dataset(RELEVANCE).qrels
        graded = [(one, qrels[key]) for key, one in zip(pages, summaries, strict=True) if key in qrels]
        Simulation(graded, installation.matcher(), installation.catalog()).run(0, 1_000_000, learner)
        if learner.record.standing != "in_use":
            raise RuntimeError(f"The click model is {learner.record.standing}")
        with installation.database.writing() as connection:
            save(connection, Checkpoint(0, 0, learner.state()), learner.weights(), time.time())
            set_related(connection, site, True)
            for number, summary in enumerate((summaries * 2)[:MAX_PAGES]):
                if page := described(f"https://{HOST}/{number}", summary, "sent", time.time()):
                    record(connection, site, page)
        return site


def readers_requests(pages: Iterable[Page], site: str, are_new: bool) -> Iterator[bytes]:
    """On the site's own host, from many clients, and new pages at new URLs. Else some work is spared."""
    own = [replace(page, url=f"https://{HOST}/{_NUMBER}/{page_path(page.url)}") for page in pages]
    for number, request in enumerate((new_requests if are_new else repeated_requests)(own, site)):
        client = b"\r\nX-Forwarded-For: 10.0.%d.%d\r\n" % (number % 251, number % 241)
        yield request.replace(b"\r\n", client, 1).replace(_NUMBER.encode(), b"%09d" % (number * are_new), 1)


def timed_round(server: Server, requests: Iterator[bytes], side: str) -> tuple[int, float]:
    """Full-tier answers, and seconds. The last switch waits for background work, which is thus counted."""
    _switch(server, side)
    tally = replay(server.port, requests, _ROUND_SECONDS, clients=1)
    start = time.perf_counter()
    _switch(server, "off")
    return tally.outcomes["full"], tally.elapsed + time.perf_counter() - start


def _switch(server: Server, side: str) -> None:
    if server.call(f"/learning/{side}")[0] != 200:
        raise RuntimeError(server.log.read_text())


def compare(name: str, server: Server, requests: Iterator[bytes], seconds: float) -> None:
    _switch(server, "on")
    replay(server.port, requests, _WARM_UP_SECONDS, clients=1)
    pairs = []
    for number in range(round(seconds / _ROUND_SECONDS / 2)):
        sides = {side: timed_round(server, requests, side) for side in ("on", "off")[:: (-1) ** number]}
        pairs.append((*sides["on"], *sides["off"]))
    rounds = np.array(pairs)
    on_answers, on_seconds, off_answers, off_seconds = rounds.sum(axis=0)
    on, off = on_answers / on_seconds, off_answers / off_seconds
    drawn = np.random.default_rng(0).choice(rounds, (2000, len(rounds))).sum(axis=1).T
    low, high = np.quantile(1 - drawn[0] / drawn[1] / (drawn[2] / drawn[3]), [0.025, 0.975])
    print(
        f"{name}: {off:,.0f} a second off, {on:,.0f} on: "
        f"a fall of {1 - on / off:.1%} (95% interval {low:.1%} to {high:.1%})",
        flush=True,
    )


def main() -> None:
    kinds = ("new", "repeated")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=80, help="for each kind of page")
    parser.add_argument("--pages", choices=kinds, action="append", help="by default both")
    chosen, port = parser.parse_args(), free_port()
    pages = {key: read_html(html, url).page() for key, url, html in reference_pages()}
    site, command = learned_site(pages), [sys.executable, "-m", "benchmarks.switched_server", str(port)]
    environment = LEARNED.environment() | {"ADSERVER_FETCH": "0"}
    with on_core(SERVER_CORE), running(command, port, **environment) as server, on_core(CLIENT_CORE):
        for kind in chosen.pages or kinds:
            requests = readers_requests(pages.values(), site, kind == "new")
            compare(f"{kind.capitalize()} pages", server, requests, chosen.seconds)


if __name__ == "__main__":
    main()
