"""Where an installation keeps its data."""

import os
from pathlib import Path

import platformdirs

from adserver.database_url import DatabaseUrl
from adserver.matching.shelf import Shelf


class Home:
    def __init__(
        self,
        folder: Path,
        embeddings: Path | None = None,
        database_url: DatabaseUrl | None = None,
        shared: Path | None = None,
    ) -> None:
        """`folder` is this machine's own. Every machine on `database_url` sees the same `shared`."""
        self.folder = folder
        self.shared = shared
        self.database_file = folder / "adserver.db"
        self.database = database_url or self.database_file
        self.files = shared or folder
        self.uploads = self.files / "uploads"
        self.images = self.files / "images"
        self.sees_all_files = bool(shared) or not database_url  # or other nodes may have some of their own
        # Everything below is derived from the database, and is rebuilt when missing.
        self.embeddings = embeddings or folder / "embeddings.db"
        self.caches = self.embeddings.parent
        self.snapshots = Shelf(folder / "snapshots")

    def annex(self, name: str) -> "Home":
        """A separate installation inside this one, which shares only its caches."""
        return Home(self.folder / name, self.embeddings)

    def environment(self) -> dict[str, str]:
        """What leads another process to this home."""
        return {
            "ADSERVER_HOME": str(self.folder),
            "ADSERVER_DATABASE_URL": self.database.text if isinstance(self.database, DatabaseUrl) else "",
            "ADSERVER_SHARED_DIR": str(self.shared or ""),
        }

    @classmethod
    def from_environment(cls) -> "Home":
        folder = os.environ.get("ADSERVER_HOME") or platformdirs.user_data_path("adserver", appauthor=False)
        url, shared = os.environ.get("ADSERVER_DATABASE_URL"), os.environ.get("ADSERVER_SHARED_DIR")
        return cls(
            _absolute(folder),
            database_url=DatabaseUrl.parse(url) if url else None,
            shared=_absolute(shared) if shared else None,
        )


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().absolute()
