"""A dataset made ready to match: its pages read, and its listings in a snapshot."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from adserver.delivery.catalog import TRIAL_CATALOG
from adserver.delivery.selection import winners
from adserver.delivery.visit import Visit
from adserver.evaluation.dataset import Dataset
from adserver.evaluation.trec import Run
from adserver.installation import Installation
from adserver.matching.index import Rows
from adserver.matching.matcher import Match, Matcher
from adserver.matching.settings import Settings
from adserver.page_file import read_page_files
from summarizer import Page, summarize
from summarizer.html import Document

RUN_DEPTH = 10
ADS_A_PAGE = 3


@dataclass(frozen=True, slots=True)
class Outcome:
    page: Page
    match: Match
    ranked: list[str]  # before any threshold
    served: list[str]
    seconds: float


class Workbench:
    def __init__(self, dataset: Dataset, installation: Installation, settings: Settings) -> None:
        self.dataset = dataset
        self.settings = settings
        self.progress = installation.progress
        self._installation = installation
        self._listing_ids = list(dataset.listings)

    @cached_property
    def documents(self) -> dict[str, Document]:
        records = self.dataset.pages.values()
        documents = read_page_files([(self.dataset.folder / record.html, record.url) for record in records])
        return dict(
            zip(self.dataset.pages, self.progress(documents, "Reading pages", len(records)), strict=True)
        )

    @cached_property
    def pages(self) -> dict[str, Page]:
        """As the tag would post them."""
        return {key: self.documents[key].page(record.referrer) for key, record in self.dataset.pages.items()}

    @cached_property
    def matcher(self) -> Matcher:
        return self._installation.matcher_for(list(self.dataset.listings.values()), self.settings)

    def listing_ids(self, rows: Rows) -> list[str]:
        return [self._listing_ids[row] for row in rows]

    def ranked(self, match: Match) -> list[str]:
        return self.listing_ids(match.rows[:RUN_DEPTH])

    def outcomes(self, settings: Settings | None = None, only: Sequence[str] = ()) -> dict[str, Outcome]:
        matcher = self.matcher.with_settings(settings or self.settings)
        outcomes = {}
        for page_id in only or self.pages:
            page, start = self.pages[page_id], time.perf_counter()
            visit = Visit(summarize(page), matcher, TRIAL_CATALOG)
            served = [winner.stored.listing.id for winner in islice(winners(visit), ADS_A_PAGE)]
            outcomes[page_id] = Outcome(
                page, visit.match, self.ranked(visit.match), served, time.perf_counter() - start
            )
        return outcomes


def run_of(outcomes: dict[str, Outcome]) -> Run:
    return {page_id: outcome.ranked for page_id, outcome in outcomes.items()}
