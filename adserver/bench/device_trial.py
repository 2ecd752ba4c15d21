"""Checks and times a device's index and encoder in this process, with no server around them."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from adserver.bench.blending import blend
from adserver.errors import UserError
from adserver.matching.gpu.batch_encoder import MAX_TEXTS, BatchEncoder
from adserver.matching.gpu.device import Device
from adserver.matching.gpu.device_index import MAX_SEARCHES, DeviceIndex
from adserver.matching.gpu.recall import recall
from adserver.matching.index import CpuIndex, Rows, write_cpu_index
from adserver.matching.matcher import Matcher
from adserver.matching.quantised import QuantisedRows
from adserver.matching.query import sentence, weighted_words
from summarizer import Page, summarize
from taxonomy.vectors import Floats

_MOST_PAGES = 1000  # exact search on the CPU is the slow part


class IndexFigures(msgspec.Struct, frozen=True):
    listings: int
    device: str
    kind: str
    recall_at_10: float  # of the exact best, among the candidates that the ranker would get
    batch: int
    searches_per_second: float
    single_ms: float  # the median
    megabytes: float
    load_seconds: float
    note: str  # why it is not on the GPU


class EncoderFigures(msgspec.Struct, frozen=True):
    device: str
    tokens: int
    batch: int
    texts_per_second: float  # already tokenized on a GPU, where workers do that
    single_ms: float
    lowest_cosine: float  # with the CPU encoder's vector of the same page
    note: str


@dataclass(frozen=True, slots=True)
class _Loaded:
    device: str
    kind: str
    batch: int
    search: Callable[[Floats, int], list[Rows]]
    held_bytes: Callable[[], int]


class DeviceTrial:
    """With no device it measures what the server does on one core. Unless `required`, so does a failure."""

    def __init__(
        self, matcher: Matcher, pages: Sequence[Page], device: Device | None, required: bool, seconds: float
    ) -> None:
        self._matcher, self._device, self._required, self._seconds = matcher, device, required, seconds
        summaries = map(summarize, pages[:_MOST_PAGES])
        english = [(summary, query) for summary in summaries if (query := matcher.query(summary))]
        if not english:
            raise UserError("The dataset has no English page to search with")
        self.queries = np.stack([query.meaning for _, query in english])
        self._texts = [sentence(one, weighted_words(one, matcher.settings.fields)) for one, _ in english]

    def index(self, listings: int) -> IndexFigures:
        vectors, note = blend(self._matcher.snapshot.vectors, listings)[0], ""
        if self._device:
            try:
                return self._measure_index(_on_device(self._device, vectors), vectors, note)
            except UserError as error:
                note = self._excuse(f"The GPU failed at {listings:,} listings: {error}")
        return self._measure_index(_on_cpu(vectors), vectors, note)

    def encoder(self) -> EncoderFigures:
        cpu, tokens, note = self._matcher.encoders.sentence, self._matcher.settings.page_tokens, ""
        if self._device and self._device.arrays:
            try:
                return self._measure_encoder(self._device)
            except UserError as error:
                note = self._excuse(f"The GPU's encoder failed: {error}")
        elif self._device:
            note = "The encoder runs on the CPU, since the extra `gpu` is not installed"
        texts = cycle(self._texts)
        timings = self._timings(lambda: cpu.encode(next(texts), tokens))
        return EncoderFigures("cpu", tokens, 1, _rate(1, timings), _median_ms(timings), 1.0, note)

    def _measure_index(
        self, loading: AbstractContextManager[_Loaded], vectors: QuantisedRows, note: str
    ) -> IndexFigures:
        count, start = self._matcher.settings.candidates, time.perf_counter()
        with loading as index:
            load_seconds = time.perf_counter() - start
            batches, singles = cycle(self._batches(index.batch)), cycle(self._batches(1))
            found = [rows for batch in self._batches(index.batch) for rows in index.search(batch, count)][
                : len(self.queries)
            ]
            batched = self._timings(lambda: index.search(next(batches), count))
            single = self._timings(lambda: index.search(next(singles), count))
            return IndexFigures(
                len(vectors.codes),
                index.device,
                index.kind,
                round(recall(vectors, self.queries, found), 4),
                index.batch,
                _rate(index.batch, batched),
                _median_ms(single),
                round(index.held_bytes() / 1e6, 1),
                round(load_seconds, 1),
                note,
            )

    def _measure_encoder(self, device: Device) -> EncoderFigures:
        cpu, tokens = self._matcher.encoders.sentence, self._matcher.settings.page_tokens
        encoder, texts = BatchEncoder(device.arrays, cpu), [cpu.tokens(one, tokens) for one in self._texts]
        cosines = (encoder.encode(texts) * [cpu.encode(one, tokens) for one in self._texts]).sum(axis=1)
        turns = cycle(texts)
        batched = self._timings(lambda: encoder.encode([next(turns) for _ in range(MAX_TEXTS)]))
        single = self._timings(lambda: encoder.encode([next(turns)]))
        rate, lowest = _rate(MAX_TEXTS, batched), round(float(cosines.min()), 4)
        return EncoderFigures(device.name, tokens, MAX_TEXTS, rate, _median_ms(single), lowest, "")

    def _batches(self, size: int) -> Floats:
        """All the queries, repeated to fill the last batch."""
        return np.resize(self.queries, (-(-len(self.queries) // size), size, self.queries.shape[1]))

    def _timings(self, step: Callable[[], object]) -> list[float]:
        step()  # the first run of a shape allocates
        ends = [time.perf_counter()]
        while ends[-1] - ends[0] < self._seconds:
            step()
            ends.append(time.perf_counter())
        return list(np.diff(ends))

    def _excuse(self, problem: str) -> str:
        if self._required:
            raise UserError(problem)
        return f"{problem}; measured on the CPU"


@contextmanager
def _on_device(device: Device, vectors: QuantisedRows) -> Iterator[_Loaded]:
    with closing(DeviceIndex(device, vectors)) as index:
        kind = f"int8 in {index.clusters:,} clusters" if index.clusters else "float16, exhaustive"
        yield _Loaded(device.name, kind, MAX_SEARCHES, index.search, lambda: device.run(device.index_bytes))


@contextmanager
def _on_cpu(vectors: QuantisedRows) -> Iterator[_Loaded]:
    with TemporaryDirectory() as folder:
        write_cpu_index(vectors, path := Path(folder) / "index")
        index, size = CpuIndex(path, vectors), path.stat().st_size
    yield _Loaded(
        "cpu", "fast scan", 1, lambda queries, count: [index.search(queries[0], count)], lambda: size
    )


def _rate(batch: int, timings: list[float]) -> float:
    return round(float(batch * len(timings) / sum(timings)), 1)


def _median_ms(timings: list[float]) -> float:
    return round(float(median(timings)) * 1000, 3)
