"""Loads race each other while an analyst's query is open, and each row is loaded once."""

import shutil
from contextlib import contextmanager

import pytest

from tests.console.server import serving
from tests.driver.model import Model
from tests.driver.postgres import PostgresHome
from tests.polling import eventually
from tests.postgres.loads import APPENDED, Uploads, assert_succeed, outcome, waiting_loads
from tests.scenarios import parcels
from tests.vehicles import CONTRACT, HEADER, csv

pytestmark = pytest.mark.postgres

COUNT = "SELECT count(*) FROM curated.vehicles"


@contextmanager
def open_query(tenant, table="curated.vehicles"):
    """An analyst has begun to read the table. At the end, the query gives the rows of its start."""
    with tenant.backend.warehouse_of(tenant.id) as analyst, analyst.transaction():
        [count] = analyst.execute(f"SELECT count(*) FROM {table}").fetchone()
        with analyst.cursor("long_query") as cursor:
            cursor.execute(f"SELECT * FROM {table}").fetchone()
            yield
            assert 1 + len(cursor.fetchall()) == count


def copy_of(home):
    """A second home, which shares no lock with the first, and has the same batches to load."""
    home.fleet("run", "--no-warehouse")
    folder = shutil.copytree(home.folder, home.folder.with_name("copy"))
    return PostgresHome(folder, home.server)


def test_runs_and_a_server_share_a_home_while_a_query_is_open(backend, tenant, start):
    uploads = Uploads(tenant).onboard()

    with open_query(tenant), serving(backend):
        for _ in range(2):
            uploads.land(4)
            assert_succeed(*[start("run") for _ in range(3)])
        eventually(uploads.are_loaded)

    assert tenant.process() == []
    uploads.assert_loaded_once()


@pytest.mark.parametrize(
    "contract", [APPENDED, CONTRACT | {"history": True}], ids=["append", "merge"]
)
def test_two_homes_load_the_same_batches_while_a_query_is_open(backend, tenant, start, contract):
    uploads = Uploads(tenant).onboard(contract)
    uploads.land(6)
    copy = copy_of(backend)

    with open_query(tenant):
        # Both have planned the same load before either may carry it out.
        with backend.warehouse_of(tenant.id) as starter, starter.transaction():
            starter.execute("LOCK TABLE staging.batches__vehicles IN EXCLUSIVE MODE")
            runs = [start("run", home=home) for home in (backend, copy)]
            waiting_loads(backend.server, "relation", count=2)
        assert_succeed(*runs)

    uploads.assert_loaded_once()
    copy.fleet("verify")


def test_two_homes_make_the_same_database_and_tables(backend, tenant, start):
    uploads = Uploads(tenant)
    uploads.land(2)
    assert tenant.process() == []
    # With no server to load them into, the approved batches stay queued.
    approval = tenant.schema_arguments("approve", contract=APPENDED)
    tenant.fleet(*approval, check=False, env={})
    copy = copy_of(backend)
    assert backend.databases() == []

    assert_succeed(*[start("run", home=home) for home in (backend, copy)])

    uploads.assert_loaded_once()
    copy.fleet("verify")


def test_queries_of_the_views_hold_up_no_load_correction_or_retraction(backend, tenant):
    model = Model(backend, tenant.scratch, parcels.MODEL | {"history": True})
    first = model.onboard(tenant, parcels.FILE, parcels.CONTRACT)

    with open_query(tenant, model.view), open_query(tenant, f"{model.view}__history"):
        mistake = tenant.send(parcels.csv("P1,Oslo,1.00"))
        tenant.send(parcels.csv("P1,Bergen,13.00"), corrects=first)
        tenant.retract(mistake)

        assert model.within(tenant, parcels.QUERY) == [("P1", "Bergen", "13.00")]


def test_rebuild_gives_way_to_a_query_and_can_be_repeated(backend, tenant, start):
    uploads = Uploads(tenant).onboard()

    with open_query(tenant):
        rebuild = start("rebuild", "--tenant", tenant.id)
        waiting_loads(backend.server, "relation")
        assert tenant.sql(COUNT) == [(len(uploads.rows),)]

    code, printed = outcome(rebuild)
    assert code == 0 or "busy" in printed, printed
    assert tenant.process() == []
    uploads.assert_loaded_once()
    tenant.operate("rebuild")
    uploads.assert_loaded_once()


def test_load_that_adds_a_column_waits_for_the_query_and_lets_others_by(backend, tenant, start):
    uploads = Uploads(tenant).onboard()
    driver = {"source_name": "Driver", "target_name": "driver", "type": "string"}
    wider = APPENDED | {"columns": [*APPENDED["columns"], driver]}
    widening = tenant.send(csv("new,Linz,,,Ada", header=f"{HEADER},Driver"), version="1.1.0")

    with open_query(tenant):
        approval = tenant.schema_arguments("approve", version="1.1.0", contract=wider)
        approving = start(*approval, "--tenant", tenant.id)
        waiting_loads(backend.server, "relation")

        # This query is behind the load in the queue for the table, so the load must give way.
        assert tenant.sql(COUNT) == [(len(uploads.rows),)]
        uploads.land(2)
        run = start("run")
        status = tenant.status(widening)
        assert (status["customer_status"], status["fault"]) == ("AcceptedForEtl", None)

    assert_succeed(approving, run)
    uploads.ids.append(widening.id)
    uploads.rows.append(("new", "Linz"))
    uploads.assert_loaded_once()
    assert tenant.sql("SELECT asset FROM curated.vehicles WHERE driver = 'Ada'") == [("new",)]
