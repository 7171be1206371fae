"""Chooses the backends that the tests run on, and gives each test a tenant of its own."""

import os

import pytest

from tests import vehicles
from tests.driver.embedded import Home
from tests.driver.stack import Stack
from tests.driver.tenant import Tenant

BACKENDS = ("embedded", "deployed")

# Whatever the caller's environment holds, no SDK that the tests load finds a real account.
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        choices=[*BACKENDS, "both"],
        default="embedded",
        help="embedded needs $FLEET; deployed also needs $FLEET_TEST_STACK, on the emulator",
    )


def pytest_configure(config):
    for name in BACKENDS:
        config.addinivalue_line("markers", f"{name}: runs only on the {name} backend")


def pytest_report_header(config):
    return f"backend: {config.getoption('--backend')}"


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        names = [name for name in BACKENDS if metafunc.definition.get_closest_marker(name)]
        cases = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in names or BACKENDS]
        metafunc.parametrize("backend", cases, indirect=True)


def pytest_collection_modifyitems(config, items):
    """Deselects the other backend's tests. One that needs no backend goes with the embedded."""
    chosen = config.getoption("--backend")
    if chosen == "both":
        return
    is_wanted = {
        item: bool(item.get_closest_marker("deployed")) == (chosen == "deployed") for item in items
    }
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted[item]])
    items[:] = [item for item in items if is_wanted[item]]


@pytest.fixture(scope="session")
def stack():
    return Stack()


@pytest.fixture
def backend(request, tmp_path):
    if request.param == "embedded":
        return Home(tmp_path / "home")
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
