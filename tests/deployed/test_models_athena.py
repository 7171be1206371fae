"""A model's Glue table has a partition for each dataset, and its view gives the served rows."""

import pytest

from tests.deployed.test_athena import engine_with
from tests.driver.model import Model
from tests.scenarios.parcels import CONTRACT, FILE, MODEL, PARCEL, TOWN, csv, giving

pytestmark = pytest.mark.deployed

COLUMNS = "_dataset, parcel, town, CAST(fee AS VARCHAR)"


def partitions(stack, model):
    return sorted(tuple(partition["Values"]) for partition in stack.partitions(model.name))


@pytest.mark.parametrize(("strategy", "count"), [("append", 6), ("merge", 5), ("replace", 4)])
def test_view_gives_the_served_rows_of_tenants_that_share_keys(stack, new_tenant, strategy, count):
    north, south = new_tenant(company="aero"), new_tenant(company="baltic")
    model = Model(stack, north.scratch, MODEL | {"load_strategy": strategy})
    model.onboard(south, FILE, CONTRACT)
    model.onboard(north, FILE, CONTRACT)
    north.send(csv("P1,Molde,3.00"))
    unpriced = csv("P1,Oslo,Kim", header="Waybill,Deliver to,driver")
    own = {"name": "driver", "type": "string"}
    model.onboard(north, unpriced, giving(PARCEL, TOWN, own), dataset="express")

    engine = engine_with(stack, stack.models_catalog, model.name)
    query = f"SELECT company_id, tenant_id, {COLUMNS} FROM {model.name}_current"
    through_the_view = engine.sql(query).fetchall()

    served = [
        (tenant.company, tenant.id, *row)
        for tenant in (north, south)
        for row in model.within(tenant, "SELECT _dataset, parcel, town, fee FROM {}")
    ]
    assert (sorted(through_the_view), len(served)) == (sorted(served), count)


def test_history_view_keeps_tenants_apart_and_follows_their_own_deletes(stack, new_tenant):
    north, south = new_tenant(), new_tenant()
    model = Model(stack, north.scratch, MODEL | {"history": True})
    model.onboard(south, csv("P1,Bergen,1.00"), CONTRACT)
    model.onboard(north, csv("P1,Bergen,1.00"), CONTRACT | {"delete_when": "fee = 0"})
    north.send(csv("P1,,0"))

    def through(suffix, columns):
        engine = engine_with(stack, stack.models_catalog, model.name, suffix)
        return set(engine.sql(f"SELECT {columns} FROM {model.name}{suffix}").fetchall())

    assert through("_current", "tenant_id, town") == {(south.id, "Bergen")}
    is_open = "tenant_id, _valid_to IS NULL"
    assert through("__history", is_open) == {(south.id, True), (north.id, False)}


def test_purge_removes_the_tenants_partitions_and_no_others(stack, new_tenant):
    leaving = new_tenant()
    staying = new_tenant(tenant_id=f"{leaving.id}2")
    model = Model(stack, leaving.scratch, MODEL)
    for tenant in (leaving, staying):
        model.onboard(tenant, FILE, CONTRACT)
    gone, kept = (("haulage", tenant.id, "vehicles", "vehicles") for tenant in (leaving, staying))
    assert partitions(stack, model) == [gone, kept]
    assert any(stack.models_catalog in name for name in stack.everything(leaving.id))

    stack.purge("--tenant", leaving.id, "--confirm", leaving.id, "--reason", "left")

    assert stack.everything(leaving.id) == {}
    assert partitions(stack, model) == [kept]


def test_dataset_that_leaves_the_views_leaves_the_table_too(stack, tenant):
    model = Model(stack, tenant.scratch, MODEL)
    model.onboard(tenant, FILE, CONTRACT)

    model.apply(MODEL | {"load_strategy": "append"}, "--breaking")

    assert (partitions(stack, model), model.within(tenant, "SELECT * FROM {}")) == ([], [])
