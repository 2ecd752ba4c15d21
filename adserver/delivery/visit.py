"""One showing of a page: all that a campaign's rules can ask about."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache

import regex

from adserver.delivery.auction import Bid, make_bid
from adserver.delivery.catalog import Catalog
from adserver.delivery.forecast import Forecast, listing_keys, listing_topics
from adserver.delivery.site_policy import NEW_SITE, NO_SITE, SitePolicy
from adserver.inventory.campaign import Campaign
from adserver.matching.index import Rows
from adserver.matching.matcher import Match, Matcher
from adserver.matching.words import stem_hash
from adserver.sites import DEFAULT_FLOOR_CPM_MICROS, Site
from summarizer import Summary
from taxonomy.vectors import Floats

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


@dataclass(frozen=True)
class Visit:
    summary: Summary
    matcher: Matcher
    catalog: Catalog
    domain: str = ""  # the site's
    country: str = ""
    site: Site | None = None  # None for a page on no known site, as in a preview
    test: bool = False  # whether every slot is a test slot
    _budgets_left: dict[int, int] = field(default_factory=dict, init=False)  # by campaign key

    @cached_property
    def now(self) -> datetime:
        return datetime.now(self.catalog.time_zone)

    @property
    def shows_paid_ads(self) -> bool:
        return self.site is None or self.site.approved or self.test

    @cached_property
    def policy(self) -> SitePolicy:
        return self.catalog.policies.get(self.site.id, NEW_SITE) if self.site else NO_SITE

    @property
    def site_id(self) -> str:
        return self.site.id if self.site else ""

    @property
    def top_topic(self) -> str:
        return self.match.topics[0].id if self.match.topics else ""

    def forecasts(self, rows: Rows, relevances: Floats) -> list[Forecast]:
        if not (len(rows) and (model := self.catalog.click_model)):
            return list(map(Forecast.guess, relevances.tolist()))
        keys, topics = listing_keys(self.matcher.corpus, rows), listing_topics(self.matcher.corpus, rows)
        return model.forecasts(self.site_id, self.top_topic, keys, topics, relevances)

    def bid(self, campaign: Campaign, forecast: Forecast, row: int = 0) -> Bid:
        floor = self.site.floor_cpm_micros if self.site else DEFAULT_FLOOR_CPM_MICROS
        if (left := self._budgets_left.get(campaign.key)) is None:
            spending = self.catalog.spending
            left = min(spending.left_in_all(campaign), spending.left_today(campaign, self.now))
            self._budgets_left[campaign.key] = left
        return make_bid(row, forecast, campaign, floor, left)

    @cached_property
    def match(self) -> Match:
        return self.matcher.match(self.summary)

    @cached_property
    def topics(self) -> frozenset[str]:
        """The ids of the page's topics and of all above them."""
        tree = self.matcher.snapshot.classifier.taxonomy
        lines = (tree.lineage(tree.topics[tree.position[label.id]]) for label in self.match.topics)
        return frozenset(topic.id for line in lines for topic in line)

    def mentions(self, phrase: str) -> bool:
        """In any order and inflection, since a summary keeps neither."""
        return phrase in self._text if _UNSPACED.search(phrase) else _phrase_stems(phrase) <= self._stems

    @cached_property
    def _text(self) -> str:
        return " ".join([self.summary.text, *self.summary.url_words]).lower()

    @cached_property
    def _stems(self) -> frozenset[int]:
        return _stems(self._text)


def _stems(text: str) -> frozenset[int]:
    return frozenset(map(stem_hash, _WORD.findall(text)))


_phrase_stems = lru_cache(maxsize=50_000)(_stems)
