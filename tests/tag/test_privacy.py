"""What the tag leaves alone, and what it never sends."""

import pytest

from tests.tag.publisher import SLOT, expect_state, pages_posted, sent

_SNAPSHOT = """() => {
  const owners = [window, document, history, navigator, History.prototype, EventTarget.prototype,
    Node.prototype, Element.prototype, Document.prototype, Array.prototype, Object.prototype];
  return owners.flatMap((owner) => Reflect.ownKeys(owner).flatMap((key) => {
    const {value, get} = Object.getOwnPropertyDescriptor(owner, key);
    return [key, value ?? get];
  }));
}"""


def posted(tab, publisher, html, css="", path="/"):
    tab.goto(publisher.publish(html + SLOT + publisher.script(), css, path))
    tab.wait_for_selector("[data-ad-state]", state="attached")
    return pages_posted(tab)[-1]


def test_no_global_is_added_or_patched_and_nothing_is_stored(tab, publisher):
    # The page takes both snapshots itself, before Playwright has added globals of its own.
    publisher.files["/watch.js"] = f"""{{
      const snapshot = {_SNAPSHOT};
      addEventListener("adserver:view", () => {{
        document.title = "changed:" + snapshot().filter((item) => !known.has(item)).map(String);
      }});
      const known = new Set(snapshot());
    }}"""
    tab.context.add_cookies([{"name": "earlier", "value": "1", "url": publisher.ads_url}])
    with tab.expect_response("**/v1/view/*"):
        tab.goto(publisher.article('<script src="/watch.js"></script>' + SLOT))
    assert tab.title() == "changed:"
    state = tab.context.storage_state(indexed_db=True)
    assert ([cookie["name"] for cookie in state["cookies"]], state["origins"]) == (["earlier"], [])
    assert tab.evaluate("sessionStorage.length") == 0
    assert ["cookie" in request.all_headers() for request in sent(tab, "/v1/")] == [False, False]


@pytest.mark.parametrize(
    "html",
    [
        '<input value="secret"><textarea>secret</textarea><select><option>secret</select>',
        '<div contenteditable><h2>secret</h2></div><div role="textbox">secret</div>',
        '<div contenteditable="plaintext-only">secret <b contenteditable="false">secret</b></div>',
        '<p hidden>secret</p><p hidden="until-found">secret</p><dialog><h1>secret</h1></dialog>',
        '<div class="gone"><h2>secret</h2></div><p class="unseen">secret</p>',
        '<div class="clear"><p>secret</div>',
        "<details>secret<p>secret</p></details><div popover>secret</div>",
        "<div data-ad-ignore><h2>secret</h2></div><h2><span data-ad-ignore>secret</span></h2>",
    ],
)
def test_fields_and_hidden_or_ignored_content_are_not_read(tab, publisher, html):
    css = ".gone { display: none } .unseen { visibility: hidden } .clear { opacity: 0 }"
    page = posted(tab, publisher, f"<p>roses</p>{html}", css)
    assert (page["headings"], page["terms"]) == ([], ["roses"])


def test_a_page_in_design_mode_is_not_read(tab, publisher):
    tab.add_init_script("addEventListener('DOMContentLoaded', () => (document.designMode = 'on'))")
    page = posted(tab, publisher, "<h2>secret</h2><p>secret</p>")
    assert (page["headings"], page["terms"]) == ([], [])


@pytest.mark.parametrize(
    "secret",
    [
        "josé.doe@mail.example",
        "jo%40mail.example",
        "4111-1111-1111-1111",
        "GB29NWBK60161331926819",
        "3F2504E0-4F89-11D3-9A0C-0305E82C3301",
        "a1B2c3D4e5F6g7H8i9",
    ],
)
def test_a_secret_is_dropped_from_every_field(tab, publisher, secret):
    html = (
        f'<title>Roses {secret}</title><meta name="description" content="Thorns {secret}">'
        f'<meta name="keywords" content="{secret}"><h2>Mulch {secret}</h2><p>{secret}</p>'
    )
    publisher.publish(html + SLOT + publisher.script(), path="/to/x")
    tab.add_init_script(f"history.replaceState(null, '', '/to/{secret}?q=private#part')")
    tab.goto(publisher.url + "/to/x", referer=f"{publisher.url}/from/{secret}?q=private")
    tab.wait_for_selector("[data-ad-state]", state="attached")
    assert pages_posted(tab) == [
        {
            "url": f"{publisher.url}/to/",
            "referrer": f"{publisher.url}/from/",
            "lang": "",
            "title": "Roses",
            "description": "Thorns",
            "keywords": "",
            "headings": ["Mulch"],
            "terms": ["mulch"],
        }
    ]


def test_headers_tell_only_the_origin_whatever_the_pages_policy(tab, publisher):
    publisher.headers["Referrer-Policy"] = "unsafe-url"
    with tab.expect_response("**/v1/view/*"):
        tab.goto(publisher.article() + "?token=private")
    expect_state(tab, "filled")
    assert {request.all_headers()["referer"] for request in sent(tab, "/v1/")} == {publisher.url + "/"}
    assert tab.locator("[data-ad-slot] a").get_attribute("referrerpolicy") == "origin"


@pytest.mark.parametrize("mark", ['<meta name="robots" content="noindex, follow">', "<body data-ad-private>"])
def test_a_private_page_says_so_and_sends_no_terms(tab, publisher, mark):
    page = posted(tab, publisher, f"<title>Inbox</title>{mark}<p>Dear doctor</p>")
    assert (page["title"], page["terms"], page["private"]) == ("Inbox", [], True)


def test_reading_stops_on_a_huge_page(tab, publisher):
    assert posted(tab, publisher, "<p>roses" + "<br>" * 20_000 + "tulips")["terms"] == ["roses"]
    assert posted(tab, publisher, "<p>" + "roses " * 20_000 + "tulips<p>tulips")["terms"] == ["roses"]
