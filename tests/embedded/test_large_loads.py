"""A large load into SQLite takes short cuts, and leaves the file as a small load does."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.driver import binary
from tests.driver.embedded import query
from tests.polling import eventually
from tests.vehicles import CONTRACT, numbered

pytestmark = pytest.mark.embedded

SMALL, LARGE = 20, 50_000
# The large file has half of the small one's keys.
OVERLAP = SMALL // 2
COSTS = "SELECT cost, count(*) FROM curated.vehicles GROUP BY 1 ORDER BY 1"
COSTS_AFTER = [("1.50", SMALL - OVERLAP), ("2.75", LARGE)]
DEFINITIONS = "SELECT name, sql FROM sqlite_schema ORDER BY name"
NEVER_ENDING_INSERT = f"""
CREATE TRIGGER never_ends AFTER INSERT ON vehicles WHEN NEW.asset = 'A{LARGE}' BEGIN
    SELECT count(*) FROM (WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT 1 FROM n);
END
"""


def database_of(tenant):
    return tenant.backend.folder / f"warehouse/fleet_{tenant.id}.sqlite"


def large_package(tenant):
    return tenant.package(numbered(LARGE, start=SMALL - OVERLAP, cost="2.75"))


@pytest.mark.parametrize("rule", [{}, {"history": True}], ids=["merge", "history"])
def test_large_load_keeps_the_indexes_and_the_log(tenant, rule):
    tenant.onboard(numbered(SMALL), CONTRACT | rule)
    database = database_of(tenant)
    definitions = query(database, DEFINITIONS)

    tenant.deliver(large_package(tenant))

    assert query(database, "PRAGMA journal_mode") == [("wal",)]
    assert query(database, "PRAGMA page_size") == [(16384,)]
    assert query(database, DEFINITIONS) == definitions
    assert query(database, "PRAGMA integrity_check") == [("ok",)]
    assert tenant.sql(COSTS) == COSTS_AFTER


def test_large_load_passes_an_open_query_and_changes_none_of_its_rows(tenant):
    tenant.onboard(numbered(SMALL), CONTRACT)
    count = "SELECT count(*) FROM vehicles"

    with closing(sqlite3.connect(database_of(tenant))) as analyst:
        analyst.execute("BEGIN")
        assert analyst.execute(count).fetchone() == (SMALL,)

        tenant.deliver(large_package(tenant))

        assert analyst.execute(count).fetchone() == (SMALL,)
        assert tenant.sql(COSTS) == COSTS_AFTER


def test_large_load_that_is_killed_after_writing_to_the_file_is_undone(tenant):
    tenant.onboard(numbered(SMALL), CONTRACT)
    database = database_of(tenant)
    definitions = query(database, DEFINITIONS)
    tenant.backend.change_warehouse(tenant.id, NEVER_ENDING_INSERT)
    package = large_package(tenant)
    tenant.land(package)

    command = [binary.path(), "--home", tenant.backend.folder, "run"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        try:
            # The file was much smaller, so it now has some of the new rows.
            eventually(lambda: database.stat().st_size > 2 << 20, every=0.05)
        finally:
            run.kill()

    assert database.with_suffix(".sqlite-journal").exists()
    assert tenant.sql(COSTS) == [("1.50", SMALL)]
    tenant.backend.change_warehouse(tenant.id, "DROP TRIGGER never_ends")
    assert query(database, DEFINITIONS) == definitions

    assert tenant.process(package) == []
    assert tenant.sql(COSTS) == COSTS_AFTER
    assert query(database, "PRAGMA journal_mode") == [("wal",)]
