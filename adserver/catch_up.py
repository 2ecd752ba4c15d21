"""Brings a matcher up to date with the listings that changed after its snapshot was built.

An edit that the delta can't take waits for the next snapshot. Meanwhile the listing serves as it was,
unless that would mislead. Removals never wait.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from adserver.home import Home
from adserver.inventory.listing import StoredListing
from adserver.matching.corpus import Corpus
from adserver.matching.delta import Delta
from adserver.matching.embedder import Embedder
from adserver.matching.matcher import Matcher
from adserver.matching.restricted import sure_kinds
from adserver.store.database import Database
from adserver.store.listings import changed_keys, changed_listings, inactive_keys, listings_with_keys
from adserver.store.revisions import latest_revision
from summarizer.urls import host_of

# Both keep a catch-up short, since the next pause or deletion waits for its end.
MAX_AT_ONCE = 500
MAX_CHECKED_AT_ONCE = 5000


def caught_up(matcher: Matcher, database: Database, home: Home) -> Matcher:
    corpus, delta = matcher.corpus, matcher.corpus.delta
    with database.reading() as connection:
        revision = max(latest_revision(connection), delta.revision)
        if revision == delta.revision and not len(delta.unchecked):
            return matcher
        stopped = inactive_keys(connection, delta.revision)
        added = delta.fitting(changed_listings(connection, delta.revision, MAX_AT_ONCE), stopped)
        waiting = _waiting_keys(connection, corpus, settled=[*stopped, *(one.key for one in added)])
        stopped += _misleading_keys(connection, corpus, waiting[:MAX_CHECKED_AT_ONCE])
    delta = _with_changes(matcher, added, stopped, home)
    return matcher.with_delta(replace(delta, revision=revision, unchecked=waiting[MAX_CHECKED_AT_ONCE:]))


def _waiting_keys(connection: Connection, corpus: Corpus, settled: Sequence[int]) -> NDArray[np.int64]:
    """Of listings that serve in an older version. A fresh edit goes ahead of an earlier import's."""
    delta = corpus.delta
    fresh = np.array(changed_keys(connection, delta.revision), np.int64)
    keys = np.concatenate([fresh, delta.unchecked[~np.isin(delta.unchecked, fresh)]])
    keys = keys[~np.isin(keys, settled)]
    return keys[np.isin(keys, corpus.snapshot.keys[delta.current]) | np.isin(keys, delta.recent.keys)]


def _misleading_keys(connection: Connection, corpus: Corpus, keys: NDArray[np.int64]) -> Iterator[int]:
    edited = {one.key: one for one in listings_with_keys(connection, keys.tolist())}
    snapshot, recent = corpus.snapshot, corpus.delta.recent
    for segment, serving in ((snapshot, corpus.delta.current), (recent, True)):
        for row in np.flatnonzero(np.isin(segment.keys, list(edited)) & serving).tolist():
            old = segment.listing(row)
            if _misleads(old, edited[old.key], segment.arrays["restricted"].item(row)):
                yield old.key


def _misleads(old: StoredListing, new: StoredListing, old_kinds: int) -> bool:
    """The old version would bill another campaign, or pass a site's rules that the new one must face.

    A click leads to the new URL whichever version was shown.
    """
    was, now = old.listing, new.listing
    if old.campaign_key != new.campaign_key or (was.url != now.url and host_of(was.url) != host_of(now.url)):
        return True
    if (was.title, was.category, was.description) == (now.title, now.category, now.description):
        return False
    # By the phrases alone: the regression needs the embedding, which is the work that has to wait.
    return bool(np.packbits(sure_kinds([now]), bitorder="little").item() & ~old_kinds)


def _with_changes(matcher: Matcher, added: Sequence[StoredListing], stopped: list[int], home: Home) -> Delta:
    delta = matcher.corpus.delta
    if not added:
        return delta.without(stopped, matcher.snapshot)
    try:
        with Embedder(matcher.encoders, home.embeddings) as embedder:
            return delta.with_listings(added, matcher.snapshot, embedder, stopped)
    except sqlite3.DatabaseError:  # a cache on a full disk must not keep removed listings serving
        with Embedder(matcher.encoders) as embedder:
            return delta.with_listings(added, matcher.snapshot, embedder, stopped)
