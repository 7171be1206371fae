"""Redshift's rights: what the set-up opens and closes, and what each load grants."""

import json
import re
from pathlib import Path

import pytest

from tests.data_api import StatementError
from tests.driver import roles
from tests.vehicles import ASSET, CONTRACT, DEPOT, DEPOTS, DEPOTS_QUERY, FILE, placed, with_columns

pytestmark = pytest.mark.deployed

LEDGER = "staging.batches__vehicles"


def new_user(stack, role=None):
    """The credentials of someone who may use the Data API, with this database role if any."""
    credentials = roles.allowed({"Effect": "Allow", "Action": "redshift-data:*", "Resource": "*"})
    if role:
        stack.give_database_role(credentials, role)
    return credentials


def assert_denied(connection, *sqls):
    for sql in sqls:
        with pytest.raises(StatementError, match=r"permission denied|must be owner|ASSUMEROLE"):
            connection.run(sql)


def test_reader_queries_curated_and_nothing_else(stack, tenant, first):
    reader = stack.warehouse_of(tenant.id, new_user(stack, "fleet_readers"))
    stranger = stack.warehouse_of(tenant.id, new_user(stack))

    assert reader.query(DEPOTS_QUERY) == DEPOTS
    assert_denied(
        reader,
        f"SELECT * FROM {LEDGER}",
        "DELETE FROM curated.vehicles",
        "DROP TABLE curated.vehicles",
    )
    assert_denied(stranger, DEPOTS_QUERY)


def test_reader_queries_the_history_but_not_the_deletes_or_the_log(stack, tenant):
    tenant.onboard(FILE, CONTRACT | {"history": True, "delete_when": "cost = 0"})
    reader = stack.warehouse_of(tenant.id, new_user(stack, "fleet_readers"))

    assert reader.query(DEPOTS_QUERY.replace("vehicles", "vehicles__history")) == DEPOTS
    assert_denied(
        reader, "SELECT * FROM staging.deletes__vehicles", "SELECT * FROM staging.loads__vehicles"
    )


def test_operator_can_drop_a_table_but_not_write_to_it(stack, tenant, first):
    operator = stack.warehouse_of(tenant.id, stack.operator)
    assert_denied(operator, "DELETE FROM curated.vehicles", f"DELETE FROM {LEDGER}")

    tenant.operate("rebuild")

    assert operator.query(DEPOTS_QUERY) == DEPOTS


def test_table_is_granted_again_whenever_it_is_created_anew(stack, tenant, first):
    reader = stack.warehouse_of(tenant.id, new_user(stack, "fleet_readers"))
    tenant.send("Asset,Depot\n04,Graz\n", version="2.0.0")
    appended = with_columns(ASSET, DEPOT, load_strategy="append")
    tenant.approve(appended, "--breaking", version="2.0.0")
    expected = [*DEPOTS, ("04", "Graz")]
    assert reader.query(DEPOTS_QUERY) == expected

    tenant.operate("rebuild")
    assert reader.query(DEPOTS_QUERY) == expected

    stack.lose_warehouse(tenant.id)
    tenant.operate("rebuild")
    assert reader.query(DEPOTS_QUERY) == expected


def test_command_has_tables_granted_that_no_load_comes_to(stack, tenant, first):
    stack.warehouse_of(tenant.id).run("REVOKE SELECT ON curated.vehicles FROM ROLE fleet_operators")
    assert "permission denied" in tenant.refusal("sql", DEPOTS_QUERY)

    assert f"{tenant.id}/vehicles" in tenant.operate("warehouse", "grant").stdout

    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_rebuild_that_may_not_drop_every_table_leaves_none_empty(stack, tenant, first):
    tenant.dataset = "wagons"
    tenant.onboard(FILE, CONTRACT | {"entity": "wagons"})
    stack.forget_grants(tenant.id, "wagons")

    assert "Rebuild again" in tenant.refusal("rebuild")

    assert stack.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
    tenant.operate("rebuild")


def test_routine_load_grants_nothing(stack, tenant, first):
    warehouse = stack.warehouse_of(tenant.id)
    before = len(warehouse.batches())

    tenant.send(placed(("04", "Graz")))

    sent = [sql for batch in warehouse.batches()[before:] for sql in batch.sqls]
    assert any(sql.startswith("COPY") for sql in sent)
    assert not any(sql.startswith("GRANT") for sql in sent)


def test_manual_gives_the_set_up_that_the_command_prints(stack):
    analysts = "arn:aws:iam::111122223333:role/Analysts"
    printed = stack.fleet("warehouse", "setup", "--reader", analysts).stdout
    manual = (Path(__file__).parents[2] / "docs/deploy.md").read_text()
    [shown] = re.findall(r"^```sql\n(.*?)^```", manual, re.M | re.S)

    assert re.fullmatch("[^\n]*".join(map(re.escape, shown.split("…"))), printed), printed
    for name in ("WarehouseLoaderUser", "WarehousePurgeUser", "WarehouseRoleArn"):
        assert stack.outputs[name] in printed
    assert f'"fleet_operators" TO "{roles.database_user(stack.operator)}"' in printed


def test_set_up_is_only_for_the_stacks_own_warehouses(stack):
    other = json.loads(
        stack.fleet("warehouse", "setup", "--warehouse", "cluster/crowded", "--json").stdout
    )
    assert other["warehouse"] == "cluster/crowded"

    done = stack.fleet("warehouse", "setup", "--warehouse", "cluster/unknown", check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "warehouse.others" in done.stderr


def test_tenant_for_whom_the_warehouse_has_no_database_is_refused(stack, new_tenant):
    """The settings give this cluster 58 other databases, of the 60 that it can have."""
    first, second = (new_tenant(warehouse="cluster/crowded") for _ in range(2))
    third = ["tenant", "add", "--company", "haulage", "--tenant", f"{first.id}x"]

    refused = stack.fleet(*third, "--warehouse", "cluster/crowded", check=False)

    assert refused.returncode == 2
    assert "60 databases" in refused.stderr
    assert "--warehouse" in refused.stderr
    assert f"{first.id}x" not in stack.fleet("tenant", "list").stdout
    first.fleet("tenant", "add", "--company", "haulage", "--warehouse", "cluster/crowded")
    stack.purge("--tenant", second.id, "--confirm", second.id, "--reason", "left")
    second.is_damaged = True
    stack.fleet(*third, "--warehouse", "cluster/crowded")
