"""The trends on a long, skewed stream: `python -m benchmarks.trends [--summaries N]`."""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from adserver.home import Home
from adserver.insights.sightings import READ_A_SECOND, Sighting
from adserver.insights.trends.counts import HALF_LIFE_SECONDS
from adserver.insights.trends.report import Trends, read_trends
from adserver.insights.trends.tracker import TrendTracker
from adserver.installation import Installation
from adserver.store.reports import Scope
from summarizer import Summary

BURST, PAIR = "eclipse", ("kayak", "lagoon")
_SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
_WORDS_A_PAGE = 30
_WORKERS = 2
_EXACT_RANKS = 2000  # no rarer word can be among the top 100
_WEIGHED_EVERY = 1000  # summaries
_START = 1_800_000_000.0


def _word(rank: int) -> str:
    return "q" + "".join(_SYLLABLES[rank // 70**place % 70] for place in range(4))


def skewed_terms(seed: int) -> Iterator[tuple[str, ...]]:
    """Zipf's law over 24 million made-up words, less the 20 commonest, as stop words would be."""
    chance = np.random.default_rng(seed)
    common = list(map(_word, range(50_000)))
    while True:
        for ranks in (20 * (70**4 / 20) ** chance.random((1000, _WORDS_A_PAGE)) ** 1.3).astype(int).tolist():
            yield tuple({common[rank] if rank < len(common) else _word(rank): 0 for rank in ranks})


class Replay:
    """Two workers and four sites, on a clock that moves by the request. Nothing is sampled away."""

    def __init__(self, installation: Installation, seed: int = 0) -> None:
        self.now = _START
        self._installation = installation
        self._trackers = [TrendTracker() for _ in range(_WORKERS)]
        self._stream, self._numbers = skewed_terms(seed), count()
        self._exact = dict.fromkeys(map(_word, range(_EXACT_RANKS)), 0.0)  # as of the start

    def run(self, summaries: int, planted: tuple[str, ...] = (), every: int = 1) -> None:
        for terms in islice(self._stream, summaries):
            number = next(self._numbers)
            self.now += 1 / (READ_A_SECOND * _WORKERS)
            weight = 2 ** ((self.now - _START) / HALF_LIFE_SECONDS)
            for term in self._exact.keys() & terms:
                self._exact[term] += weight
            summary = Summary(terms=terms + planted * (number % every == 0))
            address = f"10.0.{number % 251}.{number % 241}"
            sighting = Sighting(
                f"site{number % 7 % 4}", address, f"https://a.example/{number}", summary, "en", ""
            )
            self._trackers[number % _WORKERS].add(sighting, 1, self.now)
            if number % (READ_A_SECOND * _WORKERS) == 0:
                self.save(busy=True)

    def save(self, busy: bool = False) -> None:
        for tracker in self._trackers:
            tracker.save(self._installation.database, self.now, busy)

    def trends(self) -> Trends:
        with self._installation.database.reading() as connection:
            return read_trends(connection, Scope(), self._installation.taxonomy(), self.now)

    def accuracy(self) -> tuple[float, float]:
        """The share of the true top 100 that is shown, and the share of those counts within their bounds."""
        self.save()
        fade = 2 ** ((_START - self.now) / HALF_LIFE_SECONDS)
        exact, shown = Counter(self._exact), self.trends().terms[:100]
        agreed = {term for term, _ in exact.most_common(100)} & {one.term for one in shown}
        # A count is faded from when it is saved, up to a few seconds late.
        bounded = [0.998 * one.count <= exact[one.term] * fade <= one.count + one.error + 1 for one in shown]
        return len(agreed) / 100, sum(bounded) / 100

    def seconds_to_show(self) -> tuple[int | None, int | None]:
        """For a word that joins one page in 19, and then for a pair that does."""

        def seconds(planted: tuple[str, ...]) -> int | None:
            for second in range(5, 65, 5):
                self.run(5 * READ_A_SECOND * _WORKERS, planted, 19)
                found = self.trends()
                rising = [(one.term,) for one in found.terms if one.rising]
                if planted in rising + [one.terms for one in found.term_sets]:
                    return second
            return None

        return seconds((BURST,)), seconds(PAIR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--summaries", type=int, default=1_000_000)
    summaries, process = parser.parse_args().summaries, psutil.Process()
    with TemporaryDirectory() as folder, Installation(Home(Path(folder))) as installation:
        replay = Replay(installation)
        replay.run(1)
        replay.trends()
        before, done, start = process.memory_info().rss, 1, time.process_time()
        for total in (summaries // 100, summaries // 10, summaries // 2, summaries):
            peak = 0
            while done < total:
                replay.run(step := min(_WEIGHED_EVERY, total - done))
                done, peak = done + step, max(peak, process.memory_info().rss)
            agreement, bounded = replay.accuracy()
            megabytes = (peak - before) / 1e6
            print(
                f"{total:,} summaries: top 100 agree {agreement:.0%}, within bounds {bounded:.0%}, "
                f"at most {megabytes:.1f} MB more memory for {_WORKERS} workers, "
                f"{(time.process_time() - start) / total * 1e6:.0f} µs each",
                flush=True,
            )
        print("Seconds of traffic until a burst shows, and a pair:", *replay.seconds_to_show())


if __name__ == "__main__":
    main()
