"""The registry goes back to an earlier time, while the bucket and the warehouse do not."""

import json
import os
import shutil
import time

import pytest

from tests.driver.model import Model
from tests.scenarios import parcels
from tests.vehicles import APPENDING, ASSET, COST, DEPOT, DEPOTS_QUERY, SERVICED, csv, placed

SHOUTING = APPENDING | {"columns": [ASSET, DEPOT | {"case": "upper"}, SERVICED, COST]}
LENIENT = APPENDING | {"columns": [ASSET, DEPOT | {"required": False}, SERVICED, COST]}
FACTS = ("customer_status", "error_code", "schema_version", "revision", "row_count", "file_name")
MARKS = ("retracted", "superseded_by", "corrects", "held", "in_warehouse")


def state_of(tenant):
    uploads = {
        status["upload_id"]: [status.get(name) for name in FACTS + MARKS]
        for status in tenant.ask("status")
    }
    versions = [
        [version[name] for name in ("schema_version", "status", "revision", "contract_sha256")]
        for version in tenant.ask("schema", "list")
    ]
    return uploads, versions, tenant.sql(DEPOTS_QUERY), tenant.contents("raw")


def recover(tenant):
    recovered = tenant.ask("recover", "--reason", "restored")
    assert tenant.backend.finish(tenant.id) == []
    return {name: len(found) for name, found in recovered.items() if found}


def test_uploads_made_after_the_restore_point_are_found_again_and_load_once(backend, tenant):
    first = tenant.onboard(placed(("01", "Graz")), APPENDING)
    waiting = tenant.send(placed(("02", "Linz")), version="1.1.0")
    with backend.forgetting(tenant.id):
        tenant.approve(APPENDING, version="1.1.0")
        wrong = tenant.send(placed(("03", "Wrong")))
        tenant.send(placed(("03", "Wels")), corrects=wrong)
        tenant.retract(first)
        tenant.send(placed(("04", "")))
        tenant.drop(placed(("05", "Steyr")))
        tenant.drop(placed(("06", "Enns")))
        tenant.drop(placed(("06", "Enns")), "copy.csv")
        tenant.operate(
            *tenant.schema_arguments("amend", version="1.1.0", contract=SHOUTING), "--reprocess"
        )
        before = state_of(tenant)
    assert tenant.verdicts() == {first.id: "Loaded", waiting.id: "WaitingForSchemaApproval"}

    recovered = recover(tenant)

    assert state_of(tenant) == before
    assert (recovered["versions"], recovered["refused"], recovered["started"]) == (1, 1, 1)
    assert recover(tenant) == {}
    tenant.send(placed(("07", "Ybbs")), version="1.1.0")
    assert tenant.sql(DEPOTS_QUERY) == [*before[2], ("07", "YBBS")]
    [audit] = (
        one["audit"]
        for one in json.loads(backend.fleet("tenant", "list", "--json").stdout)
        if one["tenant_id"] == tenant.id
    )
    assert (audit[-1]["action"].split()[0], audit[-1]["reason"]) == ("recover", "restored")


@pytest.mark.embedded
def test_what_was_refused_or_discarded_is_not_loaded_by_a_later_contract(backend, tenant):
    tenant.onboard(placed(("01", "Graz")), APPENDING)
    with backend.forgetting(tenant.id):
        bad = tenant.send(placed(("02", "")))
        repeat = tenant.drop(placed(("01", "Graz")))
        tenant.operate("release", "--upload", repeat.id, "--discard")
        tenant.operate(*tenant.schema_arguments("amend", contract=LENIENT))
        before = state_of(tenant)

    assert recover(tenant) == {"versions": 1, "refused": 2}

    assert state_of(tenant) == before
    tenant.operate(*tenant.schema_arguments("amend", contract=LENIENT), "--reprocess")
    assert (tenant.verdict(bad), tenant.verdict(repeat)) == ("Loaded", "SchemaValidationFailed")
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", None)]


@pytest.mark.embedded
def test_upload_that_was_refused_or_held_at_the_restore_point_takes_its_later_verdict(
    backend, tenant
):
    tenant.onboard(placed(("01", "Graz")), APPENDING)
    tenant.send(placed(("02", "")))
    held = tenant.drop(placed(("01", "Graz")))
    with backend.forgetting(tenant.id):
        tenant.operate("release", "--upload", held.id)
        tenant.operate(*tenant.schema_arguments("amend", contract=LENIENT), "--reprocess")
        before = state_of(tenant)

    recover(tenant)

    assert state_of(tenant) == before
    assert set(tenant.verdicts().values()) == {"Loaded"}


@pytest.mark.embedded
def test_no_proposal_takes_the_place_of_a_lost_approval(backend, tenant):
    with backend.forgetting(tenant.id):
        tenant.onboard(placed(("01", "Graz")), APPENDING)
    later = tenant.package(placed(("02", "Linz")))
    tenant.land(later)

    [failure] = tenant.process(later)

    assert "Run `fleet recover`" in failure
    assert tenant.versions() == {}
    recover(tenant)
    assert tenant.versions() == {"1.0.0": "Approved"}
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz")]


@pytest.mark.embedded
@pytest.mark.postgres
def test_lost_contract_of_a_model_is_served_again(backend, tenant):
    model = Model(backend, tenant.scratch, parcels.MODEL)
    with backend.forgetting(tenant.id):
        model.onboard(tenant, parcels.FILE, parcels.CONTRACT)

    recover(tenant)

    assert model.served() == {(tenant.id, "vehicles"): True}
    assert model.within(tenant, parcels.QUERY) == parcels.ROWS


@pytest.mark.embedded
def test_purge_and_replaced_template_are_left_to_the_operator(backend, tenant, new_tenant):
    tenant.onboard(csv("01,Graz,,"), APPENDING)
    save = ("template", "save", "till", "--dataset", "vehicles", "--version", "1.0.0")
    tenant.fleet(*save)
    gone = new_tenant()
    gone.is_damaged = True
    with backend.forgetting(gone.id), backend.forgetting("till"):
        backend.purge("--tenant", gone.id, "--confirm", gone.id, "--reason", "left")
        tenant.operate(*tenant.schema_arguments("amend", contract=LENIENT))
        tenant.fleet(*save)

    done = backend.fleet("recover", check=False)

    assert done.returncode == 1
    assert f"{gone.id}: The tenant has been purged since" in done.stdout
    assert "The template till has been replaced" in done.stdout
    tenant.fleet(*save)


@pytest.mark.embedded
@pytest.mark.parametrize("send", ["send", "drop"])
def test_upload_that_a_lost_policy_held_is_held_again(backend, tenant, send):
    tenant.onboard(placed(("01", "Graz"), ("02", "Linz")), APPENDING | {"load_strategy": "replace"})
    with backend.forgetting(tenant.id):
        tenant.set_policy("--max-drop", "20%")
        short = getattr(tenant, send)(placed(("03", "Wels")))

    assert recover(tenant) == {"started": 1, "in_doubt": 1}

    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz")]
    assert "may have been held back" in tenant.fleet("status", "--upload", short.id).stdout
    tenant.operate("release", "--upload", short.id)
    assert tenant.sql(DEPOTS_QUERY) == [("03", "Wels")]


@pytest.mark.embedded
def test_upload_whose_refusal_has_expired_is_not_loaded_by_a_later_contract(backend, tenant):
    tenant.onboard(placed(("01", "Graz")), APPENDING)
    with backend.forgetting(tenant.id):
        tenant.send(placed(("02", "")))
        tenant.operate(*tenant.schema_arguments("amend", contract=LENIENT))
    shutil.rmtree(backend.bucket / "fleet/quarantine")
    two_days_ago = time.time() - 2 * 24 * 3600
    for manifest in backend.bucket.glob("fleet/landing/**/upload-manifest.json"):
        os.utime(manifest, (two_days_ago, two_days_ago))

    assert recover(tenant) == {"versions": 1, "started": 1, "in_doubt": 1}

    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz")]


@pytest.mark.embedded
def test_nothing_is_judged_or_decided_by_a_revision_that_the_bucket_has_overtaken(backend, tenant):
    tenant.onboard(placed(("01", "Graz")), LENIENT)
    with backend.forgetting(tenant.id):
        tenant.operate(*tenant.schema_arguments("amend", contract=APPENDING))
    bad = tenant.package(placed(("02", "")))
    tenant.land(bad)

    [failure] = tenant.process(bad)

    assert "Run `fleet recover`" in failure
    amendment = tenant.schema_arguments("amend", contract=SHOUTING)
    assert "Run `fleet recover`" in tenant.refusal(*amendment)
    recover(tenant)
    assert tenant.verdict(bad) == "RowValidationFailed"


@pytest.mark.embedded
def test_lost_model_holds_up_only_its_own_dataset(backend, tenant):
    model = Model(backend, tenant.scratch, parcels.MODEL)
    with backend.forgetting(tenant.id):
        plain = tenant.onboard(placed(("01", "Graz")), APPENDING)
        model.onboard(tenant, parcels.FILE, parcels.CONTRACT, dataset="parcels")
    backend.change_registry(f"DELETE FROM items WHERE instr(pk || sk, '{model.name}')")

    done = tenant.fleet("recover", check=False)

    assert (done.returncode, model.name in done.stdout) == (1, True)
    assert tenant.verdicts() == {plain.id: "Loaded"}
    model.apply(parcels.MODEL)
    assert recover(tenant) == {"versions": 1, "published": 1}
    assert model.within(tenant, parcels.QUERY) == parcels.ROWS


@pytest.mark.embedded
def test_report_takes_no_recovery_for_a_slow_load(backend, tenant):
    with backend.forgetting(tenant.id):
        tenant.onboard(placed(("01", "Graz")), APPENDING)
    recover(tenant)

    [dataset] = tenant.ask("report", "--since", "2026-01-01")["datasets"]

    assert (dataset["accepted"], dataset["seconds_to_load"]) == (1, None)


@pytest.mark.embedded
@pytest.mark.postgres
def test_lost_tenant_comes_back_only_with_its_past(backend, tenant):
    first = tenant.onboard(placed(("01", "Graz")), APPENDING)
    [listed] = json.loads(backend.fleet("tenant", "list", "--json").stdout)
    backend.change_registry(f"DELETE FROM items WHERE instr(pk || sk || body, '{tenant.id}')")

    assert "with its past" in tenant.refusal("tenant", "add", "--company", tenant.company)
    assert "--add-tenants" in tenant.fleet("recover", check=False).stdout
    warehouse = ["--warehouse", listed["warehouse"]] if listed.get("warehouse") else []
    tenant.fleet("recover", "--add-tenants", *warehouse)

    assert tenant.verdicts() == {first.id: "Loaded"}
    tenant.send(placed(("02", "Linz")))
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz")]
