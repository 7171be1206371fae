"""Two sessions at once meet snapshots and locks as they would in Redshift."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.redshift.errors import SqlError
from tests.redshift.session import Database, Session


@pytest.fixture
def sessions(storage):
    database = Database()
    first, second = (Session(database, storage, in_block=True) for _ in range(2))
    for sql in ("CREATE SCHEMA s", "CREATE TABLE s.a AS SELECT 1 AS n", "CREATE TABLE s.b (n INT)"):
        first.run(sql)
    first.commit()
    return first, second


def test_writing_a_row_changed_since_the_snapshot_is_error_1023(sessions):
    first, second = sessions
    second.run("SELECT 1")
    first.run("UPDATE s.a SET n = 2")
    first.commit()
    with pytest.raises(SqlError, match="1023"):
        second.run("UPDATE s.a SET n = 3")


def test_locking_in_opposite_orders_is_a_deadlock(sessions):
    def lock(session, table):
        try:
            session.run(f"LOCK {table}")
        finally:
            session.close()

    first, second = sessions
    first.run("LOCK s.a")
    second.run("LOCK s.b")
    with ThreadPoolExecutor() as pool:
        attempts = [pool.submit(lock, first, "s.b"), pool.submit(lock, second, "s.a")]
    assert {str(attempt.exception()) for attempt in attempts} == {"None", "deadlock detected"}
