"""`fleet export` writes a tenant's current rows to a file, and loses no value on the way."""

import csv
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests import every_type, vehicles
from tests.driver.model import Model
from tests.scenarios import parcels
from tests.vehicles import ASSET, COST, DEPOT, SERVICED, placed, with_columns


def export(tenant, name, *arguments):
    path = tenant.scratch / name
    tenant.fleet("export", *arguments, "--out", path)
    return path


def csv_rows(path):
    """The header, and then the rows in order."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return [header, *sorted(rows)]


def parquet_rows(path):
    return sorted(list(row.values()) for row in pq.read_table(path).to_pylist())


def test_every_type_comes_back_from_parquet_and_from_csv(tenant):
    tenant.onboard(every_type.FILE, every_type.CONTRACT)

    parquet = export(tenant, "trips.parquet", "--entity", "trips")
    text = export(tenant, "trips.csv", "--entity", "trips")

    schema = pq.read_schema(parquet)
    assert schema.names == list(every_type.TYPES)
    assert [schema.field(name).type for name in ("stops", "toll", "balance", "logged")] == [
        pa.int64(),
        pa.decimal128(7, 2),
        pa.decimal128(38, 20),
        pa.timestamp("us", "UTC"),
    ]
    assert parquet_rows(parquet) == every_type.VALUES
    assert csv_rows(text) == [list(every_type.TYPES), *every_type.CELLS]
    # Without this mark, Excel takes the file for Windows-1252.
    assert text.read_bytes().startswith(b"\xef\xbb\xbfname,")


def test_export_has_the_current_rows_under_the_columns_of_all_versions(tenant, first):
    tenant.retract(tenant.send(placed(("01", "Oops"))))
    axles = {"source_name": "Axles", "target_name": "axles", "type": "integer"}
    later = vehicles.csv("02,Wels,,0.125,3", header=f"{vehicles.HEADER},Axles")
    contract = with_columns(ASSET, DEPOT, SERVICED, COST | {"precision": 10, "scale": 3}, axles)
    tenant.onboard(later, contract, version="2.0.0")
    path = tenant.scratch / "vehicles.csv"

    report = tenant.ask("export", "--entity", "vehicles", "--out", path)

    assert report == {"path": str(path), "rows": 3}
    assert csv_rows(path) == [
        ["asset", "depot", "serviced", "cost", "axles"],
        ["01", "Tromsø", "2026-01-20", "310.400", ""],
        ["02", "Wels", "", "0.125", "3"],
        ["03", "Gdańsk", "", "", ""],
    ]


def test_model_has_the_tenants_own_rows_of_each_dataset(backend, new_tenant, tmp_path):
    model, tenant = Model(backend, tmp_path, parcels.MODEL), new_tenant()
    model.onboard(tenant, parcels.FILE, parcels.CONTRACT)
    model.onboard(tenant, parcels.RUN_SHEET, parcels.RUN_SHEET_CONTRACT, dataset="runs")
    model.onboard(new_tenant(), parcels.csv("P9,Oslo,1.00"), parcels.CONTRACT)
    rows = [[*row, "vehicles"] for row in parcels.ROWS]
    rows += [[*row, "runs"] for row in parcels.RUN_SHEET_ROWS]

    text = export(tenant, "parcels.csv", "--model", model.name)
    parquet = export(tenant, "parcels.parquet", "--model", model.name)

    assert csv_rows(text) == [["parcel", "town", "fee", "_dataset"], *rows]
    assert parquet_rows(parquet) == [[*row[:2], Decimal(row[2]), row[3]] for row in rows]


def test_entity_with_no_rows_left_still_has_its_columns(tenant, first):
    tenant.retract(first)
    names = ["asset", "depot", "serviced", "cost"]

    table = pq.read_table(export(tenant, "none.parquet", "--entity", "vehicles"))

    assert (table.column_names, table.num_rows) == (names, 0)
    assert csv_rows(export(tenant, "none.csv", "--entity", "vehicles")) == [names]


def test_formula_is_guarded_only_in_csv_that_is_not_verbatim(tenant):
    tenant.onboard(vehicles.csv("01,=1+1,,-2.50"), vehicles.CONTRACT)
    entity = ("--entity", "vehicles")

    guarded = csv_rows(export(tenant, "guarded.csv", *entity))
    verbatim = csv_rows(export(tenant, "verbatim.csv", *entity, "--verbatim"))

    assert (guarded[1], verbatim[1]) == (["01", "'=1+1", "", "-2.50"], ["01", "=1+1", "", "-2.50"])
    assert parquet_rows(export(tenant, "plain.parquet", *entity))[0][1] == "=1+1"


def test_format_goes_by_the_option_and_then_by_the_extension(tenant, first):
    entity = ("--entity", "vehicles")

    assert len(csv_rows(export(tenant, "VEHICLES.CSV", *entity))) == 4
    assert len(parquet_rows(export(tenant, "misnamed.csv", *entity, "--format", "parquet"))) == 3


def test_refused_export_says_why_and_leaves_the_folder_as_it_was(tenant, first):
    folder = tenant.scratch / "out"
    (folder / "taken.csv").mkdir(parents=True)
    (earlier := folder / "earlier.csv").write_text("earlier")
    complaints = {
        ("--entity", "trailers", "--out", earlier): "Nothing of the entity trailers",
        ("--entity", 'vehicles" --', "--out", earlier): "Nothing of the entity",
        ("--entity", "vehicles__history", "--out", earlier): "fleet sql --csv",
        ("--model", "unheard_of", "--out", earlier): "unheard_of",
        ("--entity", "vehicles", "--model", "parcels", "--out", earlier): "cannot be used with",
        ("--entity", "vehicles", "--out", folder / "vehicles.xlsx"): "give --format",
        ("--entity", "vehicles", "--out", folder / "taken.csv"): "not a regular file",
        ("--entity", "vehicles", "--out", folder / "absent/vehicles.csv"): "cannot be written",
    }

    for arguments, complaint in complaints.items():
        assert complaint in tenant.refusal("export", *arguments)

    assert sorted(path.name for path in folder.iterdir()) == ["earlier.csv", "taken.csv"]
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize("name", ["vehicles.csv", "vehicles.parquet"])
def test_export_replaces_a_longer_file(tenant, first, name):
    (tenant.scratch / name).write_text("earlier\n" * 10_000)

    assert b"earlier" not in export(tenant, name, "--entity", "vehicles").read_bytes()
