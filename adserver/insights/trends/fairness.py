"""Keeps any one client from outvoting the rest."""

from collections.abc import Iterable

from adserver.insights.recent import Recent

MAX_LEAD = 10
_ITEMS_A_GENERATION = 12_000


class Fairness:
    """A client's votes for an item count only while they are at most `MAX_LEAD` more than all others'.

    Boyer and Moore's majority vote needs just the leader and its lead.
    """

    def __init__(self) -> None:
        self._leads: Recent[str, tuple[int, int]] = Recent(_ITEMS_A_GENERATION)

    def counted(self, scope: str, items: Iterable[str], client: int) -> list[str]:
        self._leads.trim()
        new, old, ahead, counted = self._leads.new, self._leads.old, (client, 1), []
        for item in items:
            key = scope + item
            leader, lead = state = new.get(key) or old.get(key) or (client, 0)
            if leader != client and lead:
                state = leader, lead - 1
            elif lead < MAX_LEAD:
                state = (client, lead + 1) if lead else ahead
            else:
                new[key] = state
                continue
            new[key] = state
            counted.append(item)
        return counted
