"""A password is taken from the URL or from PGPASSWORD, and is neither stored nor printed."""

import pytest

from tests.console.server import serving
from tests.polling import eventually
from tests.vehicles import CONTRACT, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.postgres

# No encoding changes these letters, so they betray the password in any spelling of it.
TELLTALE = "swordfish"
PASSWORD, WRONG_PASSWORD = f"@/:?#%& 'ø{TELLTALE}", f"not/{TELLTALE}"


@pytest.fixture(params=["URL", "PGPASSWORD"])
def give_password(request, backend, new_role, monkeypatch):
    server, role = backend.server, new_role("loader", createdb=True, password=PASSWORD)

    def give(password):
        if request.param == "URL":
            monkeypatch.setitem(server.passwords, role, password)
            monkeypatch.setenv("FLEET_POSTGRES_URL", server.url(role))
        else:
            monkeypatch.setenv("FLEET_POSTGRES_URL", f"postgresql://{role}@127.0.0.1:{server.port}")
            monkeypatch.setenv("PGPASSWORD", password)

    give(PASSWORD)
    return give


def use_every_command(tenant):
    """Returns what each command printed, with `fleet run` first."""
    commands = [
        ["sql", DEPOTS_QUERY],
        ["sql", "SELECT nonsense"],
        ["export", "--entity", "vehicles", "--out", tenant.scratch / "vehicles.csv"],
        ["verify"],
        ["status", "--json"],
        ["status", "--attention"],
    ]
    runs = [tenant.backend.fleet("run", check=False)]
    runs += [tenant.fleet(*command, check=False) for command in commands]
    for command in (
        ["tenant", "add", "--company", "other", "--tenant", "other", "--warehouse", "postgres"],
        ["tenant", "list", "--json"],
        ["warehouse", "roles", "--readers", "nobody"],
    ):
        runs.append(tenant.backend.fleet(*command, check=False))
    return [done.stdout + done.stderr for done in runs]


def files_that_tell(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if TELLTALE.encode() in path.read_bytes()]


def test_password_is_kept_nowhere_whether_right_or_wrong(give_password, backend, new_tenant):
    tenant = new_tenant()
    tenant.onboard(FILE, CONTRACT)
    tenant.land(tenant.package(placed(("04", "Graz"))))
    with_right = use_every_command(tenant)

    give_password(WRONG_PASSWORD)
    tenant.land(late := tenant.package(placed(("05", "Linz"))))
    with_wrong = use_every_command(tenant)
    with serving(backend):
        log = tenant.scratch / "serve.log"
        eventually(lambda: "password authentication failed" in log.read_text())

    assert "password authentication failed" in with_wrong[0]
    assert [printed for printed in with_right + with_wrong if TELLTALE in printed] == []
    assert files_that_tell(tenant.scratch) == []

    give_password(PASSWORD)
    assert tenant.process() == []
    assert tenant.verdict(late) == "Loaded"
    assert files_that_tell(tenant.scratch) == []
