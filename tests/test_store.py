import os
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from adserver.errors import UserError
from adserver.home import Home
from adserver.installation import Installation
from adserver.inventory.listing import Listing
from adserver.store.account_tables import accounts
from adserver.store.delivery_tables import ledger
from adserver.store.insight_tables import site_pages
from adserver.store.listings import stored_listings
from adserver.store.merging import merge_listings
from adserver.store.publisher_tables import tenures
from adserver.store.rollup_tables import ROLLUPS
from adserver.store.tables import metadata

pytestmark = pytest.mark.both_databases


@pytest.fixture
def installation(tmp_path, database_url):
    with Installation(Home(tmp_path, database_url=database_url)) as installation:
        yield installation


def test_migrations_give_the_declared_schema(installation):
    assert all(one.metadata is metadata for some in ROLLUPS.values() for one in some)
    assert accounts.metadata is ledger.metadata is tenures.metadata is site_pages.metadata is metadata
    with installation.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_command_loads_alembic_only_to_migrate(installation):
    """Which also holds each migration's file name to its revision."""
    line = [sys.executable, "-X", "importtime", "-m", "adserver", "report"]
    environment = os.environ | installation.home.environment()
    imported = subprocess.run(line, env=environment, capture_output=True, text=True, check=True).stderr
    assert "sqlalchemy" in imported and "alembic" not in imported and "faiss" not in imported


def test_a_database_from_a_newer_release_is_refused(installation):
    with installation.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer release"):
        Installation(installation.home)


@given(st.lists(st.tuples(st.sampled_from("AB"), st.dictionaries(st.sampled_from("123"), st.text("xy'")))))
def test_imports_merge_by_advertiser_and_id(installation, imports):
    expected = {}
    with installation.database.writing() as connection:
        for advertiser, titles in imports:
            batch = [Listing(key, title, "", "https://a.example") for key, title in titles.items()]
            changes = merge_listings(connection, advertiser, batch)
            assert changes.added == sum((advertiser, key) not in expected for key in titles)
            assert changes.unchanged == sum(expected.get((advertiser, k)) == t for k, t in titles.items())
            expected |= {(advertiser, key): title for key, title in titles.items()}
        assert {
            (s.advertiser, s.listing.id): s.listing.title for s in stored_listings(connection)
        } == expected
        connection.rollback()


def test_a_site_keeps_its_id_and_gains_aliases(installation):
    first = installation.add_site("https://WWW.Bücher.example/path")
    second = installation.add_site("bücher.example", ["blog.example:8080"])
    assert first.id == second.id
    for url in ("http://xn--bcher-kva.example:81", "https://www.bücher.example/a", "https://blog.example"):
        assert second.allows(url)
    for url in ("https://shop.bücher.example", "https://blog.example.evil.example", "null", ""):
        assert not second.allows(url)


@pytest.mark.parametrize("domain", ["", "two words", "*.example.com", "ftp://a.example"])
def test_a_bad_domain_is_refused(installation, domain):
    with pytest.raises(UserError, match="not a domain name"):
        installation.add_site(domain)
