"""A tenant's database is made, made again and dropped, and what prevents that is explained."""

import json
import os

import pytest

from tests.driver.model import Model
from tests.polling import eventually
from tests.postgres.servers import restarted
from tests.scenarios import parcels
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, numbered, placed

pytestmark = pytest.mark.postgres

ADD = ["tenant", "add", "--company", "haulage", "--tenant", "north", "--warehouse", "postgres"]
EAGER_AND_SLOW_VACUUM = {
    "autovacuum_naptime": "1s",
    "autovacuum_vacuum_cost_delay": "100ms",
    "autovacuum_vacuum_cost_limit": "1",
}
VACUUMS = """
SELECT pid FROM pg_stat_activity WHERE datname = %s AND starts_with(query, 'autovacuum:')
"""


def with_url(url):
    return {"env": os.environ | {"FLEET_POSTGRES_URL": url}}


def refusal_to_add(backend, **options):
    done = backend.fleet(*ADD, check=False, **options)
    assert done.returncode == 2, done.stdout + done.stderr
    assert json.loads(backend.fleet("tenant", "list", "--json").stdout) == []
    return done.stderr


def purge(tenant, **options):
    confirmed = ["--tenant", tenant.id, "--confirm", tenant.id, "--reason", "left"]
    return tenant.backend.purge(*confirmed, **options)


def test_tenant_is_refused_without_a_usable_url(backend):
    assert "FLEET_POSTGRES_URL is not set" in refusal_to_add(backend, env={})
    assert "not of the form postgresql://" in refusal_to_add(backend, **with_url("dbname=postgres"))
    misspelt = backend.server.url(database="postgers")
    assert "does not exist" in refusal_to_add(backend, **with_url(misspelt))


def test_role_without_createdb_needs_a_database_made_for_it(
    monkeypatch, backend, new_tenant, new_role
):
    role = new_role("loader")
    monkeypatch.setenv("FLEET_POSTGRES_URL", backend.server.url(role))
    assert "Give it CREATEDB, or create fleet_north" in refusal_to_add(backend)

    with backend.server.connect() as superuser:
        superuser.execute(f"CREATE DATABASE fleet_north OWNER {role}")
    tenant = new_tenant(tenant_id="north")
    tenant.onboard(FILE, CONTRACT)

    tenant.operate("rebuild")
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_upload_waits_for_a_run_that_has_the_url(backend, tenant, first):
    tenant.land(upload := tenant.package(placed(("04", "Graz"))))

    done = backend.fleet("run", check=False, env={})

    assert done.returncode == 1
    assert "FLEET_POSTGRES_URL is not set" in done.stdout + done.stderr
    assert "FLEET_POSTGRES_URL is not set" in tenant.refusal("sql", DEPOTS_QUERY, env={})
    assert tenant.process() == []
    assert tenant.verdict(upload) == "Loaded"


def test_dropped_database_is_rebuilt_with_its_history_and_views(backend, tenant):
    model = Model(backend, tenant.scratch, parcels.MODEL | {"history": True})
    model.onboard(tenant, parcels.FILE, parcels.CONTRACT)
    tenant.send(parcels.csv("P1,Oslo,1.00"))
    queries = [f"SELECT * FROM {model.view}{suffix} ORDER BY 1, 2" for suffix in ("", "__history")]
    before = list(map(tenant.sql, queries))
    backend.lose_warehouse(tenant.id)
    assert "no database" in tenant.fleet("verify", check=False).stdout

    tenant.operate("rebuild")

    assert list(map(tenant.sql, queries)) == before
    assert list(map(len, before)) == [2, 3]


def test_purge_drops_only_the_tenants_database(backend, tenant, first, new_tenant):
    neighbour = new_tenant()
    neighbour.onboard(FILE, CONTRACT)

    purge(tenant)

    assert backend.databases() == [f"fleet_{neighbour.id}"]


def test_purge_that_an_analysts_connection_stops_can_be_finished(backend, tenant, first, new_role):
    """Fleet's role may not end the connections of other roles."""
    with backend.warehouse_of(tenant.id, new_role()):
        done = purge(tenant, check=False)
        assert done.returncode == 2, done.stdout + done.stderr
        assert "purge must be run again" in tenant.fleet("verify", check=False).stdout

    purge(tenant)

    assert backend.databases() == []


def test_purge_is_not_stopped_by_a_vacuum_of_the_database(backend, tenant):
    tenant.onboard(numbered(5000), CONTRACT)

    with restarted(backend.server, settings=EAGER_AND_SLOW_VACUUM):
        with backend.server.connect() as superuser:
            eventually(lambda: superuser.execute(VACUUMS, [f"fleet_{tenant.id}"]).fetchall())
        purge(tenant)

    assert backend.databases() == []
