"""The operators' policy, and the stages' roles, are enough for what the scenarios leave out."""

import json

import pytest

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, HEADER, csv, placed

pytestmark = pytest.mark.deployed


def test_draft_is_shown_tried_edited_and_exported(tenant):
    upload = tenant.send(FILE)

    [pending] = tenant.ask("schema", "list", "--pending")
    assert pending["proposed_from"] == upload.id
    assert "Serviced" in tenant.fleet(*tenant.schema_arguments("show")).stdout
    assert "NewDataset" in tenant.fleet(*tenant.schema_arguments("diff")).stdout
    assert "3 of 3 rows pass" in tenant.fleet(*tenant.schema_arguments("try")).stdout
    tenant.operate(*tenant.schema_arguments("edit", contract=CONTRACT))
    tenant.approve()

    exported = json.loads(tenant.fleet(*tenant.schema_arguments("export")).stdout)
    assert exported["primary_key"] == CONTRACT["primary_key"]
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_each_decision_records_who_when_and_why(tenant):
    upload = tenant.send(FILE)
    tenant.send(FILE, version="2.0.0")
    tenant.approve(CONTRACT, "--reason", "approve it")
    tenant.operate(*tenant.schema_arguments("reject", version="2.0.0"), "--reason", "reject it")
    for verb in ("replay", "retract"):
        tenant.operate(verb, "--upload", upload.id, "--reason", f"{verb} it")

    audit = [entry for version in tenant.ask("schema", "list") for entry in version["audit"]]
    audit += tenant.status(upload)["audit"]

    assert [entry["action"] for entry in audit] == ["approve", "reject", "replay", "retract"]
    for entry in audit:
        assert ":assumed-role/tests-" in entry["by"]
        assert entry["at_utc"]
        assert entry["reason"] == f"{entry['action']} it"


def test_routine_version_is_approved_by_the_stage_and_releases_what_waited(tenant, first):
    wider = {"header": f"{HEADER},Axles"}
    tenant.send(csv("04,Graz,,,2", "05,Linz,,,", **wider), version="1.1.0")
    tenant.operate("dataset", "--dataset", tenant.dataset, "--auto-approve", "on")

    tenant.send(csv("06,Wels,,,3", **wider), version="1.1.0")

    assert list(tenant.verdicts().values()) == ["Loaded"] * 3


def test_held_upload_is_released_from_its_ready_package(tenant):
    tenant.onboard(FILE, CONTRACT | {"load_strategy": "replace"})
    tenant.operate("dataset", "--dataset", tenant.dataset, "--max-drop", "20%")
    short = tenant.send(placed(("04", "Graz")))
    assert tenant.status(short)["held"]
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS

    tenant.operate("release", "--upload", short.id)

    assert tenant.sql(DEPOTS_QUERY) == [("04", "Graz")]


def test_suspended_tenants_upload_is_turned_away_until_it_is_replayed(stack, tenant, first):
    tenant.operate("tenant", "suspend")
    upload = tenant.send(placed(("04", "Graz")))
    assert tenant.verdict(upload) == "UnknownTenantId"
    listed = json.loads(stack.fleet("tenant", "list", "--json").stdout)
    assert [entry["suspended"] for entry in listed if entry["tenant_id"] == tenant.id] == [True]

    tenant.operate("tenant", "resume")
    tenant.operate("replay", "--upload", upload.id)

    assert tenant.verdict(upload) == "Loaded"
