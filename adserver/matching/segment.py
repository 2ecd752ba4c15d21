"""Listings in the form that pages are compared with. No row depends on another."""

from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from adserver.inventory.listing import StoredListing
from adserver.matching.foreign import Postings
from adserver.matching.language import ENGLISH
from adserver.matching.quantised import QuantisedRows
from adserver.matching.sparse import SparseRows

Arrays = dict[str, NDArray[Any]]
ROW_ARRAYS = (
    "keys",
    "campaigns",
    "titles",
    "languages",
    "restricted",
    "domains",
    "labels",
    "vector_codes",
    "vector_scales",
    "word_columns",
    "word_weights",
    "topic_columns",
    "topic_weights",
)


class Segment:
    def __init__(
        self, arrays: Mapping[str, NDArray[Any]], postings: Postings, listing: Callable[[int], StoredListing]
    ) -> None:
        self.arrays = arrays
        self.postings = postings
        self.listing = listing
        self.keys, self.campaigns = arrays["keys"], arrays["campaigns"]
        self.english = arrays["languages"] == ENGLISH.encode()
        self.vectors = QuantisedRows(arrays["vector_codes"], arrays["vector_scales"])
        self.words = SparseRows(arrays["word_columns"], arrays["word_weights"])
        self.topics = SparseRows(arrays["topic_columns"], arrays["topic_weights"])

    def __len__(self) -> int:
        return len(self.keys)
