"""Questions that wait together are answered as one batch."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from adserver.matching.gpu.failure import failure

_NOTICE_SECONDS = 0.02  # of a worker that has just connected


class Batcher:
    """One thread reads all the workers: a thread for each would spend the device's time on taking turns.

    It sets no timer: a lone question starts at once, and batches grow while the device is busy. `limit` caps
    a batch's size, and so the time that it holds the device.
    """

    def __init__(self, answer_all: Callable[[list[Any]], Iterable[object]], limit: int) -> None:
        self._answer_all = answer_all
        self._limit = limit
        self._workers: dict[Connection, threading.Event] = {}
        self._reading = False
        self._lock = threading.Lock()

    def serve(self, worker: Connection) -> None:
        """Returns once the worker has hung up."""
        with self._lock:
            gone = self._workers[worker] = threading.Event()
            if not self._reading:
                self._reading = True
                threading.Thread(target=self._read_while_needed, daemon=True).start()
        gone.wait()

    def _read_while_needed(self) -> None:
        while True:
            with self._lock:
                if not (workers := list(self._workers)):
                    self._reading = False
                    return
            self._answer_waiting(workers)

    def _answer_waiting(self, workers: list[Connection]) -> None:
        ready = cast(list[Connection], wait(workers, _NOTICE_SECONDS))
        for start in range(0, len(ready), self._limit):
            questions = {}
            for worker in ready[start : start + self._limit]:
                try:
                    questions[worker] = worker.recv()
                except (EOFError, OSError):
                    self._workers.pop(worker).set()
            if questions:
                self._answer(questions)

    def _answer(self, questions: dict[Connection, Any]) -> None:
        """A string that it sends is a problem."""
        try:
            answers = dict(zip(questions, self._answer_all(list(questions.values())), strict=True))
        except Exception as error:  # none may be left waiting
            answers = dict.fromkeys(questions, str(failure(error)))
        for worker, answer in answers.items():
            with suppress(OSError):  # the next reading finds that it has hung up
                worker.send(answer)
