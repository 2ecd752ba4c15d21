"""The listed pages of each site, in a worker's memory, and the choice among them for one page."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from adserver.insights.recent import Recent
from adserver.insights.related.pages import MAX_PAGES
from adserver.matching.query import weighted_words
from adserver.matching.settings import DEFAULT_SETTINGS
from adserver.matching.tags import MAX_TAGS
from adserver.matching.words import Hashes, Stems, places, stem_hash
from adserver.store import site_pages as stored
from summarizer import Summary
from summarizer.urls import page_path

MAX_PAGES_IN_ALL = 20_000
MAX_RELATED = 20  # for one page, in all its slots
_LEAST_SHARED_TAGS = 2
_LEAST_WEIGHT = 0.25  # of those tags together, in the asking page's unit TF-IDF vector
_RELOADS_AT_ONCE = 2
_ANSWERS_A_GENERATION = 2000


class RelatedPage(msgspec.Struct, frozen=True):
    title: str
    url: str


_LINK_DECODER = msgspec.msgpack.Decoder(RelatedPage)


@dataclass(frozen=True, slots=True)
class _SiteShelf:
    revision: str
    links: list[bytes]  # packed, at half the memory
    stems: Hashes  # of all the tags, sorted
    tags: NDArray[np.uint16]  # places in `stems`, a column for each link

    @classmethod
    def of(cls, revision: str, pages: list[stored.SitePage]) -> "_SiteShelf":
        hashes = np.zeros((MAX_TAGS, len(pages)), np.uint32)
        for column, page in enumerate(pages):
            hashes[: len(page.tags), column] = list(map(stem_hash, page.tags))
        stems, tags = np.unique(hashes.ravel(), return_inverse=True)
        links = [msgspec.msgpack.encode(RelatedPage(page.title, page.url)) for page in pages]
        return cls(revision, links, stems, tags.astype(np.uint16).reshape(hashes.shape))

    def best_rows(self, url: str, summary: Summary) -> tuple[int, ...]:
        if not (words := weighted_words(summary, DEFAULT_SETTINGS.fields)):
            return ()
        # The page has far fewer stems than the site has tags, so it is the one that is looked up.
        page, by_stem = Stems.of_words(words).tf_idf(), np.zeros(len(self.stems) + 1, np.float32)
        by_stem[places(page.hashes, self.stems)] = page.weights  # unknown ones fall on the spare last place
        weights = by_stem.take(self.tags)
        scores = weights.sum(axis=0)
        rows = np.flatnonzero((scores >= _LEAST_WEIGHT) & ((weights > 0).sum(axis=0) >= _LEAST_SHARED_TAGS))
        best: dict[str, int] = {}
        for row in rows[np.argsort(-scores[rows], kind="stable")].tolist():
            found = _LINK_DECODER.decode(self.links[row])
            if found.title != summary.title and page_path(found.url) != page_path(url):
                best.setdefault(found.title, row)
            if len(best) == MAX_RELATED:
                break
        return tuple(best.values())


class PageShelf:
    """Replaced whole by the observer, so a request needs no lock."""

    def __init__(self) -> None:
        self._sites: dict[str, _SiteShelf] = {}
        self._answers: Recent[int, tuple[int, ...]] = Recent(_ANSWERS_A_GENERATION)

    def __contains__(self, site_id: str) -> bool:
        return site_id in self._sites

    def refresh(self, connection: Connection, busy: bool = False) -> None:
        revisions = stored.site_revisions(connection)
        each = min(MAX_PAGES, MAX_PAGES_IN_ALL // (len(revisions) or 1))
        sites = {site: shelf for site, shelf in self._sites.items() if site in revisions}
        stale = [site for site in revisions if site not in sites]
        stale += [site for site, shelf in sites.items() if shelf.revision != revisions[site]]
        for site in stale[: _RELOADS_AT_ONCE if busy else None]:
            pages = stored.read_pages(connection, site, stored.LISTED, each)
            sites.pop(site, None)  # to the back of the line
            sites[site] = _SiteShelf.of(revisions[site], pages)
        self._sites = sites

    def related(self, site_id: str, url: str, summary: Summary) -> Iterator[RelatedPage]:
        """Best first; never the page itself, nor a title twice."""
        if not ((shelf := self._sites.get(site_id)) and shelf.links):
            return
        key, answers = hash((shelf.revision, site_id, url, summary)), self._answers  # which keeps no text
        if (rows := answers.new.get(key)) is None:
            answers.trim()
            rows = answers.old[key] if key in answers.old else shelf.best_rows(url, summary)
            answers.new[key] = rows
        for row in rows:
            yield _LINK_DECODER.decode(shelf.links[row])
