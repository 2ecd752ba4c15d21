import re
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.reference import reference_pages
from summarizer import Page, summarize
from summarizer.html import read_html
from summarizer.parsing import TooDeepError
from summarizer.rules import RULES
from summarizer.text import clip, fit, tidy
from summarizer.urls import public_url, url_words

URL = "https://www.dailyplanet.com/garden/pruning-roses"


def page_of(html, url=URL):
    return read_html(html, url).page()


def test_terms_keep_their_order_of_weight_and_merge_plurals():
    page = page_of("<p>The soil and the rose. Roses, roses and roses like compost; compost helps.</p>")
    assert page.terms == ("roses", "compost", "soil", "helps")


def test_furniture_and_the_site_name_spend_no_budget():
    page = page_of(
        """<title>Pruning roses | The Daily Planet</title>
        <nav>Sport Weather</nav><div id="cookie-banner"><h2>Your privacy</h2>Accept cookies</div>
        <div class="has-sidebar"><h1>Pruning roses</h1><h2>Tools</h2><p>Secateurs, says DailyPlanet.</p>
        <div class="sidebar">Horoscopes</div></div><footer>Copyright</footer>"""
    )
    assert (page.title, page.headings) == ("Pruning roses", ("Tools",))
    assert set(page.terms) == {"pruning", "roses", "tools", "secateurs"}


def test_an_article_is_kept_when_its_class_sounds_like_furniture():
    page = page_of(f'<nav>Menu</nav><div class="tag-cookies">{"<p>Chocolate chip dough.</p>" * 100}</div>')
    assert page.terms == ("chocolate", "chip", "dough")


def test_a_short_page_keeps_its_title():
    assert page_of("<title>Pruning roses in late winter</title>").title == "Pruning roses in late winter"


def test_a_title_that_is_only_the_site_name_stays():
    assert page_of("<title>Daily Planet</title>").title == "Daily Planet"


def test_deep_nesting_loses_no_text():
    assert page_of("<div>" * 1500 + "roses" + "</div>" * 1500 + "<p>compost").terms == ("roses", "compost")


def test_absurd_nesting_is_refused():
    with pytest.raises(TooDeepError):
        page_of("<div></x>" * 1_000_000)


def test_a_declared_encoding_is_honoured():
    html = '<meta charset="windows-1252"><title>Crème brûlée</title>'.encode("cp1252")
    assert page_of(html).title == "Crème brûlée"


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://a.example/blog/2024/05/best_trail-shoes.html?q=secret", ("trail", "shoes")),
        ("https://a.example/wiki/Cr%C3%A8me/HomeBrewing/8f3a9c", ("crème", "home", "brewing")),
        ("http://[broken", ()),
    ],
)
def test_urls_split_into_words(url, words):
    assert url_words(url) == words


def test_private_parts_of_a_url_are_dropped():
    url = "https://me:pw@a.example/u/jo@mail.example/4111111111111111/plans;sid=1?token=x#top"
    assert public_url(url) == "https://a.example/u///plans"


def test_posted_fields_are_capped_and_lose_the_site_name():
    summary = summarize(Page(URL, lang="en-GB", title="Roses - Daily Planet", terms=("thorn",) * 5000))
    assert (summary.title, summary.lang) == ("Roses", "en")
    assert summary.url_words == ("garden", "pruning", "roses")
    assert 0 < len(" ".join(summary.terms)) <= RULES.caps.summary


@given(st.text(), st.integers(0, 50))
def test_clip_gives_a_prefix_within_the_cap(text, cap):
    clipped = clip(text, cap)
    assert text.startswith(clipped) and len(clipped.encode()) <= cap
    assert clipped == text or len(text.encode()) > cap


@given(st.lists(st.text(min_size=1)), st.integers(0, 50))
def test_fit_gives_the_longest_prefix_within_the_cap(items, cap):
    kept = list(fit(items, cap))
    assert kept == items[: len(kept)] and len(" ".join(kept).encode()) <= cap
    assert kept == items or len(" ".join(items[: len(kept) + 1]).encode()) > cap


@given(st.emails().filter(lambda address: address.partition("@")[0].isalnum()))
def test_email_addresses_are_scrubbed(address):
    assert tidy(f"Write to {address} today") == "Write to today"


@given(st.lists(st.sampled_from(["<div>", "</p>", "<h2>", "<title>", "<nav>", "<!--", "<svg>"]) | st.text()))
def test_any_markup_gives_a_page_within_the_caps(pieces):
    assert page_of("".join(pieces)).size <= len(URL) + RULES.caps.summary


def test_real_pages_shrink_to_about_a_twentieth(shared, monkeypatch):
    sizes = [read_html(html, url).page().size for _, url, html in reference_pages()]
    assert median(sizes) <= 600
    # The share is of all the visible text, so measure it with nothing skipped as furniture.
    monkeypatch.setattr("summarizer.body._FURNITURE_TAGS", frozenset())
    monkeypatch.setattr("summarizer.body._FURNITURE_NAMES", re.compile("(?!)"))
    lengths = [read_html(html, url).body.length for _, url, html in reference_pages()]
    shares = [size / max(length, 1) for size, length in zip(sizes, lengths, strict=True)]
    assert 0.04 <= median(shares) <= 0.065
