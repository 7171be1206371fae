"""A home of each released format opens wherever it is copied to, and work goes on in it."""

import tarfile
from pathlib import Path

import pytest

from tests.driver.embedded import Home
from tests.driver.tenant import Tenant
from tests.fixtures.home import AMENDED, PURGED, TENANT
from tests.vehicles import DEPOTS, DEPOTS_QUERY, csv, placed

FORMATS = [1]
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
def stored(request, tmp_path):
    archive = Path(__file__).parents[1] / f"fixtures/home-format-{request.param}.tar.xz"
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    return Tenant(Home(tmp_path / "home"), tmp_path, tenant_id=TENANT)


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


def test_work_goes_on_in_a_stored_home(stored):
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
    assert stored.ask("status", "--upload", "loaded")["changes"] is None
    assert b'"superseded"' in stored.read("fleet/quarantine", "=incomplete/reason.json")


def test_amended_strategy_reaches_the_table_of_a_stored_home(stored):
    contract = stored.schema("show")["contract"] | {"load_strategy": "replace"}
    amendment = stored.schema_arguments("amend", contract=contract)

    stored.operate(*amendment, "--breaking", "--reason", "each file is the whole fleet")

    assert stored.sql(DEPOTS_QUERY) == [("04", "Graz")]
    stored.fleet("verify")


def test_table_of_a_stored_home_takes_partitions_history_and_deletes(stored):
    def amend(*flags, **rule):
        contract = released | rule
        stored.operate(*stored.schema_arguments("amend", contract=contract), *flags)
        stored.fleet("verify")

    released = stored.schema("show")["contract"]
    assert stored.ask("status", "--upload", "correction")["in_warehouse"] is None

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
    home, query = stored.backend, "SELECT serviced FROM curated.vehicles"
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

    assert (amended.sql(query), new.sql(query)) == ([("2026-03-01",)], [("2026-03-02",)])
    assert len(home.mail("data@example.com")) == 1
    home.fleet("verify")


@pytest.mark.parametrize(
    "script", ["PRAGMA user_version = 99", "UPDATE items SET body = json_set(body, '$.format', 99)"]
)
def test_home_of_a_later_format_is_refused(stored, script):
    stored.backend.change_registry(script)
    assert "needs a newer Fleet" in stored.refusal("status")
