"""Nothing is published until an operator has approved its version."""

import hashlib
import json
from datetime import datetime

import pytest

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed


def names_in(tenant, zone, folder):
    return {key.partition(folder)[2] for key in tenant.keys(zone, folder)}


def test_published_upload_leaves_every_artifact(tenant, first):
    batch = tenant.batch_folder(first)
    assert names_in(tenant, "fleet/profiling", f"/upload_id={first.id}/") >= {
        "inferred-schema.json",
        "schema-fingerprint.json",
        "data-profile.json",
        "sample-preview.json",
        "issues.json",
    }
    schemas = names_in(tenant, "fleet/schemas", "/schema_version=1.0.0/")
    assert schemas >= {"schema.json", "mapping.json", "status.json"}
    validation = names_in(tenant, "fleet/validation", batch)
    assert validation >= {"validation-report.json", "rejected-rows.jsonl", "accepted-preview.jsonl"}
    package = {"original/original.csv", "validation/validation-report.json"}
    ready = names_in(tenant, "fleet/ready", batch)
    assert ready >= package | {"publish-manifest.json", "normalized/records.jsonl"}
    raw = names_in(tenant, "raw", f"/dt=2026-03-09{batch}")
    assert raw >= package | {"manifest.json", "schema-ref.json", "data/records.jsonl"}
    records = tenant.read("raw", "data/records.jsonl")
    declared = json.loads(tenant.read("raw", "/manifest.json"))["data_file"]
    assert (declared["sha256"], declared["row_count"]) == (hashlib.sha256(records).hexdigest(), 3)

    status = tenant.status(first)
    milestones = ["Uploaded", "WaitingForSchemaApproval", "PublishedToRaw", "StandardEtlSucceeded"]
    assert [step for step in tenant.history(first) if step in milestones] == milestones
    assert (status["row_count"], status["error_code"]) == (3, None)
    for stage in status["stages"]:
        began, ended = (datetime.fromisoformat(stage[at]) for at in ("started_at", "completed_at"))
        assert began <= ended
    assert len({stage["pipeline_stage"] for stage in status["stages"]}) == 7


def test_approval_releases_all_that_wait_and_later_uploads_do_not_wait(tenant):
    waiting = [tenant.package(placed((f"0{n}", "Graz"))) for n in range(3)]
    tenant.deliver(*waiting)
    assert set(tenant.verdicts().values()) == {"WaitingForSchemaApproval"}

    tenant.approve(CONTRACT)
    later = tenant.send(placed(("03", "Graz")))

    assert "WaitingForSchemaApproval" not in tenant.history(later)
    assert tenant.sql(DEPOTS_QUERY) == [(f"0{n}", "Graz") for n in range(4)]


def test_unsound_contract_is_refused_with_every_fault(tenant):
    upload = tenant.send(FILE)
    unsound = CONTRACT | {"primary_key": ["chassis"], "event_time_column": "weighed"}

    done = tenant.fleet(*tenant.schema_arguments("approve", contract=unsound), check=False)

    assert done.returncode != 0
    assert "chassis" in done.stderr
    assert "weighed" in done.stderr
    assert tenant.verdict(upload) == "WaitingForSchemaApproval"


@pytest.mark.embedded
def test_pending_draft_keeps_its_text_where_the_approved_file_had_no_values(tenant):
    tenant.send("Asset,Bay\nA1,\nA2,\n")
    words = tenant.send("Asset,Bay\nA3,north\nA4,south\n", version="2.0.0")
    contract = tenant.schema("show")["contract"]
    contract["columns"][1]["type"] = "integer"

    tenant.approve(contract)
    tenant.approve(None, "--breaking", version="2.0.0")

    assert tenant.verdict(words) == "Loaded"


def test_rejecting_a_version_refuses_what_waits_and_what_follows(tenant):
    tenant.send(FILE)
    tenant.operate(*tenant.schema_arguments("reject"), "--reason", "not our dataset")
    tenant.send(placed(("04", "Graz")))
    assert list(tenant.verdicts().values()) == ["SchemaVersionNotApproved"] * 2
    assert tenant.keys("raw") == []


def test_deprecated_version_keeps_its_rows_and_takes_no_more(tenant, first):
    tenant.operate(*tenant.schema_arguments("deprecate"), "--reason", "use 2.0.0")
    assert tenant.verdict(tenant.send(placed(("04", "Graz")))) == "SchemaVersionNotApproved"
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_file_swapped_while_waiting_is_not_what_gets_published(tenant):
    upload = tenant.package(FILE)
    del upload.manifest["data_file"]["sha256"]
    tenant.deliver(upload)
    tenant.backend.put(upload.data_key, FILE.replace("Leeds", "Paris").encode())

    tenant.approve(CONTRACT)

    # S3 still has the pinned version; a plain folder does not.
    if tenant.verdict(upload) == "Loaded":
        assert tenant.sql(DEPOTS_QUERY) == DEPOTS
    else:
        assert (tenant.verdict(upload), tenant.keys("raw")) == ("FileHashMismatch", [])
