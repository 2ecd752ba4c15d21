"""Connections, transactions, locks and migrations, on SQLite or PostgreSQL."""

import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError, OperationalError

from adserver.database_url import DatabaseUrl
from adserver.errors import UserError
from adserver.store.dialect import CheckHeld, Dialect, Purpose
from adserver.store.sqlite import Sqlite

RUNNER_LOCK = "runner"  # held by the one server that does background work for all
_MIGRATIONS = Path(__file__).parent / "migrations" / "versions"
_BUSY_STATES = ("55P03", "40P01")  # PostgreSQL's lock timeout and deadlock


class DatabaseUnusable(UserError):
    """It is down, full or damaged, or it refuses us."""


class Database:
    def __init__(self, location: Path | DatabaseUrl, patience_seconds: float = 60) -> None:
        """The patience is with other writers."""
        self.dialect: Dialect
        if isinstance(location, DatabaseUrl):
            from adserver.store.postgres import Postgres  # its driver is slow to import

            self.dialect = Postgres(location, patience_seconds)
        else:
            self.dialect = Sqlite(location, patience_seconds)
        weakref.finalize(self, self.dialect.engine.dispose)  # a worker never closes its own

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view, which neither waits for writers nor holds them up."""
        return self._transaction("reading")

    def writing(self) -> AbstractContextManager[Connection]:
        """These take turns, so what one has checked still holds, and revisions appear in order."""
        return self._transaction("writing")

    def billing(self) -> AbstractContextManager[Connection]:
        """Runs beside other writers where the database can, so each statement must lock what it relies on."""
        return self._transaction("billing")

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[CheckHeld]:
        """Held against every process that uses this database. Raises LockTaken if it may not wait."""
        return self.dialect.lock(name, wait)

    def migrate(self) -> None:
        try:
            with self.lock("migrate"):
                with self.reading() as connection:
                    self.dialect.check(connection)
                    if _is_up_to_date(connection):
                        return  # without waiting behind an import
                with self.writing() as connection:
                    _upgrade(connection)
        except DBAPIError as error:
            raise DatabaseUnusable(f"Can't use {self.dialect.description}: {cause_of(error)}") from None

    def close(self) -> None:
        self.dialect.engine.dispose()

    @contextmanager
    def _transaction(self, purpose: Purpose) -> Iterator[Connection]:
        with self.dialect.engine.begin() as connection:
            if beginning := self.dialect.beginnings.get(purpose):
                connection.exec_driver_sql(beginning)
            yield connection


def _is_up_to_date(connection: Connection) -> bool:
    """Without Alembic, which is slow to import. A file is named for its revision."""
    newest = max(path.name[:4] for path in _MIGRATIONS.glob("[0-9]*.py"))
    if not inspect(connection).has_table("alembic_version"):
        return False
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == newest


def _upgrade(connection: Connection) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "adserver.store:migrations")
    try:
        command.upgrade(settings, "head")
    except util.CommandError as error:
        raise UserError(f"The database was written by a newer release; upgrade. ({error})") from None


def is_busy(error: OperationalError) -> bool:
    """Whether another transaction was in the way, so that the same one may work later."""
    in_sqlite: str = getattr(error.orig, "sqlite_errorname", "")
    return in_sqlite.startswith("SQLITE_BUSY") or getattr(error.orig, "sqlstate", "") in _BUSY_STATES


def cause_of(error: BaseException) -> str:
    """On one line, without the statement, and without the details in which PostgreSQL quotes a row."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0]
