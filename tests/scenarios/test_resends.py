"""A refused file that its sender has already sent again is not loaded a second time."""

import pytest

from tests.vehicles import ASSET, COST, DEPOT, DEPOTS_QUERY, SERVICED, csv, with_columns

LENIENT = with_columns(ASSET, DEPOT, SERVICED, COST, load_strategy="append")
STRICT = with_columns(ASSET, DEPOT, SERVICED, COST | {"max": 100}, load_strategy="append")
DEAR = csv("02,Linz,,200")
ONCE = [("01", "Graz"), ("02", "Linz")]


@pytest.fixture
def refused(tenant):
    tenant.onboard(csv("01,Graz,,10"), STRICT)
    upload = tenant.send(DEAR)
    assert tenant.verdict(upload) == "RowValidationFailed"
    return upload


def amend(tenant, *flags):
    arguments = tenant.schema_arguments("amend", contract=LENIENT)
    return tenant.operate(*arguments, "--reason", "the limit was too low", *flags)


def test_reprocessing_loads_identical_refused_files_once(tenant, refused):
    again = tenant.send(DEAR)

    done = amend(tenant, "--reprocess")

    assert f"{refused.id} stays refused, since {again.id} is the same file" in done.stderr
    assert (tenant.verdict(refused), tenant.verdict(again)) == ("RowValidationFailed", "Loaded")
    assert tenant.sql(DEPOTS_QUERY) == ONCE


def test_replay_leaves_a_file_that_has_been_loaded_since_unless_it_is_forced(tenant, refused):
    amend(tenant)
    again = tenant.send(DEAR)

    done = tenant.fleet("replay", "--upload", refused.id, check=False)

    assert f"since {again.id} is the same file" in done.stderr
    assert tenant.backend.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY) == ONCE

    tenant.operate("replay", "--upload", refused.id, "--even-if-resent")
    assert tenant.sql(DEPOTS_QUERY) == [*ONCE, ("02", "Linz")]


def test_resend_that_is_dated_earlier_is_still_loaded_once(tenant, refused):
    amend(tenant)
    tenant.send(DEAR, days_later=-1)

    amend(tenant, "--reprocess")

    assert tenant.sql(DEPOTS_QUERY) == ONCE


def test_of_identical_refused_files_the_correction_is_loaded(tenant):
    wrong = tenant.onboard(csv("01,Graz,,10"), STRICT)
    correction = tenant.send(DEAR, corrects=wrong)
    tenant.send(DEAR)

    amend(tenant, "--reprocess")

    assert (tenant.verdict(correction), tenant.sql(DEPOTS_QUERY)) == ("Loaded", [("02", "Linz")])


def test_correction_of_an_upload_whose_resend_was_loaded_gets_a_warning(tenant, refused):
    again = tenant.send(DEAR)
    amend(tenant, "--reprocess")

    correction = tenant.send(csv("02,Linz,,20"), corrects=refused)

    [warning] = tenant.status(correction)["warnings"]
    assert f"was also sent as {again.id}" in warning


def test_likely_resend_is_pointed_out_by_a_dry_run(tenant, refused):
    mended = tenant.send(csv("02,Linz,,20"))
    likely = f"{refused.id} may have been sent again as {mended.id}"

    arguments = tenant.schema_arguments("amend", contract=LENIENT)
    amendment = tenant.fleet(*arguments, "--reprocess", "--dry-run")
    replay = tenant.fleet("replay", "--upload", refused.id, "--dry-run")

    assert likely in amendment.stderr
    assert likely in replay.stderr
    assert tenant.sql(DEPOTS_QUERY) == ONCE
