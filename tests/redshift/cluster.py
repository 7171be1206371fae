"""The databases of one warehouse, and the running of a list of statements as one transaction."""

import re
import threading

from tests.redshift import dialect
from tests.redshift.errors import SqlError
from tests.redshift.session import Database, Result, Session
from tests.redshift.storage import Storage

FIRST_DATABASE = "dev"
DATABASE_COMMAND = re.compile(r'(CREATE|DROP)\s+DATABASE\s+("[^"]+"|\w+)(\s+FORCE)?', re.IGNORECASE)


class Cluster:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._databases = {FIRST_DATABASE: Database()}
        self._changing = threading.Lock()

    def run(self, name: str, sqls: list[str], results: list[Result], *, in_block: bool) -> None:
        """Adds to `results` as it goes, so that after a failure they show how far it came."""
        database = self._databases.get(name)
        if not database:
            raise SqlError(f'database "{name}" does not exist')
        session = Session(database, self._storage, in_block=in_block)
        try:
            for text in sqls:
                sql = text.strip().removesuffix(";").strip()
                command = DATABASE_COMMAND.fullmatch(sql)
                if command and in_block:
                    raise SqlError(f"{command[1]} DATABASE cannot run inside a transaction block")
                results.append(
                    self._change_databases(command, name) if command else session.run(sql)
                )
            session.commit()
        finally:
            session.close()

    def _change_databases(self, command: re.Match[str], connected_to: str) -> Result:
        name = dialect.fold(command[2].strip('"'))
        with self._changing:
            if command[1].upper() == "DROP":
                if name == connected_to:
                    raise SqlError("cannot drop the currently open database")
                if not self._databases.pop(name, None):
                    raise SqlError(f'database "{name}" does not exist')
            elif command[3]:
                raise SqlError('syntax error at or near "FORCE"')
            elif name in self._databases:
                raise SqlError(f'database "{name}" already exists')
            else:
                self._databases[name] = Database()
        return Result()
