"""What a snapshot was built from, and whether it is whole. Light to import, for a quick start."""

import hashlib
import zlib
from functools import cache
from pathlib import Path

import msgspec

from adserver.errors import UserError
from adserver.files import MEGABYTE, sync

FORMAT = 3  # raise it when the same sources would give other arrays; snapshots are then rebuilt
_FILE = "manifest.json"
FITTED_FILE = Path(__file__).with_name("fitted.npz")
RESTRICTED_WORDS_FILE = Path(__file__).with_name("restricted.toml")


class SnapshotUnusable(UserError):
    """It is missing or damaged, and will be built again."""


class Sources(msgspec.Struct, frozen=True):
    format: int
    encoder: str
    weights: str
    taxonomy: str


class Manifest(msgspec.Struct, frozen=True):
    sources: Sources
    revision: int  # of the listings
    file_sizes: dict[str, int]  # checked at every opening
    checksums: dict[str, int]  # checked on copying, since that reads every byte anyway


@cache
def weights_digest() -> str:
    return hashlib.sha256(FITTED_FILE.read_bytes() + RESTRICTED_WORDS_FILE.read_bytes()).hexdigest()[:16]


def write_manifest(folder: Path, sources: Sources, revision: int) -> None:
    sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    (folder / _FILE).write_bytes(msgspec.json.encode(Manifest(sources, revision, sizes, checksums(folder))))
    for path in (*folder.iterdir(), folder):
        sync(path)  # or a power cut could leave files of the right size, full of zeros


def checksums(folder: Path) -> dict[str, int]:
    sums = dict.fromkeys((path.name for path in folder.iterdir()), 0)
    for name in sums:
        with (folder / name).open("rb") as file:
            while block := file.read(MEGABYTE):
                sums[name] = zlib.crc32(block, sums[name])
    return sums


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((folder / _FILE).read_bytes(), type=Manifest)
        for name, size in manifest.file_sizes.items():
            if (folder / name).stat().st_size != size:
                raise SnapshotUnusable(f"The snapshot file {folder / name} is damaged")
    except (OSError, msgspec.DecodeError) as error:
        raise SnapshotUnusable(f"The snapshot in {folder} can't be read: {error}") from None
    return manifest
