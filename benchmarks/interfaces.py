"""Every interface but the ad request, on a small and a large input: python -m benchmarks.interfaces --help

Commands are timed from their process's start to its end, and pages over HTTP. Each figure is a median.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, OpenerDirector, ProxyHandler, Request, build_opener

import msgspec

from adserver.accounts.api_keys import create_api_key
from adserver.accounts.passwords import hash_new_password
from adserver.accounts.sessions import set_password
from adserver.bench.launch import running_adserver
from adserver.home import Home
from adserver.installation import Installation
from adserver.store.accounts import all_accounts
from adserver.store.sites import find_site
from benchmarks.history import LARGEST_ADVERTISER, SIZES, Size, home_with_history, real_listings
from benchmarks.reference import HOME, RELEVANCE, reference_pages
from summarizer.html import read_html

Trials = Iterator[tuple[str, Callable[[], object]]]
_PASSWORD = "plum kettle harbour"
_MOST_RUNS, _ENOUGH_SECONDS = 5, 3
_PAGES = {
    "operator": (
        "advertisers/",
        "sites/",
        "trends/",
        "reports/",
        *(f"reports/?by={by}" for by in ("campaign", "listing", "site", "topic")),
        "reports/statement",
    ),
    "advertiser": (
        "advertisers/1/",
        "advertisers/1/listings/",
        "advertisers/1/listings/?q=leather+wallet",
        "advertisers/1/reports/",
        "advertisers/1/reports/?by=listing",
    ),
    "publisher": ("reports/", "reports/?by=topic", "sites/{site}/ads/", "sites/{site}/rules/"),
}


def command(home: Home, *arguments: object) -> None:
    line = [sys.executable, "-m", "adserver", *map(str, arguments)]
    done = subprocess.run(line, env=os.environ | home.environment(), capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())


def commands(size: Size) -> Trials:
    run, (_, url, html) = partial(command, home_with_history(size)), next(reference_pages())
    for line in (
        "--help",
        "sites list",
        "taxonomy",
        "trends",
        "click-model",
        "report",
        "report --by listing",
    ):
        yield line, partial(run, *line.split())
    yield "statement", partial(run, "statement", "--from", "2000-01-01", "--to", date.today())
    with TemporaryDirectory() as folder:
        (page := Path(folder) / "page.html").write_bytes(html)
        for name in ("summarize", "match"):
            yield name, partial(run, name, page, "--url", url)
    for form in ("jsonl", "csv"):
        export = "listings", "export", "--advertiser", LARGEST_ADVERTISER, "--format", form
        yield f"listings export, {form}", partial(run, *export)


def imports(size: Size) -> Trials:
    """With the transformer's vectors already cached, so that all the rest shows."""
    with TemporaryDirectory() as folder:
        home, file = Home(Path(folder) / "home"), Path(folder) / "listings.jsonl"
        file.write_bytes(msgspec.json.Encoder().encode_lines(real_listings(size.listings)))
        run = partial(command, home, "listings", "import", file, "--advertiser", "Shop")

        def first() -> None:
            shutil.rmtree(home.folder, ignore_errors=True)
            home.folder.mkdir()
            home.embeddings.symlink_to(HOME / "embeddings.db")
            run()

        yield "listings import", first
        yield "listings import, unchanged", run


def evaluation(size: Size) -> Trials:
    dataset = "sample" if size.name == "small" else RELEVANCE
    run = partial(command, Home(HOME), "eval", "run", dataset)
    run()  # builds the dataset's index, which `imports` times
    yield "eval run", run


def pages(size: Size) -> Trials:
    home = home_with_history(size)
    site, api_key = _let_in(home)
    with running_adserver(home.folder, "serve", "--device", "cpu") as server:
        time.sleep(3)  # the background runner is starting
        for role, paths in _PAGES.items():
            browser = _signed_in(server.url, role)
            for path in paths:
                yield (
                    f"{role}: {path}",
                    partial(_read, browser, f"{server.url}/console/{path.format(site=site)}"),
                )
        yield from _classifying(size, f"{server.url}/v1/classify", site, api_key)


def _classifying(size: Size, url: str, site: str, api_key: str) -> Trials:
    """Among the shortest or the longest pages under a megabyte, each new to the cache."""
    found = sorted((html for *_, html in reference_pages() if len(html) < 1e6), key=len)
    chosen, address = found[:40] if size.name == "small" else found[-40:], "https://site0.example/"
    bodies: dict[str, list[dict[str, object]]] = {
        "a summary": [{"page": read_html(html, address).page()} for html in chosen[::2]],
        "HTML": [{"html": html.decode(errors="replace"), "url": address} for html in chosen[1::2]],
    }
    headers, client = {"Authorization": f"Bearer {api_key}"}, build_opener(ProxyHandler({}))
    for name, some in bodies.items():
        requests = iter([Request(url, msgspec.json.encode(body | {"site": site}), headers) for body in some])
        yield f"classify {name}", partial(_read_next, client, requests)


def _let_in(home: Home) -> tuple[str, str]:
    """The busiest site's id, and an API key for it."""
    with Installation(home) as installation, installation.database.writing() as connection:
        for account in all_accounts(connection):
            set_password(connection, account, hash_new_password(_PASSWORD, account.email))
        return find_site(connection, "site0.example").id, create_api_key(
            connection, account, str(time.time())
        )


def _signed_in(base_url: str, role: str) -> OpenerDirector:
    browser, url = build_opener(ProxyHandler({}), HTTPCookieProcessor()), f"{base_url}/console/sign-in"
    (token,) = re.findall(rb'name="csrf_token"[^>]* value="([^"]+)"', _read(browser, url))
    form = {"csrf_token": token, "email": f"{role}@example.com", "password": _PASSWORD}
    _read(browser, Request(url, urlencode(form).encode()))
    return browser


def _read(browser: OpenerDirector, request: Request | str) -> bytes:
    with browser.open(request) as response:
        if isinstance(request, str) and response.url != request:
            raise RuntimeError(f"{request} led to {response.url}")
        return bytes(response.read())


def _read_next(browser: OpenerDirector, requests: Iterator[Request]) -> bytes:
    return _read(browser, next(requests))


def median_seconds(trial: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < _MOST_RUNS and sum(seconds) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        trial()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def main() -> None:
    groups = {group.__name__: group for group in (commands, imports, evaluation, pages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", choices=groups, action="append", help="repeatable; by default all")
    parser.add_argument("--size", choices=SIZES, action="append", help="repeatable; by default both")
    chosen = parser.parse_args()
    for size in chosen.size or SIZES:
        for group in chosen.group or groups:
            for name, trial in groups[group](SIZES[size]):
                print(f"{size:6} {name:55} {median_seconds(trial):7.3f} s", flush=True)


if __name__ == "__main__":
    main()
