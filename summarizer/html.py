"""Reads HTML into the fields that the tag would post. `readPage` in the tag is the browser's side."""

from collections import Counter
from dataclasses import dataclass

from bs4 import BeautifulSoup
from msgspec.structs import replace

from summarizer.body import Body, read_body
from summarizer.page import Page
from summarizer.parsing import parse_html
from summarizer.rules import RULES, Caps
from summarizer.text import (
    clip,
    content_words,
    fit,
    site_names,
    tidy,
    without_secrets,
    without_site_name,
)
from summarizer.urls import host_of, public_url


@dataclass(frozen=True, slots=True)
class Document:
    """All that a page offers, before any of it is cut to size."""

    url: str
    lang: str
    title: str
    description: str
    keywords: str
    headings: dict[str, int]  # each one's level
    terms: dict[str, int]  # each one's weight, heaviest first
    body: Body
    private: bool  # marked noindex or data-ad-private

    def page(self, referrer: str = "", share: float = RULES.share, caps: Caps = RULES.caps) -> Page:
        """The head fields have caps of their own; terms take the rest of the page's share."""
        title = clip(self.title, caps.title)
        description = clip(self.description, caps.description)
        keywords = clip(self.keywords, caps.keywords)
        headings = fit((clip(heading, caps.headings) for heading in self.headings), caps.headings)
        spent = len((title + description + keywords + " ".join(headings)).encode())
        budget = min(int(self.body.length * share), caps.summary)
        terms = fit(self.terms, max(budget - spent, caps.terms_floor))
        lang = clip(self.lang, caps.lang)
        page = Page(self.url, public_url(referrer), lang, title, description, keywords, headings, terms)
        return replace(page, private=True) if self.private else page


def read_html(html: str | bytes, url: str) -> Document:
    soup = parse_html(html)
    meta = _meta(soup)
    body = read_body(soup.body or soup.new_tag("body"))
    names = site_names(host_of(url), meta["site"])
    title = without_site_name(tidy(soup.title.get_text() if soup.title else "") or meta["title"], names)
    headings = {tidy(heading): level for heading, level in body.headings}
    unwanted = names - set(content_words(title))
    private = soup.select_one(RULES.private) is not None
    terms = {} if private else _ranked_terms(body)
    return Document(
        url=public_url(url),
        lang=tidy(str(soup.html.get("lang", ""))) if soup.html else "",
        title=title,
        description=meta["description"],
        keywords=meta["keywords"],
        headings={text: level for text, level in headings.items() if text.lower() not in title.lower()},
        terms={term: weight for term, weight in terms.items() if term not in unwanted},
        body=body,
        private=private,
    )


def _meta(soup: BeautifulSoup) -> dict[str, str]:
    elements = soup.find_all("meta")

    def content(selector: str) -> str:
        return next((tidy(str(e.get("content", ""))) for e in elements if e.css.match(selector)), "")

    return {name: next(filter(None, map(content, selectors)), "") for name, selectors in RULES.meta.items()}


def _ranked_terms(body: Body) -> dict[str, int]:
    weights: Counter[str] = Counter()
    for text, weight in body.passages:
        for word in content_words(without_secrets(text)):
            weights[word] += weight
    # A plural and its singular would spend the budget twice: the commoner form stands for both.
    for word in list(weights):
        plural = word + "s"
        if word in weights and plural in weights:
            kept, merged = (word, plural) if weights[word] >= weights[plural] else (plural, word)
            weights[kept] += weights.pop(merged)
    return dict(weights.most_common())
