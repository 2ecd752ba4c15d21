"""What has changed since a snapshot was built. Each worker keeps its own, in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from adserver.inventory.listing import StoredListing
from adserver.matching.embedder import Embedder
from adserver.matching.listing_rows import encode_listings, foreign_postings
from adserver.matching.segment import Arrays, Segment
from adserver.matching.snapshot import Snapshot
from taxonomy.vectors import Floats

MAX_LISTINGS = 2000


@dataclass(frozen=True, slots=True)
class Delta:
    revision: int
    current: NDArray[np.bool_]  # for each row of the snapshot, whether it still holds
    recent: Segment
    vectors: Floats  # those of `recent`, unpacked for exact search
    unchecked: NDArray[np.int64]  # keys that serve as they were, and whose edit nobody has looked at yet

    @classmethod
    def none(cls, snapshot: Snapshot) -> "Delta":
        recent = _segment({name: array[:0] for name, array in snapshot.arrays.items()}, [])
        current = np.ones(len(snapshot), np.bool_)
        return cls(snapshot.manifest.revision, current, recent, recent.vectors[:], np.empty(0, np.int64))

    def fitting(self, changed: Iterable[StoredListing], stopped: Sequence[int]) -> list[StoredListing]:
        """Those that have a place here already, and the first of the others that there is room for."""
        held = set(self.recent.keys.tolist()).difference(stopped)
        fitting = []
        for one in changed:
            if one.key in held or len(held) < MAX_LISTINGS:
                held.add(one.key)
                fitting.append(one)
        return fitting

    def without(self, keys: Sequence[int], snapshot: Snapshot) -> "Delta":
        return self._changed(keys, snapshot, [], {})

    def with_listings(
        self,
        added: Sequence[StoredListing],
        snapshot: Snapshot,
        embedder: Embedder,
        stopped: Sequence[int] = (),
    ) -> "Delta":
        """With `added` in the place of their earlier versions, and without the keys `stopped`."""
        new = encode_listings(added, snapshot.listing_classifier, embedder)
        return self._changed([*stopped, *(one.key for one in added)], snapshot, added, new)

    def _changed(
        self, retired: Sequence[int], snapshot: Snapshot, added: Sequence[StoredListing], new: Arrays
    ) -> "Delta":
        current = self.current & ~np.isin(snapshot.keys, retired)
        kept = np.flatnonzero(~np.isin(self.recent.keys, retired))
        if not added and len(kept) == len(self.recent):
            return replace(self, current=current)
        arrays = {name: array[kept] for name, array in self.recent.arrays.items()}
        arrays |= {name: np.concatenate([arrays[name], array]) for name, array in new.items()}
        recent = _segment(arrays, [*map(self.recent.listing, kept.tolist()), *added])
        return replace(self, current=current, recent=recent, vectors=recent.vectors[:])


def _segment(arrays: Arrays, listings: list[StoredListing]) -> Segment:
    return Segment(arrays, foreign_postings(arrays, listings.__getitem__), listings.__getitem__)
