"""One tenant's trouble stops no other tenant, and no upload stops its own tenant for good."""

import json
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.console.server import serving
from tests.polling import eventually
from tests.vehicles import CONTRACT, FILE, csv, placed

pytestmark = pytest.mark.embedded


@pytest.fixture
def neighbour(new_tenant):
    """A second tenant, whose folders come after the first's."""
    tenant = new_tenant(tenant_id="zenith")
    tenant.onboard(FILE, CONTRACT)
    return tenant


def test_upload_that_keeps_ending_the_process_is_set_aside(backend, tenant, first, neighbour):
    def die_on_a_large_write():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))

    def run():
        return backend.fleet("run", check=False, preexec_fn=die_on_a_large_write)

    fatal = tenant.package(csv(*(f"A{n},{'x' * 5000},," for n in range(2000))))
    tenant.land(fatal)
    assert run().returncode == -signal.SIGXFSZ
    own, other = tenant.package(placed(("04", "Graz"))), neighbour.package(placed(("04", "Linz")))
    tenant.land(own)
    neighbour.land(other)

    assert run().returncode == -signal.SIGXFSZ
    assert (tenant.verdict(own), neighbour.verdict(other)) == ("Loaded", "Loaded")
    assert run().returncode == -signal.SIGXFSZ
    last = run()

    assert (last.returncode, "is set aside" in last.stderr) == (1, True)
    [item] = tenant.ask("status", "--attention")
    assert (item["kind"], item["upload_id"]) == ("failed", fatal.id)
    assert run().returncode == 0
    tenant.operate("replay", "--upload", fatal.id)
    assert tenant.verdict(fatal) == "Loaded"


def test_what_cannot_be_read_in_landing_is_reported_and_passed_over(
    backend, tenant, first, neighbour
):
    # A link to itself is unreadable to every user, root too.
    knot = backend.bucket / tenant.prefix("fleet/landing") / "dataset=a-knot"
    knot.symlink_to(knot)
    own, other = tenant.package(placed(("04", "Graz"))), neighbour.package(placed(("04", "Linz")))
    tenant.land(own)
    neighbour.land(other)

    done = backend.fleet("run", "--json", check=False)

    [error] = json.loads(done.stdout)["errors"]
    assert (done.returncode, "dataset=a-knot" in error) == (1, True)
    assert (tenant.verdict(own), neighbour.verdict(other)) == ("Loaded", "Loaded")
    knot.unlink()


def test_server_loads_one_tenants_file_while_anothers_load_goes_on(
    backend, tenant, first, neighbour
):
    slow, quick = tenant.package(placed(("04", "Graz"))), neighbour.package(placed(("04", "Linz")))
    warehouse = sqlite3.connect(backend.folder / f"warehouse/fleet_{tenant.id}.sqlite")

    with serving(backend):
        # The first tenant's load lasts for as long as this transaction does.
        with closing(warehouse):
            warehouse.execute("BEGIN IMMEDIATE")
            tenant.land(slow)
            eventually(lambda: tenant.keys("load", ".parquet"), lambda keys: len(keys) == 2)
            neighbour.land(quick)
            eventually(lambda: neighbour.verdicts().get(quick.id) == "Loaded")
            status = tenant.status(slow)
            assert (status["customer_status"], status["fault"]) == ("AcceptedForEtl", None)
        eventually(lambda: tenant.verdict(slow) == "Loaded")
    backend.fleet("run")
