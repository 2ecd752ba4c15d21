import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import Pipe

import faiss
import numpy as np
import pytest

from adserver.bench.blending import blend
from adserver.errors import UserError
from adserver.installation import Installation
from adserver.inventory.listing import Listing
from adserver.matching.gpu.batcher import Batcher
from adserver.matching.gpu.client import OwnedIndex
from adserver.matching.gpu.device import open_gpu
from adserver.matching.gpu.device_index import DeviceIndex
from adserver.matching.gpu.process import OwnerProcess
from adserver.matching.gpu.recall import recall
from adserver.matching.index import CpuIndex, IndexUnavailableError
from adserver.matching.models import find_model
from adserver.matching.sentence_encoder import SentenceEncoder
from adserver.matching.snapshot import INDEX_FILE, Snapshot
from adserver.web.app import create_app
from adserver.web.config import WorkerConfig
from adserver.web.read_store import ReadStore
from tests import devices
from tests.samples import ESPRESSO

OWNERS = {"owned cpu": "tests.devices:sound", "gpu": "adserver.matching.gpu.device:open_gpu"}


@pytest.fixture(scope="module", params=["cpu", *OWNERS])
def open_index(request):
    if request.param == "cpu":
        yield lambda folder: CpuIndex(folder / INDEX_FILE, Snapshot(folder).vectors)
    elif request.param == "gpu" and not faiss.get_num_gpus():
        pytest.skip("needs a GPU")
    else:
        with OwnerProcess(OWNERS[request.param]) as owner:
            address = owner.wait_until_ready()
            yield lambda folder: OwnedIndex(address, folder, fallback=None)


def test_candidates_hold_the_exact_best(open_index, matcher):
    index, vectors = open_index(matcher.snapshot.folder), matcher.snapshot.vectors[:]
    found = [np.isin(np.argsort(-vectors @ query)[:5], index.search(query, 64)) for query in vectors[::5]]
    assert np.mean(found) >= 0.98


def test_asking_for_more_than_there_are_gives_them_all(open_index, matcher):
    rows = open_index(matcher.snapshot.folder).search(matcher.snapshot.vectors[:1][0], 5000)
    assert sorted(rows) == list(range(300))


@pytest.mark.parametrize("count", [0, 2])
def test_tiny_inventories(open_index, empty_home, matcher, count):
    with Installation(empty_home) as installation:
        installation.import_listings(
            "A", [Listing(str(n), "Pan", "", "https://a.example") for n in range(count)]
        )
        folder = installation.publish(pending=0)
    assert len(Snapshot(folder)) == count
    assert sorted(open_index(folder).search(matcher.snapshot.vectors[:1][0], 64)) == list(range(count))


def test_workers_searching_at_once_each_get_their_own_answers(open_index, matcher):
    vectors = matcher.snapshot.vectors[:]

    def work(rows):
        index = open_index(matcher.snapshot.folder)
        return [index.search(vectors[row], 1)[0] for row in rows]

    shares = [list(range(start, 300, 6)) for start in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, shares)) == shares


def connected(batcher, count):
    """Each worker's end of its line, once the batcher has answered it."""
    ends = []
    for _ in range(count):
        mine, its = Pipe()
        threading.Thread(target=batcher.serve, args=(its,), daemon=True).start()
        mine.send(1)
        mine.recv()
        ends.append(mine)
    return ends


def test_questions_that_wait_together_run_as_batches_up_to_the_limit():
    sizes, busy, carry_on = [], threading.Event(), threading.Event()

    def negate(numbers):
        sizes.append(len(numbers))
        if numbers == [0]:
            busy.set()
            carry_on.wait(30)
        return [-number for number in numbers]

    workers = connected(Batcher(negate, limit=5), 8)
    for number, worker in enumerate(workers):
        worker.send(number)
        busy.wait(30)
    carry_on.set()
    assert [-worker.recv() for worker in workers] == list(range(8))
    assert sizes[8:] == [1, 5, 2]


def test_a_failed_batch_or_a_worker_that_leaves_harms_no_other():
    failing, leaving, sound = connected(Batcher(lambda numbers: [1 / one for one in numbers], limit=1), 3)
    failing.send(0)
    leaving.send(4)
    leaving.close()
    sound.send(2)
    assert (failing.recv(), sound.recv()) == ("division by zero", 0.5)


def test_a_batch_with_too_few_answers_fails_alone():
    [worker] = connected(Batcher(lambda numbers: filter(None, numbers), limit=1), 1)
    worker.send(0)
    assert worker.poll(30) and "shorter" in worker.recv()
    worker.send(7)
    assert worker.recv() == 7


def test_a_batcher_that_every_worker_has_left_serves_the_next():
    batcher, (mine, its) = Batcher(lambda numbers: numbers, limit=1), Pipe()
    mine.close()
    batcher.serve(its)
    [worker] = connected(batcher, 1)
    worker.send(7)
    assert worker.recv() == 7


def test_searches_in_one_batch_may_ask_for_unlike_counts(matcher):
    vectors = matcher.snapshot.vectors
    few, many = DeviceIndex(devices.sound(), vectors).answer([(vectors[:][3], 1), (vectors[:][4], 20)])
    assert list(few) == [3] and (len(many), many[0]) == (20, 4)


@pytest.mark.parametrize("open_device", [devices.sound, open_gpu])
def test_a_very_large_inventory_is_searched_by_clusters(matcher, open_device):
    if open_device is open_gpu and not faiss.get_num_gpus():
        pytest.skip("needs a GPU")
    real = matcher.snapshot.vectors
    vectors = blend(real, 8000)[0]
    index = DeviceIndex(open_device(), vectors, clusters_from=8000)
    assert index.clusters > 100
    assert recall(vectors, real[:], index.search(real[:], 64)) >= 0.99


def test_recall_counts_each_of_the_exact_best_once(matcher):
    vectors, queries = matcher.snapshot.vectors, matcher.snapshot.vectors[:4]
    ranked = np.argsort(-queries @ vectors[:].T)
    assert recall(vectors, queries, ranked[:, :64]) == 1
    assert recall(vectors, queries, ranked[:, 3:64]) == 0.7
    assert recall(vectors, queries, ranked[:, [0] * 10]) == 0.1


@pytest.fixture
def owned_server(demo):
    with ExitStack() as stack:

        def start(device, required):
            owner = stack.enter_context(OwnerProcess(f"tests.devices:{device}"))
            config = WorkerConfig(
                demo.home, find_model(demo.home.caches), gpu=owner.wait_until_ready(), gpu_required=required
            )
            return owner, create_app(config, ReadStore(config)).test_client()

        yield start


@pytest.mark.parametrize(
    ("device", "reason"), [("inaccurate", "differ from exact search"), ("full", "it is out of memory")]
)
def test_auto_serves_from_the_cpu_if_loading_fails(owned_server, site, caplog, device, reason):
    _, client = owned_server(device, required=False)
    health = client.get("/healthz").json
    assert health["device"] == "cpu" and reason in health["note"]
    assert "serving from the CPU" in caplog.text
    assert client.post("/v1/ads", json={"site": site, "page": ESPRESSO}).json["slots"][0]["ads"]


def test_auto_serves_from_the_cpu_after_the_owner_dies(owned_server, site):
    owner, client = owned_server("sound", required=False)
    assert client.get("/healthz").json == {"status": "ok", "device": "owned cpu", "listings": 300}
    owner.process.kill()
    assert client.post("/v1/ads", json={"site": site, "page": ESPRESSO}).json["slots"][0]["ads"]
    health = client.get("/healthz").json
    assert health["device"] == "cpu" and "has stopped" in health["note"]


def test_a_required_device_that_dies_makes_the_server_unhealthy(owned_server):
    owner, client = owned_server("sound", required=True)
    owner.process.kill()
    owner.process.join()
    response = client.get("/healthz")
    assert (response.status_code, response.json["error"]["code"]) == (503, "device_failed")


def test_an_owner_that_aborts_while_starting_is_reported():
    with OwnerProcess("tests.devices:aborting") as owner, pytest.raises(UserError, match="check the driver"):
        owner.wait_until_ready()


def first_ad(client, site, page=ESPRESSO):
    return client.post("/v1/ads", json={"site": site, "page": page}).json["slots"][0]["ads"][0]["title"]


def test_pages_are_encoded_by_the_owner_until_it_dies(owned_server, client, site, monkeypatch):
    expected = first_ad(client, site)
    owner, owned = owned_server("encoding", required=False)
    with monkeypatch.context() as patch:
        patch.delattr(SentenceEncoder, "encode")  # so that only the owner can
        assert first_ad(owned, site) == expected
    assert owned.get("/healthz").json["encoder_device"] == "owned cpu"
    owner.process.kill()
    assert first_ad(owned, site, ESPRESSO | {"keywords": "1"}) == expected
    health = owned.get("/healthz").json
    assert health["encoder_device"] == "cpu" and "has stopped" in health["encoder_note"]


def test_the_index_stays_on_the_device_when_only_the_encoder_fails(owned_server, site):
    _, client = owned_server("lacking_its_arrays", required=False)
    health = client.get("/healthz").json
    assert (health["device"], health["encoder_device"]) == ("owned cpu", "cpu")
    assert "no_such_arrays" in health["encoder_note"] and first_ad(client, site)


def test_a_required_encoder_that_fails_stops_the_start(owned_server):
    with pytest.raises(IndexUnavailableError, match="allows no other"):
        owned_server("lacking_its_arrays", required=True)
