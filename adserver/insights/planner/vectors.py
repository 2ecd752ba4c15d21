"""A page as the planner keeps it: enough to score a listing against, and no list of its words."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from adserver.matching.matcher import WORDS_POWER, Matcher, Query
from adserver.matching.quantised import QuantisedRows
from adserver.matching.segment import Segment
from taxonomy.vectors import Floats

# A dictionary would turn stem hashes back into words. Folded, each place stands for very many words.
WORD_PLACES = 1024
_SCALE_BYTES = 12


def space_of(matcher: Matcher) -> str:
    """Vectors can be compared only within one space."""
    sources = matcher.snapshot.manifest.sources
    return f"{zlib.crc32(f'{sources.encoder} {sources.weights} {sources.taxonomy}'.encode()):08x}"


@dataclass(frozen=True, slots=True)
class Vectors:
    """A row for each page or listing, in each of the matcher's three signals."""

    meaning: Floats
    words: Floats
    topics: Floats

    @classmethod
    def of_page(cls, query: Query) -> Self:
        return cls(query.meaning[None], _folded(query.words.hashes, query.words.weights), query.topics[None])

    @classmethod
    def of_listing(cls, segment: Segment, topic_count: int, row: int = 0) -> Self:
        topics = np.bincount(segment.topics.columns[row], segment.topics.weights[row], topic_count)
        words = _folded(segment.words.columns[row], segment.words.weights[row])
        return cls(segment.vectors[row : row + 1], words, topics.astype(np.float32)[None])

    def encode(self) -> bytes:
        parts = [QuantisedRows.of(part) for part in (self.meaning, self.words, self.topics)]
        arrays = [part.scales.astype("<f4") for part in parts] + [part.codes for part in parts]
        return zlib.compress(b"".join(array.tobytes() for array in arrays))

    def decode_alike(self, encoded: Sequence[bytes]) -> tuple["Vectors", list[int]]:
        """Rows of this one's widths, and the places in `encoded` of those that weren't damaged."""
        ends = np.cumsum([_SCALE_BYTES, self.meaning.shape[1], WORD_PLACES, self.topics.shape[1]])
        whole = {place: row for place, row in enumerate(map(_unpacked, encoded)) if len(row) == ends[-1]}
        rows = np.frombuffer(b"".join(whole.values()), np.int8).reshape(-1, ends[-1])
        scales, *codes = np.hsplit(rows, ends[:-1])
        parts = map(QuantisedRows, codes, scales.copy().view("<f4").T)
        return Vectors(*(part[:] for part in parts)), list(whole)

    def relevance_of(self, listing: "Vectors", matcher: Matcher) -> Floats:
        # No weight is negative, so a negative product is a chance meeting of two words, and counts as none.
        held = np.flatnonzero(listing.words[0])
        words = (self.words[:, held] * listing.words[0, held]).clip(0).sum(axis=1) ** WORDS_POWER
        signals = np.column_stack([self.meaning @ listing.meaning[0], words, self.topics @ listing.topics[0]])
        return matcher.settings.relevance(matcher.scores(signals))


def _folded(hashes: NDArray[Any], weights: NDArray[Any]) -> Floats:
    """With signs, half of the words that share a place by chance can be told apart."""
    signed = np.where(hashes >> 31, -weights, weights)
    return np.bincount(hashes % WORD_PLACES, signed, WORD_PLACES).astype(np.float32)[None]


def _unpacked(encoded: bytes) -> bytes:
    try:
        return zlib.decompress(encoded)
    except zlib.error:
        return b""
