"""`fleet serve` keeps a tenant's database loaded for as long as it runs."""

import pytest

from tests.console.server import serving
from tests.vehicles import DEPOTS, DEPOTS_QUERY, placed

pytestmark = pytest.mark.postgres


def send(customer, asset):
    status = customer.upload(placed((asset, "Graz")), schema_version="1.0.0")
    assert status["customer_status"] == "Loaded", status


def test_uploads_are_loaded_before_and_after_a_restart_of_the_database(backend, tenant, first):
    with serving(backend) as server:
        customer = server.customer(tenant)
        send(customer, "04")

        # The connection that the first load left open is now dead.
        backend.server.restart()
        send(customer, "05")

    assert tenant.process() == []
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("05", "Graz")]


def test_connections_that_a_server_keeps_hold_up_no_rebuild_and_no_purge(backend, tenant, first):
    with serving(backend) as server:
        send(server.customer(tenant), "04")

        tenant.operate("rebuild")
        backend.purge("--tenant", tenant.id, "--confirm", tenant.id, "--reason", "left")

        assert backend.databases() == []
