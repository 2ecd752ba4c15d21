"""Turns listings into a segment's rows."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from adserver.inventory.listing import StoredListing
from adserver.matching.embedder import Embedder
from adserver.matching.fitted import fitted
from adserver.matching.foreign import Postings
from adserver.matching.language import ENGLISH, WORD_MATCHED
from adserver.matching.listing_vectors import full_text, listing_language, listing_vectors
from adserver.matching.quantised import QuantisedRows
from adserver.matching.restricted import restricted_bits
from adserver.matching.screen import DOMAIN_LEVELS, NO_TOPIC, domain_hashes
from adserver.matching.segment import Arrays
from adserver.matching.sparse import SparseRows
from adserver.matching.words import Stems
from summarizer.urls import host_of
from taxonomy.classifier import Classifier
from taxonomy.vectors import affine, unit

_TOPICS_A_LISTING = 32
_WORDS_A_LISTING = 40
_LABELS_A_LISTING = 3


def encode_listings(stored: Sequence[StoredListing], classifier: Classifier, embedder: Embedder) -> Arrays:
    listings = [one.listing for one in stored]
    vectors = listing_vectors(listings, embedder)
    languages = np.array(list(map(listing_language, listings)), "S3")
    all_topics = np.arange(len(classifier.taxonomy.topics))
    topics = SparseRows.empty(len(listings), _TOPICS_A_LISTING, len(all_topics))
    words = SparseRows.empty(len(listings), _WORDS_A_LISTING, 2**32 - 1)
    labels = np.full((len(listings), _LABELS_A_LISTING), NO_TOPIC, np.uint16)
    for row, probabilities in enumerate(classifier.probabilities(vectors)):
        if languages[row] == ENGLISH.encode():
            found = classifier.labels(probabilities, _LABELS_A_LISTING)
            labels[row, : len(found)] = [classifier.taxonomy.position[label.id] for label in found]
        topics.set_row(row, all_topics, classifier.profile(probabilities))
        stems = Stems.of_text(full_text(listings[row]), listings[row].title).tf_idf()
        words.set_row(row, stems.hashes, stems.weights)
    # The encoders make noise of other languages.
    searched = unit(affine(vectors, fitted("listing_space"))) * (languages == ENGLISH.encode())[:, None]
    quantised = QuantisedRows.of(searched)
    domains = np.array([domain_hashes(host_of(one.url)) for one in listings], np.uint32)
    return {
        "keys": np.array([one.key for one in stored], np.int64),
        "campaigns": np.array([one.campaign_key for one in stored], np.int32),
        "titles": np.array([zlib.crc32(one.title.casefold().encode()) for one in listings], np.uint32),
        "languages": languages,
        "restricted": restricted_bits(listings, vectors),
        "domains": domains.reshape(-1, DOMAIN_LEVELS),
        "labels": labels,
        "vector_codes": quantised.codes,
        "vector_scales": quantised.scales,
        "word_columns": words.columns,
        "word_weights": words.weights,
        "topic_columns": topics.columns,
        "topic_weights": topics.weights,
    }


def foreign_postings(arrays: Arrays, listing: Callable[[int], StoredListing]) -> Postings:
    languages = arrays["languages"]
    rows = np.flatnonzero(np.isin(languages, np.array(list(WORD_MATCHED), "S"))).tolist()
    return Postings.of({row: (full_text(listing(row).listing), languages[row].decode()) for row in rows})
