"""What lies past the head of a file is profiled, checked and compared like its first rows."""

import hashlib
import json

from tests.long_files import PROFILE_FILES, ROWS, as_csv, as_jsonl, depot, parsed, profile_of, rows
from tests.vehicles import ASSET, CONTRACT, COST, DEPOT, FILE, SERVICED, csv, with_columns

MULTIPART_BYTES = 8 << 20
DRIFT = (
    "The file does not have the structure that was approved for it: {}. Restore the structure, or"
    " have the new one approved (`schema.version`: send the file under a new one)."
)


def assert_refused_with_no_verdict_on_rows(tenant, upload, code, message):
    status, reason = tenant.status(upload), tenant.reason(upload)
    assert (status["status"], status["error_code"]) == ("Quarantined", code)
    assert (reason["reason_code"], reason["message"], status["message"]) == (code, message, message)
    assert (status["row_count"], status["errors"]) == (None, [])
    for zone in ("fleet/validation", "fleet/ready", "raw"):
        assert tenant.keys(zone, tenant.batch_folder(upload)) == []


def test_repeats_are_listed_as_they_were_sent_and_every_row_is_profiled(tenant):
    columns = ASSET | {"trim": True}, DEPOT | {"unique": True}, SERVICED, COST
    first = tenant.onboard(FILE, with_columns(*columns, max_rejected_rows=7))
    sent = rows()
    # Each change to a row, with the rule that it breaks and the problem. Row 2 is the first.
    bad = {
        12: ({"Asset": "A3"}, "primary_key", "repeats the key of row 5"),
        2500: ({"Depot": depot(7)}, "unique", "is also in row 9"),
        2501: ({"Serviced": "never"}, "type", "is not a date"),
        4000: ({"Asset": " A3 ", "Cost": "7.500"}, "primary_key", "repeats the key of row 5"),
        6000: ({"Serviced": "soon"}, "type", "is not a date"),
        7000: ({"Depot": depot(5000), "Cost": "2"}, "unique", "is also in row 5002"),
        7999: (
            {"Asset": "A4500", "Depot": 'a "b",\nc'},
            "primary_key",
            "repeats the key of row 4502",
        ),
    }
    for index, (cells, _, _) in bad.items():
        sent[index] |= cells
    # A bad row holds no key, so this repeats nothing.
    sent[7500]["Asset"] = "A2501"
    sent[7900]["Cost"] = ""

    upload = tenant.send(as_csv(sent))

    status, batch = tenant.status(upload), tenant.batch_folder(upload)
    assert status["customer_status"] == "Loaded", status
    assert (status["row_count"], status["rejected_rows"]) == (ROWS - 7, 7)
    counts = {error["rule"]: error["count"] for error in status["errors"]}
    assert counts == {"primary_key": 3, "unique": 2, "type": 2}
    rejected = parsed(tenant.read("fleet/validation", batch, "rejected-rows.jsonl"))
    assert [(row["row"], row["values"]) for row in rejected] == [(n + 2, sent[n]) for n in bad]
    problems = [[(error["rule"], error["problem"]) for error in row["errors"]] for row in rejected]
    assert problems == [[(rule, problem)] for _, rule, problem in bad.values()]
    records = parsed(tenant.read("raw", batch, "data/records.jsonl"))
    kept = [row["Asset"] for index, row in enumerate(sent) if index not in bad]
    assert [record["asset"] for record in records] == kept

    profile = profile_of(tenant, upload)
    assert sorted(profile) == PROFILE_FILES
    assert profile["data-profile.json"]["rows"] == ROWS
    assert [column["nulls"] for column in profile["data-profile.json"]["columns"]] == [0, 0, 0, 1]
    inferred = profile["inferred-schema.json"]["columns"]
    assert [column["nullable"] for column in inferred] == [False, False, False, True]
    assert profile["sample-preview.json"]["rows"][0] == {"row": 2, "values": [*sent[0].values()]}
    fingerprint = profile["schema-fingerprint.json"]["schema_hash"]
    assert fingerprint == status["schema_hash"] == tenant.status(first)["schema_hash"]


def test_last_row_of_a_key_replaces_one_that_is_megabytes_of_records_earlier(tenant):
    # The default makes the records ten times the size of the file.
    note = {"source_name": "Note", "target_name": "note", "type": "string", "default": "n" * 1100}
    contract = with_columns(ASSET, DEPOT, note, duplicates="keep_last")
    tenant.onboard(csv("A0,Graz,new", header="Asset,Depot,Note"), contract)
    assets = [f"A{n}" for n in range(ROWS)]
    assets[3000] = assets[-1] = "A0"
    assets[5001] = "A5000"
    assets[-2] = "A2000"
    lines = [f"{asset},{depot(n)}," for n, asset in enumerate(assets)]

    upload = tenant.send(csv(*lines, header="Asset,Depot,Note"))

    status, batch = tenant.status(upload), tenant.batch_folder(upload)
    assert (status["customer_status"], status["rejected_rows"]) == ("Loaded", 0), status
    records = tenant.read("raw", batch, "data/records.jsonl")
    assert len(records) > MULTIPART_BYTES
    kept = [(asset, depot(n)) for n, asset in enumerate(assets) if n not in (0, 2000, 3000, 5000)]
    assert [(record["asset"], record["depot"]) for record in parsed(records)] == kept
    declared = json.loads(tenant.read("raw", batch, "/manifest.json"))["data_file"]
    assert declared["sha256"] == hashlib.sha256(records).hexdigest()
    report = json.loads(tenant.read("raw", batch, "validation-report.json"))
    counts = [report[name] for name in ("total_rows", "accepted_rows", "duplicates_dropped")]
    assert counts == [ROWS, ROWS - 4, 4]
    preview = tenant.read("fleet/validation", batch, "accepted-preview.jsonl")
    assert preview and records.startswith(preview)
    assert tenant.sql("SELECT depot FROM curated.vehicles WHERE asset = 'A0'") == [(kept[-1][1],)]


def test_drift_or_an_open_quote_near_the_end_refuses_the_whole_file(tenant, first):
    sent = rows(Cost="")
    # A bad row and a repeat come first, and neither is reported.
    sent[5]["Serviced"], sent[6]["Asset"] = "never", "A0"
    open_quote = tenant.package(as_csv(sent) + 'B1,"Graz,,\nB2,Linz,,\n')
    for row in sent[-10:]:
        row["Cost"] = "free"
    retyped = tenant.package(as_csv(sent))

    tenant.deliver(open_quote, retyped)

    unclosed = (
        f"Row {ROWS + 2}, field 2: a quote is opened and never closed."
        " Close it, and double any quote within the value."
    )
    assert_refused_with_no_verdict_on_rows(tenant, open_quote, "UnreadableFile", unclosed)
    change = (
        'column "Cost" has changed its type or format, and none of its values fits:'
        ' the first is "free" (expected a number like 1234.5)'
    )
    assert_refused_with_no_verdict_on_rows(
        tenant, retyped, "SchemaDriftDetected", DRIFT.format(change)
    )
    assert tenant.history(retyped)[-2:] == ["SchemaDriftDetected", "Quarantined"]


def test_new_field_in_the_last_record_is_drift(tenant):
    tenant.onboard(as_jsonl(rows(3)), CONTRACT, extension="jsonl")
    sent = rows()
    sent[-1]["Driver"] = "Kim"

    upload = tenant.send(as_jsonl(sent), extension="jsonl")

    message = DRIFT.format('column "Driver" is new')
    assert_refused_with_no_verdict_on_rows(tenant, upload, "SchemaDriftDetected", message)
    profile = profile_of(tenant, upload)
    assert sorted(profile) == PROFILE_FILES
    assert profile["data-profile.json"]["rows"] == ROWS
    assert profile["inferred-schema.json"]["columns"][-1]["name"] == "Driver"
