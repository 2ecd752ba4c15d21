"""What a worker serves between two snapshots, when more has changed than its delta can take."""

import pytest
from msgspec.structs import replace

from adserver import catch_up
from adserver.advertising.campaigns import create_campaign
from adserver.advertising.listings import delete_listings, move_listings, pause_listings
from adserver.installation import Installation
from adserver.inventory.campaign import CampaignSettings
from adserver.inventory.listing import Listing
from adserver.matching import delta
from adserver.store.merging import merge_listings
from summarizer import Summary

GRINDERS = {
    n: Listing(str(n), f"Coffee grinder {n}", "For espresso", "https://a.example/") for n in range(1, 9)
}


class Worker:
    """A listing's number is its key."""

    def __init__(self, installation):
        self.home, self.database = installation.home, installation.database
        installation.import_listings("Roast", list(GRINDERS.values()))
        self.matcher = installation.matcher()

    def edit(self, *keys, **fields):
        with self.database.writing() as connection:
            merge_listings(connection, "Roast", [replace(GRINDERS[key], **fields) for key in keys])

    def prices(self):
        """By key, of what a page finds after one more catch-up."""
        self.matcher = catch_up.caught_up(self.matcher, self.database, self.home)
        found = list(map(self.matcher.corpus.listing, self.matcher.match(Summary(title="Espresso")).rows))
        assert len(found) == len({one.key for one in found}) == len(self.matcher.corpus)
        return {one.key: one.listing.price for one in found}


@pytest.fixture
def full(empty_home, monkeypatch):
    """Its delta is full of listings 1 and 2."""
    monkeypatch.setattr(delta, "MAX_LISTINGS", 2)
    with Installation(empty_home) as installation:
        worker = Worker(installation)
        worker.edit(1, 2, price="1")
        assert worker.prices() == dict.fromkeys(GRINDERS, "") | {1: "1", 2: "1"}
        yield worker


def test_an_edit_that_finds_no_room_serves_as_it_was_until_the_next_snapshot(full):
    full.edit(*GRINDERS, price="2", description="Burr", url="https://a.example/?season=2")
    assert full.prices() == dict.fromkeys(GRINDERS, "") | {1: "2", 2: "2"}
    with Installation(full.home) as installation:
        installation.publish(pending=0)
        full.matcher = installation.matcher()
    assert full.prices() == dict.fromkeys(GRINDERS, "2")


@pytest.mark.parametrize("remove", [pause_listings, delete_listings])
def test_a_removal_never_waits_and_makes_room(full, remove):
    full.edit(3, price="2")
    remove(full.database, 1, [1, 4])
    assert full.prices() == {2: "1", 3: "2", 5: "", 6: "", 7: "", 8: ""}


@pytest.mark.parametrize("key", [1, 3])  # in the delta, and in the snapshot
@pytest.mark.parametrize("change", ["campaign", "host", "restricted"])
def test_an_old_version_that_would_mislead_stops_at_once(full, monkeypatch, change, key):
    monkeypatch.setattr(catch_up, "MAX_AT_ONCE", 1)
    if change == "campaign":
        other = create_campaign(full.database, 1, CampaignSettings("Other", "cpc", 500_000))
        move_listings(full.database, 1, [key], other.key)
    else:
        full.edit(key, **{"url": "https://b.example/"} if change == "host" else {"description": "Free spins"})
    full.edit(2, price="2")  # a later edit, which takes the one turn
    assert full.prices().keys() == GRINDERS.keys() - {key}


def test_a_large_change_is_checked_over_several_turns_and_a_fresh_edit_goes_first(full, monkeypatch):
    monkeypatch.setattr(catch_up, "MAX_CHECKED_AT_ONCE", 2)
    full.edit(3, 4, 5, 6, 7, url="https://b.example/")
    assert len(full.prices()) == 6
    full.edit(8, url="https://b.example/")
    assert 8 not in full.prices()
    assert full.prices() == {1: "1", 2: "1"}
    assert catch_up.caught_up(full.matcher, full.database, full.home) is full.matcher


def test_a_catch_up_builds_the_segment_once_at_most(full, monkeypatch):
    built, build = [], delta.foreign_postings
    monkeypatch.setattr(delta, "foreign_postings", lambda *given: built.append(1) or build(*given))
    pause_listings(full.database, 1, [8])
    assert 8 not in full.prices() and not built
    pause_listings(full.database, 1, [1])
    full.edit(2, 3, price="2")
    assert full.prices()[3] == "2" and len(built) == 1
