"""However `fleet run` is interrupted, one more run leaves everything done once."""

import random
import resource
import signal
import subprocess
import time

import pytest

from tests.driver import binary
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.embedded

SEEDS, KILLS_PER_SEED = 10, 10


class Workload:
    """Lands uploads of each kind, and knows what must come of them."""

    def __init__(self, tenant):
        self.tenant = tenant
        # Appending, because a merge would hide a batch that was loaded twice.
        first = tenant.onboard(FILE, CONTRACT | {"load_strategy": "append"})
        self.rows, self.verdicts = list(DEPOTS), {first.id: "Loaded"}
        self.command = [binary.path(), "--home", tenant.backend.folder, "run"]

    def land(self, size=2):
        rows = [(f"{len(self.verdicts)}-{n}", "Graz") for n in range(size)]
        wrong = self.tenant.package(placed(("wrong", "Linz")))
        correction = self.tenant.package(placed(*rows), corrects=wrong)
        bad = self.tenant.package(placed(("no depot", "")))
        self.tenant.land(wrong, correction, bad)
        self.rows += rows
        self.verdicts |= {
            wrong.id: "Loaded",
            correction.id: "Loaded",
            bad.id: "RowValidationFailed",
        }

    def start(self, **options):
        return subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
        )

    def finish(self):
        assert self.tenant.process() == []
        self.tenant.fleet("verify")
        assert self.tenant.verdicts() == self.verdicts
        assert self.tenant.sql(DEPOTS_QUERY) == sorted(self.rows)


@pytest.fixture
def workload(tenant):
    return Workload(tenant)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_run_killed_at_random_moments(workload, seed):
    chance, kills, span = random.Random(seed), 0, 0.2
    while kills < KILLS_PER_SEED:
        workload.land()
        # Half the time, the run that recovers is killed too.
        for _ in range(chance.choice([1, 2])):
            with workload.start() as run:
                time.sleep(chance.uniform(0, span))
                run.kill()
            assert run.returncode in (0, -signal.SIGKILL)
            kills += bool(run.returncode)
            # The span settles a little above the length of a run, on a machine of any speed.
            span *= 1.25 if run.returncode else 0.7
        workload.finish()


@pytest.mark.parametrize("seed", range(3))
def test_rebuild_killed_at_random_moments(workload, seed):
    chance, kills, span = random.Random(seed), 0, 0.2
    tenant = workload.tenant
    workload.land()
    workload.finish()
    exports = tenant.keys("curated")
    rebuild = [*workload.command[:-1], "rebuild", "--tenant", tenant.id]
    while kills < KILLS_PER_SEED:
        with subprocess.Popen(rebuild, stdout=subprocess.DEVNULL) as run:
            time.sleep(chance.uniform(0, span))
            run.kill()
        kills += bool(run.returncode)
        span *= 1.25 if run.returncode else 0.7
        if chance.random() < 0.5:
            tenant.operate("rebuild")
        workload.finish()
        assert tenant.keys("curated") == exports


def test_two_runs_at_once(workload):
    for _ in range(3):
        for _ in range(4):
            workload.land()
        with workload.start() as one, workload.start() as other:
            errors = [one.communicate()[1], other.communicate()[1]]
        assert (one.returncode, other.returncode) == (0, 0), errors
        workload.finish()


@pytest.mark.parametrize("kib", [0, 4, 40, 150, 400])
def test_run_that_cannot_write(workload, kib):
    """A cap on file size stands in for a full disk, which would need the right to mount one."""

    def cap_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (kib * 1024, kib * 1024))

    workload.land(size=10_000)
    with workload.start(preexec_fn=cap_file_size) as run:
        error = run.communicate()[1]

    assert run.returncode > 0
    assert "panicked" not in error
    workload.finish()
