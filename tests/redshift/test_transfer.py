"""COPY and UNLOAD move real Parquet, under Redshift's rules."""

import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.data_api import Connection, StatementError

PARQUET = "IAM_ROLE 'arn:aws:iam::000000000000:role/copy' FORMAT AS PARQUET"
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
ROW = {
    "name": pa.array(["abc"]),
    "price": pa.array([Decimal("1.50")], pa.decimal128(9, 2)),
    "seen": pa.array([NOON], pa.timestamp("us", "UTC")),
}


def parquet(columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def db(client, storage):
    storage["s3://b/batch=1/part"] = parquet(ROW)
    db = Connection(client)
    db.run("CREATE SCHEMA s", "CREATE TABLE s.t (a VARCHAR(3), b DECIMAL(9, 2), c TIMESTAMPTZ)")
    return db


def test_copy_matches_columns_by_position(db):
    db.run(f"COPY s.t FROM 's3://b/batch=1/part' {PARQUET}")
    assert db.query("SELECT a, b, c FROM s.t") == [("abc", "1.50", "2026-01-01 12:00:00+00")]


def test_copy_takes_its_path_as_a_prefix(db, storage):
    storage["s3://b/batch=10/part"] = parquet(ROW)
    assert db.run(f"COPY s.t FROM 's3://b/batch=1' {PARQUET}")["ResultRows"] == 2


def test_manifest_needs_each_files_size(db, storage):
    entry = {"url": "s3://b/batch=1/part", "mandatory": True}
    storage["s3://b/bare"] = json.dumps({"entries": [entry]})
    entry["meta"] = {"content_length": len(storage[entry["url"]])}
    storage["s3://b/sized"] = json.dumps({"entries": [entry]})
    with pytest.raises(StatementError, match="content_length"):
        db.run(f"COPY s.t FROM 's3://b/bare' {PARQUET} MANIFEST")
    assert db.run(f"COPY s.t FROM 's3://b/sized' {PARQUET} MANIFEST")["ResultRows"] == 1


BAD_COLUMNS = {
    "one column more": ({"extra": [1]}, "number of columns"),
    "a number for text": ({"name": [1]}, "incompatible"),
    "another precision": ({"price": pa.array([1], pa.decimal128(10, 2))}, "incompatible"),
    "nanoseconds": ({"seen": pa.array([NOON], pa.timestamp("ns"))}, "incompatible"),
    "too many bytes": ({"name": ["äö"]}, "too long"),
}


@pytest.mark.parametrize(("columns", "message"), BAD_COLUMNS.values(), ids=BAD_COLUMNS)
def test_one_bad_file_fails_the_whole_copy(db, storage, columns, message):
    storage["s3://b/batch=1/second"] = parquet(ROW | columns)
    with pytest.raises(StatementError, match=message):
        db.run(f"COPY s.t FROM 's3://b/batch=1/' {PARQUET}")
    assert db.query("SELECT a FROM s.t") == []


REFUSED = {
    "MAXERROR": (f"COPY s.t FROM 's3://b/batch=1/' {PARQUET} MAXERROR 1", "MAXERROR"),
    "TRUNCATECOLUMNS": (f"COPY s.t FROM 's3://b/batch=1/' {PARQUET} TRUNCATECOLUMNS", "TRUNC"),
    "REGION": (f"COPY s.t FROM 's3://b/batch=1/' {PARQUET} REGION 'us-east-1'", "REGION"),
    "no role": ("COPY s.t FROM 's3://b/batch=1/' FORMAT AS PARQUET", "IAM_ROLE"),
    "no such prefix": (f"COPY s.t FROM 's3://b/none' {PARQUET}", "does not exist"),
    "outer LIMIT": (f"UNLOAD ('SELECT a FROM s.t LIMIT 1') TO 's3://b/o' {PARQUET}", "Limit"),
    "single inner quotes": (f"UNLOAD ('SELECT 'x'') TO 's3://b/o' {PARQUET}", "doubled"),
    "files in the way": (f"UNLOAD ('SELECT 1') TO 's3://b/batch=1/' {PARQUET}", "not empty"),
    "both ways to overwrite": (
        f"UNLOAD ('SELECT 1') TO 's3://b/o' {PARQUET} ALLOWOVERWRITE CLEANPATH",
        "CLEANPATH",
    ),
}


@pytest.mark.parametrize(("sql", "message"), REFUSED.values(), ids=REFUSED)
def test_transfer_is_refused(db, sql, message):
    with pytest.raises(StatementError, match=message):
        db.run(sql)


@pytest.mark.parametrize(
    ("option", "name"), [("PARALLEL OFF", "part-000"), ("", "part-0000_part_00")]
)
def test_unload_numbers_its_file_and_drops_the_zone(db, storage, option, name):
    db.run(
        f"COPY s.t FROM 's3://b/batch=1/' {PARQUET}",
        f"UNLOAD ('SELECT c FROM s.t WHERE a = ''abc''') TO 's3://b/o/part-' {PARQUET} {option}",
    )
    written = pq.read_table(io.BytesIO(storage[f"s3://b/o/{name}.parquet"]))
    assert written.to_pylist() == [{"c": NOON.replace(tzinfo=None)}]
