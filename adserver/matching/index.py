"""Nearest-neighbour search: the interface, and its CPU side."""

from pathlib import Path
from typing import Protocol

import faiss
import numpy as np
from numpy.typing import NDArray

from adserver.matching.quantised import QuantisedRows
from taxonomy.vectors import Floats

Rows = NDArray[np.int64]

_FAST_SCAN_FROM = 256  # fewer vectors can't train its codebooks, and are searched exactly in less time
_CLUSTERS_FROM = 128_000
_FEWEST_ROWS_A_CLUSTER = 125
_CLUSTERS_PROBED = 256
_ROWS_A_PLACE = 400
_LONGEST_SHORTLIST = 500
_TRAINING_SAMPLE = 4096
_TRAINING_ROWS_A_CLUSTER = 16
_ADD_AT_ONCE = 32_768
_ONE_QUERY_AT_A_TIME = 11  # of FAISS's scans; its default prepares each cluster for a batch of queries


class IndexUnavailableError(Exception):
    """The only device allowed has failed."""


class Index(Protocol):
    note: str  # why the device is not the one asked for

    @property
    def device(self) -> str:
        """Where the next search will run."""

    def search(self, query: Floats, count: int) -> Rows:
        """Up to `count` rows with the highest inner product, roughly best first."""


class CpuIndex:
    device = "cpu"
    note = ""

    def __init__(self, path: Path, vectors: QuantisedRows) -> None:
        self._index = faiss.read_index(str(path))
        self._vectors = vectors

    def search(self, query: Floats, count: int, among: NDArray[np.uint8] | None = None) -> Rows:
        """`among` has a bit for each row, the lowest first."""
        faiss.omp_set_num_threads(1)  # the setting belongs to the calling thread
        if (shortlist := min(self._index.ntotal // _ROWS_A_PLACE, _LONGEST_SHORTLIST)) <= count:
            return self._scan(query, count, among)
        # Among so many, the codes can't tell the best from the next few hundred.
        rows = self._scan(query, shortlist, among)
        return rows[np.argsort(-self._vectors.products(rows, query))[:count]]

    def _scan(self, query: Floats, count: int, among: NDArray[np.uint8] | None) -> Rows:
        if among is None:
            return found_rows(self._index.search(query[None], count)[1][0])
        only = faiss.SearchParametersIVF()
        only.sel = selector = faiss.IDSelectorBitmap(len(among), faiss.swig_ptr(among))
        only.nprobe = getattr(self._index, "nprobe", 1)
        rows = found_rows(self._index.search(query[None], count, params=only)[1][0])
        del selector  # it had to outlive the search, since FAISS holds only its address
        return rows


def found_rows(labels: Rows) -> Rows:
    """FAISS pads a short result with -1."""
    return labels[labels >= 0]


def write_cpu_index(vectors: QuantisedRows, path: Path) -> None:
    """Exact for a few listings, a SIMD scan of all for many, and of the nearest clusters for very many."""
    count, dimensions = vectors.codes.shape
    index = faiss.IndexFlatIP(dimensions) if count < _FAST_SCAN_FROM else _trained_fast_scan(vectors)
    for start in range(0, count, _ADD_AT_ONCE):
        index.add(vectors[start : start + _ADD_AT_ONCE])
    faiss.write_index(index, str(path))


def _trained_fast_scan(vectors: QuantisedRows) -> faiss.Index:
    """Even with one cluster it is an inverted file, since only those can skip rows."""
    count, dimensions = vectors.codes.shape
    codes = f"PQ{dimensions // 4}x4fs"
    clusters = 1 if count < _CLUSTERS_FROM else min(count // _FEWEST_ROWS_A_CLUSTER, int(8 * count**0.5))
    # The centres are coded too: in float32, reading them would take as long as the rest of a search.
    centres = f"({codes})" if clusters > 1 else ""
    index = faiss.index_factory(dimensions, f"IVF{clusters}{centres},{codes}", faiss.METRIC_INNER_PRODUCT)
    assert isinstance(index, faiss.IndexIVFPQFastScan)
    index.nprobe, index.implem = min(clusters, _CLUSTERS_PROBED), _ONE_QUERY_AT_A_TIME
    index.quantizer_trains_alone = "\0"  # so that the clustering, too, searches by codes
    index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1  # or they print warnings
    sample = max(_TRAINING_SAMPLE, _TRAINING_ROWS_A_CLUSTER * clusters)
    index.train(vectors[np.random.default_rng(0).permutation(count)[:sample]])
    return index
