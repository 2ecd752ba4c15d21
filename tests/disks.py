"""Disks that really fill."""

import errno
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest


@contextmanager
def small_disk(folder):
    """Yields a function of the processes that use it, within whose block they can't write."""
    folder.mkdir()
    if not _succeeds("mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder):
        if not hasattr(psutil, "RLIMIT_FSIZE"):
            pytest.skip("needs the right to mount a tmpfs, or to limit other processes' files")
        yield _limited
        return
    try:
        yield lambda processes: _filled(folder)
    finally:
        assert _succeeds("umount", "--lazy", folder)


@contextmanager
def _filled(folder):
    with (folder / "ballast").open("wb", buffering=0) as file, pytest.raises(OSError) as failure:
        while True:
            file.write(bytes(65536))
    assert failure.value.errno == errno.ENOSPC
    try:
        yield
    finally:
        (folder / "ballast").unlink()


@contextmanager
def _limited(processes):
    """Without privileges: their writes fail with EFBIG in place of ENOSPC."""
    _limit(processes, 0)
    try:
        yield
    finally:
        _limit(processes, psutil.RLIM_INFINITY)


def _limit(processes, size):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))


def _succeeds(*command):
    with suppress(FileNotFoundError):
        return subprocess.run(command, capture_output=True).returncode == 0
    return False
