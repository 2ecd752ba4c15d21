"""The operator's actions. Each changes the database, then brings what workers read up to date."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
from filelock import FileLock
from sqlalchemy import Connection

from adserver.errors import UserError
from adserver.home import Home
from adserver.inventory.listing import Listing, StoredListing
from adserver.matching.manifest import FORMAT, Sources, weights_digest
from adserver.matching.models import ModelFiles, find_model
from adserver.progress import Progress, quietly
from adserver.sharing import Sharing
from adserver.sites import Site, parse_host, with_twin
from adserver.store.database import Database
from adserver.store.listings import changed_keys, changed_listings, count_changed
from adserver.store.merging import Changes, merge_listings
from adserver.store.revisions import has_revision, latest_revision
from adserver.store.settings import get_setting, set_setting
from adserver.store.sites import save_site
from adserver.store.tenures import owner_key
from taxonomy import Taxonomy
from taxonomy.toml import builtin_source, parse_toml

# The matching libraries take a second to import, which most actions and a restart can do without.
if TYPE_CHECKING:
    from adserver.delivery.catalog import Catalog
    from adserver.matching.embedder import Embedder
    from adserver.matching.encoders import Encoders
    from adserver.matching.matcher import Matcher
    from adserver.matching.settings import Settings

_MAX_PENDING = 200  # workers lay so many changes over a snapshot themselves


class Installation:
    def __init__(self, home: Home, progress: Progress = quietly) -> None:
        self.home = home
        self.progress = progress
        home.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the signing key
        if home.shared and not home.shared.is_dir():  # making it would hide a mount that has failed
            raise UserError(f"ADSERVER_SHARED_DIR must be a folder that exists, unlike {home.shared}")
        self.database = Database(home.database)
        try:
            self.database.migrate()
        except BaseException:
            self.database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def add_site(self, domain: str, aliases: Iterable[str] = ()) -> Site:
        host = parse_host(domain)
        hosts = with_twin(host).union(*(with_twin(parse_host(alias)) for alias in aliases))
        with self.database.writing() as connection:
            site = save_site(connection, host.removeprefix("www."), hosts, approved=True)
            if not site.approved and owner_key(connection, site.id):  # its claim may be false
                raise UserError(
                    f"A publisher has added {site.domain}, and it isn't approved. See whose it is with "
                    "`adserver sites rules`; then `sites approve` it, after `sites assign` if need be."
                )
            return site

    def catalog(self) -> "Catalog":
        from adserver.store.catalog import read_catalog

        with self.database.reading() as connection:
            return read_catalog(connection)

    def import_listings(self, advertiser: str, listings: Sequence[Listing]) -> Changes:
        """For listings made in code. Files go through `adserver.advertising.importing`."""
        self.embed_ahead([listings])
        with self.database.writing() as connection:
            changes = merge_listings(connection, advertiser, listings)
        self.publish()
        return changes

    def embed_ahead(self, batches: Iterable[Sequence[Listing]]) -> None:
        """Fills the cache of embeddings, so that work cut short resumes and publishing is quick."""
        from adserver.matching.listing_vectors import embed_listings

        with self._embedder() as embedder:
            for batch in batches:
                embed_listings(batch, embedder)

    def taxonomy(self) -> Taxonomy:
        with self.database.reading() as connection:
            return _own_taxonomy(connection) or parse_toml(builtin_source())

    def use_taxonomy(self, taxonomy: Taxonomy | None) -> None:
        """None stands for the built-in tree, as each release ships it."""
        find_model(self.home.caches)  # fail before the change if there is none
        with self.database.writing() as connection:
            set_setting(connection, "taxonomy", taxonomy.to_json().decode() if taxonomy else "")
        self.publish()

    def publish(self, pending: int = _MAX_PENDING) -> Path:
        """The current snapshot. It is built anew if more listings than `pending` have changed since."""
        if self._is_published(pending):
            return self._current_folder()
        with FileLock(self.home.folder / "build.lock"):  # guards this node's own shelf
            if not (sharing := self._sharing()):
                return self._build_snapshot()
            with sharing.turn():
                sharing.take()
                if not self._is_published(pending):
                    self._build_snapshot()
                    sharing.give()
            return self._current_folder()

    def repair_shared_snapshot(self) -> None:
        """Puts this node's in the place of one that is lost or damaged."""
        if (sharing := self._sharing()) and sharing.is_lacking():
            with FileLock(self.home.folder / "build.lock"), sharing.turn():
                if sharing.is_lacking():
                    sharing.give()

    def matcher(self, settings: "Settings | None" = None) -> "Matcher":
        from adserver.catch_up import caught_up

        return caught_up(self._open_matcher(self.publish(), settings), self.database, self.home)

    def matcher_for(self, listings: Sequence[Listing], settings: "Settings | None" = None) -> "Matcher":
        """For listings that are not stored and never serve. Their rows are in the order given."""
        from adserver.matching.builder import write_snapshot

        stored = [StoredListing(key, "", listing, 0, "") for key, listing in enumerate(listings)]
        revision = int.from_bytes(hashlib.sha256(msgspec.msgpack.encode(listings)).digest()[:7])
        with self.database.reading() as connection:
            sources, taxonomy = self._sources(connection), _own_taxonomy(connection)
        shelf = self.home.annex("evaluation").snapshots
        with FileLock(self.home.folder / "evaluation.lock"):
            if not (shelf.revision_if_built_from(sources) == revision and (folder := shelf.current())):
                self.embed_ahead([listings])
                indexed = self.progress(stored, "Building the index", len(stored))
                with self._embedder() as embedder:
                    write = partial(write_snapshot, stored=indexed, start=taxonomy, embedder=embedder)
                    folder = shelf.add(sources, revision, write)
            return self._open_matcher(folder, settings)

    def _open_matcher(self, folder: Path, settings: "Settings | None") -> "Matcher":
        from adserver.matching.matcher import open_matcher
        from adserver.matching.settings import DEFAULT_SETTINGS

        return open_matcher(folder, self._encoders, settings or DEFAULT_SETTINGS)

    def _is_published(self, pending: int) -> bool:
        with self.database.reading() as connection:
            built = self._built_revision(connection)
            return built is not None and count_changed(connection, built) <= pending

    def _sharing(self) -> Sharing | None:
        if not self.home.shared:
            return None
        with self.database.reading() as connection:
            return Sharing(self.home.shared, self.home.snapshots, self._sources(connection), self.database)

    def _build_snapshot(self) -> Path:
        from adserver.matching.builder import Reuse, write_snapshot
        from adserver.matching.snapshot import Snapshot

        with self.database.reading() as connection, self._embedder() as embedder:
            built, revision = self._built_revision(connection), latest_revision(connection)
            if built == revision:
                return self._current_folder()  # built by the process that held the lock
            start: Taxonomy | Reuse | None = _own_taxonomy(connection)
            if built is not None:
                start = Reuse(Snapshot(self._current_folder()), changed_keys(connection, built))
            since = built or 0
            stored = self.progress(
                changed_listings(connection, since), "Building the index", count_changed(connection, since)
            )
            write = partial(write_snapshot, stored=stored, start=start, embedder=embedder)
            folder = self.home.snapshots.add(self._sources(connection), revision, write)
            if built is None:  # only a whole build shows which embeddings are in use
                embedder.forget_unused()
        return folder

    def _current_folder(self) -> Path:
        if not (folder := self.home.snapshots.current()):
            raise UserError("The snapshots were deleted just now; try again")
        return folder

    def _built_revision(self, connection: Connection) -> int | None:
        """That of the current snapshot, if the database's later changes can be laid over it."""
        revision = self.home.snapshots.revision_if_built_from(self._sources(connection))
        return revision if revision is not None and has_revision(connection, revision) else None

    def _sources(self, connection: Connection) -> Sources:
        taxonomy = _text_digest(get_setting(connection, "taxonomy") or builtin_source())
        return Sources(FORMAT, self._model.digest, weights_digest(), taxonomy)

    def _embedder(self) -> "Embedder":
        from adserver.matching.embedder import Embedder
        from adserver.matching.gpu.bulk import BulkEncoder

        on_gpu = BulkEncoder(self._encoders.sentence)
        return Embedder(self._encoders, self.home.embeddings, self.progress, on_gpu)

    @cached_property
    def _model(self) -> ModelFiles:
        return find_model(self.home.caches)

    @cached_property
    def _encoders(self) -> "Encoders":
        from adserver.matching.encoders import Encoders

        return Encoders(self._model)


@lru_cache(maxsize=1)  # a server asks every second
def _text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _own_taxonomy(connection: Connection) -> Taxonomy | None:
    stored = get_setting(connection, "taxonomy")
    return Taxonomy.from_json(stored) if stored else None
