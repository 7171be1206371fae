"""A home of each released format opens wherever it is copied to, and work goes on in it."""

import tarfile
from pathlib import Path

import pytest

from tests.driver.embedded import Home, query
from tests.driver.tenant import Tenant
from tests.fixtures.home import AMENDED, PURGED, TENANT
from tests.vehicles import DEPOTS, DEPOTS_QUERY, csv, placed

FORMATS = [1, 2]
VERDICTS = dict.fromkeys(
    ["loaded", "corrected", "correction", "retracted", "replaced"], "Loaded"
) | {
    "bad-row": "RowValidationFailed",
    "incomplete": "MissingDataFile",
    "waiting": "WaitingForSchemaApproval",
    "held": "Uploaded",
}
ROWS = [*DEPOTS, ("04", "Graz")]


@pytest.fixture(params=FORMATS)
def home_format(request):
    return request.param


@pytest.fixture
def home(home_format, tmp_path):
    """The home before any command has opened it."""
    archive = Path(__file__).parents[1] / f"fixtures/home-format-{home_format}.tar.xz"
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    return Home(tmp_path / "home")


@pytest.fixture
def stored(home, tmp_path):
    return Tenant(home, tmp_path, tenant_id=TENANT)


@pytest.fixture
def warehouse(home):
    return home.folder / f"warehouse/fleet_{TENANT}.sqlite"


def test_stored_home_is_read_whole(stored):
    found = {name: stored.ask("status", "--upload", name) for name in VERDICTS}

    assert stored.verdicts().keys() == VERDICTS.keys()
    assert {
        name: status["error_code"] or status["customer_status"] for name, status in found.items()
    } == VERDICTS
    assert found["corrected"]["superseded_by"] == "correction"
    assert (found["retracted"]["retracted"], found["held"]["held"]["rows"]) == (True, 1)
    assert [other["error_code"] for other in found["bad-row"]["turned_away"]] == [
        "DuplicateUploadId"
    ]
    versions = [
        stored.ask(
            "schema", "show", "--dataset", one["dataset"], "--version", one["schema_version"]
        )
        for one in stored.ask("schema", "list")
    ]
    assert [version["status"] for version in versions] == ["Approved", "Approved", "Pending"]
    assert stored.ask("dataset", "--dataset", "trailers")["max_drop"] == 0.5
    assert stored.sql(DEPOTS_QUERY) == ROWS
    assert stored.ask("verify")["raw_packages"] == 5


def test_copied_home_publishes_nothing_again(stored):
    """Each copied file looks new, so this is every event of the home's life coming once more."""

    def state():
        # A repeated load finds out whether its rows are still in the table.
        unknown = {"in_warehouse": None, "replaced": False}
        return [status | unknown for status in stored.ask("status")], stored.contents("raw")

    before = state()
    stored.backend.fleet("sweep", "--full")
    assert state() == before
    assert stored.sql(DEPOTS_QUERY) == ROWS


def test_work_goes_on_in_a_stored_home(stored, home_format):
    [manifest] = stored.keys("fleet/landing", "=incomplete/")
    late = manifest.replace("metadata/upload-manifest.json", "source/export.csv")
    stored.backend.put(late, placed(("07", "Steyr")).encode())
    stored.send(placed(("02", "Later")), days_later=1)
    stored.approve(version="1.1.0")
    stored.operate("release", "--upload", "held")
    stored.operate("retract", "--upload", "correction", "--reason", "it was right before")

    rows = [DEPOTS[0], ("02", "Later"), DEPOTS[2], ("04", "Gratz")]
    rows += [("06", "Wels"), ("07", "Steyr"), ("44", "Gratz")]
    assert stored.sql(DEPOTS_QUERY) == rows
    assert stored.sql("SELECT COUNT(*) FROM curated.trailers") == [(1,)]
    stored.fleet("verify")
    stored.operate("rebuild")
    assert stored.sql(DEPOTS_QUERY) == rows
    # Format 1 does not record what a load did.
    assert (stored.ask("status", "--upload", "loaded")["changes"] is None) == (home_format == 1)
    assert b'"superseded"' in stored.read("fleet/quarantine", "=incomplete/reason.json")


def test_amended_strategy_reaches_the_table_of_a_stored_home(stored):
    contract = stored.schema("show")["contract"] | {"load_strategy": "replace"}
    amendment = stored.schema_arguments("amend", contract=contract)

    stored.operate(*amendment, "--breaking", "--reason", "each file is the whole fleet")

    assert stored.sql(DEPOTS_QUERY) == [("04", "Graz")]
    stored.fleet("verify")


def test_table_of_a_stored_home_takes_partitions_history_and_deletes(stored, home_format):
    def amend(*flags, **rule):
        contract = released | rule
        stored.operate(*stored.schema_arguments("amend", contract=contract), *flags)
        stored.fleet("verify")

    released = stored.schema("show")["contract"]
    in_warehouse = stored.ask("status", "--upload", "correction")["in_warehouse"]
    assert in_warehouse is (None if home_format == 1 else True)

    stored.send(placed(("04", "Leeds")), days_later=1)
    assert stored.ask("status", "--upload", "correction")["replaced"]

    amend("--breaking", load_strategy="replace", partition_by=["depot"])
    assert stored.sql(DEPOTS_QUERY) == [DEPOTS[0], DEPOTS[2], ("04", "Graz"), ("04", "Leeds")]
    assert stored.ask("status", "--upload", "correction")["in_warehouse"]

    amend("--breaking", "--reprocess", history=True, delete_when="depot = 'Leeds'")
    assert stored.sql(DEPOTS_QUERY) == [DEPOTS[0], DEPOTS[2]]
    ended = "SELECT asset, depot FROM curated.vehicles__history WHERE _valid_to IS NOT NULL"
    assert stored.sql(ended) == [("04", "Graz")]


def test_amendment_template_contact_key_and_tombstone_hold_in_a_stored_home(stored, tmp_path):
    home, dates = stored.backend, "SELECT serviced FROM curated.vehicles"
    amended, new = (Tenant(home, tmp_path, tenant_id=name) for name in (AMENDED, "east"))
    runs = amended.ask("status", "--upload", "reprocessed")["runs"]
    assert [run["revision"] for run in runs] == [1, 2]
    assert len(amended.ask("tenant", "key", "list")) == 1
    assert amended.ask("dataset", "--dataset", "vehicles")["expected"]["grace"] == "PT2H"
    refused = home.fleet("tenant", "add", "--company", "haulage", "--tenant", PURGED, check=False)
    assert "has been purged" in refused.stderr

    amended.send(placed(("02", "")))
    amended.operate("rebuild")
    new.send(csv("01,Linz,02/03/2026,"))
    home.fleet("template", "apply", "garage", "--accept-assumptions")

    assert (amended.sql(dates), new.sql(dates)) == ([("2026-03-01",)], [("2026-03-02",)])
    assert len(home.mail("data@example.com")) == 1
    home.fleet("verify")


@pytest.mark.parametrize(
    "script", ["PRAGMA user_version = 99", "UPDATE items SET body = json_set(body, '$.format', 99)"]
)
def test_home_of_a_later_format_is_refused(stored, script):
    stored.backend.change_registry(script)
    assert "needs a newer Fleet" in stored.refusal("status")


def test_stored_warehouse_gives_the_answers_that_it_gave(stored):
    by_cost = "SELECT asset, serviced, cost FROM curated.vehicles WHERE cost > 9 ORDER BY cost"
    totals = "SELECT sum(cost), min(cost), max(cost), count(cost) FROM {}"

    assert stored.sql(by_cost) == [("02", "2026-02-03", "88.00"), ("01", "2026-01-20", "310.40")]
    for table in ("curated.vehicles", "staging.fleet__vehicles__v1_0_0"):
        assert stored.sql(totals.format(table)) == [(398.4, "88.00", "310.40", 2)]
    assert stored.sql(totals.format("curated.trailers")) == [(6.0, "1.50", "1.50", 4)]
    assert stored.sql("SELECT asset FROM curated.vehicles WHERE coalesce(cost, 0) > 99") == [
        ("01",)
    ]


@pytest.mark.parametrize("home_format", [1])
def test_first_query_makes_the_warehouse_one_that_any_sqlite_reads(home, warehouse):
    def contents():
        objects = query(warehouse, "SELECT type, name, tbl_name FROM sqlite_master ORDER BY name")
        indexes = query(warehouse, "SELECT sql FROM sqlite_master WHERE type = 'index' ORDER BY 1")
        tables = [name for kind, name, _ in objects if kind == "table"]
        counts = [query(warehouse, f"SELECT count(*) FROM {name}") for name in tables]
        return objects, indexes, counts

    before = contents()
    assert query(warehouse, "PRAGMA user_version") == [(0,)]

    home.fleet("sql", "--tenant", TENANT, "SELECT 1")

    assert query(warehouse, "PRAGMA user_version") == [(2,)]
    assert contents() == before
    assert query(warehouse, "PRAGMA integrity_check") == [("ok",)]
    costs = "SELECT cost FROM vehicles WHERE cost > 9 ORDER BY cost"
    assert query(warehouse, costs) == [(88.0,), (310.4,)]


def test_stored_table_without_a_decimal_in_it_keeps_its_contracts_scale(home, tmp_path):
    amended = Tenant(home, tmp_path, tenant_id=AMENDED)
    costs = "SELECT cost FROM curated.vehicles ORDER BY asset"
    assert amended.sql(costs) == [(None,)]

    amended.send(csv("02,Linz,,7.5"))

    assert amended.sql(costs) == [(None,), ("7.50",)]


@pytest.mark.parametrize("home_format", [1])
def test_migration_that_fails_changes_nothing_and_is_tried_again(home, warehouse):
    """A view takes a name that the migration needs."""
    home.change_warehouse(TENANT, "CREATE VIEW migrated__table AS SELECT 1")
    definitions = "SELECT sql FROM sqlite_master"
    before = query(warehouse, definitions)

    assert home.fleet("sql", "--tenant", TENANT, DEPOTS_QUERY, check=False).returncode == 2
    assert query(warehouse, definitions) == before
    assert query(warehouse, "PRAGMA user_version") == [(0,)]

    home.change_warehouse(TENANT, "DROP VIEW migrated__table")
    assert "(4 rows)" in home.fleet("sql", "--tenant", TENANT, DEPOTS_QUERY).stdout


@pytest.mark.parametrize("command", [("sql", DEPOTS_QUERY), ("verify",), ("rebuild",)])
@pytest.mark.parametrize("home_format", FORMATS[-1:])
def test_warehouse_of_a_later_format_is_refused_and_left_alone(stored, warehouse, command):
    stored.backend.change_warehouse(TENANT, "PRAGMA user_version = 99")
    before = warehouse.read_bytes()

    done = stored.fleet(*command, check=False)

    assert done.returncode != 0
    assert "needs a newer Fleet" in done.stdout + done.stderr
    assert warehouse.read_bytes() == before
