"""A customer who writes no manifest and knows no version only drops files in the inbox."""

import json
import uuid
from datetime import date
from decimal import Decimal

from tests.binary_files import parquet, zipped
from tests.long_files import ROWS, as_jsonl, rows
from tests.polling import eventually
from tests.vehicles import (
    APPENDING,
    CONTRACT,
    DEPOTS,
    DEPOTS_QUERY,
    FILE,
    HEADER,
    REPLACING,
    csv,
    placed,
)

WAITING = "WaitingForSchemaApproval"
COUNT = "SELECT COUNT(*) FROM curated.vehicles"


def with_axles(asset):
    return csv(f"{asset},Graz,,,3", header=f"{HEADER},Axles")


def test_each_change_of_a_file_that_a_pattern_takes_is_an_upload(tenant):
    tenant.set_policy("--match", "depots*.csv")
    sent = [tenant.drop(FILE, "Depots.CSV", folder="")]
    assert tenant.outcome(sent[0]) == (WAITING, "1.0.0")
    tenant.approve(REPLACING)

    sent.append(tenant.drop(placed(("04", "Graz")), "Depots.CSV", folder=""))
    assert tenant.sql(DEPOTS_QUERY) == [("04", "Graz")]
    sent.append(tenant.drop(FILE, "Depots.CSV", folder=""))

    assert tenant.verdicts() == {upload.id: "Loaded" for upload in sent}
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
    assert tenant.read("fleet/inbox") == FILE.encode()


def test_ten_files_of_a_new_layout_open_one_review_while_the_old_layout_loads(tenant, first):
    waiting = tenant.drop_all({f"day {n}.csv": with_axles(f"N{n}") for n in range(10)})
    meanwhile = tenant.drop(placed(("04", "Linz")), "meanwhile.csv")

    assert tenant.versions() == {"1.0.0": "Approved", "1.1.0": "Pending"}
    in_review = tenant.schema("show", version="1.1.0")["waiting_uploads"]
    assert sorted(in_review) == [upload.id for upload in waiting]
    assert tenant.outcome(meanwhile) == ("Loaded", "1.0.0")

    tenant.approve(version="1.1.0")

    afterwards = tenant.drop(placed(("05", "Linz")), "afterwards.csv")
    assert tenant.outcome(afterwards) == ("Loaded", "1.0.0")
    assert list(tenant.verdicts().values()) == ["Loaded"] * 13
    assert tenant.sql(f"{COUNT} WHERE axles = 3") == [(10,)]


def test_field_that_appears_late_in_a_long_file_opens_a_review_and_no_refusal(tenant):
    tenant.onboard(as_jsonl(rows(3)), CONTRACT, extension="jsonl")
    sent = rows()
    sent[-1]["Driver"] = "Kim"

    upload = tenant.drop(as_jsonl(sent), "long.jsonl")

    assert tenant.outcome(upload) == (WAITING, "1.1.0")
    assert not {"SchemaDriftDetected", "Quarantined"} & set(tenant.history(upload))
    assert tenant.keys("fleet/quarantine") == []
    tenant.approve(version="1.1.0")
    assert tenant.sql("SELECT COUNT(*), MAX(driver) FROM curated.vehicles") == [(ROWS, "Kim")]

    def told():
        events = tenant.backend.events(tenant.id)
        return {one.get("customer_status") for one in events if one.get("upload_id") == upload.id}

    assert "Rejected" not in eventually(told, lambda statuses: "Loaded" in statuses)


def test_drifted_upload_is_loaded_under_another_version_with_no_resend(tenant, first):
    drifted = tenant.send(with_axles("04"))
    assert tenant.verdict(drifted) == "SchemaDriftDetected"

    tenant.operate("replay", "--upload", drifted.id, "--as-version", "1.1.0", "--reason", "axles")

    assert tenant.outcome(drifted) == (WAITING, "1.1.0")
    tenant.approve(version="1.1.0")
    assert tenant.outcome(drifted) == ("Loaded", "1.1.0")
    assert tenant.sql("SELECT axles FROM curated.vehicles WHERE asset = '04'") == [(3,)]
    [audit] = tenant.status(drifted)["audit"]
    assert (audit["action"], audit["reason"]) == ("replay as version 1.1.0", "axles")


def test_of_two_equal_files_dropped_together_one_is_held_until_it_is_released(tenant):
    tenant.onboard(placed(("04", "Graz")), APPENDING)

    twins = tenant.drop_all({"march.csv": FILE, "march (1).csv": FILE})

    loaded, held = sorted(twins, key=tenant.verdict)
    assert (tenant.verdict(loaded), tenant.verdict(held)) == ("Loaded", "Uploaded")
    [detail] = tenant.attention("held")
    assert loaded.id in detail
    assert tenant.sql(COUNT) == [(4,)]

    tenant.operate("release", "--upload", held.id)

    assert (tenant.sql(COUNT), tenant.attention("held")) == ([(7,)], [])


def test_zipped_file_is_loaded_and_kept_as_it_was_sent(tenant, first):
    archive = zipped({"out/": "", "out/a.csv": placed(("04", "Graz")), "__MACOSX/out/._a.csv": "x"})

    upload = tenant.drop(archive, "export.zip")

    assert tenant.outcome(upload) == ("Loaded", "1.0.0")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
    assert tenant.read("raw", "/original/original.zip") == archive


def test_parquet_file_is_loaded_with_its_own_types(tenant):
    data = parquet({"asset": ["123"], "serviced": [date(2026, 1, 20)], "cost": [Decimal("3.125")]})
    tenant.drop(data, "vehicles.parquet")

    tenant.approve()

    loaded = tenant.sql("SELECT asset, serviced, cost FROM curated.vehicles")
    assert loaded == [("123", "2026-01-20", "3.125")]
    assert tenant.read("raw", "/original/original.parquet") == data


def test_purge_erases_the_inbox_and_its_records(backend, tenant, first):
    secret = f"s{uuid.uuid4().hex[:7]}"
    tenant.put_in_inbox(secret, f"{secret}.txt", folder="")
    tenant.put_in_inbox(secret, f"{secret}.part")
    tenant.drop(placed(("04", secret)), f"{secret}.csv")
    [detail] = eventually(lambda: tenant.attention("unmatched"))
    assert f"{secret}.txt" in detail

    done = backend.purge(
        "--tenant", tenant.id, "--confirm", tenant.id, "--reason", "left", "--json"
    )

    assert json.loads(done.stdout)["removed"]["databases"] == 1
    assert (backend.everything(tenant.id), tenant.attention("unmatched")) == ({}, [])
    left = backend.everything().items()
    assert [name for name, data in left if secret in name or secret.encode() in data] == []
