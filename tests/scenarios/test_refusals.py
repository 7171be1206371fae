"""A bad manifest or file gets a reason and a message, is kept, and is never published."""

import json

import pytest

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, HEADER, csv, placed


def assert_refused(tenant, upload, code, mention):
    reason = tenant.reason(upload)
    assert (tenant.verdict(upload), reason["reason_code"]) == (code, code), reason
    assert mention in reason["message"]
    assert tenant.backend.get(upload.data_key) == upload.data
    assert tenant.read("fleet/quarantine", f"={upload.id}/original/original.") == upload.data


# Each case is what changes in the manifest, what changes in its data_file, and the answer.
BAD_MANIFESTS = {
    "other company": ({"company_id": "rival"}, {}, "CompanyTenantMismatch", "rival"),
    "no version": ({"schema": {}}, {}, "MissingSchemaVersion", "version"),
    "version by name": ({"schema": {"version": "latest"}}, {}, "InvalidUploadManifest", "latest"),
    "avro": ({}, {"file_type": "avro"}, "UnsupportedFileType", "avro"),
    "path outside": ({}, {"relative_path": "source/../../x.csv"}, "InvalidUploadManifest", "path"),
    "other hash": ({}, {"sha256": "f" * 64}, "FileHashMismatch", "f" * 8),
}


@pytest.mark.parametrize("case", BAD_MANIFESTS)
def test_bad_manifest_is_refused(tenant, case):
    top, data_file, code, mention = BAD_MANIFESTS[case]
    upload = tenant.package(FILE)
    upload.manifest |= top
    upload.manifest["data_file"] |= data_file
    tenant.deliver(upload)
    assert_refused(tenant, upload, code, mention)


def test_manifest_that_is_not_json_is_refused(tenant):
    upload = tenant.package(FILE)
    tenant.backend.put(upload.data_key, upload.data)
    tenant.backend.put(upload.manifest_key, b'{"manifest_version": ')
    assert tenant.process(upload) == []
    assert_refused(tenant, upload, "InvalidUploadManifest", "JSON")


def test_second_data_file_is_refused(tenant):
    upload = tenant.package(FILE)
    tenant.backend.put(upload.prefix + "source/spare.csv", upload.data)
    tenant.deliver(upload)
    assert_refused(tenant, upload, "MultipleDataFilesNotSupported", "spare.csv")


UNREADABLE = {
    "wrong encoding": ("csv", csv("01,Tromsø,,").encode("cp1252"), "UTF-8"),
    "open quote": ("csv", csv('01,"Leeds,,', "02,Graz,,"), "quote"),
    "no workbook": ("xlsx", FILE, "workbook"),
    "cut JSON": ("json", '[{"a": 1}, {"a"', "JSON"),
    "cut XML": ("xml", "<all><one><a>1</a></one><one>", "XML"),
}


@pytest.mark.parametrize(("extension", "data", "mention"), UNREADABLE.values(), ids=UNREADABLE)
def test_unreadable_file_is_refused(tenant, extension, data, mention):
    assert_refused(tenant, tenant.send(data, extension=extension), "UnreadableFile", mention)


def test_prefix_of_another_company_claims_nothing(tenant, new_tenant):
    new_tenant(company="rival")
    unknown = tenant.send(FILE, upload_id="kept", ids={"company_id": "nobody"})
    mismatched = tenant.send(FILE, upload_id="kept", ids={"company_id": "rival"})

    for upload, code in ((unknown, "UnknownCompanyId"), (mismatched, "CompanyTenantMismatch")):
        folder = upload.prefix.replace("landing", "quarantine").partition("received_at")[0]
        [key] = [key for key in tenant.backend.keys(folder) if key.endswith("reason.json")]
        assert json.loads(tenant.backend.get(key))["reason_code"] == code
    own = tenant.send(placed(("04", "Graz")), upload_id="kept")
    assert tenant.verdict(own) == "WaitingForSchemaApproval"


def test_drift_is_refused_and_each_difference_named(tenant, first):
    semicolons = tenant.package(FILE.replace(",", ";"))
    semicolons.manifest["data_file"]["delimiter"] = ";"
    us_dates = csv(*(f"{day},Graz,12/{day}/2025," for day in range(15, 27)))
    drifted = {
        "Garage": tenant.package(FILE.replace("Depot", "Garage")),
        "Driver": tenant.package(csv("01,Graz,,,Kim", header=f"{HEADER},Driver")),
        "order": tenant.package(csv("Graz,01,,", header="Depot,Asset,Serviced,Cost")),
        "delimiter": semicolons,
        "Serviced": tenant.package(us_dates),
    }

    tenant.deliver(*drifted.values())

    for mention, upload in drifted.items():
        assert_refused(tenant, upload, "SchemaDriftDetected", mention)
        assert tenant.history(upload)[-2:] == ["SchemaDriftDetected", "Quarantined"]
    assert len(tenant.keys("raw", "/manifest.json")) == 1
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_bad_rows_stop_the_upload_and_are_all_listed(tenant, first):
    upload = tenant.send(csv("04,Graz,,", "05,,2026-02-30,", "06,Graz,,9.999", "04,Linz,,"))

    assert_refused(tenant, upload, "RowValidationFailed", "row")
    assert tenant.history(upload)[-2:] == ["ValidationFailed", "Quarantined"]
    lines = tenant.read("fleet/validation", tenant.batch_folder(upload), "rejected-rows.jsonl")
    errors = {row["row"]: len(row["errors"]) for row in map(json.loads, lines.splitlines())}
    assert errors == {3: 2, 4: 1, 5: 1}
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_contract_may_let_some_bad_rows_be_left_out(tenant):
    upload = tenant.onboard(FILE + "04,Graz,never,\n", CONTRACT | {"max_rejected_rows": 1})
    status = tenant.status(upload)
    assert (status["row_count"], status["rejected_rows"]) == (3, 1)
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_file_with_fewer_rows_than_declared_is_refused(tenant, first):
    upload = tenant.package(FILE)
    upload.manifest["data_file"]["row_count"] = 317
    tenant.deliver(upload)
    assert_refused(tenant, upload, "SchemaValidationFailed", "317")
