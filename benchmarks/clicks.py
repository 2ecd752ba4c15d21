"""What the click model costs in relevance: python -m benchmarks.clicks [SEEDS]"""

import sys
from dataclasses import replace
from statistics import mean

from adserver.evaluation.dataset import read_dataset
from adserver.insights.clicks.simulation import Simulation, overall
from adserver.installation import Installation
from benchmarks.auction import market, precision, with_seeded_bids
from benchmarks.reference import RELEVANCE, reference_pages
from summarizer import Page, summarize
from summarizer.html import read_html

PAGE_VIEWS = 1_000_000


def report_relevance(pages: dict[str, Page], installation: Installation, seeds: range) -> None:
    qrels, matcher, house = read_dataset(RELEVANCE).qrels, installation.matcher(), installation.catalog()
    summaries = {key: summarize(page) for key, page in pages.items() if key in qrels}
    graded = [(summary, qrels[key]) for key, summary in summaries.items()]
    markets = {"House ads": [house for _ in seeds], "Bids": [with_seeded_bids(house, seed) for seed in seeds]}
    for name, catalogs in markets.items():
        runs, before, after = [], [], []
        for seed, catalog in zip(seeds, catalogs, strict=True):
            outcome, model = Simulation(graded, matcher, catalog).run(seed, PAGE_VIEWS)
            learned = replace(catalog, click_model=model)
            runs.append(outcome)
            before.append(precision(summaries, matcher, catalog, qrels)[0])
            after.append(precision(summaries, matcher, learned, qrels)[0])
        total = overall(runs)
        print(
            f"{name}: clicks {total['gain']:+.1%}, predicted/actual {total['predicted_over_actual']:.3f}, "
            f"P@1 {mean(before):.3f} before and {mean(after):.3f} after (worst seed {min(after):.3f})",
            flush=True,
        )


def main() -> None:
    pages = {key: read_html(html, url).page() for key, url, html in reference_pages()}
    with market() as installation:
        report_relevance(pages, installation, range(int(sys.argv[1]) if sys.argv[1:] else 5))


if __name__ == "__main__":
    main()
