"""Dagster's own event log, for a process that records one run and then closes it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, Self

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection


class KeptOpenEventLog(SqliteEventLogStorage):
    """The same files and transactions, in half the time.

    For each of a run's hundreds of queries, Dagster makes an engine and compiles the SQL again, and
    SQLite writes its log back as the last connection closes. One idle connection spares both.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._idle: dict[str | None, Connection] = {}
        super().__init__(*arguments, **options)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Connection]:
        return self._transaction(run_id, partial(super().run_connection, run_id))

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self._transaction(None, super().index_connection)

    @contextmanager
    def _transaction(
        self, run_id: str | None, connect: Callable[[], AbstractContextManager[Connection]]
    ) -> Iterator[Connection]:
        if run_id not in self._idle:
            with connect() as first:  # It makes the tables.
                self._idle[run_id] = first.engine.connect()
            # SQLite opens a file only to read it.
            self._idle[run_id].exec_driver_sql("PRAGMA schema_version").all()
        with self._idle[run_id].engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        while self._idle:
            self._idle.popitem()[1].close()
        super().dispose()
