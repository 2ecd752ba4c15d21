"""The tag and the summariser read pages alike."""

import pytest
from msgspec.structs import replace

from benchmarks.browser import TagReader, stand_in_url
from benchmarks.reference import reference_pages
from benchmarks.relevance import score_pages
from summarizer.html import read_html
from summarizer.rules import RULES

URL = "https://www.garden.test/roses"


@pytest.fixture(scope="module")
def reader(browser):
    return TagReader(browser)


@pytest.fixture(scope="module")
def posted(shared, reader):
    return {page_id: reader.read(html, stand_in_url(url)) for page_id, url, html in reference_pages()}


def test_real_pages_give_the_same_fields(posted):
    for page_id, url, html in reference_pages():
        ours, theirs = read_html(html, stand_in_url(url)).page(), posted[page_id]
        assert replace(ours, terms=()) == replace(theirs, terms=()), page_id
        common = set(ours.terms) & set(theirs.terms)
        assert len(common) >= 0.9 * max(len(ours.terms), len(theirs.terms)), page_id


def test_relevance_from_the_posted_fields_holds(posted, reference_installation):
    assert score_pages(posted, reference_installation.matcher())["nDCG@3"] >= 0.67


@pytest.mark.parametrize(
    "html",
    [
        f"<title>{'é😀' * 80}</title><p>naïve İstanbul 東京の天気 हिन्दी</p>",
        "<title>Roses\u00a0&amp;\n thorns — Garden</title><h2>A<br>b</h2><h2></h2><h3>A b</h3>",
        '<meta property="og:title" content="Only here"><svg><title>Icon</title></svg><p>rose roses rosess',
        '<meta name="ROBOTS" content="NoIndex"><title>Inbox</title><p>private words',
        '<p style="opacity: 0">faded</p><p style="opacity:0.5">dim</p><p style="display:contents"><b>shown',
        '<nav><p>home</nav><div class="Menu"><h2>Shop</h2></div><aside><h1>Thorns</h1></aside><p>roses',
        f'<div class="has-sidebar">{"mulch roses<br>" * 200}</div><div id="share"><p>tweet</div>',
        "<p>news needs need tulips tulips tulip 4111\n1111\u00a01111\t1111x",
        f"<p>{RULES.stop_words} abou abouts thei yours mail JO@MAIL.EXAMPLE",
    ],
)
def test_awkward_pages_give_the_same_fields(reader, html):
    assert reader.read(html.encode(), URL) == read_html(html, URL).page()


def test_private_content_is_never_sent(reader):
    html = """<title>Roses for jo@mail.example</title><style>.folded { display: none }</style>
    <p>Pruning 4111 1111 1111 1111 sk9f8a7d6s5a4f3g2h1j0k</p><textarea>typed</textarea><input value="typed">
    <div contenteditable>draft</div><div class="folded"><h2>concealed</h2></div><p hidden>concealed</p>
    <p data-ad-ignore>ignored</p><details><summary>Tools</summary>collapsed</details>"""
    page = reader.read(html.encode(), URL + "?token=abc#part", referrer="https://www.garden.test/find?q=me")
    assert (page.url, page.referrer) == (URL, "https://www.garden.test/find")
    assert (page.title, page.headings, page.terms) == ("Roses for", (), ("pruning", "tools"))
