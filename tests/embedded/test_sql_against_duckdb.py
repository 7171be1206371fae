"""`fleet sql` gives the rows that DuckDB gives, which has real decimals and timestamps.

To try other seeds, set FLEET_SQL_SEEDS, as in `FLEET_SQL_SEEDS="$(seq 20)"`.
"""

import json
import math
import os
from datetime import datetime
from decimal import Decimal
from random import Random

import duckdb
import pytest

from tests.driver.embedded import Home
from tests.driver.tenant import Tenant
from tests.embedded import random_queries as generator
from tests.vehicles import csv

pytestmark = pytest.mark.embedded

SEEDS = [int(seed) for seed in os.environ.get("FLEET_SQL_SEEDS", "1").split()]
QUERIES_PER_SHAPE = 30
TYPES = (
    {name: {"type": "integer"} for name in ["id", *generator.INTEGERS]}
    | {
        name: {"type": "decimal", "precision": precision, "scale": scale}
        for name, (precision, scale, _) in generator.DECIMALS.items()
    }
    | {name: {"type": "timestamp"} for name in generator.TIMESTAMPS}
    | {"tag": {"type": "string"}}
)
DUCKDB_TYPES = {
    "integer": "BIGINT",
    "decimal": "DECIMAL({precision},{scale})",
    "timestamp": "TIMESTAMP",
    "string": "VARCHAR",
}

# The generator comes upon these too seldom.
RARE_QUERIES = {
    "number halfway between two spellings of a float": (
        "SELECT price * 0 + 999999999999998.3 AS v FROM curated.sales"
    ),
    "long integer in a subquery with a short decimal": (
        "SELECT v FROM (SELECT 9007199254740993 + id AS v FROM curated.sales"
        " UNION SELECT units FROM curated.quotes) t"
    ),
    "timestamp equal to a default in another spelling": (
        "SELECT id FROM curated.sales"
        " WHERE opened = coalesce(nullif(opened, opened), '2026-03-02 10:00:00')"
    ),
    "timestamp grouped with a default in another spelling": (
        "SELECT coalesce(opened, '2026-03-02') AS v, count(*) AS n FROM curated.sales GROUP BY 1"
    ),
    "timestamp intersected with a text in another spelling": (
        "SELECT opened FROM curated.sales"
        " INTERSECT SELECT «CAST(»'2026-03-02 10:00:00'« AS TIMESTAMP)»"
    ),
    "text cast to a timestamp": (
        "SELECT id FROM curated.sales WHERE opened > CAST('2026-03-02 10:00:00' AS TIMESTAMP)"
    ),
    "decimal that IS another": (
        "SELECT id FROM curated.sales WHERE price IS« NOT DISTINCT FROM» price + 0"
    ),
}


def load_into_fleet(tenant, table, rows):
    tenant.dataset = table
    columns = [{"source_name": name, "target_name": name} | rest for name, rest in TYPES.items()]
    lines = [",".join(row[name] or "" for name in TYPES) for row in rows]
    tenant.onboard(csv(*lines, header=",".join(TYPES)), {"entity": table, "columns": columns})


def load_into_duckdb(connection, table, rows):
    columns = [f"{name} {DUCKDB_TYPES[it['type']].format(**it)}" for name, it in TYPES.items()]
    connection.execute(f"CREATE TABLE curated.{table} ({', '.join(columns)})")
    insert = f"INSERT INTO curated.{table} VALUES ({', '.join('?' * len(TYPES))})"
    connection.executemany(insert, [[row[name] for name in TYPES] for row in rows])


@pytest.fixture(scope="module", params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture(scope="module")
def engines(seed, tmp_path_factory):
    """A tenant and a connection to DuckDB, which have the same rows."""
    scratch, random = tmp_path_factory.mktemp("sql"), Random(seed)
    tenant = Tenant(Home(scratch / "home"), scratch)
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
        connection.execute("CREATE SCHEMA curated")
        for table, count in generator.TABLES.items():
            rows = generator.rows(random, count)
            load_into_fleet(tenant, table, rows)
            load_into_duckdb(connection, table, rows)
        yield tenant, connection


def typed(value, duckdb_type):
    """A value of Fleet's JSON, as DuckDB's client gives one of this type."""
    if value is None or duckdb_type == "VARCHAR":
        return value
    if duckdb_type == "TIMESTAMP":
        return datetime.fromisoformat(value).replace(tzinfo=None)
    return float(value) if duckdb_type == "DOUBLE" else Decimal(value)


def is_same(found, expected):
    if isinstance(found, float) and isinstance(expected, float):
        return math.isclose(found, expected, rel_tol=1e-12)
    return found == expected


def in_any_order(rows):
    return sorted(rows, key=lambda row: [(value is not None, value) for value in row])


def in_duckdb(connection, query):
    """The types of the result's columns, and its rows."""
    result = connection.execute(generator.for_duckdb(query))
    return [str(column[1]) for column in result.description], result.fetchall()


def disagreement(tenant, query, types, expected):
    """How Fleet's answer differs from the expected rows, if it does."""
    done = tenant.fleet("sql", "--json", generator.for_fleet(query), check=False)
    if done.returncode or done.stderr:
        return f"it exited {done.returncode}: {done.stderr}"
    rows = json.loads(done.stdout, parse_float=Decimal)
    found = [tuple(map(typed, row.values(), types)) for row in rows]
    if not generator.is_ordered(query):
        found, expected = in_any_order(found), in_any_order(expected)
    if len(found) != len(expected):
        return f"it gave {len(found)} rows, and DuckDB {len(expected)}"
    for ours, theirs in zip(found, expected, strict=True):
        if len(ours) != len(theirs) or not all(map(is_same, ours, theirs)):
            return f"it gave {ours}, and DuckDB {theirs}"
    return None


@pytest.mark.parametrize("shape", generator.SHAPES, ids=lambda shape: shape.__name__)
def test_query_gives_duckdbs_rows_without_a_warning(engines, seed, shape):
    tenant, connection = engines
    queries = generator.Queries(Random(f"{seed} {shape.__name__}"))
    faults, with_rows = [], 0

    for _ in range(QUERIES_PER_SHAPE):
        query = shape(queries)
        types, expected = in_duckdb(connection, query)
        with_rows += bool(expected)
        if fault := disagreement(tenant, query, types, expected):
            faults.append(f"{generator.for_fleet(query)}\n    {fault}")

    assert not faults, "\n".join(sorted(faults, key=len))
    assert with_rows > QUERIES_PER_SHAPE / 3


@pytest.mark.parametrize("query", RARE_QUERIES.values(), ids=RARE_QUERIES)
def test_rare_query_gives_duckdbs_rows_without_a_warning(engines, query):
    tenant, connection = engines
    types, expected = in_duckdb(connection, query)

    assert expected
    assert disagreement(tenant, query, types, expected) is None
