"""The Glue view's SQL, run by DuckDB over the exports, gives the curated table."""

import base64
import io
import json
import re

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import sqlglot
from sqlglot import exp

from tests.vehicles import ASSET, CONTRACT, DEPOT, FILE, HEADER, csv, with_columns

pytestmark = pytest.mark.deployed

CURRENT = "SELECT asset, depot, axles FROM {} ORDER BY asset, depot"
STRATEGIES = {
    "append": {"load_strategy": "append"},
    "replace": {"load_strategy": "replace"},
    "merge": {},
    "merge by event time": {"event_time_column": "serviced"},
}


def exports_in(stack, storage):
    """The rows of the files at a location that Glue gives."""
    keys = stack.keys(storage["Location"].removeprefix(f"s3://{stack.bucket}/"))
    files = [pq.ParquetFile(io.BytesIO(stack.get(key))).read() for key in keys]
    for column in (column for file in files for column in file.columns):
        if pa.types.is_timestamp(column.type):
            assert not pc.max(pc.microsecond(column)).as_py(), "Athena holds only milliseconds"
    return pa.concat_tables(files, promote_options="permissive")


def engine_with(stack, database, name, suffix="_current"):
    """An engine that has a Glue table and one of its views, as Glue describes them."""
    glue = stack.client("glue")
    table = glue.get_table(DatabaseName=database, Name=name)["Table"]
    storage, partition_keys = table["StorageDescriptor"], table.get("PartitionKeys", [])
    engine = duckdb.connect(config={"enable_external_access": False})
    declared = ", ".join(
        f'"{column["Name"]}" {exp.DataType.build(column["Type"], dialect="hive").sql("duckdb")}'
        for column in [*storage["Columns"], *partition_keys]
    )
    engine.execute(f"CREATE SCHEMA {database}; USE {database}; CREATE TABLE {name} ({declared})")

    whole = {"StorageDescriptor": storage, "Values": []}
    for part in stack.partitions(name) if partition_keys else [whole]:
        exports = exports_in(stack, part["StorageDescriptor"])
        described = [column["Name"] for column in part["StorageDescriptor"]["Columns"]]
        # A model's partition leaves out the columns that are the tenant's own.
        if partition_keys:
            exports = exports.select([each for each in exports.column_names if each in described])
        for key, value in zip(partition_keys, part["Values"], strict=True):
            exports = exports.append_column(key["Name"], pa.repeat(value, len(exports)))
        engine.register("exports", exports)
        engine.execute(f"INSERT INTO {name} BY NAME SELECT * FROM exports")

    view = glue.get_table(DatabaseName=database, Name=name + suffix)["Table"]
    encoded = re.fullmatch(r"/\* Presto View: (\S+) \*/", view["ViewOriginalText"])[1]
    definition = json.loads(base64.b64decode(encoded))
    [query] = sqlglot.transpile(definition["originalSql"], read="trino", write="duckdb")
    engine.execute(f"CREATE VIEW {name}{suffix} AS {query}")
    assert engine.table(name + suffix).columns == [c["name"] for c in definition["columns"]]
    return engine


def database_of(stack, tenant):
    return re.sub(r"\W", "_", f"fleet_{stack.name}_{tenant.id}")


def athena(stack, tenant, suffix="_current"):
    return engine_with(stack, database_of(stack, tenant), "vehicles", suffix)


def rows_in_athena(stack, tenant):
    query = "SELECT asset, depot, CAST(serviced AS VARCHAR) FROM vehicles_current"
    return athena(stack, tenant).sql(query).fetchall()


def states_in_athena(stack, tenant):
    times = [f"strftime({name}, '%Y-%m-%dT%H:%M:%SZ')" for name in ("_valid_from", "_valid_to")]
    query = (
        f"SELECT asset, depot, CAST(serviced AS VARCHAR), {', '.join(times)} FROM vehicles__history"
    )
    return athena(stack, tenant, "__history").sql(query).fetchall()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_view_gives_the_curated_rows(stack, tenant, strategy):
    contract = CONTRACT | STRATEGIES[strategy]
    tenant.onboard(FILE, contract)
    wrong, mistake = (
        tenant.package(csv("04,Wrong,,")),
        tenant.package(csv("03,Mistake,2026-03-01,")),
    )
    tenant.deliver(wrong, mistake)
    axles = {"source_name": "Axles", "target_name": "axles", "type": "integer"}
    tenant.onboard(
        csv("01,Stale,2025-01-01,,2", "02 ,Graz,2026-03-01,,3", header=f"{HEADER},Axles"),
        contract | {"columns": [*contract["columns"], axles]},
        version="1.1.0",
    )
    tenant.send(csv("05,Right,,"), corrects=wrong)
    tenant.retract(mistake)

    through_the_view = athena(stack, tenant).sql(CURRENT.format("vehicles_current")).fetchall()

    assert ("02 ", "Graz", 3) in through_the_view
    assert through_the_view == tenant.sql(CURRENT.format("curated.vehicles"))


@pytest.mark.parametrize("rule", [{"event_time_column": "seen"}, {"primary_key": ["seen"]}])
def test_view_tells_times_apart_that_differ_by_less_than_a_millisecond(stack, tenant, rule):
    seen = {"source_name": "Seen", "target_name": "seen", "type": "timestamp", "required": True}
    header = "Asset,Depot,Seen"
    tenant.onboard(
        csv(
            "01,Newer,2026-03-01T10:00:00.000902Z",
            "02,Newer,1969-12-31T23:59:59.999999Z",
            header=header,
        ),
        with_columns(ASSET, DEPOT, seen, **rule),
    )
    tenant.send(
        csv(
            "01,Older,2026-03-01T10:00:00.000901Z",
            "02,Older,1969-12-31T23:59:59.999998Z",
            header=header,
        )
    )

    whole_time = "strftime(seen + to_microseconds(_micros_seen), '%Y-%m-%dT%H:%M:%S.%fZ')"
    query = "SELECT asset, depot, {} FROM {} ORDER BY asset, depot"
    through_the_view = (
        athena(stack, tenant).sql(query.format(whole_time, "vehicles_current")).fetchall()
    )

    assert through_the_view[0] == ("01", "Newer", "2026-03-01T10:00:00.000902Z")
    assert through_the_view == tenant.sql(query.format("seen", "curated.vehicles"))


def test_empty_export_ends_every_state_and_a_dropped_history_cannot_be_queried(stack, tenant):
    contract = CONTRACT | {"load_strategy": "replace", "min_rows": 0}
    tenant.onboard(csv("01,Graz,,"), contract | {"history": True})
    tenant.send(csv())

    assert rows_in_athena(stack, tenant) == []
    state = ("01", "Graz", None, "2026-03-09T08:01:00Z", "2026-03-09T08:02:00Z")
    assert states_in_athena(stack, tenant) == [state]

    tenant.operate(*tenant.schema_arguments("amend", contract=contract), "--breaking")

    name = {"DatabaseName": database_of(stack, tenant), "Name": "vehicles__history"}
    view = stack.client("glue").get_table(**name)["Table"]
    assert b"no longer kept" in base64.b64decode(view["ViewOriginalText"].split()[-2])
