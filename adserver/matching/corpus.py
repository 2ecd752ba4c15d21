"""A snapshot, its index and its delta, searched as one. The delta's rows follow the snapshot's."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from adserver.inventory.listing import StoredListing
from adserver.matching.delta import Delta
from adserver.matching.index import CpuIndex, Index, Rows
from adserver.matching.screen import NO_SCREEN, Screen
from adserver.matching.segment import Segment
from adserver.matching.snapshot import Snapshot
from taxonomy.vectors import Floats

T = TypeVar("T", bound=np.generic)
_FEW_OUTDATED = 32  # so few can be dropped after a search without crowding the others out


class Corpus:
    """Immutable. `index` may be on a GPU, which can't skip rows; searches that must skip use `cpu_index`."""

    def __init__(self, snapshot: Snapshot, index: Index, cpu_index: CpuIndex, delta: Delta) -> None:
        self.snapshot, self.index, self.cpu_index, self.delta = snapshot, index, cpu_index, delta
        self._old_rows = len(snapshot)
        self._outdated = len(snapshot) - int(delta.current.sum())
        self._searched = searched = delta.current & snapshot.english
        self.campaigns = np.concatenate([snapshot.campaigns, delta.recent.campaigns])

        @lru_cache(maxsize=64)
        def bitmap(without: frozenset[int], screen: Screen) -> NDArray[np.uint8]:
            shown = ~screen.hides(snapshot, slice(None), snapshot.classifier.taxonomy)
            kept = searched & shown & ~np.isin(snapshot.campaigns, list(without))
            return np.packbits(kept, bitorder="little")

        self._bitmap = bitmap

    def __len__(self) -> int:
        return len(self.campaigns) - self._outdated

    def with_delta(self, delta: Delta) -> "Corpus":
        return Corpus(self.snapshot, self.index, self.cpu_index, delta)

    def locate(self, row: int) -> tuple[Segment, int]:
        return (self.snapshot, row) if row < self._old_rows else (self.delta.recent, row - self._old_rows)

    def listing(self, row: int) -> StoredListing:
        segment, its_row = self.locate(row)
        return segment.listing(its_row)

    def title_hash(self, row: int) -> int:
        """Tells like titles without reading their listings."""
        segment, its_row = self.locate(row)
        title: int = segment.arrays["titles"].item(its_row)
        return title

    def hidden(self, rows: Rows, screen: Screen) -> NDArray[np.bool_]:
        taxonomy = self.snapshot.classifier.taxonomy
        return self.gather(rows, partial(screen.hides, taxonomy=taxonomy))

    def nearest(
        self, vector: Floats, count: int, without: frozenset[int], screen: Screen = NO_SCREEN
    ) -> Rows:
        """English listings outside these campaigns: up to `count` of the snapshot's, and of the delta's."""
        if without or screen != NO_SCREEN or self._outdated > _FEW_OUTDATED:
            rows = self.cpu_index.search(vector, count, self._bitmap(without, screen))
        else:
            rows = self.index.search(vector, count)
            rows = rows[self._searched[rows]]
        if len(recent := self.delta.recent):
            order = np.argsort(-(self.delta.vectors @ vector))
            order = order[recent.english[order] & ~np.isin(recent.campaigns[order], list(without))]
            order = order[~screen.hides(recent, order, self.snapshot.classifier.taxonomy)]
            rows = np.concatenate([rows, order[:count] + len(self.snapshot)])
        return rows

    def sharing_words(
        self, words: dict[str, float], language: str, without: frozenset[int], screen: Screen
    ) -> tuple[Rows, Floats]:
        """Listings in another language than English, each with its cosine."""
        old, old_cosines = self.snapshot.postings.search(words, language)
        new, new_cosines = self.delta.recent.postings.search(words, language)
        rows = np.concatenate([old, new + len(self.snapshot)])
        kept = np.concatenate([self.delta.current[old], np.ones(len(new), np.bool_)])
        kept &= ~np.isin(self.campaigns[rows], list(without)) & ~self.hidden(rows, screen)
        return rows[kept], np.concatenate([old_cosines, new_cosines])[kept]

    def gather(self, rows: Rows, compute: Callable[[Segment, Rows], NDArray[T]]) -> NDArray[T]:
        """What `compute` gives for each row, in the segment that holds it."""
        if not len(self.delta.recent):
            return compute(self.snapshot, rows)
        old = rows < len(self.snapshot)
        parts = compute(self.snapshot, rows[old]), compute(self.delta.recent, rows[~old] - len(self.snapshot))
        gathered = np.empty((len(rows), *parts[0].shape[1:]), parts[0].dtype)
        gathered[old], gathered[~old] = parts
        return gathered
