"""A backup of a home leaves out the tables on the server, which raw is enough to make again."""

import shutil

import pytest

from tests.vehicles import DEPOTS, DEPOTS_QUERY, placed

pytestmark = pytest.mark.postgres


def test_rebuild_takes_the_server_back_to_the_restored_home(backend, tenant, first, tmp_path):
    assert tenant.id in backend.fleet("backup", tmp_path / "backup").stdout
    tenant.send(placed(("01", "Later")))
    shutil.rmtree(backend.folder)

    assert f"rebuild --tenant {tenant.id}" in backend.fleet("restore", tmp_path / "backup").stdout
    tenant.operate("rebuild")

    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
