"""Runs the application on Granian, beside the GPU's owner if there is one."""

import logging
import multiprocessing
import os
import pkgutil
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from wsgiref.types import WSGIApplication

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from sqlalchemy.exc import OperationalError

from adserver.advertising.background.process import background_runner
from adserver.delivery.limits import RATE_LIMIT
from adserver.errors import UserError
from adserver.installation import Installation
from adserver.logs import LogFormat, log_settings, start_logging
from adserver.matching.gpu.process import OwnerAddress, OwnerProcess
from adserver.matching.manifest import SnapshotUnusable
from adserver.matching.models import find_model
from adserver.matching.settings import DEFAULT_SETTINGS, Settings
from adserver.processes import when_orphaned
from adserver.progress import quietly
from adserver.store.database import cause_of
from adserver.web.config import (
    BACK_OFFICE_THREADS,
    COUNTRY_HEADER,
    LOOPBACK,
    METRICS_FOLDER_VARIABLE,
    Network,
    WorkerConfig,
)

# Ad requests take turns within a worker, and each waits for its turn on a thread. Idle threads end.
_THREADS = 34
_STOP_SECONDS = 10  # for requests in flight and the last counts
_RETRY_SECONDS = 0.5
_MEMORY_FOLDER = Path("/dev/shm")

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ServeOptions:
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    device: Literal["auto", "cpu", "gpu"] = "auto"
    public_url: str = ""
    trusted_proxies: tuple[Network, ...] = LOOPBACK
    settings: Settings = DEFAULT_SETTINGS
    country_header: str = COUNTRY_HEADER
    rate_limit: int = RATE_LIMIT
    log_format: LogFormat = "text"
    worker: str = "adserver.web.app:start_worker"  # by name, since only workers need its imports


def serve(installation: Installation, options: ServeOptions) -> None:
    start_logging(options.log_format)
    if options.log_format == "json":
        installation.progress = quietly  # its lines would not be JSON
    if not installation.home.sees_all_files:
        logger.warning("Listings' images are not fetched, since ADSERVER_SHARED_DIR is not set")
    address = _free_address(options.host, options.port)
    if options.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # for imports in the background too
    with ExitStack() as stack:
        owner = None if options.device == "cpu" else stack.enter_context(OwnerProcess())
        model = find_model(installation.home.caches)
        gpu = _wait_for_gpu(owner, options) if owner else None
        snapshot = installation.publish()
        if gpu and options.device == "gpu":
            gpu.connect(snapshot).close()
            if gpu.encodes:
                gpu.connect(model).close()
        config = WorkerConfig(
            installation.home,
            model,
            options.public_url,
            options.trusted_proxies,
            gpu,
            options.device == "gpu",
            options.settings,
            options.country_header,
            options.rate_limit,
        )
        stack.enter_context(background_runner(installation.home, options.log_format))
        stack.enter_context(_metrics_folder())
        logger.info("Serving on http://%s:%d/", f"[{address}]" if ":" in address else address, options.port)
        _run_workers(address, options, config)


def _wait_for_gpu(owner: OwnerProcess, options: ServeOptions) -> OwnerAddress | None:
    try:
        return owner.wait_until_ready()
    except UserError as error:
        if options.device == "gpu":
            raise UserError(f"--device gpu: {error}. Use --device auto or --device cpu.") from None
        logger.info("Using the CPU, not a GPU: %s", error)
        return None


def _free_address(host: str, port: int) -> str:
    """Granian would share a port with a server that already has it, and each would get half the requests."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        raise UserError(f"Can't listen on {host} port {port}: {error}") from None
    return str(address[0])


def _run_workers(address: str, options: ServeOptions, config: WorkerConfig) -> None:
    multiprocessing.set_start_method("spawn", force=True)  # FAISS hangs in a forked child
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # workers inherit it: one core each
    os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # or each waiting thread would keep a heap of its own
    os.environ.setdefault(
        "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"
    )  # each page reads all the model's weights
    server = Granian(
        "adserver",
        address,
        options.port,
        interface=Interfaces.WSGI,
        workers=options.workers,
        blocking_threads=_THREADS + BACK_OFFICE_THREADS,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=_STOP_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig=log_settings(options.log_format),
    )
    server.serve(target_loader=partial(_load_worker, options.worker, config), wrap_loader=False)


@contextmanager
def _metrics_folder() -> Iterator[None]:
    """In memory where possible: writing to a mapped file on a full disk kills the writer."""
    in_memory = _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None
    parent = os.environ.get(METRICS_FOLDER_VARIABLE) or in_memory
    with TemporaryDirectory(prefix="adserver-metrics-", dir=parent) as folder:
        os.environ[METRICS_FOLDER_VARIABLE] = folder  # for the workers
        yield


def _load_worker(name: str, config: WorkerConfig) -> WSGIApplication:
    """Waits out a database that is down or a snapshot that is being rebuilt: Granian would soon give up."""
    when_orphaned(partial(os.kill, os.getpid(), signal.SIGTERM))
    start: Callable[[WorkerConfig], WSGIApplication] = pkgutil.resolve_name(name)
    while True:
        try:
            return start(config)
        except (OperationalError, SnapshotUnusable) as error:
            logger.warning("A worker is waiting to start: %s", cause_of(error))
            time.sleep(_RETRY_SECONDS)
