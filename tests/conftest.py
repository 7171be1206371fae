"""Chooses the backends that the tests run on, and gives each test a tenant of its own."""

import os

import pytest

from scripts.scratch_postgres import scratch_postgres
from tests import vehicles
from tests.driver.embedded import Home
from tests.driver.postgres import PostgresHome
from tests.driver.stack import Stack
from tests.driver.tenant import Tenant

BACKENDS = ("embedded", "postgres", "deployed")

# Whatever the caller's environment holds, no SDK that the tests load finds a real account.
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
# Nor does any test find a real PostgreSQL server.
for variable in list(os.environ):
    if variable == "FLEET_POSTGRES_URL" or variable.startswith("PG"):
        del os.environ[variable]

# No test cuts the power, so none needs to wait for the disk. Those of backups do all the same.
os.environ["FLEET_SYNC"] = "off"


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        choices=[*BACKENDS, "all"],
        default="embedded",
        help="each needs $FLEET; postgres starts its own server; deployed needs $FLEET_TEST_STACK",
    )


def pytest_configure(config):
    for name in BACKENDS:
        config.addinivalue_line("markers", f"{name}: runs on {name}, and on no unmarked backend")


def pytest_report_header(config):
    return f"backend: {config.getoption('--backend')}"


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        names = [name for name in BACKENDS if metafunc.definition.get_closest_marker(name)]
        metafunc.parametrize("backend", names or BACKENDS, indirect=True)


def backend_of(item):
    if "backend" in item.fixturenames:
        return item.callspec.params["backend"]
    return next((name for name in BACKENDS if item.get_closest_marker(name)), "embedded")


def pytest_collection_modifyitems(config, items):
    """Deselects the other backends' tests. One that needs no backend goes with the embedded."""
    chosen = config.getoption("--backend")
    if chosen == "all":
        return
    is_wanted = {item: backend_of(item) == chosen for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted[item]])
    items[:] = [item for item in items if is_wanted[item]]


@pytest.fixture(scope="session")
def stack():
    return Stack()


@pytest.fixture(scope="session")
def postgres():
    """Each of pytest's workers has a server to itself, so a test may stop or restart it."""
    with scratch_postgres(fsync=False) as server:
        yield server


@pytest.fixture
def postgres_home(postgres, tmp_path):
    home = PostgresHome(tmp_path / "home", postgres)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLEET_POSTGRES_URL", postgres.url())
        yield home
    home.clear_server()


@pytest.fixture
def backend(request, tmp_path):
    if request.param == "embedded":
        return Home(tmp_path / "home")
    if request.param == "postgres":
        return request.getfixturevalue("postgres_home")
    return request.getfixturevalue("stack")


@pytest.fixture
def new_tenant(backend, tmp_path):
    """Registers tenants. When the test ends, `fleet verify` must find each of them sound."""
    tenants = []

    def register(**ids):
        tenants.append(Tenant(backend, tmp_path, **ids))
        return tenants[-1]

    yield register
    for tenant in tenants:
        if not tenant.is_damaged:
            tenant.fleet("verify")


@pytest.fixture
def tenant(new_tenant):
    return new_tenant()


@pytest.fixture
def first(tenant):
    """The upload that the vehicles contract was approved for, loaded."""
    return tenant.onboard(vehicles.FILE, vehicles.CONTRACT)
