"""Names that share the 63 bytes which PostgreSQL keeps of a name stay distinct."""

import json

import pyarrow.parquet as pq
import pytest

from tests.vehicles import csv

pytestmark = pytest.mark.postgres


def twins(stem, length):
    return [stem.ljust(length - 1, "x") + end for end in "ab"]


KEY, VALUE = COLUMNS = twins("column_", 100)
HEADER = ",".join(COLUMNS)
RULE = {"load_strategy": "merge", "primary_key": [KEY], "history": True}


def contract_for(entity, value_type="integer"):
    columns = [
        {"source_name": KEY, "target_name": KEY, "type": "string"},
        {"source_name": VALUE, "target_name": VALUE, "type": value_type},
    ]
    return {"entity": entity, "columns": columns} | RULE


def rows_of(tenant, table):
    return tenant.ask("sql", f'SELECT {KEY}, "{VALUE}" FROM {table} ORDER BY 1, 2')


def named(*rows):
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


def exported(tenant, *flags):
    path = tenant.scratch / "export.parquet"
    tenant.fleet("export", *flags, "--out", path)
    return pq.read_table(path, columns=COLUMNS).to_pylist()


def test_entities_datasets_and_columns_keep_their_own_rows(tenant):
    entities = twins("entity_", 100)
    for number, dataset in enumerate(twins("dataset_", 64)):
        tenant.dataset = dataset
        tenant.onboard(csv(f"k,{number}", header=HEADER), contract_for(entities[number]))
        update = tenant.send(csv(f"k,{number + 10}", header=HEADER))

    def assert_distinct():
        for number, entity in enumerate(entities):
            old, new = named(("k", number), ("k", number + 10))
            assert rows_of(tenant, f"curated.{entity}") == [new]
            assert rows_of(tenant, f"curated.{entity}__history") == [old, new]
            assert exported(tenant, "--entity", entity) == [new]
        tenant.fleet("verify")

    assert_distinct()
    assert tenant.parquet("curated", update).select(COLUMNS).to_pylist() == named(("k", 11))
    tenant.operate("rebuild")
    assert_distinct()


def test_long_column_is_added_beside_its_twin_and_changes_its_type(tenant):
    narrow = contract_for("vehicles")
    tenant.onboard(csv("a", header=KEY), narrow | {"columns": narrow["columns"][:1]})

    tenant.onboard(csv("b,1", header=HEADER), narrow, version="1.1.0")
    assert rows_of(tenant, "curated.vehicles") == named(("a", None), ("b", 1))

    tenant.send(csv("c,x", header=HEADER), version="2.0.0")
    tenant.approve(contract_for("vehicles", "string"), "--breaking", version="2.0.0")
    assert rows_of(tenant, "curated.vehicles") == named(("a", None), ("b", "1"), ("c", "x"))


def test_models_have_views_of_their_own(backend, tenant):
    """A model's name has at most 50 bytes, but the function behind its history has more than 63."""
    models, entities = twins("model_", 50), twins("entity_", 100)
    columns = [{"name": KEY, "type": "string"}, {"name": VALUE, "type": "integer"}]
    for number, model in enumerate(models):
        path = tenant.scratch / "model.json"
        path.write_text(json.dumps({"name": model, "columns": columns} | RULE))
        backend.fleet("model", "apply", path)
        tenant.dataset = f"dataset_{number}"
        tenant.fleet("dataset", "--dataset", tenant.dataset, "--model", model)
        tenant.onboard(csv(f"k,{number}", header=HEADER), contract_for(entities[number]))

    for number, model in enumerate(models):
        rows = named(("k", number))
        assert rows_of(tenant, f"serving.{model}") == rows
        assert rows_of(tenant, f"serving.{model}__history") == rows
        assert exported(tenant, "--model", model) == rows
        query = f"SELECT {HEADER} FROM serving.{model}"
        assert json.loads(backend.fleet("sql", "--all-tenants", "--json", query).stdout) == rows


def test_tenants_have_databases_of_their_own(backend, new_tenant):
    tenants = [new_tenant(tenant_id=name) for name in twins("tenant_", 64)]
    for number, tenant in enumerate(tenants):
        tenant.onboard(csv(f"k,{number}", header=HEADER), contract_for("vehicles"))

    found = [rows_of(tenant, "curated.vehicles") for tenant in tenants]

    assert found == [named(("k", 0)), named(("k", 1))]
    assert len(backend.databases()) == 2
