"""Writes adserver/matching/fitted.npz from the examples and the reference set: python -m training.fit"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adserver.cli.common import show_progress
from adserver.evaluation.dataset import read_dataset
from adserver.home import Home
from adserver.inventory.listing import Listing
from adserver.matching.embedder import Embedder
from adserver.matching.encoders import Encoders, join
from adserver.matching.listing_vectors import full_text, listing_vectors
from adserver.matching.manifest import FITTED_FILE
from adserver.matching.models import find_model
from adserver.matching.words import Hashes, stem_hash
from benchmarks.reference import HOME, RELEVANCE
from summarizer.text import content_words
from taxonomy import classifier
from taxonomy.toml import builtin_source, parse_toml
from taxonomy.vectors import Floats, affine, unit
from training.examples import page_examples, page_vectors, real_examples, safety_examples
from training.restricted_kinds import fit_restricted
from training.safety import fit_safety
from training.space import fit_light_meaning, fit_space
from training.topics import fit_topics, targets

_FEWEST_TEXTS = 2  # a stem in fewer counts as unknown


def fit_rarity(texts: Sequence[str]) -> tuple[Hashes, Floats]:
    counts = Counter(stem for text in texts for stem in set(map(stem_hash, content_words(text))))
    known = sorted(stem for stem, count in counts.items() if count >= _FEWEST_TEXTS)
    spread = np.array([*map(counts.__getitem__, known), 1], np.float32)
    return np.array(known, np.uint32), 1 + np.log((1 + len(texts)) / (1 + spread))


def fit(embedder: Embedder) -> dict[str, NDArray[Any]]:
    def ad_vectors(ads: Sequence[str]) -> Floats:
        return listing_vectors([Listing("", ad, "", "") for ad in ads], embedder)

    dataset, taxonomy = read_dataset(RELEVANCE), parse_toml(builtin_source())
    listings = list(dataset.listings.values())
    real, examples, risky = real_examples(dataset), page_examples(), safety_examples()
    real_pages, pages, risky_pages = (page_vectors(group, embedder) for group in (real, examples, risky))
    with_ads = [row for row, one in enumerate(examples) if len(one.ads) == 3 and not one.unsafe]
    first, second, trap = (ad_vectors([examples[row].ads[n] for row in with_ads]) for n in range(3))
    spaces = fit_space(
        real_pages, listing_vectors(listings, embedder), pages[with_ads], (first, second, trap)
    )

    labels = targets([one.topics for one in examples], taxonomy, 1)
    tree_pages = [(text, t.id) for t in taxonomy.topics for text in classifier.page_examples(taxonomy, t)]
    tree_page_vectors = embedder.embed([text for text, _ in tree_pages], "topic examples")
    tree_page_labels = targets([[topic] for _, topic in tree_pages], taxonomy, 0.4)
    tree_ads = ad_vectors([ad for topic in taxonomy.topics for ad in topic.ads])
    tree_ad_labels = targets([[topic.id] for topic in taxonomy.topics for _ in topic.ads], taxonomy, 1)
    for_pages = [(pages, labels), (tree_page_vectors, tree_page_labels)]
    for_listings = [(first, labels[with_ads]), (second, labels[with_ads]), (tree_ads, tree_ad_labels)]
    for_listings += [(pages, labels * 0.3), (tree_page_vectors, tree_page_labels * 0.75)]

    everything = real + examples + risky
    stems, rarity = fit_rarity([*map(full_text, listings), *(one.summary.text for one in everything)])
    vectors = np.vstack([real_pages, pages, risky_pages])
    meanings, statics = np.split(
        vectors * np.float32(2**0.5), [embedder.encoders.sentence.dimensions], axis=1
    )
    light_meaning = fit_light_meaning(statics[len(real) :], meanings[len(real) :])
    print("Brand safety")
    risks = fit_safety(everything, vectors, len(real), stems)
    print("Brand safety in the light tier")
    light_risks = fit_safety(
        everything, join(unit(affine(statics, light_meaning)), statics), len(real), stems
    )
    listing_topics = fit_topics(for_listings, sharpness=1.5)
    topic_ids = np.array(list(taxonomy.position), "S")
    print("Restricted listings")
    kind_stems, stem_kinds, meaning_kinds = fit_restricted(listings, embedder, listing_topics, topic_ids)
    weights = {
        "probe": embedder.encoders.probe(),
        "page_space": spaces[0],
        "listing_space": spaces[1],
        "page_topics": fit_topics(for_pages, sharpness=1.7),
        "listing_topics": listing_topics,
        "stem_rarity": rarity,
        "stem_risk": risks[0],
        "meaning_risk": risks[1],
        "light_meaning": light_meaning,
        "light_risk": light_risks[1],
        "stem_kinds": stem_kinds,
        "meaning_kinds": meaning_kinds,
    }
    halved = {name: array.astype(np.float16) for name, array in weights.items()}
    return {**halved, "stems": stems, "kind_stems": kind_stems, "topic_ids": topic_ids}


def main() -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    with Embedder(Encoders(find_model(HOME)), Home(HOME).embeddings, show_progress) as embedder:
        np.savez(FITTED_FILE, allow_pickle=False, **fit(embedder))


if __name__ == "__main__":
    main()
