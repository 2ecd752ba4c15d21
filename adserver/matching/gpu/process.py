"""Starts and stops the owner. FAISS is loaded only in the child, where a bad driver can abort no more."""

import multiprocessing
import pkgutil
import secrets
import signal
import sys
import threading
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Self

from adserver.errors import UserError
from adserver.matching.models import ModelFiles

_START_SECONDS = 60
_LOAD_SECONDS = 300

Subject = Path | ModelFiles  # a snapshot to search, or the model to encode with


@dataclass(frozen=True, slots=True)
class OwnerAddress:
    device: str
    socket: str
    key: bytes
    encodes: bool

    def connect(self, subject: Subject) -> Connection:
        """Returns once the subject is on the device, and checked."""
        try:
            connection = Client(self.socket, authkey=self.key)
            connection.send(subject)
            problem = connection.recv() if connection.poll(_LOAD_SECONDS) else "loading took too long"
        except (OSError, EOFError):
            raise UserError("its process has stopped") from None
        if problem:
            connection.close()
            raise UserError(problem)
        return connection


class OwnerProcess:
    def __init__(self, open_device: str = "adserver.matching.gpu.device:open_gpu") -> None:
        context = multiprocessing.get_context("spawn")
        self._report, child_end = context.Pipe(duplex=False)
        self.process = context.Process(target=_own_device, args=(open_device, child_end), daemon=True)
        self.process.start()
        child_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.join()
        self._report.close()

    def wait_until_ready(self) -> OwnerAddress:
        try:
            report = self._report.recv() if self._report.poll(_START_SECONDS) else "its driver doesn't answer"
        except EOFError:
            report = "its process stopped while starting; check the driver"
        if not isinstance(report, OwnerAddress):
            raise UserError(report)
        return report


def _own_device(open_device: str, report: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops this
    try:
        device = pkgutil.resolve_name(open_device)()
    except (UserError, RuntimeError) as error:
        report.send(str(error))
        return
    from adserver.matching.gpu.owner import Owner

    key = secrets.token_bytes(32)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the socket file is removed
    with Listener(authkey=key, backlog=128) as listener:
        threading.Thread(target=Owner(device).accept_forever, args=(listener,), daemon=True).start()
        report.send(OwnerAddress(device.name, str(listener.address), key, bool(device.arrays)))
        if parent := multiprocessing.parent_process():
            parent.join()  # even a parent that was killed outright must not leave the GPU held
