"""The algorithms behind the trends, each against a plain count."""

from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adserver.home import Home
from adserver.insights.sightings import MAX_WAITING, READ_A_SECOND, Sighting, SightingQueue
from adserver.insights.trends.counts import LEAST_COUNT, FadingCounts, ScopeCounts
from adserver.insights.trends.fairness import MAX_LEAD, Fairness
from adserver.insights.trends.fp_growth import frequent_sets
from adserver.insights.trends.gate import Gate, Vote
from adserver.installation import Installation
from benchmarks.trends import Replay
from summarizer import Summary


@given(st.lists(st.frozensets(st.integers(0, 7)), max_size=30), st.integers(1, 5))
def test_fp_growth_finds_what_counting_every_set_does(transactions, least):
    paths = [tuple(sorted(one)) for one in transactions]
    every = Counter(some for path in paths for size in (1, 2, 3) for some in combinations(path, size))
    assert sorted(frequent_sets(Counter(paths), least, 3)) == sorted(
        x for x in every.items() if x[1] >= least
    )


_BATCH = st.dictionaries(st.integers(0, 30).map(str), st.integers(1, 1000), max_size=20)


@given(st.lists(st.tuples(st.integers(0, 300), _BATCH), max_size=12))
def test_faded_counts_stay_within_their_stated_error(batches):
    fading, exact, now = FadingCounts(half_life=100, size_log2=3), Counter(), 1e9
    for wait, batch in batches:
        now += wait
        exact = Counter({item: count * 0.5 ** (wait / 100) for item, count in exact.items()})
        exact.update(batch)
        fading.add(batch, now)
    counts, error = fading.counts(now), fading.error(now)
    assert fading.total(now) == pytest.approx(exact.total())
    for item, true in exact.items():
        least = counts.get(item, 0)
        assert least - 0.01 <= true <= least + error + (0.01 if item in counts else LEAST_COUNT)


@given(st.integers(0, 10_000), st.integers(1, 255))
def test_damaged_counts_are_read_as_none(place, change):
    counts = ScopeCounts.decode(None)
    counts.add({"terms": {"kayak": 7}}, 1e9)
    stored = bytearray(counts.encode())
    assert ScopeCounts.decode(bytes(stored)).steady["terms"].counts(1e9) == {"kayak": 7}
    stored[place % len(stored)] ^= change
    assert ScopeCounts.decode(bytes(stored)) == ScopeCounts.decode(None)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=28))
def test_a_term_passes_only_after_five_pages_and_five_clients_and_then_loses_no_vote(requests):
    gate, counted = Gate(), 0
    for seen, (page, client) in enumerate(requests, 1):
        passed, released = gate.admit(["kayak"], Vote("site", page, client, 1))
        if counted := counted + len(passed) + len(released):
            assert min(len(set(column)) for column in zip(*requests[:seen], strict=True)) >= 5
            assert counted == seen


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 30)), max_size=12))
def test_no_client_counts_for_much_more_than_all_others(runs):
    fairness, counted = Fairness(), Counter()
    for client, length in runs:
        counted[client] += sum(len(fairness.counted("", ["kayak"], client)) for _ in range(length))
    assert all(2 * own <= counted.total() + MAX_LEAD for own in counted.values())


def test_the_queue_is_read_in_full_until_load_makes_it_a_weighted_sample():
    queue = SightingQueue(seed=1)

    def second(addresses):
        for address in addresses:
            queue.add(Sighting("site", address, "", Summary(), "en", ""))
        return queue.take(1)

    assert [one.requests for one in second(map(str, range(MAX_WAITING)))] == [1] * MAX_WAITING
    sample = second("flood" if number % 2 else str(number) for number in range(4000))
    assert len(sample) == READ_A_SECOND
    assert sum(one.requests for one in sample) == pytest.approx(4000)
    assert {(one.sighting.address == "flood", one.votes) for one in sample} == {
        (True, 1),
        (False, 4000 / READ_A_SECOND),
    }


def test_under_load_most_requests_are_skipped_yet_counted_and_after_it_none():
    queue = SightingQueue(seed=1)

    def second(requests):
        added = [
            Sighting("site", str(n), "", Summary(), "en", "") for n in range(requests) if not queue.skips()
        ]
        for sighting in added:
            queue.add(sighting)
        return len(added), sum(one.requests for one in queue.take(1))

    assert second(4000) == (4000, pytest.approx(4000))
    assert second(4000) == (pytest.approx(MAX_WAITING, rel=0.2), pytest.approx(4000, rel=0.02))
    second(0)
    assert second(10)[0] == 10


def test_two_workers_find_the_top_terms_a_burst_and_a_pair_in_a_skewed_stream(tmp_path):
    with Installation(Home(tmp_path)) as installation:
        replay = Replay(installation)
        replay.run(15_000)
        agreement, bounded = replay.accuracy()
        assert agreement >= 0.95 and bounded == 1
        replay.now += 1800  # a burst is measured against a past of more than a few minutes
        assert None not in replay.seconds_to_show()
