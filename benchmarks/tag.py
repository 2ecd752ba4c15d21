"""What the tag costs a page: python -m benchmarks.tag [--every N]."""

import argparse
import gzip
from collections.abc import Sequence
from itertools import islice

import numpy as np

from adserver.web.tag import tag_source
from benchmarks.browser import TagReader, chromium, stand_in_url
from benchmarks.reference import reference_pages

_RUNS = 5
_SENTENCE = "Prune climbing roses in late winter and feed them with compost in spring, number{}. "


def huge_pages() -> dict[str, str]:
    return {
        "100,000 table cells": "<table>" + "<tr><td>Rose<td><a>Red</a><td>12<td>Yes" * 25_000,
        "5 MB of paragraphs": "".join(f"<p>{_SENTENCE.format(n) * 6}" for n in range(10_000)),
        "5 MB in one text node": "<pre>" + "".join(map(_SENTENCE.format, range(60_000))),
    }


def spread(values: Sequence[float], unit: str) -> str:
    median, high, highest = np.percentile(values, [50, 90, 100])
    return f"median {median:,.1f} {unit}, 90th percentile {high:,.1f}, most {highest:,.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every Nth reference page")
    pages = islice(reference_pages(), 0, None, parser.parse_args().every)
    print(f"tag.js: {len(gzip.compress(tag_source())):,} bytes gzipped")
    with chromium() as browser:
        reader = TagReader(browser)
        costs = [reader.cost(html, stand_in_url(url)) for _, url, html in pages]
        print(f"{len(costs)} reference pages")
        print("  request body:", spread([cost.body_bytes for cost in costs], "bytes"))
        print("  first reading:", spread([cost.first_ms for cost in costs], "ms"))
        print("  second reading:", spread([cost.second_ms for cost in costs], "ms"))
        loadings = [reader.loading_ms(f"https://load{run}.test/") for run in range(_RUNS)]
        print("loading the script:", spread(loadings, "ms"))
        for name, html in huge_pages().items():
            runs = [reader.cost(html.encode(), f"https://huge{run}.test/") for run in range(_RUNS)]
            print(f"{name}, first reading:", spread([cost.first_ms for cost in runs], "ms"))


if __name__ == "__main__":
    main()
