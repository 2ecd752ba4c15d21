"""Holds a term back until it is plainly no one reader's: seen on five pages, each from another client."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from adserver.insights.recent import Recent

WITNESSES = 5
_TERMS_A_GENERATION = 12_000
_MAX_REPEATS = 28


class Vote(msgspec.Struct, frozen=True, gc=False):
    """One request, less its words. Untracked, or holding thousands would set off full garbage collections."""

    site_id: str
    page: int  # a hash of its URL
    client: int  # a hash of its address
    weight: float


_Votes = tuple[Vote, ...]


class Gate:
    def __init__(self) -> None:
        # True once a term has passed. Until then its witnesses, and its other votes.
        self._terms: Recent[str, Literal[True] | tuple[_Votes, _Votes]] = Recent(_TERMS_A_GENERATION)

    def admit(self, terms: Iterable[str], vote: Vote) -> tuple[list[str], list[tuple[str, Vote]]]:
        """The terms that have passed, and the votes held for those that pass only now."""
        self._terms.trim()
        new, old = self._terms.new, self._terms.old
        passed: list[str] = []
        released: list[tuple[str, Vote]] = []
        first: tuple[_Votes, _Votes] = (vote,), ()
        for term in terms:
            if (state := new.get(term) or old.get(term)) is None:
                state = first
            elif state is not True:
                witnesses, repeats = state
                if not _is_independent(vote, witnesses):
                    state = witnesses, (*repeats[1 - _MAX_REPEATS :], vote)
                elif len(witnesses) + 1 < WITNESSES:
                    state = (*witnesses, vote), repeats
                else:
                    released += [(term, held) for held in witnesses + repeats]
                    state = True
            new[term] = state
            if state is True:
                passed.append(term)
        return passed, released


def has_witnesses(votes: Iterable[Vote]) -> bool:
    witnesses: list[Vote] = []
    for vote in votes:
        if _is_independent(vote, witnesses):
            witnesses.append(vote)
            if len(witnesses) == WITNESSES:
                return True
    return False


def _is_independent(vote: Vote, witnesses: Iterable[Vote]) -> bool:
    for other in witnesses:  # noqa: SIM110 - it runs for most words, and a generator costs more than the test
        if vote.page == other.page or vote.client == other.client:
            return False
    return True
