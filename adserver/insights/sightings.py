"""Ad requests on their way to the observer: a bounded queue, and a sample of it when there are too many."""

import random
from collections import Counter, deque
from itertools import count
from typing import NamedTuple

import msgspec

from summarizer import Summary

MAX_WAITING = 300  # so many requests can come at once, and all be read
READ_A_SECOND = 20  # which holds the observer to under a fiftieth of a core
_FREQUENT = 5  # requests from one address in a batch


class Sighting(msgspec.Struct, frozen=True, gc=False):
    site_id: str
    address: str
    url: str
    summary: Summary
    language: str
    topic: str  # the page's best, or ""
    private: bool = False
    vouched: bool = False  # sent with the site's API key


class Sampled(NamedTuple):
    sighting: Sighting
    requests: float  # that it stands for
    votes: float  # the same, unless its client is among the busiest: a flood must not multiply itself


class SightingQueue:
    def __init__(self, seed: int | None = None) -> None:
        self._waiting: deque[tuple[int, Sighting]] = deque(maxlen=MAX_WAITING)
        self._numbers = count(1)  # gaps show how many were skipped or pushed out
        self._last_taken = 0
        self._allowance = float(MAX_WAITING)
        self._random = random.Random(seed)
        self._kept_share = 1.0

    def skips(self) -> bool:
        """Whether to count this request without adding it, since the last round's did not all fit."""
        if self._random.random() < self._kept_share:
            return False
        next(self._numbers)
        return True

    def add(self, sighting: Sighting) -> None:
        """From any thread. It takes no lock, so a stalled observer holds nothing up."""
        self._waiting.append((next(self._numbers), sighting))

    def take(self, seconds: float) -> list[Sampled]:
        """What has come in the `seconds` since the last call."""
        self._allowance = min(MAX_WAITING, self._allowance + seconds * READ_A_SECOND)
        if not self._waiting or self._allowance < 1:
            self._kept_share = 1
            return []
        numbers, batch = zip(*[self._waiting.popleft() for _ in range(len(self._waiting))], strict=True)
        arrived = max(len(batch), max(numbers) - self._last_taken)
        self._last_taken, self._kept_share = max(numbers), MAX_WAITING / arrived
        places = sorted(self._random.sample(range(len(batch)), min(len(batch), int(self._allowance))))
        self._allowance -= len(places)
        weight, by_address = arrived / len(places), Counter(one.address for one in batch)
        return [
            Sampled(one, weight, 1 if by_address[one.address] >= _FREQUENT else weight)
            for one in map(batch.__getitem__, places)
        ]
