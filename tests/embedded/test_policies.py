"""What a dataset's history and policies add: warnings, approval by itself, and holds."""

import json

import pytest

from tests.vehicles import CONTRACT, FILE, HEADER, csv, numbered

pytestmark = pytest.mark.embedded

WITH_AXLES = csv("04,Graz,,,3", header=f"{HEADER},Axles")
COUNT = "SELECT COUNT(*) FROM curated.vehicles"


def set_policy(tenant, *flags):
    return tenant.ask("dataset", "--dataset", tenant.dataset, *flags)


def test_policies_are_off_until_set_and_belong_to_one_dataset(tenant, first):
    tenant.ask("dataset", "--dataset", "trailers", "--auto-approve", "on", "--max-drop", "20%")
    policy = set_policy(tenant)
    assert (policy["auto_approve"], policy["max_drop"]) == (False, None)
    assert tenant.verdict(tenant.send(WITH_AXLES, version="1.1.0")) == "WaitingForSchemaApproval"


def test_added_optional_column_is_approved_by_itself(tenant, first):
    set_policy(tenant, "--auto-approve", "on")

    upload = tenant.send(WITH_AXLES, version="1.1.0")

    assert tenant.verdict(upload) == "Loaded"
    assert tenant.sql("SELECT axles FROM curated.vehicles WHERE asset = '04'") == [(3,)]
    [approval] = tenant.schema("show", version="1.1.0")["audit"]
    assert approval["by"] == "auto-approve"


FOR_AN_OPERATOR = {
    "required": (WITH_AXLES, {"schema_file": [{"name": "Axles", "required": True}]}),
    "also renamed": (WITH_AXLES.replace("Depot", "Depots"), {}),
    "also removed": (csv("04,Graz,,3", header="Asset,Depot,Cost,Axles"), {}),
    "also retyped": (csv("04,Graz,,1.125,3", header=f"{HEADER},Axles"), {}),
    "also reordered": (csv("Graz,04,,,3", header="Depot,Asset,Serviced,Cost,Axles"), {}),
    "also redelimited": (WITH_AXLES.replace(",", ";"), {"delimiter": ";"}),
}


@pytest.mark.parametrize(("data", "declaring"), FOR_AN_OPERATOR.values(), ids=FOR_AN_OPERATOR)
def test_any_other_change_waits_for_an_operator(tenant, first, data, declaring):
    set_policy(tenant, "--auto-approve", "on")
    upload = tenant.send(data, version="1.1.0", declaring=declaring)
    assert tenant.verdict(upload) == "WaitingForSchemaApproval"


def test_first_version_is_never_approved_by_itself(tenant):
    set_policy(tenant, "--auto-approve", "on")
    assert tenant.verdict(tenant.send(FILE)) == "WaitingForSchemaApproval"


UNUSUAL = {
    "usual": (numbered(44, start=9), []),
    "few rows": (numbered(5), ["has 5 rows, and the last 3 had from 40 to 42"]),
    "many rows": (numbered(200), ["has 200 rows"]),
    "empty values": (numbered(41, cost=""), ['"Cost" is 100% empty']),
    "same file": (numbered(41), ["identical to that of upload upload-002"]),
}


@pytest.mark.parametrize(("data", "expected"), UNUSUAL.values(), ids=UNUSUAL)
def test_upload_unlike_the_recent_ones_is_loaded_with_a_warning(tenant, data, expected):
    tenant.onboard(numbered(40), CONTRACT)
    tenant.deliver(tenant.package(numbered(41)), tenant.package(numbered(42)))

    upload = tenant.send(data)

    report = tenant.read("raw", tenant.batch_folder(upload), "validation-report.json")
    warnings = json.loads(report)["warnings"]
    assert all(words in warning for words, warning in zip(expected, warnings, strict=True))
    assert (tenant.verdict(upload), tenant.status(upload)["warnings"]) == ("Loaded", warnings)


@pytest.mark.parametrize(
    ("strategy", "max_drop", "rows", "is_held"),
    [
        ("replace", "30%", 6, True),
        ("replace", "0.3", 7, False),
        ("replace", "off", 1, False),
        ("merge", "30%", 1, False),
    ],
)
def test_only_a_replace_that_drops_too_much_is_held(tenant, strategy, max_drop, rows, is_held):
    tenant.onboard(numbered(10), CONTRACT | {"load_strategy": strategy})
    set_policy(tenant, "--max-drop", max_drop)
    status = tenant.status(tenant.send(numbered(rows)))
    assert (bool(status["held"]), status["raw_path"] is None) == (is_held, is_held)


@pytest.fixture
def held(tenant):
    tenant.onboard(numbered(10), CONTRACT | {"load_strategy": "replace"})
    set_policy(tenant, "--max-drop", "30%")
    return tenant.send(numbered(2))


def test_held_upload_is_published_by_its_release_and_by_nothing_else(tenant, held):
    tenant.backend.fleet("sweep", "--full")
    tenant.operate("replay", "--upload", held.id)
    assert tenant.status(held)["held"] == {"rows": 2, "replaced_rows": 10}
    assert tenant.sql(COUNT) == [(10,)]

    tenant.operate("release", "--upload", held.id, "--reason", "eight were sold")

    status = tenant.status(held)
    assert (status["customer_status"], status["held"]) == ("Loaded", None)
    assert status["audit"][-1]["reason"] == "eight were sold"
    assert tenant.sql(COUNT) == [(2,)]
    assert "not held" in tenant.refusal("release", "--upload", held.id)


def test_discarded_upload_is_refused_and_its_sender_told_why(tenant, held):
    tenant.operate("release", "--upload", held.id, "--discard")

    assert tenant.verdict(held) == "SchemaValidationFailed"
    assert "2 rows would have replaced 10" in tenant.reason(held)["message"]
    assert tenant.keys("raw", tenant.batch_folder(held)) == []
    assert tenant.sql(COUNT) == [(10,)]


def test_held_upload_outlives_its_ready_package(tenant, held):
    for key in tenant.keys("fleet/ready"):
        tenant.backend.delete(key)
    tenant.operate("release", "--upload", held.id)
    assert tenant.sql(COUNT) == [(2,)]


def test_late_release_does_not_replace_a_later_upload(tenant, held):
    tenant.send(numbered(9))
    tenant.operate("release", "--upload", held.id)
    assert tenant.sql(COUNT) == [(9,)]
