"""How well restricted listings are found: `python -m benchmarks.restricted [--show]`."""

import time
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from adserver.inventory.feed import read_feed
from adserver.inventory.listing import Listing
from adserver.matching.embedder import Embedder
from adserver.matching.encoders import Encoders
from adserver.matching.listing_vectors import listing_vectors
from adserver.matching.models import find_model
from adserver.matching.restricted import restricted_bits
from adserver.restricted import Kind, from_bits
from benchmarks import reference


def examples(group: str) -> dict[str, list[Listing]]:
    """By kind, with "none" for those that only look restricted."""
    written = tomllib.loads(Path(__file__).with_name("restricted_examples.toml").read_text("utf-8"))
    return {
        kind: [Listing("", *line.split(" | "), "https://shop.example/") for line in lines]  # type: ignore[call-arg]
        for kind, lines in written[group].items()
    }


def verdicts(listings: Sequence[Listing], embedder: Embedder) -> list[tuple[Kind, ...]]:
    return list(map(from_bits, restricted_bits(listings, listing_vectors(listings, embedder)).tolist()))


@click.command()
@click.option("--show", is_flag=True, help="Print each mistake, and each flagged reference listing.")
def main(show: bool) -> None:
    reference.HOME.mkdir(parents=True, exist_ok=True)
    with Embedder(Encoders(find_model(reference.HOME)), reference.HOME / "embeddings.db") as embedder:
        for group in ("practice", "held_out"):
            for kind, written in examples(group).items():
                pairs = zip(written, verdicts(written, embedder), strict=True)
                wrong = [one.title for one, kinds in pairs if kind not in (kinds or ["none"])]
                print(f"{group} {kind}: {len(written) - len(wrong)} of {len(written)} right", *wrong * show)
        listings = read_feed(reference.LISTINGS).listings
        vectors = listing_vectors(listings, embedder)
    start = time.thread_time()
    bits = restricted_bits(listings, vectors)
    print(f"{(time.thread_time() - start) / len(listings) * 1e6:.0f} microseconds a listing")
    flagged = sorted((from_bits(bits[row]), listings[row].title) for row in bits.nonzero()[0])
    print(f"{len(flagged)} of {len(listings):,} flagged:", dict(Counter(kinds[0] for kinds, _ in flagged)))
    for kinds, title in flagged * show:
        print(*kinds, title, sep="\t")


if __name__ == "__main__":
    main()
