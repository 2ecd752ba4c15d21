import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adserver.advertising import listings
from adserver.advertising.advertisers import list_advertisers
from adserver.errors import UserError
from adserver.inventory.imports import ImportStopped, NeedsCampaign, NeedsConfirmation
from tests.shops import Shop, table

pytestmark = pytest.mark.both_databases

_names = count()


def embedded(shop):
    with closing(sqlite3.connect(shop.installation.home.embeddings)) as cache:
        return cache.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_a_dry_run_previews_and_changes_nothing(shop):
    report = shop.load(table(1, "2,", "3,Pot,out of stock"), dry_run=True)
    assert (report.applied, report.accepted, report.added, report.inactive) == (False, 1, 1, 1)
    assert [one.title for one in report.samples] == ["Pan 1"]
    assert [(one.line, one.reason) for one in report.errors] == [(3, "title is missing")]
    assert shop.revision() == 0 and not shop.installation.home.embeddings.exists()


def test_a_repeat_changes_nothing_and_an_edit_embeds_one_text(shop):
    shop.load(table(1, 2, 3))
    revision = shop.revision()
    shop.installation.home.embeddings.unlink()
    assert shop.load(table(1, 2, 3), replace=True).unchanged == 3 and shop.revision() == revision
    assert shop.load(table(1, "2,Wok", 3)).updated == 1 and embedded(shop) == 1


def test_replace_stays_within_its_campaign_and_spares_rejected_rows(shop):
    shop.load(table(1, 2, 3, 4))
    autumn = shop.add_campaign("Autumn")
    shop.load(table(5), campaign_key=autumn)
    assert shop.load(table(1, 2, "3,"), campaign_key=shop.campaign, replace=True).removed == 1
    assert list(shop.states()) == ["1", "2", "3", "5"]
    report = shop.load(table(1, 2, ","), campaign_key=shop.campaign, replace=True)
    assert (report.removed, report.spared) == (0, 1)


def test_known_listings_move_only_when_a_campaign_is_named(shop):
    shop.load(table(1))
    autumn = shop.add_campaign("Autumn")
    assert shop.load(table("1,Wok")).updated == 1 and shop.records()["1"].campaign_key == shop.campaign
    with pytest.raises(NeedsCampaign):
        shop.load(table(1, 2))
    shop.load(table(1, 2), campaign_key=autumn)
    assert {record.campaign_key for record in shop.records().values()} == {autumn}


@pytest.mark.parametrize(
    ("rows", "replace"), [([1], True), (["2,Pan,sold out", "3,Pan,sold out"], False), ([], True)]
)
def test_losing_most_listings_needs_confirmation(shop, rows, replace):
    shop.load(table(1, 2, 3))
    assert shop.load(table(*rows), replace=replace, dry_run=True).needs_confirmation
    with pytest.raises(NeedsConfirmation, match="of 3 active listings"):
        shop.load(table(*rows), replace=replace)
    assert list(shop.states().values()) == ["active"] * 3
    shop.load(table(*rows), replace=replace, confirmed=True)
    assert list(shop.states().values()).count("active") == bool(rows)


def test_a_broken_file_changes_nothing(shop):
    shop.load(table(1))
    before = shop.records()
    with pytest.raises(ImportStopped, match="no row could be imported; line 2"):
        shop.load(table("2,"), replace=True, confirmed=True)
    items = [{"id": str(n), "title": "Wok", "url": "https://shop.example"} for n in range(2000)]
    with pytest.raises(UserError, match=r"^ads\.csv"):
        shop.load(json.dumps(items, indent=1).encode()[:-50])
    assert shop.records() == before


def test_edits_made_during_an_import_are_respected(shop):
    shop.load(table(1, 2))

    def meanwhile(step, fraction):
        if step == "Saving":
            listings.pause_listings(*shop.account, shop.keys(1))
            listings.create_listing(
                *shop.account, shop.campaign, {"id": "3", "title": "Old", "url": "https://a.example"}
            )

    assert shop.load(table("1,Wok", 3), meanwhile).updated == 2
    assert shop.states() == {"1": "paused", "2": "active", "3": "active"}


_FILES = st.dictionaries(st.sampled_from("123"), st.sampled_from(["Pan,", "Wok,", "Pan,sold out", ","]))


@settings(max_examples=40)
@given(st.lists(st.tuples(_FILES, st.booleans(), st.sets(st.sampled_from("123"), max_size=1)), max_size=5))
def test_any_run_of_imports_and_pauses_agrees_with_a_simple_model(shop, rounds):
    shop = Shop(shop.installation, f"Shop {next(_names)}")
    titles, sold_out, paused = {}, set(), set()
    for rows, replace, toggled in rounds:
        shop.load(table(0, *(f"{key},{row}" for key, row in rows.items())), replace=replace, confirmed=True)
        titles = {key: title for key, title in titles.items() if key in rows or not replace}
        for key, row in rows.items():
            if row.endswith("sold out"):
                sold_out.add(key)
            elif row != ",":
                titles[key] = row[:-1]
                sold_out.discard(key)
        for key in toggled & set(titles):
            paused ^= {key}
            listings.pause_listings(*shop.account, shop.keys(key), key in paused)
        assert {key: (one.listing.title, one.state) for key, one in shop.records().items() if key != "0"} == {
            key: (title, "paused" if key in paused else "inactive" if key in sold_out else "active")
            for key, title in titles.items()
        }


# The real command, killed once its transaction has written the advertiser, the campaign and a batch of rows.
_KILLED_WHILE_SAVING = """
import os, signal
from sqlalchemy import Engine, event
from adserver.cli.main import main

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *rest):
    if statement.startswith("INSERT INTO listings"):
        os.kill(os.getpid(), signal.SIGKILL)

main()
"""


def test_an_import_killed_while_saving_leaves_nothing_but_embeddings(shop, tmp_path, monkeypatch):
    (tmp_path / "ads.csv").write_bytes(content := table(*range(600)))
    for name, value in shop.installation.home.environment().items():
        monkeypatch.setenv(name, value)
    arguments = ["listings", "import", tmp_path / "ads.csv", "--advertiser", "New", "--cpc", "1"]
    assert (
        subprocess.run([sys.executable, "-c", _KILLED_WHILE_SAVING, *arguments]).returncode == -signal.SIGKILL
    )
    assert [one.name for one in list_advertisers(shop.database)] == ["Shop"] and shop.revision() == 0
    assert embedded(shop) == 600
    assert shop.load(content).added == 600 and embedded(shop) == 600


@pytest.mark.parametrize(
    ("title", "encoding"), [("Чугунная сковорода и крышка", "cp1251"), ("Τηγάνι", "cp1253")]
)
def test_another_code_page_is_refused_by_name(shop, title, encoding):
    with pytest.raises(UserError, match=r"Windows-1251.*Save it as CSV UTF-8"):
        shop.load(table(f"1,{title}").decode().encode(encoding))


def test_western_text_is_not_taken_for_another_code_page(shop):
    title = "Größe «déjà créé» ação •••••• pää"
    report = shop.load(table(f"1,{title}").decode().encode("cp1252"), dry_run=True)
    assert (report.samples[0].title, report.format) == (title, "CSV in Windows-1252")
