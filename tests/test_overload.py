from concurrent.futures import ThreadPoolExecutor

import pytest

from adserver.bench.launch import running_adserver
from adserver.bench.load import HOST, new_requests, replay
from adserver.delivery.catalog import TRIAL_CATALOG
from adserver.delivery.explanation import explain
from adserver.demo.content import LISTINGS
from adserver.installation import Installation
from adserver.inventory.feed import read_feed
from adserver.web.admission import Admission
from adserver.web.json_api import ApiError
from summarizer import Page
from tests.samples import ARTICLES, ESPRESSO, article_page, eventually


class Clock:
    now = 0.0
    readings = 0

    def __call__(self):
        self.readings += 1
        return self.now


def apart(work, *arguments):
    """Playwright keeps an event loop running in the main thread, where the load generator's can't start."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments).result()


def take_turn(admission):
    with admission.turn() as light:
        return light


def test_a_long_wait_brings_the_light_tier_then_a_long_queue_is_cut_then_all_is_well():
    clock, pool = Clock(), ThreadPoolExecutor(30)
    admission = Admission(clock)

    def queue_up(count):
        before = clock.readings
        waiting = [pool.submit(take_turn, admission) for _ in range(count)]
        eventually(lambda: clock.readings == before + count and len(admission._queue) == count + 1)
        return waiting

    with pool:
        with admission.turn() as light:
            assert not light
            burst = queue_up(30)  # a burst is never refused
            clock.now += 0.1
        assert all(one.result() for one in burst)
        with admission.turn():
            queue_up(24)
            clock.now += 0.4
            with pytest.raises(ApiError, match="more requests"):
                take_turn(admission)
    clock.now += 1
    assert not take_turn(admission)


def test_turns_go_in_order_of_arrival_even_after_a_failure():
    admission, order = Admission(Clock()), []

    def take(number):
        with admission.turn():
            order.append(number)
            raise ValueError

    with ThreadPoolExecutor(10) as pool, admission.turn():
        for number in range(10):
            pool.submit(take, number)
            eventually(lambda number=number: len(admission._queue) == number + 2)
    assert order == list(range(10))


def test_the_light_tier_has_its_own_threshold_and_safety_check(demo):
    light = demo.matcher_for(read_feed(LISTINGS).listings).light
    assert "Lisbon" in explain(article_page("three-days-in-lisbon"), light, TRIAL_CATALOG, 1).ads[0].title
    for title, reason in [
        ("Earthquake death toll rises in Lisbon", "sensitive_page"),
        ("Parish council minutes and agenda", "no_relevant_ad"),
    ]:
        assert explain(Page("https://a.example", title=title), light, TRIAL_CATALOG, 1).reason == reason


def test_a_swamped_server_degrades_and_recovers(home):
    with Installation(home) as installation:
        site = installation.add_site(HOST, ["localhost"]).id
    requests = new_requests(list(map(article_page, ARTICLES)), site)
    with running_adserver(home.folder, "serve") as server:
        outcomes = apart(lambda: replay(server.port, requests, seconds=3, clients=200)).outcomes
        assert outcomes["light"] and set(outcomes) <= {"full", "light", "503"}
        eventually(lambda: server.call("/v1/ads", {"site": site, "page": ESPRESSO})[1].get("tier") == "full")


def test_bench_measures_a_server_and_leaves_no_trace(cli, empty_home):
    result = apart(cli, "bench", "--seconds", 0.5, "--json")
    assert result["listings"] == 196 and result["new_pages"]["shares"] == {"full": 1}
    assert 0.3 < result["new_pages"]["filled"] < 1 and "transformer" in result["stage_ms"]
    assert cli("sites", "list", "--json") == [] and not list(empty_home.folder.glob("bench-*"))
