"""What learning from traffic costs a worker at full load: `python -m benchmarks.observer`.

It counts processor time, since on a shared machine two runs' throughputs differ by more than this costs.
"""

import argparse
import time
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from msgspec.structs import replace

from adserver.home import Home
from adserver.insights.sightings import Sighting
from adserver.installation import Installation
from adserver.matching.models import find_model
from adserver.web.config import WorkerConfig
from adserver.web.observer import Observer
from adserver.web.read_store import ReadStore
from benchmarks.reference import HOME, reference_pages
from summarizer import summarize
from summarizer.html import read_html

_RATES = {"new": 330, "repeated": 2000}  # requests a second that fill one core
_SITES = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="of simulated traffic")
    seconds, process = parser.parse_args().seconds, psutil.Process()
    summaries = [summarize(read_html(html, url).page()) for _, url, html in reference_pages()]
    for kind, rate in _RATES.items():
        with (
            TemporaryDirectory() as folder,
            Installation(Home(Path(folder), HOME / "embeddings.db")) as empty,
        ):
            sites = [empty.add_site(f"site{number}.example").id for number in range(_SITES)]
            empty.publish()
            store = ReadStore(WorkerConfig(empty.home, find_model(empty.home.caches)))
            pages = zip(count(), cycle([(one, store.matcher.match(one)) for one in summaries]))
            observer, before, costs = Observer(store, empty.database, 0), process.memory_info().rss, []
            for second in range(seconds):
                arriving = []
                for _, (number, (summary, match)) in zip(range(rate), pages, strict=False):
                    page = number if kind == "new" else number % len(summaries)
                    summary = replace(summary, keywords=f"{page} {summary.keywords}")
                    where = (
                        sites[page % _SITES],
                        f"10.0.{number % 251}.{number % 241}",
                        f"https://a.example/{page}",
                    )
                    arriving.append(
                        (*where, summary, match.language, match.topics[0].id if match.topics else "")
                    )
                start = time.thread_time()
                for fields in arriving:
                    if not observer.queue.skips():
                        observer.queue.add(Sighting(*fields))
                observer.observe(1_800_057_600 + second)
                costs.append(time.thread_time() - start)
            print(
                f"{rate:,} {kind} pages a second: {sum(costs) / seconds:.2%} of a core "
                f"({sum(costs[:10]) / 10:.2%} in the first 10 s), longest round {max(costs) * 1000:.0f} ms, "
                f"{(process.memory_info().rss - before) / 1e6:.1f} MB more memory"
            )


if __name__ == "__main__":
    main()
