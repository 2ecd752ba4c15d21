import random
from collections import Counter

import numpy as np
import pytest
from sqlalchemy import func, select

from adserver.insights.planner.sampler import PageSampler, thinned
from adserver.insights.planner.vectors import WORD_PLACES
from adserver.insights.sightings import Sighting
from adserver.installation import Installation
from adserver.matching.fitted import fitted
from adserver.store.insight_tables import page_samples
from benchmarks.planner import TOLERANCE, forecast_errors
from summarizer import Summary, summarize
from tests.office import words
from tests.readers import made_up_page, visit
from tests.samples import ARTICLES, ESPRESSO, article_page

GRINDER = {
    "title": "Burr coffee grinder for espresso",
    "description": "Grinds beans evenly for a better shot",
}


@pytest.fixture
def database(empty_home):
    with Installation(empty_home) as installation:
        yield installation.database


def test_thinning_keeps_the_total_and_every_expected_weight():
    weights, chance, sums = {str(weight): weight for weight in range(1, 11)}, random.Random(0), Counter()
    for _ in range(4000):
        kept = thinned(weights, 4, chance)
        assert (len(kept), sum(kept.values())) == (4, 55)
        sums.update(kept)
    assert {key: total / 4000 for key, total in sums.items()} == pytest.approx(weights, abs=0.35)


def test_forecasts_agree_with_a_replay(database, matcher):
    summaries = [summarize(article_page(slug)) for slug in ARTICLES]
    errors, gaps = map(np.abs, forecast_errors(database, matcher, summaries, seed=0, requests=5000))
    assert len(errors) > 20
    assert (errors <= TOLERANCE).mean() >= 0.9 and (gaps <= TOLERANCE).mean() >= 0.85


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.both_databases
def test_the_sample_is_bounded_and_loses_no_request(database, matcher, busy):
    samplers = [PageSampler(pages_a_day=20, seed=seed) for seed in range(2)]
    for minute in range(8):
        sampler, now = samplers[minute % 2], 1_800_057_600 + 60 * minute
        for number in range(minute * 5, minute * 5 + 10):
            sampler.add(Sighting("site", "", "", Summary(title=f"Espresso, part {number}"), "en", ""), 3, now)
        sampler.add(Sighting("site", "", "", Summary(title="Your results"), "en", "", private=True), 3, now)
        sampler.save(database, matcher, now + 30, busy)
    with database.reading() as connection:
        rows, requests = connection.execute(select(func.count(), func.sum(page_samples.c.requests))).one()
    assert rows <= 20 and requests == pytest.approx(8 * 10 * 3)


def test_each_place_of_the_word_vector_stands_for_several_common_words():
    assert np.median(np.bincount(fitted("stems") % WORD_PLACES)) >= 15


def test_an_advertiser_forecasts_a_draft_and_a_listing(worker):
    advertiser = worker.member("roaster")
    assert "No traffic to go by" in advertiser.submit(f"{advertiser.base}/planner/", **GRINDER).text
    for host in ("a.example", "b.example"):
        coffee = [ESPRESSO | {"url": f"http://{host}/coffee/{number}"} for number in range(5)]
        boats = [made_up_page(number, "kayak", "paddle", "river", host=host) for number in range(15)]
        visit(worker, worker.add_site(host).id, coffee + boats, later=5 * (host == "b.example"))

    found = advertiser.api("POST", "/forecast", GRINDER)
    assert (found["share"], found["matched_pages"], found["sampled_pages"]) == (0.25, 1, 2)
    assert found["daily_requests"] == found["topics"][0]["daily_requests"] == pytest.approx(240, rel=0.05)
    assert "espresso" in found["add"]["keywords"] and "kayak" not in str(found)
    assert any("espresso" in phrase.split() for phrase in found["add"]["keyword_sets"])
    listing = advertiser.add_listing(advertiser.add_campaign(), **GRINDER)
    assert advertiser.api("GET", f"/listings/{listing}/forecast")["share"] == 0.25
    assert "Share of traffic 25.0%" in words(advertiser.page(f"{advertiser.base}/planner/{listing}").main)
    german = {
        "title": "Kaffeemühle für zu Hause",
        "description": "Sie mahlt die Bohnen gleichmäßig und ist leise",
    }
    assert "English" in advertiser.api("POST", "/forecast", german, 422)["error"]["message"]


def test_terms_of_matched_pages_on_another_subject_are_offered_for_exclusion(worker):
    code = {
        "title": "Java beans and Java streams for beginners",
        "terms": ["java", "beans", "programming", "compiler"],
    }
    for host in ("a.example", "b.example"):
        visit(worker, worker.add_site(host).id, [made_up_page(n, host=host) | code for n in range(5)])
    draft = {"title": "Java beans", "description": "Java coffee beans, dark roast"}
    found = worker.member("roaster").api("POST", "/forecast", draft)
    assert [topic["on_subject"] for topic in found["topics"]] == [False]
    assert "programming" in found["exclude"]["keywords"] and "java" not in found["exclude"]["keywords"]
