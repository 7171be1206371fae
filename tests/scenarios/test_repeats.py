"""Whatever is sent again, sent late or replayed is published once."""

import json

from tests.polling import eventually
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

APPEND = CONTRACT | {"load_strategy": "append"}


def test_same_upload_again_is_the_same_batch(tenant):
    first = tenant.onboard(FILE, APPEND)
    raw = tenant.contents("raw")

    tenant.send(FILE, upload_id=first.id)

    assert tenant.keys("fleet/quarantine") == []
    assert tenant.contents("raw") == raw
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_other_bytes_under_a_used_id_are_refused_and_the_first_stands(tenant, first):
    before = tenant.status(first)

    again = tenant.send(placed(("04", "Graz")), upload_id=first.id)

    received_at = again.prefix.split("/")[-2]
    reason = tenant.read("fleet/quarantine", f"/upload_id={first.id}/{received_at}/reason.json")
    assert json.loads(reason)["reason_code"] == "DuplicateUploadId"
    after = tenant.status(first)
    assert [other["error_code"] for other in after["turned_away"]] == ["DuplicateUploadId"]
    assert after | {"turned_away": []} == before
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_file_that_comes_after_its_refusal_reopens_the_upload(tenant, first):
    late = tenant.package(placed(("04", "Graz")))
    tenant.backend.put(late.manifest_key, late.objects()[late.manifest_key])
    assert tenant.process(late) == []
    assert tenant.verdict(late) == "MissingDataFile"

    tenant.backend.put(late.data_key, late.data)
    assert tenant.process(late) == []

    eventually(lambda: tenant.verdict(late), lambda verdict: verdict == "Loaded")
    assert "superseded" in json.dumps(tenant.reason(late))
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_replaying_a_published_upload_changes_nothing(tenant):
    upload = tenant.onboard(FILE, APPEND)
    raw, history = tenant.contents("raw"), tenant.history(upload)

    tenant.operate("replay", "--upload", upload.id)

    assert (tenant.contents("raw"), tenant.history(upload)) == (raw, history)
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_replay_from_raw_restores_lost_parquet_without_landing(tenant, first):
    loaded, exported = tenant.parquet("load", first), tenant.parquet("curated", first)
    for key in [first.data_key, *tenant.keys("load"), *tenant.keys("curated")]:
        tenant.backend.delete(key)

    tenant.operate("replay", "--upload", first.id, "--from", "raw")

    assert (tenant.parquet("load", first), tenant.parquet("curated", first)) == (loaded, exported)


def test_replay_judges_the_chosen_refusals_afresh_unless_it_is_a_dry_run(tenant, first):
    crowded = tenant.package(placed(("04", "Graz")))
    tenant.backend.put(crowded.prefix + "source/spare.csv", crowded.data)
    bad_row = tenant.package(placed(("05", "")))
    tenant.deliver(crowded, bad_row)
    tenant.backend.delete(crowded.prefix + "source/spare.csv")
    untouched = tenant.history(bad_row)
    replay = ["replay", "--reason-code", "MultipleDataFilesNotSupported"]

    assert crowded.id in tenant.operate(*replay, "--dry-run").stdout
    assert tenant.verdict(crowded) == "MultipleDataFilesNotSupported"

    tenant.operate(*replay, "--reason", "the spare file is gone")
    assert tenant.verdict(crowded) == "Loaded"
    assert "Quarantined" in tenant.history(crowded)
    assert tenant.history(bad_row) == untouched
