import json
import os
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from adserver.cli.main import main
from adserver.demo.content import install_demo
from adserver.home import Home
from adserver.installation import Installation
from adserver.matching.models import find_model
from adserver.web.app import create_app
from adserver.web.config import WorkerConfig
from adserver.web.read_store import ReadStore
from benchmarks import browser as browsers
from benchmarks import reference
from tests.office import Office
from tests.postgres import find_programs, running_postgres
from tests.publishers import serving_office
from tests.samples import article_html
from tests.shops import Shop

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
os.environ["ADSERVER_FETCH"] = "0"  # no server that a test starts may fetch a listing's image
for name in ("ADSERVER_DATABASE_URL", "ADSERVER_SHARED_DIR"):
    os.environ.pop(name, None)  # they would lead the tests to a real installation


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("ADSERVER_TEST_STRICT") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    require(reference.RELEVANCE.is_dir(), "the reference data in ../shared or ADSERVER_SHARED")
    return reference.SHARED


@pytest.fixture(scope="session")
def reference_installation(shared):
    with reference.reference_installation() as installation:
        yield installation


@pytest.fixture(scope="session")
def browser():
    require(browsers.find_chromium(), "Chromium on PATH or in CHROMIUM")
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def postgres():
    require(find_programs(), "PostgreSQL's server programs (pg_ctl and initdb)")
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture
def database_url(request):
    """None, for SQLite, unless the test is marked `both_databases`."""
    on_postgres = getattr(request, "param", "sqlite") == "postgresql"
    return request.getfixturevalue("postgres_url") if on_postgres else None


def pytest_generate_tests(metafunc):
    marked, fixtures = metafunc.definition.get_closest_marker, metafunc.fixturenames
    on_sqlite_only = marked("sqlite_only") or "home" in fixtures  # which is a copy of the demo's file
    if marked("both_databases") and "database_url" in fixtures and not on_sqlite_only:
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def embeddings():
    """Kept between runs: embedding the topic examples is the slowest step of all."""
    (reference.ROOT / "build").mkdir(exist_ok=True)
    return reference.ROOT / "build" / "test-embeddings.db"


@pytest.fixture(scope="session")
def demo(tmp_path_factory, embeddings):
    """The demo's site and listings. Tests that change an installation take `home` instead."""
    with Installation(Home(tmp_path_factory.mktemp("demo"), embeddings)) as installation:
        install_demo(installation)
        yield installation


@pytest.fixture(scope="session")
def matcher(demo):
    return demo.matcher()


@pytest.fixture(scope="session")
def site(demo):
    return demo.add_site("localhost").id


@pytest.fixture
def empty_home(tmp_path, demo, database_url):
    home = Home(tmp_path / "home", database_url=database_url)
    home.folder.mkdir()
    shutil.copy(demo.home.embeddings, home.embeddings)
    return home


@pytest.fixture
def home(empty_home, demo):
    shutil.copytree(demo.home.folder, empty_home.folder, dirs_exist_ok=True)
    return empty_home


@pytest.fixture(scope="session")
def client(demo):
    config = WorkerConfig(demo.home, find_model(demo.home.caches))
    return create_app(config, ReadStore(config)).test_client()


@pytest.fixture(scope="session")
def read_store(demo):
    return ReadStore(WorkerConfig(demo.home, find_model(demo.home.caches)))


@pytest.fixture
def office(empty_home, read_store):
    """The console and the REST API on a new database. They borrow the demo's matcher, for its topics."""
    with Office(empty_home, read_store) as office:
        yield office


@pytest.fixture
def worker(empty_home):
    with serving_office(empty_home) as office:
        yield office


@pytest.fixture
def cli(empty_home):
    """Runs a command in a new installation, and returns what it printed."""

    def run(*arguments, status=0, **environment):
        environment = empty_home.environment() | environment
        result = CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments and not status else result.output

    return run


@pytest.fixture
def puppy_file(tmp_path):
    path = tmp_path / "puppy.html"
    path.write_text(article_html("puppys-first-month"), "utf-8")
    return path


@pytest.fixture
def shop(tmp_path, database_url):
    with Installation(Home(tmp_path / "shop", database_url=database_url)) as installation:
        yield Shop(installation)
