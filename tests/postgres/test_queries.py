"""`fleet sql` reads PostgreSQL, alone or beside SQLite, and changes nothing."""

import pytest

from tests.driver.embedded import Home
from tests.driver.model import Model
from tests.driver.tenant import Tenant
from tests.scenarios import parcels

pytestmark = pytest.mark.postgres

WRITES = [
    "DELETE FROM curated.vehicles",
    "TRUNCATE curated.vehicles",
    "WITH gone AS (DELETE FROM curated.vehicles RETURNING *) SELECT * FROM gone",
    "SELECT * INTO curated.copied FROM curated.vehicles",
    "SELECT 1; COMMIT; DELETE FROM curated.vehicles",
    "EXPLAIN ANALYZE DELETE FROM curated.vehicles",
    "DO $$ BEGIN DELETE FROM curated.vehicles; END $$",
    "SELECT public.clear()",
    "SELECT set_config('transaction_read_only', 'off', true), public.clear()",
]
CLEAR = """
CREATE FUNCTION public.clear() RETURNS int LANGUAGE sql
    AS 'DELETE FROM curated.vehicles RETURNING 1'
"""


def test_sql_command_cannot_write(backend, tenant, first):
    backend.change_warehouse(tenant.id, CLEAR)
    before = dict(backend.warehouse_tables(tenant.id))

    for statement in WRITES:
        tenant.refusal("sql", statement)

    assert dict(backend.warehouse_tables(tenant.id)) == before


@pytest.mark.parametrize("count", [0, 20_000, 20_001])
def test_result_is_whole_however_many_fetches_it_takes(tenant, first, count):
    done = tenant.fleet("sql", "--csv", f"SELECT generate_series(1, {count}) AS number;")
    assert done.stdout.split() == ["number", *map(str, range(1, count + 1))]


def test_one_query_spans_tenants_on_sqlite_and_on_postgres(backend, tenant):
    on_sqlite = Tenant(Home(backend.folder), tenant.scratch, tenant_id="on_sqlite")
    model = Model(backend, tenant.scratch, parcels.MODEL)
    model.onboard(tenant, parcels.FILE, parcels.CONTRACT)
    model.onboard(on_sqlite, parcels.csv("P3,Bodø,100.00"), parcels.CONTRACT)

    rows = model.across_tenants("SELECT tenant_id, parcel, fee FROM {} ORDER BY fee")

    assert rows == [
        (tenant.id, "P2", "9.00"),
        (tenant.id, "P1", "12.50"),
        (on_sqlite.id, "P3", "100.00"),
    ]
    assert backend.databases() == [f"fleet_{tenant.id}"]
    files = [path.name for path in backend.folder.glob("warehouse/*.sqlite")]
    assert files == ["fleet_on_sqlite.sqlite"]
    backend.fleet("verify")
