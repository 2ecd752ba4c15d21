from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import faiss
import numpy as np
import pytest

from adserver.errors import UserError
from adserver.matching.embedder import Embedder
from adserver.matching.gpu.batch_encoder import MAX_TEXTS, BatchEncoder
from adserver.matching.gpu.bulk import BulkEncoder
from adserver.matching.gpu.client import OwnedEncoder
from adserver.matching.gpu.extra import CUPY, installed_arrays
from adserver.matching.gpu.failure import failure
from adserver.matching.gpu.process import OwnerProcess
from adserver.matching.settings import MAX_TOKENS
from tests.devices import CPU


@pytest.fixture(scope="module")
def cpu(matcher):
    return matcher.encoders.sentence


@pytest.fixture(scope="module")
def titles(matcher):
    return [matcher.corpus.listing(row).listing.title for row in range(300)]


@pytest.fixture(scope="module", params=[CPU, CUPY])
def encoder(request, cpu):
    if request.param == CUPY and not (installed_arrays() and faiss.get_num_gpus()):
        pytest.skip("needs a GPU and CuPy")
    return BatchEncoder(request.param, cpu)


def test_a_vector_depends_on_neither_padding_nor_neighbours(encoder, cpu, titles):
    texts = [cpu.tokens(text, 32) for text in [" ".join(titles), "", *titles[:MAX_TEXTS]]]
    together = encoder.encode(texts)
    for row in (0, 1, 2, 60, MAX_TEXTS + 1):
        assert together[row] @ encoder.encode([texts[row]])[0] > 0.9999


def test_a_model_that_disagrees_with_the_cpu_is_refused(cpu):
    other = SimpleNamespace(
        files=cpu.files, tokens=cpu.tokens, encode=lambda text, tokens: cpu.encode(text[::-1], tokens)
    )
    with pytest.raises(UserError, match="differ from those of the CPU"):
        BatchEncoder(CPU, other)


def test_a_failed_run_is_a_clear_error(cpu):
    with pytest.raises(UserError, match="broadcast"):
        BatchEncoder(CPU, cpu).encode([[101] * 600])  # more positions than the model has


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")])
def test_a_lack_of_memory_is_named(error):
    assert str(failure(error)) == "it is out of memory"


def test_the_device_agrees_with_the_cpu_up_to_the_longest_text(encoder, cpu, titles):
    texts = ["", *titles[:50], " ".join(titles)]
    found = encoder.encode([cpu.tokens(text, MAX_TOKENS) for text in texts])
    assert (found * [cpu.encode(text, MAX_TOKENS) for text in texts]).sum(axis=1).min() > 0.98


def test_workers_encoding_at_once_each_get_their_own_vectors(cpu, titles):
    with OwnerProcess("tests.devices:encoding") as owner, ThreadPoolExecutor(6) as pool:
        address = owner.wait_until_ready()

        def work(start):
            encoder = OwnedEncoder(address, cpu.files, cpu, required=True)
            return [encoder.encode(text, 32) @ cpu.encode(text, 32) for text in titles[start:48:6]]

        assert np.min(list(pool.map(work, range(6)))) > 0.95


def embedded(matcher, texts, arrays):
    with Embedder(matcher.encoders, on_gpu=BulkEncoder(matcher.encoders.sentence, arrays)) as embedder:
        return embedder.sentence_vectors(texts, "texts")


def test_many_texts_go_to_the_device_and_a_few_do_not(matcher, titles):
    on_cpu, on_device = embedded(matcher, titles, ""), embedded(matcher, titles, CPU)
    cosines = (on_cpu * on_device).sum(axis=1)
    assert 0.98 < cosines.min() < 0.99999
    assert np.array_equal(embedded(matcher, titles[:20], CPU), on_cpu[:20])


def test_bulk_embedding_goes_on_with_the_cpu_and_says_so_once(matcher, titles, caplog):
    texts = [f"{title} {copy}" for copy in range(3) for title in titles]
    vectors = embedded(matcher, texts, "no_such_arrays")
    assert np.array_equal(vectors[-5:], embedded(matcher, texts[-5:], ""))
    assert caplog.text.count("embedding on the CPU") == 1
