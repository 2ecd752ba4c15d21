"""Rules about single listings, in a form that is as quick for a whole segment as for a page's candidates."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from adserver.errors import UserError
from adserver.matching.index import Rows
from adserver.matching.segment import Segment
from adserver.sites import parse_host
from taxonomy import Taxonomy

DOMAIN_LEVELS = 4
NO_TOPIC = np.iinfo(np.uint16).max


@dataclass(frozen=True, slots=True)
class Screen:
    """What to hide."""

    restricted_bits: int = 0
    keys: frozenset[int] = frozenset()
    domains: frozenset[str] = frozenset()  # with their subdomains
    topics: frozenset[str] = frozenset()  # with those under them

    def hides(self, segment: Segment, rows: Rows | slice, taxonomy: Taxonomy) -> NDArray[np.bool_]:
        arrays = segment.arrays
        hidden: NDArray[np.bool_] = (arrays["restricted"][rows] & self.restricted_bits).astype(np.bool_)
        if self.keys:
            hidden |= _among(segment.keys[rows], _sorted_keys(self.keys))
        if self.domains:
            hidden |= _among(arrays["domains"][rows], _sorted_hashes(self.domains)).any(axis=1)
        if self.topics:
            hidden |= _among(arrays["labels"][rows], _sorted_branches(self.topics, taxonomy)).any(axis=1)
        return hidden


NO_SCREEN = Screen()


@lru_cache(maxsize=1024)
def domain_hashes(host: str) -> tuple[int, ...]:
    """Of the host's last two labels, its last three, and so on. A deeper host is known by the last hash."""
    with suppress(UserError):  # browsers take hosts that IDNA refuses, such as those with an underscore
        host = parse_host(host)
    labels = host.removesuffix(".").split(".")
    return tuple(zlib.crc32(".".join(labels[-2 - level :]).encode()) for level in range(DOMAIN_LEVELS))


def _among(values: NDArray[np.integer], ordered: Rows) -> NDArray[np.bool_]:
    """Several times faster than `np.isin` on a few values."""
    found: NDArray[np.bool_] = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


@lru_cache(maxsize=1024)
def _sorted_keys(keys: frozenset[int]) -> Rows:
    return np.array(sorted(keys), np.int64)


@lru_cache(maxsize=1024)
def _sorted_hashes(domains: frozenset[str]) -> Rows:
    return np.array(sorted(domain_hashes(domain)[-1] for domain in domains), np.int64)


@lru_cache(maxsize=256)
def _sorted_branches(topic_ids: frozenset[str], taxonomy: Taxonomy) -> Rows:
    positions = [
        position
        for position, topic in enumerate(taxonomy.topics)
        if any(above.id in topic_ids for above in taxonomy.lineage(topic))
    ]
    return np.array([-1, *positions], np.int64)  # never empty, though the tree may have lost the topics
