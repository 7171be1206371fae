"""What `fleet export` does across tenants, and when a warehouse fails part of the way through.

A deployed stack is shared, so an export of all its tenants would have those of other tests.
"""

import csv
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driver.model import Model
from tests.every_type import contract_of, file_of
from tests.scenarios import parcels

pytestmark = pytest.mark.embedded

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def decimal(precision, scale):
    return {"type": "decimal", "precision": precision, "scale": scale}


def load(tenant, **columns):
    """Loads one row. Each column is given as its type and its cell."""
    types = {name: column_type for name, (column_type, _) in columns.items()}
    tenant.onboard(file_of(types, [[cell for _, cell in columns.values()]]), contract_of(types))


def export_all(backend, path, *arguments):
    backend.fleet("export", "--all-tenants", *arguments, "--out", path)
    return path


def csv_rows(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_unlike_tables_get_columns_that_hold_the_values_of_all(backend, new_tenant, tmp_path):
    new_tenant(tenant_id="idle")
    load(
        new_tenant(tenant_id="north", company="aero"),
        toll=(decimal(7, 2), "12.50"),
        stops=(INTEGER, "4"),
        seen=({"type": "date"}, "2026-03-01"),
        laden=({"type": "boolean"}, "true"),
        balance=(decimal(38, 0), "9" * 38),
        driver=(STRING, "Kim"),
    )
    load(
        new_tenant(tenant_id="south", company="baltic"),
        axles=(INTEGER, "3"),
        balance=(decimal(38, 20), "0.5"),
        laden=(INTEGER, "2"),
        seen=({"type": "timestamp"}, "2026-03-02T10:00:00.250Z"),
        stops=(decimal(3, 1), "1.5"),
        toll=(decimal(5, 4), "0.0001"),
    )

    table = pq.read_table(export_all(backend, tmp_path / "trips.parquet", "--entity", "trips"))
    header, *rows = csv_rows(export_all(backend, tmp_path / "trips.csv", "--entity", "trips"))

    half = "0.5" + "0" * 19
    assert table.to_pydict() == {
        "toll": [Decimal("12.5"), Decimal("0.0001")],
        "stops": [Decimal(4), Decimal("1.5")],
        "seen": [datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 3, 2, 10, 0, 0, 250_000, UTC)],
        "laden": ["true", "2"],
        "balance": ["9" * 38, half],
        "driver": ["Kim", None],
        "axles": [None, 3],
        "company_id": ["aero", "baltic"],
        "tenant_id": ["north", "south"],
    }
    assert table.schema.field("toll").type == pa.decimal128(9, 4)
    assert header == table.column_names
    assert [[Decimal(cell) for cell in row[:2]] for row in rows] == [
        [Decimal("12.5"), 4],
        [Decimal("0.0001"), Decimal("1.5")],
    ]
    assert [row[2:] for row in rows] == [
        ["2026-03-01T00:00:00Z", "true", "9" * 38, "Kim", "", "aero", "north"],
        ["2026-03-02T10:00:00.250Z", "2", half, "", "3", "baltic", "south"],
    ]


def test_entitys_own_tenant_column_is_kept_beside_fleets(backend, tenant, tmp_path):
    load(tenant, tenant_id=(STRING, "flat 4"))

    rows = csv_rows(export_all(backend, tmp_path / "trips.csv", "--entity", "trips"))

    assert rows == [["tenant_id", "_company_id", "_tenant_id"], ["flat 4", "haulage", tenant.id]]


def test_model_has_the_rows_of_each_tenant_that_serves_it(backend, new_tenant, tmp_path):
    model = Model(backend, tmp_path, parcels.MODEL)
    model.onboard(new_tenant(tenant_id="north"), parcels.csv("P1,Oslo,1.5"), parcels.CONTRACT)
    without_fee = parcels.giving(parcels.PARCEL, parcels.TOWN)
    file = parcels.csv("P1,Riga", header="Waybill,Deliver to")
    model.onboard(new_tenant(tenant_id="south", company="baltic"), file, without_fee)
    load(new_tenant(tenant_id="unbound"), parcel=(STRING, "P1"))

    assert csv_rows(export_all(backend, tmp_path / "all.csv", "--model", model.name)) == [
        ["parcel", "town", "fee", "_dataset", "company_id", "tenant_id"],
        ["P1", "Oslo", "1.50", "vehicles", "haulage", "north"],
        ["P1", "Riga", "", "vehicles", "baltic", "south"],
    ]


def test_entity_that_no_tenant_has_is_refused(backend, first, tmp_path):
    arguments = ("--all-tenants", "--entity", "trips", "--out", tmp_path / "trips.csv")

    done = backend.fleet("export", *arguments, check=False)

    assert (done.returncode, "for any tenant" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["trips.csv", "trips.parquet"])
def test_export_that_fails_at_a_later_tenant_leaves_the_earlier_file(
    backend, new_tenant, tmp_path, name
):
    north, south = new_tenant(tenant_id="north"), new_tenant(tenant_id="south")
    for tenant in (north, south):
        load(tenant, stops=(INTEGER, "4"))
    (folder := tmp_path / "out").mkdir()
    earlier = export_all(backend, folder / name, "--entity", "trips").read_bytes()
    north.send(file_of(["stops"], [["5"]]))
    south.is_damaged = True
    backend.change_warehouse(south.id, "DROP TABLE trips")

    arguments = ("--all-tenants", "--entity", "trips", "--out", folder / name)
    done = backend.fleet("export", *arguments, check=False)

    assert done.returncode == 2, done.stdout
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {name: earlier}


def test_replaced_file_keeps_its_permissions_and_its_links(tenant, first, tmp_path):
    private, link = tmp_path / "private.csv", tmp_path / "latest.csv"
    private.touch(0o600)
    link.symlink_to(private)

    tenant.fleet("export", "--entity", "vehicles", "--out", link)

    assert link.is_symlink()
    assert private.read_text("utf-8-sig").startswith("asset,")
    assert private.stat().st_mode & 0o777 == 0o600
