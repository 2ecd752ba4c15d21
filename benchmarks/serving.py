"""Throughput beside the stock server, memory, start-up and overload: python -m benchmarks.serving

Linux, two cores or more. Each server has one worker on the same single core; the client has another.
Servers take turns in short rounds, so that a change in the machine's speed reaches all alike.
"""

import sys
import time
from contextlib import ExitStack
from statistics import median
from threading import Timer

from adserver.bench.launch import Server, free_port, running, running_adserver
from adserver.bench.load import Tally, new_requests, repeated_requests, replay
from benchmarks.paid import CLIENT_CORE, PAID, SERVER_CORE, describe, on_core, paid_site, real_pages
from benchmarks.reference import LISTINGS, SHARED
from summarizer import Page

ROUNDS = 10
_OVERLOAD_SECONDS = 60


def start_up() -> None:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        with running_adserver(PAID.folder, "serve"):
            seconds.append(time.perf_counter() - start)
    print(f"Start to healthy: {median(seconds):.1f} s")


def against_baselines(ours: Server, pages: list[Page], site: str) -> float:
    stock_port, echo_port = free_port(), free_port()
    stock = [sys.executable, str(SHARED / "tools" / "stock_server.py"), str(LISTINGS), str(stock_port)]
    echo = [sys.executable, "-m", "granian", "--interface", "wsgi", "--port", str(echo_port)]
    with ExitStack() as stack:
        with on_core(SERVER_CORE):
            stack.enter_context(running(stock, stock_port))
            stack.enter_context(running([*echo, "--blocking-threads", "1", "benchmarks.echo:app"], echo_port))
        stack.enter_context(on_core(CLIENT_CORE))
        trials = {
            "Stock server": (stock_port, new_requests(pages, site), Tally()),
            "New pages": (ours.port, new_requests(pages, site), Tally()),
            "Flask echo": (echo_port, repeated_requests(pages, site), Tally()),
            "Repeated pages": (ours.port, repeated_requests(pages, site), Tally()),
        }
        for port, requests, _ in trials.values():
            replay(port, requests, seconds=2, clients=1)
        for _ in range(ROUNDS):
            for port, requests, tally in trials.values():
                replay(port, requests, seconds=1.2, clients=1, tally=tally)
    stock_rate, new, echo_rate, repeated = (describe(name, tally) for name, (*_, tally) in trials.items())
    print(f"New pages: {new / stock_rate:.1f}x stock. Repeated: {repeated / echo_rate:.0%} of the echo")
    print(f"Worker's resident memory: {ours.worker_megabytes():.0f} MB")
    return new


def overload(ours: Server, pages: list[Page], site: str, capacity: float) -> None:
    requests = new_requests(pages, site)
    with on_core(CLIENT_CORE):
        megabytes: list[float] = []
        Timer(_OVERLOAD_SECONDS / 2, lambda: megabytes.append(ours.worker_megabytes())).start()
        tally = replay(ours.port, requests, _OVERLOAD_SECONDS, clients=200, rate=3 * capacity)
        describe("Three times capacity", tally)
        print(f"Worker's memory halfway and at the end: {[*megabytes, ours.worker_megabytes()]} MB")
        time.sleep(1)
        describe("A second later", replay(ours.port, requests, seconds=2, clients=1))


def two_workers(pages: list[Page], site: str) -> None:
    """Nothing is pinned here: with two cores, the generator has to share them."""
    with (
        running_adserver(PAID.folder, "serve") as one,
        running_adserver(PAID.folder, "serve", "--workers", "2") as two,
    ):
        requests, tallies = new_requests(pages, site), (Tally(), Tally())
        for round_number in range(ROUNDS + 1):
            for server, clients, tally in zip((one, two), (3, 6), tallies, strict=True):
                replay(server.port, requests, 1.2, clients, tally=tally if round_number else None)
    print(f"Two workers: {describe('Two workers', tallies[1]) / describe('One worker', tallies[0]):.2f}x one")


def main() -> None:
    pages, site = real_pages(), paid_site()
    start_up()
    with ExitStack() as stack:
        with on_core(SERVER_CORE):
            ours = stack.enter_context(running_adserver(PAID.folder, "serve"))
        overload(ours, pages, site, against_baselines(ours, pages, site))
    two_workers(pages, site)


if __name__ == "__main__":
    main()
