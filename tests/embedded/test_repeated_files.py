"""Under `append`, a file whose records are already loaded is held for a decision."""

import gzip

import pytest

from tests.vehicles import APPENDING, CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, csv, placed

pytestmark = pytest.mark.embedded

TWICE = sorted(DEPOTS * 2)


@pytest.fixture
def twin(tenant):
    return tenant.onboard(FILE, APPENDING)


def send_asking_for_a_hold(tenant, data, **options):
    package = tenant.package(data, **options)
    package.manifest["hold_repeat"] = True
    tenant.deliver(package)
    return package


def assert_held(tenant, upload, twin):
    [detail] = tenant.attention("held")
    assert twin.id in detail
    assert (tenant.verdict(upload), tenant.status(upload)["raw_path"]) == ("Uploaded", None)
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


SAME_RECORDS = {
    "copy.csv": FILE,
    "windows.csv": "\ufeff" + FILE.replace("\n", "\r\n"),
    "resaved.csv": FILE.replace("310.40", "310.4").replace("Leeds", '"Leeds"'),
    "semicolons.csv": FILE.replace(",", ";"),
    "copy.csv.gz": gzip.compress(FILE.encode()),
}


@pytest.mark.parametrize("name", SAME_RECORDS)
def test_same_records_from_the_inbox_are_held_whatever_their_bytes(tenant, twin, name):
    assert_held(tenant, tenant.drop(SAME_RECORDS[name], name), twin)


def test_same_records_are_held_under_a_version_with_the_columns_in_another_order(tenant, twin):
    reversed_lines = (",".join(reversed(line.split(","))) for line in FILE.splitlines())
    upload = tenant.drop("\n".join(reversed_lines))

    tenant.approve(version="1.1.0")

    assert_held(tenant, upload, twin)


def test_file_that_differs_in_one_value_or_one_row_is_loaded(tenant, twin):
    files = {"value.csv": FILE.replace("88.00", "88.01"), "row.csv": FILE + "04,Graz,,\n"}
    assert [tenant.verdict(upload) for upload in tenant.drop_all(files)] == ["Loaded"] * 2


def test_manifest_may_ask_for_the_hold(tenant, twin):
    assert_held(tenant, send_asking_for_a_hold(tenant, FILE), twin)


def test_other_senders_are_held_only_while_the_dataset_says_so(tenant, twin):
    tenant.set_policy("--hold-repeats", "on")
    assert_held(tenant, tenant.send(FILE), twin)

    tenant.set_policy("--hold-repeats", "off")
    uploads = [tenant.send(FILE), tenant.upload(FILE)]
    assert [tenant.verdict(upload) for upload in uploads] == ["Loaded"] * 2


@pytest.mark.parametrize("strategy", ["merge", "replace"])
def test_repeat_is_not_held_where_it_doubles_nothing(tenant, strategy):
    tenant.onboard(FILE, CONTRACT | {"load_strategy": strategy})
    tenant.set_policy("--hold-repeats", "on")
    assert tenant.verdict(tenant.drop(FILE)) == "Loaded"


@pytest.mark.parametrize("strategy", ["merge", "replace"])
def test_earlier_file_that_is_moved_to_another_folder_does_not_undo_a_later_one(tenant, strategy):
    tenant.onboard(FILE, CONTRACT | {"load_strategy": strategy})
    january = placed(("01", "Graz"), ("02", "Linz"), ("03", "Wels"))
    first = tenant.drop(january, "january.csv")
    tenant.drop(FILE, "february.csv")

    assert_held(tenant, tenant.drop(january, "archive/january.csv"), first)

    assert tenant.verdict(tenant.drop(january, "march.csv")) == "Loaded"


def test_files_with_no_records_are_not_repeats(tenant):
    tenant.onboard(FILE, APPENDING | {"min_rows": 0})
    uploads = [tenant.drop(csv(), name) for name in ("saturday.csv", "sunday.csv")]
    assert [tenant.verdict(upload) for upload in uploads] == ["Loaded"] * 2


def test_records_of_another_dataset_are_not_repeated(tenant, twin):
    tenant.dataset = "trailers"
    upload = tenant.drop(FILE)
    tenant.approve(APPENDING | {"entity": "trailers"})
    assert tenant.verdict(upload) == "Loaded"


def test_of_equal_files_that_one_approval_lets_go_only_one_is_loaded(tenant):
    uploads = tenant.drop_all({f"{n}.csv": FILE for n in range(4)})

    tenant.approve(APPENDING)

    assert sorted(map(tenant.verdict, uploads)) == ["Loaded", *["Uploaded"] * 3]
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_retracted_twin_holds_nothing(tenant, twin):
    tenant.retract(twin)
    again = tenant.drop(FILE)
    assert tenant.verdict(again) == "Loaded"
    assert_held(tenant, tenant.drop(FILE, "third.csv"), again)


def test_corrected_twin_holds_nothing(tenant, twin):
    tenant.send(placed(("04", "Graz")), corrects=twin)
    assert tenant.verdict(tenant.drop(FILE)) == "Loaded"
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_correction_is_not_held_for_repeating_what_it_corrects(tenant, twin):
    assert tenant.verdict(send_asking_for_a_hold(tenant, FILE, corrects=twin)) == "Loaded"
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_loaded_upload_is_no_repeat_of_itself(tenant):
    upload = tenant.drop(FILE)
    tenant.approve(APPENDING)

    tenant.operate("replay", "--upload", upload.id)
    amended = tenant.schema_arguments("amend", contract=APPENDING | {"max_rejected_rows": 1})
    tenant.operate(*amended, "--reprocess")

    assert (tenant.verdict(upload), tenant.attention("held")) == ("Loaded", [])
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_held_repeat_is_loaded_by_its_release_and_by_nothing_else(tenant, twin):
    upload = tenant.drop(FILE)
    tenant.backend.fleet("sweep", "--full")
    tenant.operate("replay", "--upload", upload.id)
    assert_held(tenant, upload, twin)

    tenant.operate("release", "--upload", upload.id)

    assert (tenant.verdict(upload), tenant.sql(DEPOTS_QUERY)) == ("Loaded", TWICE)


def test_discarded_repeat_is_refused_and_its_sender_told_why(tenant, twin):
    upload = tenant.drop(FILE)

    tenant.operate("release", "--upload", upload.id, "--discard")

    assert tenant.status(upload)["customer_status"] == "Rejected"
    assert twin.id in tenant.reason(upload)["message"]
    assert (tenant.sql(DEPOTS_QUERY), tenant.attention("held")) == (DEPOTS, [])
