"""The time from landing to `Loaded` on each local warehouse, beside the database's own import."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from psycopg import sql

from bench import runs, shipments
from bench.cases import Row, Settings
from bench.inputs import Input
from bench.stopwatch import Measurement, measure
from scripts.scratch_postgres import FLEET_ROLE, ScratchPostgres, scratch_postgres

COPY_AND_INDEX = (
    "CREATE TABLE curated AS SELECT * FROM staged;"
    f" CREATE INDEX by_key ON curated ({shipments.KEY})"
)
BYTES_PER_WRITE = 1 << 20


def loaded(settings: Settings) -> Iterator[Row]:
    """A CSV file merged into SQLite and into PostgreSQL. Needs the sqlite3 shell and the server."""
    data = settings.base("csv")
    path = data.path(settings.cache)

    def compare(warehouse: str | None, plain_import: Callable[[], float]) -> Row:
        rounds = [
            (_until_loaded(data, warehouse, settings.cache), plain_import())
            for _ in range(settings.rounds)
        ]
        seconds = median(measured.seconds for measured, _ in rounds)
        import_seconds = median(taken for _, taken in rounds)
        return data.describe(settings.cache) | {
            "warehouse": warehouse or "sqlite",
            "fleet s": round(seconds, 2),
            "fleet MiB": round(median(measured.peak_mib for measured, _ in rounds)),
            "import s": round(import_seconds, 2),
            "ratio": round(seconds / import_seconds, 2),
        }

    yield compare(None, lambda: _import_by_shell(path, settings.cache))
    with scratch_postgres() as server:
        os.environ["FLEET_POSTGRES_URL"] = server.url()
        yield compare("postgres", lambda: _import_by_copy(path, server))


def _until_loaded(data: Input, warehouse: str | None, cache: Path) -> Measurement:
    with TemporaryDirectory(dir=cache) as folder:
        home = runs.Home(Path(folder), data, cache, warehouse=warehouse)
        home.ask("upload", str(data.path(cache)), *runs.VERSION, "--upload-id", "measured")
        measured = measure(*home.command, "run")
        rows = home.ask("sql", *runs.TENANT, "SELECT count(*) AS n FROM curated.shipments")
        runs.expect([{"n": data.rows}], rows, "curated rows")
        # The next round has the same tenant, whose database would still be on the server.
        home.ask("tenant", "purge", *runs.TENANT, "--confirm", "bench", "--reason", "measured")
        return measured


def _import_by_shell(path: Path, cache: Path) -> float:
    with TemporaryDirectory(dir=cache) as folder:
        steps = (f'.import --csv "{path}" staged', COPY_AND_INDEX)
        return measure("sqlite3", Path(folder, "plain.sqlite"), *steps).seconds


def _import_by_copy(path: Path, server: ScratchPostgres) -> float:
    database = f"plain_{uuid.uuid4().hex}"
    columns = ", ".join(f"{column.name} TEXT" for column in shipments.COLUMNS)
    with server.connect(FLEET_ROLE) as owner:
        owner.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database)))
        os.sync()
        started = time.perf_counter()
        with server.connect(FLEET_ROLE, database) as connection, path.open("rb") as file:
            connection.execute(f"CREATE TABLE staged ({columns})")
            with connection.cursor().copy("COPY staged FROM STDIN (FORMAT csv, HEADER)") as copy:
                while chunk := file.read(BYTES_PER_WRITE):
                    copy.write(chunk)
            connection.execute(COPY_AND_INDEX)
        seconds = time.perf_counter() - started
        owner.execute(sql.SQL("DROP DATABASE {}").format(sql.Identifier(database)))
    return seconds
