"""Readers and operators get what they need and no more, whenever their tables are made."""

import json

import pytest
from psycopg.errors import InsufficientPrivilege

from tests.driver.model import Model
from tests.scenarios import parcels
from tests.scenarios.parcels import FEE, PARCEL, TOWN

pytestmark = pytest.mark.postgres

TABLES = """
SELECT relnamespace::regnamespace || '.' || relname FROM pg_class
WHERE relkind IN ('r', 'v')
    AND relnamespace::regnamespace::text IN ('staging', 'curated', 'serving')
"""
WIDER = [PARCEL, TOWN, FEE | {"precision": 12, "scale": 3}]


@pytest.fixture
def model(backend, tmp_path):
    return Model(backend, tmp_path, parcels.MODEL | {"history": True})


def set_roles(backend, *flags):
    return json.loads(backend.fleet("warehouse", "roles", "--json", *flags).stdout)


def is_allowed(connection, statement):
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(statement)
    except InsufficientPrivilege:
        return False
    return True


def readable(tenant, role):
    """The tables and views that the role can query. It must be able to change nothing."""
    with tenant.backend.warehouse_of(tenant.id, role) as connection:
        tables = [name for (name,) in connection.execute(TABLES)]
        changes = [f"CREATE TABLE {schema}.mine ()" for schema in ("staging", "curated", "serving")]
        for table in (table for table in tables if not table.startswith("serving.")):
            verbs = (
                "INSERT INTO {} DEFAULT VALUES",
                "DELETE FROM {}",
                "TRUNCATE {}",
                "DROP TABLE {}",
            )
            changes += [verb.format(table) for verb in verbs]
        assert [change for change in changes if is_allowed(connection, change)] == []
        return {table for table in tables if is_allowed(connection, f"SELECT * FROM {table}")}


def assert_rights(tenant, model, reader, operator):
    served = {"curated.vehicles", "curated.vehicles__history", model.view, f"{model.view}__history"}
    staged = {f"staging.{name}" for name in ("fleet__vehicles__v1_0_0", "batches__vehicles")}
    assert readable(tenant, reader) == served
    assert readable(tenant, operator) >= served | staged


def test_rights_outlast_a_change_of_type_and_a_rebuild(backend, tenant, model, new_role):
    reader, operator = new_role("Read only"), new_role("operator")
    set_roles(backend, "--readers", reader, "--operators", operator)

    model.onboard(tenant, parcels.FILE, parcels.CONTRACT)
    assert_rights(tenant, model, reader, operator)

    model.apply(parcels.with_columns(*WIDER, history=True))
    model.onboard(tenant, parcels.csv("P3,Bodø,1.125"), parcels.giving(*WIDER), version="2.0.0")
    assert tenant.sql("SELECT max(fee) FROM curated.vehicles") == [("12.500",)]
    assert_rights(tenant, model, reader, operator)

    tenant.operate("rebuild")
    assert_rights(tenant, model, reader, operator)

    backend.lose_warehouse(tenant.id)
    tenant.operate("rebuild")
    assert_rights(tenant, model, reader, operator)


def test_existing_tables_are_granted_at_once_and_to_no_other_role(backend, tenant, model, new_role):
    reader, operator, stranger = new_role(), new_role("operator"), new_role()
    model.onboard(tenant, parcels.FILE, parcels.CONTRACT)
    assert readable(tenant, reader) == set()

    set_roles(backend, "--readers", reader)
    roles = set_roles(backend, "--operators", operator)

    assert roles == {"readers": [reader], "operators": [operator]}
    assert_rights(tenant, model, reader, operator)
    assert readable(tenant, stranger) == set()


def test_role_that_the_server_lacks_is_refused_and_changes_nothing(
    backend, tenant, first, new_role
):
    reader = new_role()

    done = backend.fleet("warehouse", "roles", "--readers", f"{reader},anlysts", check=False)

    assert (done.returncode, 'no role "anlysts"' in done.stderr) == (2, True), done.stderr
    assert set_roles(backend) == {"readers": [], "operators": []}
