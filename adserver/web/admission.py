"""Keeps a worker's answers quick when more pages arrive than it can match in full."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from adserver.web.json_api import ApiError

_SLOW_SECONDS = 0.045
_LIGHT_FOR_SECONDS = 0.5
# One stall or burst is worked off. Only a queue that outlasts the light tier's efforts is cut.
_SHED_AFTER_SECONDS = 0.3
_SHORT_QUEUE = 24


class Admission:
    """Requests take turns, in order. The time they wait for theirs is the measure of overload."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        # A lock for each, opened by the one before. With one for all, newcomers would overtake.
        self._queue: deque[threading.Lock] = deque()
        self._changing = threading.Lock()
        self._light_since = self._light_until = float("-inf")

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Yields whether to use the light tier."""
        arrived, crowded = self._clock(), len(self._queue) > _SHORT_QUEUE
        if crowded and self._light_since + _SHED_AFTER_SECONDS < arrived < self._light_until:
            self._light_until = arrived + _LIGHT_FOR_SECONDS
            raise ApiError(503, "overloaded", "The server has more requests than it can answer in time")
        self._wait()
        try:
            now = self._clock()
            if now - arrived > _SLOW_SECONDS:
                if now > self._light_until + _LIGHT_FOR_SECONDS:
                    self._light_since = now
                self._light_until = now + _LIGHT_FOR_SECONDS
            yield now < self._light_until
        finally:
            self._pass_on()

    def _wait(self) -> None:
        gate = threading.Lock()
        with self._changing:
            if self._queue:
                gate.acquire()
            self._queue.append(gate)
        gate.acquire()

    def _pass_on(self) -> None:
        with self._changing:
            self._queue.popleft()
            if self._queue:
                self._queue[0].release()
