"""One connection to a database: its transaction, its locks and the statements that it runs."""

import re
from dataclasses import dataclass, field
from typing import Any

import duckdb
from sqlglot import exp

from tests.redshift import catalog, dialect
from tests.redshift.errors import SqlError
from tests.redshift.locks import Locks
from tests.redshift.storage import Storage
from tests.redshift.transfer import Copy, Unload

FLAGS = re.IGNORECASE | re.DOTALL
BEGIN = re.compile(r"(?:BEGIN|START|SET)(?:\s+TRANSACTION)?(\s+READ\s+ONLY)?", FLAGS)
LOCK = re.compile(r"LOCK\s+(?:TABLE\s+)?(.+)", FLAGS)
MISSING_TABLE = re.compile(r'Catalog Error: Table with name "?([^"\s]+)"? does not exist')
MISSING_VALUE = re.compile(r"NOT NULL constraint failed: \w+\.(\S+)")


@dataclass
class Result:
    """What a statement gave: `columns` (names and DuckDB types) only if it was a query."""

    count: int = 0
    columns: list[tuple[str, str]] | None = None
    rows: list[tuple[Any, ...]] = field(default_factory=list)


class Database:
    def __init__(self) -> None:
        self.locks = Locks()
        settings = {"enable_external_access": False, "autoload_known_extensions": False}
        self.engine = duckdb.connect(config={**settings, "threads": 1})
        self.engine.execute(dialect.MACROS + catalog.INFORMATION_SCHEMA)


class Session:
    def __init__(self, database: Database, storage: Storage, *, in_block: bool) -> None:
        self._database, self._storage, self._in_block = database, storage, in_block
        self._connection = database.engine.cursor()
        self._connection.execute("SET TimeZone = 'UTC'")
        self._has_snapshot = self._read_only = False

    def run(self, sql: str) -> Result:
        try:
            return self._dispatch(sql)
        except duckdb.Error as error:
            raise _in_redshifts_words(error) from error

    def commit(self) -> None:
        try:
            if self._has_snapshot:
                self._connection.commit()
        except duckdb.Error as error:
            raise _in_redshifts_words(error) from error
        finally:
            self._has_snapshot = self._read_only = False
            self._database.locks.release(self)

    def close(self) -> None:
        """Rolls back whatever was not committed, and drops the temporary tables."""
        self._connection.close()
        self._database.locks.release(self)

    def _dispatch(self, sql: str) -> Result:
        verb = sql.split(maxsplit=1)[0].upper() if sql else ""
        if begin := BEGIN.fullmatch(sql):
            self._read_only |= bool(begin[1])
            return Result()
        if sql.upper() in ("COMMIT", "END"):
            self.commit()
            return Result()
        if lock := LOCK.fullmatch(sql):
            for table in dialect.parse(f"SELECT 1 FROM {lock[1]}").find_all(exp.Table, bfs=False):
                self._lock(table)
                catalog.columns(self._connection, table)
            return Result()
        if verb == "COPY":
            copy = Copy.parse(sql)
            self._start_writing([copy.table])
            count = copy.run(self._connection, self._storage)
            catalog.enforce_limits(self._connection, copy.table)
            return Result(count)
        if verb == "UNLOAD":
            self._take_snapshot()
            return Result(Unload.parse(sql).run(self._connection, self._storage))
        statement = dialect.parse(sql)
        if isinstance(statement, exp.Query) and not statement.args.get("into"):
            return self._query(statement)
        return self._change(statement)

    def _query(self, statement: exp.Expr) -> Result:
        self._take_snapshot()
        cursor = self._connection.execute(dialect.to_duckdb(statement))
        columns = [(column[0], str(column[1])) for column in cursor.description]
        rows = cursor.fetchall()
        return Result(len(rows), columns, rows)

    def _change(self, statement: exp.Expr) -> Result:
        tables = _targets(statement)
        self._start_writing(tables)
        action = statement.actions[0] if isinstance(statement, exp.Alter) else None
        if isinstance(action, exp.AlterColumn):
            self._resize(tables[0], action)
            return Result()
        if isinstance(statement, exp.Drop) and len(tables) > 1:
            # Redshift takes a list, and DuckDB one at a time.
            for table in tables:
                single = statement.copy()
                single.set("tables", [table.copy()])
                self._connection.execute(dialect.to_duckdb(single))
            return Result()
        is_create = isinstance(statement, exp.Create)
        if (
            is_create
            and statement.args.get("exists")
            and any(catalog.exists(self._connection, table) for table in tables)
        ):
            return Result()
        counts = self._connection.execute(dialect.to_duckdb(statement)).fetchall()
        for column in statement.find_all(exp.ColumnDef):
            if column.kind and (size := dialect.varchar_bytes(column.kind)):
                catalog.set_length(self._connection, tables[0], column.name, size)
        may_grow = isinstance(statement, exp.Insert | exp.Update) or is_create
        if tables and (may_grow or isinstance(action, exp.ColumnDef)):
            catalog.enforce_limits(self._connection, tables[0])
        if isinstance(statement, exp.TruncateTable):
            self.commit()
        return Result(counts[0][0] if counts else 0)

    def _resize(self, table: exp.Table, action: exp.AlterColumn) -> None:
        if self._in_block:
            raise SqlError("ALTER TABLE ALTER COLUMN cannot run inside a transaction block")
        wanted = action.args.get("dtype")
        size = wanted and dialect.varchar_bytes(wanted)
        types = {c.name: c.duckdb_type for c in catalog.columns(self._connection, table)}
        if not size or types.get(action.name) != "VARCHAR":
            raise SqlError(f'cannot alter column "{action.name}": only a VARCHAR can be resized')
        catalog.set_length(self._connection, table, action.name, size)
        catalog.enforce_limits(self._connection, table)

    def _start_writing(self, tables: list[exp.Table]) -> None:
        if self._read_only:
            raise SqlError("transaction is read-only")
        # The snapshot comes first, as in Redshift: a writer that did not LOCK reads stale rows.
        self._take_snapshot()
        for table in tables:
            if table.db:
                self._lock(table)

    def _lock(self, table: exp.Table) -> None:
        self._database.locks.acquire(self, catalog.name_of(table))

    def _take_snapshot(self) -> None:
        if not self._has_snapshot:
            self._connection.execute("BEGIN; SELECT 1 FROM stand_in.columns LIMIT 0")
            self._has_snapshot = True


def _targets(statement: exp.Expr) -> list[exp.Table]:
    """The tables that a statement changes."""
    if statement.args.get("kind") == "SCHEMA":
        return []
    if isinstance(statement, exp.Drop | exp.TruncateTable):
        return list(statement.find_all(exp.Table))
    target = statement.args.get("into") or statement.this
    return [target if isinstance(target, exp.Table) else target.this]


def _in_redshifts_words(error: duckdb.Error) -> SqlError:
    if isinstance(error, duckdb.TransactionException):
        return SqlError(f"1023 DETAIL: Serializable isolation violation on table ({error})")
    if table := MISSING_TABLE.search(str(error)):
        return SqlError(f'relation "{table[1]}" does not exist')
    if column := MISSING_VALUE.search(str(error)):
        return SqlError(f"Cannot insert a NULL value into column {column[1]}")
    return SqlError(str(error))
