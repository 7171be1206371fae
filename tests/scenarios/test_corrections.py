"""Of an upload and its corrections one is live, however each is dated or judged."""

import pytest

from tests.vehicles import CONTRACT, DEPOTS_QUERY, placed

# A merge would hide a batch that stayed live.
APPENDING = CONTRACT | {"load_strategy": "append"}


@pytest.fixture
def original(tenant):
    return tenant.onboard(placed(("01", "Original")), APPENDING)


def live(tenant, entity="vehicles"):
    return [depot for _, depot in tenant.sql(DEPOTS_QUERY.replace("vehicles", entity))]


def rebuild(tenant):
    tenant.fleet("verify")
    tenant.backend.lose_warehouse(tenant.id)
    tenant.operate("rebuild")


def refused_for_its_manifest(tenant, data, **options):
    package = tenant.package(data, **options)
    package.manifest["data_file"]["delimiter"] = "too long"
    tenant.deliver(package)
    assert tenant.verdict(package) == "InvalidUploadManifest"
    return package


@pytest.mark.parametrize("ids", [("a", "b"), ("b", "a")])
def test_later_of_two_corrections_wins_though_both_are_dated_before_the_original(
    tenant, original, ids
):
    earlier = tenant.package(
        placed(("01", "Earlier")), corrects=original, days_later=-2, upload_id=ids[0]
    )
    later = tenant.package(
        placed(("01", "Later")), corrects=original, days_later=-1, upload_id=ids[1]
    )
    tenant.deliver(later)
    tenant.deliver(earlier)

    assert live(tenant) == ["Later"]
    assert tenant.status(earlier)["superseded_by"] == later.id
    tenant.retract(later)
    assert live(tenant) == ["Earlier"]


def test_correction_outranks_its_target_whatever_their_dates(tenant, original):
    second = tenant.send(placed(("01", "Second")), corrects=original, days_later=-1)
    third = tenant.send(placed(("01", "Third")), corrects=second, days_later=-2)

    assert live(tenant) == ["Third"]
    assert tenant.status(original)["superseded_by"] == third.id
    rebuild(tenant)
    assert live(tenant) == ["Third"]


def test_correction_of_a_refused_manifest_replaces_what_that_was_to_replace(tenant, original):
    refused = refused_for_its_manifest(tenant, placed(("01", "Refused")), corrects=original)
    again = refused_for_its_manifest(tenant, placed(("01", "Again")), corrects=refused)
    assert live(tenant) == ["Original"]

    mended = tenant.send(placed(("01", "Mended")), corrects=again)

    assert live(tenant) == ["Mended"]
    assert tenant.status(original)["superseded_by"] == mended.id


@pytest.mark.parametrize("way", ["directly", "through another", "after a second refusal"])
def test_corrected_upload_cannot_be_mended_into_a_correction_of_another(tenant, original, way):
    refused = refused_for_its_manifest(tenant, placed(("02", "Refused")))
    named = refused
    if way == "through another":
        named = refused_for_its_manifest(tenant, placed(("02", "Again")), corrects=refused)
    waiting = tenant.send(placed(("02", "Correction")), corrects=named, version="2.0.0")
    assert tenant.verdict(waiting) == "WaitingForSchemaApproval"

    refused.manifest["correction"] = {"is_correction": True, "correction_of_upload_id": original.id}
    if way == "after a second refusal":
        tenant.deliver(refused)
    refused.manifest["data_file"]["delimiter"] = ","
    tenant.deliver(refused)
    tenant.approve(APPENDING, version="2.0.0")

    assert tenant.verdict(refused) == "InvalidUploadManifest"
    assert live(tenant) == ["Original", "Correction"]


def test_correction_of_a_manifest_whose_target_cannot_be_read_gets_a_warning(tenant, original):
    unclear = tenant.package(placed(("01", "Unclear")))
    unclear.manifest["correction"] = {"is_correction": True, "corrects": original.id}
    tenant.deliver(unclear)
    plain = refused_for_its_manifest(tenant, placed(("02", "Plain")))

    doubtful = tenant.send(placed(("01", "Mended")), corrects=unclear)
    sound = tenant.send(placed(("02", "Mended")), corrects=plain)

    [warning] = tenant.status(doubtful)["warnings"]
    assert f"description of upload {unclear.id}" in warning
    assert "which this corrects, could not be read" in warning
    assert tenant.status(sound)["warnings"] == []


def test_correction_into_another_entity_takes_the_rows_out_of_the_first(tenant, original):
    tenant.send(placed(("02", "Bystander")))
    moved = tenant.send(placed(("01", "Moved")), corrects=original, version="2.0.0")
    tenant.approve(APPENDING | {"entity": "trailers"}, "--breaking", version="2.0.0")

    assert (live(tenant), live(tenant, "trailers")) == (["Bystander"], ["Moved"])
    assert tenant.keys("curated", tenant.batch_folder(original)) == []
    rebuild(tenant)
    assert (live(tenant), live(tenant, "trailers")) == (["Bystander"], ["Moved"])

    tenant.retract(moved)

    assert (live(tenant), live(tenant, "trailers")) == (["Original", "Bystander"], [])
    assert len(tenant.keys("curated", tenant.batch_folder(original))) == 1
