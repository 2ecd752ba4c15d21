"""The CPU in the GPU's place, so that all but the lines that name the device are tested on any machine."""

import faiss
import psutil

from adserver.matching.gpu.device import Device

CPU = "numpy"
# As FAISS words it.
NO_MEMORY = "StandardGpuResources: alloc fail type FlatData (cudaMalloc error out of memory [2])"


def _device(adopt=lambda index: index, arrays=""):
    return Device("owned cpu", adopt, lambda: psutil.Process().memory_info().rss, arrays)


def sound():
    return _device()


def encoding():
    return _device(arrays=CPU)


def lacking_its_arrays():
    return _device(arrays="no_such_arrays")


def inaccurate():
    return _device(lambda index: faiss.IndexLSH(index.d, 8))


def full():
    def refuse(index):
        raise RuntimeError(NO_MEMORY)

    return _device(refuse)


def aborting():
    raise SystemExit(1)
