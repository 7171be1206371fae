"""A large load builds indexes anew where it can, and leaves the tables as a small load does."""

import pytest

from tests.postgres.loads import Uploads, assert_succeed, gate, waiting_loads
from tests.vehicles import CONTRACT, numbered

pytestmark = pytest.mark.postgres

LARGE = 50_000
INDEXES = """
SELECT indexdef, CAST(CAST(format('%I.%I', schemaname, indexname) AS regclass) AS oid)
FROM pg_indexes WHERE schemaname = 'curated'
"""


def indexes(tenant):
    """The id of each index, by its definition. An index that is built anew gets another."""
    return dict(tenant.sql(INDEXES))


@pytest.fixture
def uploads(tenant):
    return Uploads(tenant).onboard(CONTRACT)


def test_large_load_builds_the_same_indexes_anew_but_for_a_unique_one(tenant, uploads):
    tenant.backend.change_warehouse(tenant.id, "CREATE UNIQUE INDEX own ON vehicles (asset)")
    before = indexes(tenant)

    uploads.land(size=LARGE)
    assert tenant.process() == []

    after = indexes(tenant)
    assert after.keys() == before.keys()
    kept = [definition for definition in before if after[definition] == before[definition]]
    assert len(before) == 3
    assert kept == ["CREATE UNIQUE INDEX own ON curated.vehicles USING btree (asset)"]
    uploads.assert_loaded_once()


def test_large_load_that_replaces_as_many_rows_keeps_the_indexes(tenant):
    tenant.onboard(numbered(LARGE), CONTRACT)
    before = indexes(tenant)

    tenant.send(numbered(LARGE, cost="2.75"))

    assert indexes(tenant) == before
    assert tenant.sql("SELECT cost, count(*) FROM curated.vehicles GROUP BY 1") == [("2.75", LARGE)]


def test_large_load_passes_an_open_query(tenant, uploads):
    before = indexes(tenant)
    uploads.land(size=LARGE)

    with tenant.backend.warehouse_of(tenant.id) as analyst, analyst.transaction():
        analyst.execute("SELECT count(*) FROM curated.vehicles")
        assert tenant.process() == []

    assert indexes(tenant) == before
    uploads.assert_loaded_once()


def test_large_load_that_is_killed_without_its_indexes_is_undone(postgres, tenant, uploads, start):
    before = indexes(tenant)
    uploads.land(size=LARGE)

    with gate(tenant):
        run = start("run")
        waiting_loads(postgres)
        run.kill()

    assert tenant.sql("SELECT count(*) FROM curated.vehicles") == [(len(uploads.rows) - LARGE,)]
    assert indexes(tenant) == before
    assert_succeed(start("run"))
    uploads.assert_loaded_once()
