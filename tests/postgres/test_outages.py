"""A lost connection or a lost server neither loses a row nor doubles one."""

import pytest

from tests.driver.embedded import Home
from tests.driver.tenant import Tenant
from tests.postgres.loads import GATES, Uploads, assert_succeed, gate, outcome, waiting_loads
from tests.postgres.servers import restarted, stopped

pytestmark = pytest.mark.postgres

# A transaction that asks for it is committed, and then waits for a standby that never comes.
ABSENT_STANDBY = {"synchronous_standby_names": "absent", "synchronous_commit": "local"}
AWAIT_STANDBY_ONCE = """
CREATE SEQUENCE public.attempts;
CREATE FUNCTION public.await_standby() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF nextval('public.attempts') = 1 THEN SET LOCAL synchronous_commit = on; END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER await_standby AFTER INSERT ON vehicles EXECUTE FUNCTION public.await_standby()
"""


@pytest.fixture
def uploads(tenant):
    return Uploads(tenant).onboard()


def terminate(server, pid):
    with server.connect() as superuser:
        # With a time limit, the function returns only once the connection has ended.
        ended = superuser.execute("SELECT pg_terminate_backend(%s, 180000)", [pid])
        assert ended.fetchone() == (True,)


@pytest.mark.parametrize("place", GATES)
def test_load_whose_connection_is_ended_is_tried_again(postgres, tenant, uploads, start, place):
    uploads.land(2)

    with gate(tenant, place):
        run = start("run")
        for _ in range(2):
            terminate(postgres, *waiting_loads(postgres))

    assert_succeed(run)
    uploads.assert_loaded_once()


def test_load_whose_commit_goes_unanswered_is_not_repeated(backend, tenant, uploads, start):
    server = backend.server
    backend.change_warehouse(tenant.id, AWAIT_STANDBY_ONCE)
    uploads.land()

    with restarted(server, settings=ABSENT_STANDBY):
        run = start("run")
        terminate(server, *waiting_loads(server, "SyncRep"))
        assert_succeed(run)

    uploads.assert_loaded_once()
    assert tenant.sql("SELECT last_value FROM public.attempts") == [(1,)]
    assert tenant.ask("status", "--upload", uploads.ids[-1])["changes"]["added"] == 20


@pytest.mark.parametrize("place", ["staging", "commit"])
def test_server_crashes_in_mid_load(postgres, tenant, uploads, start, place):
    uploads.land(2)

    with gate(tenant, place):
        run = start("run")
        waiting_loads(postgres)
        postgres.restart("immediate")

    # On a busy machine, the server may take longer to recover than a run waits for it.
    code, printed = outcome(run)
    assert code == 0 or "cannot be reached" in printed, printed
    assert tenant.process() == []
    uploads.assert_loaded_once()


def test_run_killed_in_mid_load_leaves_nothing_behind(postgres, tenant, uploads, start):
    uploads.land(2)

    with gate(tenant):
        run = start("run")
        waiting_loads(postgres)
        run.kill()
        run.wait()

    assert tenant.process() == []
    uploads.assert_loaded_once()


def test_work_stays_queued_while_the_server_is_down(backend, tenant, uploads):
    on_sqlite = Uploads(Tenant(Home(backend.folder), tenant.scratch)).onboard()
    uploads.land()
    on_sqlite.land()

    with stopped(backend.server):
        done = backend.fleet("run", check=False)

        assert done.returncode == 1
        assert "PostgreSQL cannot be reached" in done.stdout + done.stderr
        assert tenant.verdicts()[uploads.ids[-1]] == "AcceptedForEtl"
        assert "PostgreSQL cannot be reached" in tenant.refusal("sql", "SELECT 1")
        on_sqlite.assert_loaded_once()

    assert tenant.process() == []
    uploads.assert_loaded_once()
