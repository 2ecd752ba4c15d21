"""The GPU, as far as its owner needs to know it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import faiss

from adserver.errors import UserError
from adserver.matching.gpu.extra import installed_arrays
from adserver.matching.gpu.failure import failure

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    adopt: Callable[[faiss.Index], faiss.Index]  # the device's twin of an empty CPU index
    index_bytes: Callable[[], int]  # all that FAISS holds there, its scratch space included
    arrays: str = ""  # the module of its arrays, if it is to run the encoder too
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    def run(self, work: Callable[[], T]) -> T:
        """On the one thread that may touch the indexes, which includes freeing them."""

        def attempt() -> T | UserError:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:  # its traceback holds an index, so it stays here
                return failure(error)

        if isinstance(outcome := self._thread.submit(attempt).result(), UserError):
            raise outcome
        return outcome


def open_gpu() -> Device:
    if not hasattr(faiss, "StandardGpuResources"):
        raise UserError("this build of FAISS has no GPU support (faiss-gpu has, on Linux x86-64)")
    if faiss.get_num_gpus() == 0:
        raise UserError("no NVIDIA GPU with a driver for CUDA 12 was found")
    # Its scratch space stays at the default, up to 1.5 GB: with less, each large batch would allocate more.
    resources = faiss.StandardGpuResources()

    def index_bytes() -> int:
        return sum(size for _, size in resources.getMemoryInfo().get(0, {}).values())

    return Device(
        "gpu", lambda index: faiss.index_cpu_to_gpu(resources, 0, index), index_bytes, installed_arrays()
    )
