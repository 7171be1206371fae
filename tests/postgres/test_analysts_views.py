"""Analysts build views of their own on the serving views, and Fleet never drops those."""

import pytest

from tests.driver.model import Model
from tests.scenarios.parcels import (
    CONTRACT,
    FEE,
    FILE,
    MODEL,
    PARCEL,
    TOWN,
    csv,
    with_columns,
)

pytestmark = pytest.mark.postgres

TABLE_ID = "SELECT 'curated.vehicles'::regclass::oid"
WIDER = [PARCEL, TOWN, FEE | {"precision": 12, "scale": 3}]


@pytest.fixture
def model(backend, tenant):
    model = Model(backend, tenant.scratch, MODEL)
    model.onboard(tenant, FILE, CONTRACT)
    return model


@pytest.fixture
def analyst(backend, tenant, model, new_role):
    """The connection of a reader who has made the view `takings`."""
    role = new_role()
    backend.fleet("warehouse", "roles", "--readers", role)
    backend.change_warehouse(tenant.id, f"GRANT CREATE ON SCHEMA public TO {role}")
    with backend.warehouse_of(tenant.id, role) as connection:
        connection.execute(f"CREATE VIEW takings AS SELECT sum(fee)::text FROM {model.view}")
        yield connection


def takings(analyst):
    return analyst.execute("SELECT * FROM takings").fetchone()[0]


def test_view_outlasts_new_tables_and_a_rebuild(tenant, model, analyst):
    table = tenant.sql(TABLE_ID)

    # A table is created again when it first gets deletes.
    model.onboard(tenant, csv("P2,,0"), CONTRACT | {"delete_when": "fee = 0"}, version="2.0.0")
    assert tenant.sql(TABLE_ID) != table
    assert takings(analyst) == "12.50"

    model.onboard(tenant, csv("P3,Bodø,2.25"), CONTRACT, dataset="second")
    assert takings(analyst) == "14.75"

    tenant.operate("rebuild")
    assert takings(analyst) == "14.75"


def test_view_outlasts_a_column_that_the_model_gains(tenant, model, analyst):
    model.apply(with_columns(PARCEL, TOWN, FEE, {"name": "signed", "type": "boolean"}))

    assert model.within(tenant, "SELECT DISTINCT signed FROM {}") == [(None,)]
    assert takings(analyst) == "21.50"


def test_view_that_prevents_a_wider_type_is_named_and_kept(tenant, model, analyst):
    """PostgreSQL cannot change the type of a view's column while another view rests on it."""
    model.fleet("apply", model.file(with_columns(*WIDER)), check=False)

    [item] = tenant.ask("status", "--attention")
    assert "takings" in item["detail"] + tenant.fleet("status", "--upload", "upload-001").stdout
    assert takings(analyst) == "21.50"

    analyst.execute("DROP VIEW takings")
    tenant.operate("replay", "--upload", "upload-001", "--from", "raw")

    assert model.within(tenant, "SELECT sum(fee) FROM {}") == [("21.500",)]
    assert tenant.ask("status", "--attention") == []
