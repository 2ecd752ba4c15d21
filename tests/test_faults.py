"""Two nodes under load. `Cluster.under_load` checks ads, clicks and budgets throughout each fault."""

import os
import shutil

import pytest

from adserver.errors import UserError
from adserver.home import Home
from adserver.installation import Installation
from adserver.matching.manifest import read_manifest
from adserver.matching.models import find_model
from adserver.matching.shelf import Shelf
from taxonomy.toml import parse_toml
from tests.cluster import NODES, Cluster, pans, processes_of, send
from tests.disks import small_disk
from tests.postgres import PASSWORD
from tests.samples import eventually
from tests.shops import Shop, table

MANY = 210  # more changes than workers lay over a snapshot
TWO_TOPICS = '["brew"]\nname = "Espresso and coffee"\n["sail"]\nname = "Sailing"'


@pytest.fixture
def cluster(tmp_path, postgres_url):
    with Cluster(tmp_path, postgres_url) as cluster:
        yield cluster


def revision_of(shelf):
    try:
        return read_manifest(folder).revision if (folder := shelf.current()) else None
    except UserError:
        return None


def shared_shelves(cluster):
    return [Shelf(folder) for folder in (cluster.shared / "snapshots").glob("*")]


def truncate(snapshot):
    for path in snapshot.glob("*.npy"):
        os.truncate(path, 0)


def assert_uploads_are_imported(cluster):
    shop = Shop(cluster.operator)
    job = shop.upload(table(1), campaign_key=shop.campaign)
    eventually(lambda: shop.job(job).state == "done")


def test_a_node_is_killed(cluster):
    with cluster.under_load():
        eventually(lambda: cluster.leader() is not None)
        cluster.kill(leader := cluster.leader())
        cluster.wait_for_clicks()
        assert_uploads_are_imported(cluster)
        shutil.rmtree(cluster.homes[leader].folder)  # it held nothing that matters
        cluster.start(leader)
        eventually(lambda: cluster.listings() == [3, 3])


def test_postgresql_restarts_and_hangs(cluster, postgres):
    def database_up():
        return [b"adserver_database_up 1.0" in cluster.servers[n].call("/metrics")[1] for n in NODES]

    with cluster.under_load():
        for outage in (postgres.stopped, postgres.frozen):
            with outage():
                cluster.wait_for_ads()
                eventually(lambda: database_up() == [False, False])
                unknown = send(cluster.servers[0], "POST", "/v1/ads", cluster.body | {"site": "unknown"})
                keyed = send(cluster.servers[0], "POST", "/v1/ads", cluster.body, Authorization="Bearer key")
                assert (unknown.status, keyed.status) == (404, 503)
            cluster.wait_for_clicks()
        assert_uploads_are_imported(cluster)
        eventually(lambda: cluster.listings() == [3, 3] and database_up() == [True, True])
    assert not any(PASSWORD in server.log.read_text() for server in cluster.servers.values())


def test_the_disk_fills(tmp_path, postgres_url):
    with (
        small_disk(tmp_path / "disk") as full,
        Cluster(tmp_path / "disk", postgres_url) as cluster,
        Installation(Home(tmp_path / "laptop", database_url=postgres_url)) as elsewhere,
        cluster.under_load(),
    ):
        eventually(lambda: cluster.leader() is not None)
        shelves = [*(home.snapshots for home in cluster.homes), *shared_shelves(cluster)]
        old = list(map(revision_of, shelves))
        with full([process for server in cluster.servers.values() for process in processes_of(server)]):
            elsewhere.import_listings("Pans", pans(MANY))
            eventually(lambda: cluster.listings() == [2 + MANY] * 2)  # from memory
            cluster.wait_for_clicks()
            assert list(map(revision_of, shelves)) == old
        eventually(lambda: set(map(revision_of, shelves)) == {revision_of(elsewhere.home.snapshots)})


def test_the_disk_under_sqlite_fills(tmp_path):
    with (
        small_disk(tmp_path / "disk") as full,
        Cluster(tmp_path / "disk", None) as cluster,
        cluster.under_load(),
        cluster.operator.database.reading() as connection,  # so the log can't reuse its own space
    ):
        connection.exec_driver_sql("SELECT count(*) FROM ledger").all()
        with full([process for server in cluster.servers.values() for process in processes_of(server)]):
            eventually(lambda: b'outcome="not_recorded"' in cluster.servers[0].call("/metrics")[1])
            cluster.wait_for_ads()


def test_a_snapshot_is_truncated(cluster):
    with cluster.under_load():
        [shared] = shared_shelves(cluster)
        revision = revision_of(shared)
        for damage in (truncate, shutil.rmtree):
            damage(shared.current())
            cluster.wait_for_clicks()
            eventually(lambda: revision_of(shared) == revision)

        cluster.away = {1}  # a node's own copy is mapped, so its worker dies
        truncate(cluster.homes[1].snapshots.current())
        eventually(lambda: cluster.servers[1].log.read_text().count("INFO Snapshot") > 1)
        cluster.wait_for_clicks()
        eventually(lambda: cluster.answers(1))
        assert revision_of(cluster.homes[1].snapshots) == revision


def test_the_encoder_and_the_taxonomy_change(cluster, tmp_path):
    model, other = find_model(tmp_path), tmp_path / "model"
    (other / "onnx").mkdir(parents=True)
    shutil.copy(model.graph, other / "onnx" / "model_quantized.onnx")
    (other / "tokenizer.json").write_bytes(model.tokenizer.read_bytes() + b"\n")  # enough for another digest

    def topics():
        return [cluster.servers[node].call("/v1/ads", cluster.body)[1]["topics"][0]["id"] for node in NODES]

    with cluster.under_load():
        [first] = shared_shelves(cluster)
        before = first.current()
        cluster.kill(1)
        cluster.start(1, ADSERVER_MODEL_DIR=str(other))
        cluster.wait_for_clicks()
        sources = [read_manifest(home.snapshots.current()).sources for home in cluster.homes]
        assert sources[0].encoder != sources[1].encoder
        assert len(shared_shelves(cluster)) == 2 and first.current() == before

        cluster.operator.use_taxonomy(parse_toml(TWO_TOPICS))
        eventually(lambda: topics() == ["brew", "brew"])
