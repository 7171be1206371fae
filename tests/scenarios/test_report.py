"""Which customers' data is worst."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.driver.tenant import FIRST_RECEIVED_AT
from tests.vehicles import CONTRACT, FILE, csv, placed

SINCE = ("--since", "2026-03-09")


def test_each_dataset_has_its_uploads_refusals_bad_rows_and_bytes(tenant):
    files = [FILE, csv("04,,soon,", "05,,,", "06,Linz,,"), csv("07,Wels", header="Asset,Place")]
    tenant.onboard(FILE, CONTRACT, days_later=-1)
    for data in files:
        tenant.send(data)
    tenant.send(FILE, version="2.0.0")

    [found] = tenant.ask("report", *SINCE)["datasets"]

    counts = {
        name: found[name]
        for name in ("uploads", "accepted", "refused", "undecided", "rows", "bad_rows")
    }
    assert counts == {
        "uploads": 4,
        "accepted": 1,
        "refused": 2,
        "undecided": 1,
        "rows": 6,
        "bad_rows": 2,
    }
    assert found["refusals"] == {"RowValidationFailed": 1, "SchemaDriftDetected": 1}
    assert list(found["bad_rows_by_column"].items()) == [("Depot", 2), ("Serviced", 1)]
    assert found["bytes"] == sum(len(data.encode()) for data in [*files, FILE])
    assert 0 < found["seconds_to_load"]["median"] == found["seconds_to_load"]["longest"]
    assert found["lateness"] is None
    assert "Depot 2, Serviced 1" in tenant.fleet("report", *SINCE).stdout


@pytest.mark.embedded
def test_worst_comes_first_and_a_period_is_counted_back_from_now(backend, new_tenant):
    today = {"days_later": (datetime.now(UTC) - FIRST_RECEIVED_AT).days - 1}
    clean, sloppy, refused, silent = (new_tenant() for _ in range(4))
    for tenant in (clean, sloppy, refused):
        tenant.onboard(FILE, CONTRACT | {"max_rejected_rows": 1}, **today)
    sloppy.send(placed(("04", ""), ("05", "Linz")), **today)
    refused.send(placed(("04", ""), ("05", "")), **today)
    silent.onboard(FILE, CONTRACT, days_later=today["days_later"] - 31)

    def ranking(*flags):
        found = json.loads(backend.fleet("report", "--json", *flags).stdout)
        return [dataset["tenant_id"] for dataset in found["datasets"]]

    assert ranking("--since", "30d") == [refused.id, sloppy.id, clean.id]
    assert silent.id in ranking("--since", "2mo")
    assert "expected a period" in clean.refusal("report", "--since", "lately")


@pytest.mark.embedded
def test_late_file_and_overdue_dataset_are_reported(tenant):
    tenant.onboard(FILE, CONTRACT, days_later=-1)
    tenant.set_policy("--expect-every", "1s")
    time.sleep(1.1)
    tenant.send(FILE)
    time.sleep(1.1)

    [found] = tenant.ask("report", *SINCE)["datasets"]
    [without_uploads] = tenant.ask("report", "--since", "1s")["datasets"]

    assert (found["uploads"], found["lateness"]["late_files"]) == (1, 1)
    assert without_uploads["uploads"] == 0
    assert without_uploads["lateness"]["overdue_seconds"] is not None


@pytest.mark.embedded
def test_no_record_from_before_the_period_is_read(backend, tenant):
    old = tenant.onboard(FILE, CONTRACT, days_later=-1)
    tenant.send(FILE)
    backend.change_registry(f"UPDATE items SET body = 'damaged' WHERE sk = '{old.id}'")
    tenant.is_damaged = True

    assert tenant.ask("report", *SINCE)["datasets"][0]["uploads"] == 1
    assert old.id in tenant.refusal("report", "--since", "2026-03-08")
