"""The planner's forecasts against a replay of the reference pages: `python -m benchmarks.planner`."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import Connection

from adserver.home import Home
from adserver.insights.planner.forecast import forecast
from adserver.insights.planner.sampler import PAGES_A_DAY, PageSampler
from adserver.insights.planner.vectors import Vectors, space_of
from adserver.insights.sightings import Sighting
from adserver.installation import Installation
from adserver.matching.matcher import Matcher
from adserver.store.database import Database
from adserver.store.page_samples import read_samples
from benchmarks.reference import reference_installation, reference_pages
from summarizer import Summary, summarize
from summarizer.html import read_html

LEAST_SHARE = 0.02
TOLERANCE = 0.2
_START = 1_800_057_600  # a midnight


def forecast_errors(
    database: Database,
    matcher: Matcher,
    summaries: Sequence[Summary],
    seed: int,
    requests: int = 20_000,
    pages_a_day: int = PAGES_A_DAY,
) -> tuple[list[float], list[float]]:
    """Samples a day whose pages' popularity follows Zipf's law, then matches the next day's requests in full.

    Returns the relative error for each listing that was relevant to `LEAST_SHARE` of those. That leaves out
    forecasts made of nothing, so it also returns the replay's gap from each forecast of such a share.
    """
    chance = np.random.default_rng(seed)
    popularity = chance.permutation(1 / np.arange(1, len(summaries) + 1))
    today, tomorrow = chance.choice(len(summaries), (2, requests), p=popularity / popularity.sum()).tolist()
    sampler = PageSampler(pages_a_day, seed)
    for number, page in enumerate(today):
        now, language = _START + 86_400 * number / requests, matcher.match(summaries[page]).language
        sampler.add(Sighting("site", "", "", summaries[page], language, ""), 1, now)
        if number % 100 == 99:
            sampler.save(database, matcher, now)

    matched: Counter[int] = Counter()
    rows = np.flatnonzero(matcher.snapshot.english)
    for page, count in Counter(tomorrow).items():
        if (query := matcher.query(summaries[page])) and not query.unsafe:
            relevance = matcher.settings.relevance(matcher.scores(matcher.signals(query, rows)))
            matched.update(dict.fromkeys(rows[relevance >= matcher.settings.min_relevance].tolist(), count))
    least, now = LEAST_SHARE * requests, _START + 86_400
    with database.reading() as connection:
        wide = {row for row, count in matched.items() if count >= least}
        promised = _promised_rows(connection, matcher, now, least)
        forecasts = {
            row: forecast(connection, matcher.corpus.listing(row).listing, matcher, now).daily_requests
            for row in wide | promised
        }
    return (
        [forecasts[row] / matched[row] - 1 for row in wide],
        [matched[row] / forecasts[row] - 1 for row in promised if forecasts[row] >= least],
    )


def _promised_rows(connection: Connection, matcher: Matcher, now: float, least: float) -> set[int]:
    """Those that the sample gives `least` requests. To forecast every listing would take too long."""
    snapshot, promised = matcher.snapshot, set()
    sample = [
        row for rows in read_samples(connection, space_of(matcher), now) for row in rows if not row.unsafe
    ]
    vectors = partial(Vectors.of_listing, snapshot, len(snapshot.classifier.taxonomy.topics))
    pages, _ = vectors(0).decode_alike([row.vectors for row in sample])
    requests = np.array([row.requests for row in sample])
    for row in np.flatnonzero(snapshot.english).tolist():
        if requests @ (pages.relevance_of(vectors(row), matcher) >= matcher.settings.min_relevance) >= least:
            promised.add(row)
    return promised


def main() -> None:
    with reference_installation() as installation:
        matcher = installation.matcher()
    summaries = [summarize(read_html(html, url).page()) for _, url, html in reference_pages()]
    runs = []
    for seed in range(5):
        with TemporaryDirectory() as folder, Installation(Home(Path(folder))) as empty:
            runs.append(forecast_errors(empty.database, matcher, summaries, seed))
    for chosen, parts in zip(("match", "are forecast to match"), zip(*runs, strict=True), strict=True):
        sizes = np.abs(errors := np.concatenate(parts))
        print(
            f"{len(errors)} listings {chosen} {LEAST_SHARE:.0%} of traffic: "
            f"{(sizes <= TOLERANCE).mean():.1%} within {TOLERANCE:.0%}, "
            f"median error {np.median(sizes):.1%}, worst {sizes.max():.0%}, bias {errors.mean():+.1%}"
        )


if __name__ == "__main__":
    main()
