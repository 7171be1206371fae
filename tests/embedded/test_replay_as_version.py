"""An operator judges refused or waiting uploads under another version, with no resend."""

import pytest

from tests.vehicles import DEPOTS, DEPOTS_QUERY, FILE, HEADER, csv, placed

pytestmark = pytest.mark.embedded

WAITING = "WaitingForSchemaApproval"
DRIFTED = ("--reason-code", "SchemaDriftDetected")


def with_axles(asset):
    return csv(f"{asset},Graz,,,3", header=f"{HEADER},Axles")


@pytest.fixture
def drifted(tenant, first):
    return tenant.send(with_axles("04"))


def test_filter_takes_each_drifted_upload_to_an_approved_version(tenant, drifted):
    another, bad = tenant.send(with_axles("05")), tenant.send(placed(("06", "")))
    tenant.onboard(with_axles("07"), None, version="2.0.0")
    landed = tenant.contents("fleet/landing")

    tenant.operate("replay", *DRIFTED, "--as-version", "2.0.0")

    for upload in (drifted, another):
        assert tenant.outcome(upload) == ("Loaded", "2.0.0")
        assert [one["action"] for one in tenant.status(upload)["audit"]] == [
            "replay as version 2.0.0"
        ]
    assert tenant.outcome(bad) == ("RowValidationFailed", "1.0.0")
    assert tenant.contents("fleet/landing") == landed


def test_waiting_upload_leaves_its_review_for_the_version_that_it_fits(tenant, first):
    mistyped = tenant.send(placed(("04", "Graz")), version="10.0.0")

    tenant.operate("replay", "--upload", mistyped.id, "--as-version", "1.0.0")

    assert tenant.outcome(mistyped) == ("Loaded", "1.0.0")
    assert tenant.schema("show", version="10.0.0")["waiting_uploads"] == []
    tenant.operate(*tenant.schema_arguments("reject", version="10.0.0"), "--reason", "a slip")
    assert tenant.verdict(mistyped) == "Loaded"


def test_upload_of_version_auto_is_held_to_the_version_that_the_operator_names(tenant, first):
    upload = tenant.drop(with_axles("04"))

    tenant.operate("replay", "--upload", upload.id, "--as-version", "1.0.0")
    assert tenant.outcome(upload) == ("SchemaDriftDetected", "1.0.0")

    tenant.operate("replay", "--upload", upload.id, "--as-version", "3.0.0")
    assert tenant.outcome(upload) == (WAITING, "3.0.0")


def test_version_that_was_given_outlasts_a_sweep_and_a_plain_replay(tenant, drifted):
    tenant.operate("replay", "--upload", drifted.id, "--as-version", "1.1.0")
    tenant.backend.fleet("sweep", "--full")
    tenant.operate("replay", "--upload", drifted.id)
    assert tenant.outcome(drifted) == (WAITING, "1.1.0")

    tenant.approve(version="1.1.0")
    tenant.operate("replay", "--upload", drifted.id)

    assert tenant.outcome(drifted) == ("Loaded", "1.1.0")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_dry_run_lists_the_uploads_and_changes_nothing(tenant, drifted):
    before = tenant.backend.everything(tenant.id)

    listed = tenant.ask("replay", *DRIFTED, "--as-version", "1.1.0", "--dry-run")

    assert listed["replayed"] == [drifted.id]
    assert tenant.backend.everything(tenant.id) == before


def test_file_that_was_sent_again_stays_refused(tenant, drifted):
    again = tenant.onboard(drifted.data, None, version="1.1.0")

    done = tenant.fleet("replay", "--upload", drifted.id, "--as-version", "1.1.0", check=False)

    assert f"since {again.id} is the same file" in done.stderr
    assert tenant.process() == []
    assert tenant.outcome(drifted) == ("SchemaDriftDetected", "1.0.0")


def test_filter_that_picks_several_datasets_needs_one_to_be_named(tenant, drifted):
    tenant.dataset = "trailers"
    tenant.onboard(FILE, None)
    trailer = tenant.send(with_axles("04"))

    assert "--dataset" in tenant.refusal("replay", *DRIFTED, "--as-version", "1.1.0")
    tenant.operate("replay", *DRIFTED, "--as-version", "1.1.0", "--dataset", "trailers")

    assert (tenant.verdict(drifted), tenant.verdict(trailer)) == ("SchemaDriftDetected", WAITING)


def test_replay_that_cannot_be_meant_is_refused_and_changes_nothing(tenant, first, drifted):
    tenant.send(with_axles("05"), version="2.0.0")
    tenant.operate(*tenant.schema_arguments("reject", version="2.0.0"), "--reason", "no")
    tenant.onboard(with_axles("06"), None, version="3.0.0")
    tenant.operate(*tenant.schema_arguments("deprecate", version="3.0.0"), "--reason", "no")
    unpinned = tenant.package(with_axles("07"))
    del unpinned.manifest["data_file"]["relative_path"]
    tenant.deliver(unpinned)
    before = tenant.backend.everything(tenant.id)
    complaints = {
        f"--upload {first.id} --as-version 1.1.0": "refused",
        f"--upload {drifted.id} --as-version 2.0.0": "takes no uploads",
        f"--upload {drifted.id} --as-version 3.0.0": "takes no uploads",
        f"--upload {drifted.id} --as-version 1.1.0 --from raw": "raw",
        f"--upload {drifted.id} --as-version latest": "latest",
        f"--upload {unpinned.id} --as-version 1.1.0": unpinned.id,
    }

    for flags, word in complaints.items():
        assert word in tenant.refusal("replay", *flags.split()).lower()

    assert tenant.backend.everything(tenant.id) == before
