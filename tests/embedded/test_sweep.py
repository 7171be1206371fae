"""The sweep finishes what was left, within bounds, and reports what only a person can."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.vehicles import DEPOTS, DEPOTS_QUERY, placed

pytestmark = pytest.mark.embedded


def sweep(tenant, *flags, code=0):
    done = tenant.backend.fleet("sweep", "--json", *flags, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)


def land_without_manifest(tenant, hours_ago):
    upload = tenant.package(placed(("04", "Graz")))
    tenant.backend.put(upload.data_key, upload.data)
    stored = (datetime.now(UTC) - timedelta(hours=hours_ago)).timestamp()
    os.utime(tenant.backend.bucket / upload.data_key, (stored, stored))
    return upload


def test_files_without_a_manifest_are_reported_once_after_a_day(tenant, first):
    land_without_manifest(tenant, hours_ago=23)
    old = land_without_manifest(tenant, hours_ago=25)

    assert sweep(tenant)["missing_manifests"] == [f"{tenant.id}/{old.id}"]

    assert tenant.verdicts() == {first.id: "Loaded", old.id: "MissingUploadManifest"}
    assert tenant.reason(old)["reason_code"] == "MissingUploadManifest"
    assert sweep(tenant, "--full")["missing_manifests"] == []


def test_manifest_that_comes_after_the_report_is_still_processed(tenant, first):
    late = land_without_manifest(tenant, hours_ago=25)
    assert tenant.process() == []
    assert tenant.verdict(late) == "MissingUploadManifest"

    tenant.backend.put(late.manifest_key, late.objects()[late.manifest_key])
    assert tenant.process() == []

    assert (tenant.verdict(late), tenant.reason(late)["status"]) == ("Loaded", "superseded")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_key_that_names_no_package_is_reported_until_it_is_gone(tenant):
    key = tenant.prefix("fleet/landing") + "export.csv"
    tenant.backend.put(key, b"lost")
    for _ in range(2):
        [stray] = sweep(tenant)["stray_keys"]
        assert stray.startswith(key)

    tenant.backend.delete(key)

    assert sweep(tenant)["stray_keys"] == []


def test_open_work_is_only_what_is_unfinished(tenant, first):
    tenant.send(placed(("04", "")))
    waiting = tenant.send(placed(("04", "Graz")), version="2.0.0")

    swept = sweep(tenant, "--full")

    assert (swept["open"], swept["restarted"], swept["stalled"]) == (1, [], [])
    assert tenant.verdict(waiting) == "WaitingForSchemaApproval"


def test_failed_load_is_restarted_once_its_cause_is_gone(tenant, first):
    with tenant.backend.refusing_long_depots(tenant.id):
        tenant.land(upload := tenant.package(placed(("04", "Kristiansand"))))
        assert tenant.process() != []

    assert len(sweep(tenant)["restarted"]) == 1
    assert tenant.verdict(upload) == "Loaded"


def test_restarts_are_bounded_and_then_left_to_an_operator(tenant, first):
    with tenant.backend.refusing_long_depots(tenant.id):
        tenant.land(upload := tenant.package(placed(("04", "Kristiansand"))))
        assert tenant.process() != []
        sweeps = [sweep(tenant, code=1) for _ in range(4)]

    counts = [(len(swept["restarted"]), len(swept["stalled"])) for swept in sweeps]
    assert counts == [(1, 0), (1, 0), (1, 0), (0, 1)]
    tenant.operate("replay", "--upload", upload.id)
    assert (tenant.verdict(upload), sweep(tenant)["stalled"]) == ("Loaded", [])


def test_batch_that_rested_without_a_warehouse_is_loaded_later(tenant, first):
    tenant.land(upload := tenant.package(placed(("04", "Graz"))))
    tenant.backend.fleet("run", "--no-warehouse")
    assert tenant.status(upload)["status"] == "StandardEtlQueued"
    assert (tenant.parquet("load", upload).num_rows, tenant.sql(DEPOTS_QUERY)) == (1, DEPOTS)

    sweep(tenant)

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
