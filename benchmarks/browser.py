"""Runs the real tag in Chromium, cut off from every host but this one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import msgspec
from playwright.sync_api import Browser, BrowserType, Route, sync_playwright

from adserver.web.tag import tag_source
from summarizer import Page

_ADD_TAG = """() => {
  const slot = document.createElement("div");
  slot.dataset.adSlot = "main";
  const script = Object.assign(document.createElement("script"), {src: "/ads-under-test/tag.js"});
  document.body.append(slot, script);
}"""
# From the call that starts a reading to the tag's `fetch`, on a page that has been drawn.
_TIME_TAG = """async () => {
  const slot = document.createElement("div");
  slot.dataset.adSlot = "main";
  const script = Object.assign(document.createElement("script"), {src: "/ads-under-test/tag.js"});
  Object.assign(script.dataset, {manual: "", site: "0".repeat(16)});
  await new Promise((loaded) => { script.onload = loaded; document.body.append(slot, script); });
  const read = async () => {
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 100)));
    return new Promise((done) => {
      window.fetch = async (url, options) => {
        if (String(url).endsWith("/v1/ads")) done([performance.now() - start, new Blob([options.body]).size]);
        return Response.error();
      };
      const start = performance.now();
      document.dispatchEvent(new Event("adserver:refresh"));
    });
  };
  const [first, bytes] = await read();
  return [first, (await read())[0], bytes];
}"""


@dataclass(frozen=True)
class Cost:
    first_ms: float  # includes compiling the tag's patterns
    second_ms: float
    body_bytes: int


def find_chromium() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch(kind: BrowserType, back_forward_cache: bool = False) -> Browser:
    no_network = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    dropped = ["--disable-back-forward-cache"] if back_forward_cache else []
    return kind.launch(executable_path=find_chromium(), args=[no_network], ignore_default_args=dropped)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch(playwright.chromium)


def stand_in_url(url: str) -> str:
    """The same address under the reserved .test domain, so that no real site is ever asked."""
    parts = urlsplit(url)
    return parts._replace(netloc=f"{str(parts.hostname).rpartition('.')[0]}.test").geturl()


class TagReader:
    """Catches what the tag posts for a page."""

    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._tab = browser.new_page()
        self._tab.route("**/*", self._answer)
        self._tag = tag_source()
        self._html = b""

    def read(self, html: bytes, url: str, referrer: str | None = None) -> Page:
        self._html = html
        self._tab.goto(url, wait_until="domcontentloaded", referer=referrer)
        with self._tab.expect_request("**/ads-under-test/v1/ads") as posted:
            self._tab.evaluate(_ADD_TAG)
        return msgspec.convert(msgspec.json.decode(posted.value.post_data_buffer or b"")["page"], Page)

    def cost(self, html: bytes, url: str) -> Cost:
        self._html = html
        self._tab.goto(url, wait_until="domcontentloaded", timeout=0)
        return Cost(*self._tab.evaluate(_TIME_TAG))

    def loading_ms(self, url: str) -> float:
        """The main thread's part in compiling and starting the script, which only a trace shows."""
        self._browser.start_tracing(page=self._tab, categories=["-*", "devtools.timeline"])
        self.cost(b"<p>Roses", url)
        events = msgspec.json.decode(self._browser.stop_tracing())["traceEvents"]
        ours = (e for e in events if e["name"] == "EvaluateScript" and "tag.js" in e["args"]["data"]["url"])
        return float(next(ours)["dur"]) / 1000

    def _answer(self, route: Route) -> None:
        request = route.request
        if request.is_navigation_request() and request.frame == self._tab.main_frame:
            route.fulfill(body=self._html, content_type="text/html; charset=utf-8")
        elif request.url.endswith("/ads-under-test/tag.js"):
            route.fulfill(body=self._tag, content_type="text/javascript; charset=utf-8")
        else:
            route.abort()
