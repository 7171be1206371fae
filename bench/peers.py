"""Fleet's job in Polars and in DuckDB: `python -m bench.peers PEER FILE FOLDER`.

Each hashes the file, reads it into the contract's types, profiles every column, checks required
values and the key, writes and hashes JSON Lines, and writes Snappy Parquet. They are told the
types, which Fleet also infers. The time printed leaves out Python's start and the import.
"""

import hashlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bench.shipments import COLUMNS, DATE_FORMAT, KEY, TIMESTAMP_FORMAT

# Neither reads XML, and DuckDB reads a workbook only with an extension that it would download.
READABLE = {"polars": ("csv", "jsonl", "json", "xlsx"), "duckdb": ("csv", "jsonl", "json")}
RECORDS, PARQUET = "records.jsonl", "part-000.parquet"

Job = Callable[[Path, Path], tuple[int, int]]
"""Takes the file and a folder for its outputs, and gives the counts of rows and of faults."""


def polars_job() -> Job:
    import polars as pl

    def job(source: Path, folder: Path) -> tuple[int, int]:
        plain = {"integer": pl.Int64, "decimal": pl.Float64, "boolean": pl.Boolean}
        schema = {column.name: plain.get(column.type, pl.String) for column in COLUMNS}
        typed = [pl.col("charge").cast(pl.Decimal(10, 2))]
        match source.suffix:
            case ".csv":
                frame = pl.read_csv(source, schema=schema)
            case ".jsonl":
                frame = pl.read_ndjson(source, schema=schema)
            case ".json":
                frame = pl.read_json(source, schema=schema)
            case _:
                frame = pl.read_excel(source)
        if source.suffix != ".xlsx":
            typed.append(pl.col("shipped_on").str.strptime(pl.Date, DATE_FORMAT))
            typed.append(pl.col("scanned_at").str.strptime(pl.Datetime("us"), TIMESTAMP_FORMAT))
        frame = frame.with_columns(typed)
        frame.select(
            pl.struct(
                nulls=values.null_count(),
                least=values.min(),
                greatest=values.max(),
                distinct=values.hash().approx_n_unique(),
            ).alias(name)
            for name, values in ((name, pl.col(name)) for name in frame.columns)
        )
        empty = sum(frame[column.name].null_count() for column in COLUMNS if column.required)
        repeated = frame.height - frame[KEY].n_unique()
        frame.write_ndjson(folder / RECORDS)
        frame.write_parquet(folder / PARQUET, compression="snappy")
        return frame.height, empty + repeated

    return job


def duckdb_job() -> Job:
    import duckdb

    def job(source: Path, folder: Path) -> tuple[int, int]:
        renamed = {"string": "VARCHAR", "integer": "BIGINT", "decimal": "DECIMAL(10, 2)"}
        types = {column.name: renamed.get(column.type, column.type) for column in COLUMNS}
        reader, layout = {
            ".csv": ("read_csv", "header = true, auto_detect = false"),
            ".jsonl": ("read_json", "format = 'newline_delimited'"),
            ".json": ("read_json", "format = 'array'"),
        }[source.suffix]
        engine = duckdb.connect(config={"autoinstall_known_extensions": False})
        engine.execute("SET enable_progress_bar = false")
        engine.execute(
            f"CREATE TABLE shipments AS SELECT * FROM"
            f" {reader}(?, {layout}, columns = {types}, dateformat = '{DATE_FORMAT}')",
            [str(source)],
        )
        table = engine.table("shipments")
        figures = ("count", "min", "max", "approx_count_distinct")
        table.aggregate(", ".join(f"{figure}(COLUMNS(*))" for figure in figures)).fetchall()
        counts = [f"count({column.name})" for column in COLUMNS if column.required]
        [(rows, *filled)] = table.aggregate(
            ", ".join(["count(*)", f"count(DISTINCT {KEY})", *counts])
        ).fetchall()
        engine.execute("COPY shipments TO ? (FORMAT json)", [str(folder / RECORDS)])
        table.write_parquet(str(folder / PARQUET), compression="snappy")
        return rows, sum(rows - count for count in filled)

    return job


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def main() -> None:
    job = {"polars": polars_job, "duckdb": duckdb_job}[sys.argv[1]]()
    source, folder = Path(sys.argv[2]), Path(sys.argv[3])
    started = time.perf_counter()
    digest(source)
    rows, faults = job(source, folder)
    digest(folder / RECORDS)
    print(json.dumps({"seconds": time.perf_counter() - started, "rows": rows, "faults": faults}))


if __name__ == "__main__":
    main()
