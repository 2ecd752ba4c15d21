"""The process that owns the device. A worker connects, names a snapshot or the model, then asks questions."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from adserver.errors import UserError
from adserver.matching.gpu.batch_encoder import MAX_TEXTS, BatchEncoder
from adserver.matching.gpu.batcher import Batcher
from adserver.matching.gpu.device import Device
from adserver.matching.gpu.device_index import MAX_SEARCHES, DeviceIndex
from adserver.matching.gpu.failure import failure
from adserver.matching.gpu.process import Subject
from adserver.matching.sentence_encoder import SentenceEncoder
from adserver.matching.snapshot import Snapshot

Service = Batcher | str  # or why there is none


class Owner:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._services: dict[Subject, Service] = {}
        self._indexes: dict[Path, DeviceIndex] = {}
        self._users: Counter[Subject] = Counter()
        self._lock = threading.Lock()

    def accept_forever(self, listener: Listener) -> None:
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                threading.Thread(target=self._serve, args=(listener.accept(),), daemon=True).start()

    def _serve(self, worker: Connection) -> None:
        """Its first answer is why the subject can't be served, or empty."""
        with worker, suppress(EOFError, OSError), self._using(worker.recv()) as service:
            if isinstance(service, str):
                worker.send(service)
            else:
                worker.send("")
                service.serve(worker)

    @contextmanager
    def _using(self, subject: Subject) -> Iterator[Service]:
        with self._lock:
            if subject not in self._services:
                self._services[subject] = self._load(subject)
            self._users[subject] += 1
            service = self._services[subject]
        try:
            yield service
        finally:
            with self._lock:
                self._users[subject] -= 1

    def _load(self, subject: Subject) -> Service:
        try:
            if isinstance(subject, Path):
                self._drop_unused_snapshots()
                index = self._indexes[subject] = DeviceIndex(self._device, Snapshot(subject).vectors)
                return Batcher(index.answer, MAX_SEARCHES)
            return Batcher(BatchEncoder(self._device.arrays, SentenceEncoder(subject)).encode, MAX_TEXTS)
        except UserError as error:
            return str(error)
        except (OSError, MemoryError) as error:
            return str(failure(error))

    def _drop_unused_snapshots(self) -> None:
        for folder in [one for one in self._services if isinstance(one, Path) and not self._users[one]]:
            del self._services[folder], self._users[folder]
            if index := self._indexes.pop(folder, None):
                index.close()
