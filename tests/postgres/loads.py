"""Uploads whose every row is accounted for, and ways to catch their loads in the act."""

from contextlib import contextmanager

from tests.polling import PATIENCE_SECONDS, eventually
from tests.vehicles import CONTRACT, DEPOTS_QUERY, placed

# A merge would hide a batch that was loaded twice.
APPENDED = CONTRACT | {"load_strategy": "append"}
WAITING = """
SELECT pid FROM pg_stat_activity WHERE application_name = 'fleet' AND wait_event = %s
"""
# The function has no lock_timeout, so the load does not give way as it would to an analyst.
GATE = """
CREATE FUNCTION public.gate() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
    AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END $$;
{trigger} EXECUTE FUNCTION public.gate();
SELECT pg_advisory_lock(1)
"""
GATES = {
    "staging": "CREATE TRIGGER gate AFTER INSERT ON staging.fleet__vehicles__v1_0_0",
    "curated": "CREATE TRIGGER gate AFTER INSERT ON curated.vehicles",
    "commit": "CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON curated.vehicles"
    " INITIALLY DEFERRED FOR EACH ROW",
}


class Uploads:
    """Lands files of new assets, and knows what must come of them."""

    def __init__(self, tenant):
        self.tenant, self.rows, self.ids = tenant, [], []

    def onboard(self, contract=APPENDED):
        self.land()
        assert self.tenant.process() == []
        self.tenant.approve(contract)
        return self

    def land(self, count=1, size=20):
        for _ in range(count):
            rows = [(f"{len(self.ids)}-{number}", "Graz") for number in range(size)]
            package = self.tenant.package(placed(*rows))
            self.tenant.land(package)
            self.rows += rows
            self.ids.append(package.id)

    def are_loaded(self):
        return self.tenant.verdicts() == dict.fromkeys(self.ids, "Loaded")

    def assert_loaded_once(self):
        assert self.tenant.verdicts() == dict.fromkeys(self.ids, "Loaded")
        assert sorted(self.tenant.sql(DEPOTS_QUERY)) == sorted(self.rows)
        assert self.tenant.ask("status", "--attention") == []


@contextmanager
def gate(tenant, place="curated"):
    """Holds up each load that has come so far, until the block ends or the server does."""
    with tenant.backend.warehouse_of(tenant.id) as holder:
        holder.execute(GATE.format(trigger=GATES[place]))
        yield


def waiting_loads(server, event="advisory", count=1):
    """Waits until so many of Fleet's connections wait for the event, and returns their pids."""
    with server.connect() as superuser:
        return eventually(
            lambda: [pid for (pid,) in superuser.execute(WAITING, [event])],
            lambda pids: len(pids) >= count,
            every=0.05,
        )


def outcome(process):
    """Waits for a command, and returns its exit code and all that it printed."""
    printed, _ = process.communicate(timeout=PATIENCE_SECONDS)
    assert "panicked at" not in printed, printed
    return process.returncode, printed


def assert_succeed(*processes):
    for process in processes:
        code, printed = outcome(process)
        assert code == 0, printed
