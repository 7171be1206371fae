"""An operator can find damage, and repair the warehouse from raw."""

import json

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed


def test_failed_load_leaves_curated_alone_and_is_cured_by_replay(tenant, first):
    upload = tenant.package(placed(("02", "Kristiansand")))

    with tenant.backend.refusing_long_depots(tenant.id):
        tenant.land(upload)
        assert len(tenant.process(upload)) == 1

    status = tenant.status(upload)
    assert (status["status"], status["customer_status"]) == ("StandardEtlFailed", "AcceptedForEtl")
    listed = tenant.ask("status")[-1]
    assert (listed["fault"], listed["at_rest"]) == (status["fault"], True)
    assert "failed" in tenant.fleet("status").stdout.splitlines()[-1].lower()
    batch = tenant.batch_folder(upload)
    assert "too long" in tenant.read("failed", batch + "error.json").decode()
    assert json.loads(tenant.read("failed", batch + "original-payload.json"))
    assert tenant.keys("fleet/quarantine") == tenant.keys("curated", batch) == []
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS

    tenant.operate("replay", "--upload", upload.id, "--from", "raw")

    assert tenant.verdict(upload) == "Loaded"
    assert not tenant.status(upload)["fault"]
    assert tenant.sql(DEPOTS_QUERY) == [DEPOTS[0], ("02", "Kristiansand"), DEPOTS[2]]


def test_lost_warehouse_is_rebuilt_from_raw_alone(tenant, first):
    wrong, mistake = tenant.package(placed(("04", "Wrong"))), tenant.package(placed(("01", "Oops")))
    tenant.deliver(wrong, mistake)
    tenant.send(placed(("05", "Graz")), corrects=wrong)
    tenant.retract(mistake)
    exports = tenant.keys("curated")
    tenant.backend.lose_warehouse(tenant.id)
    for zone in ("fleet/landing", "fleet/ready", "load", "curated"):
        for key in tenant.keys(zone):
            tenant.backend.delete(key)
    assert tenant.fleet("verify", check=False).returncode != 0

    tenant.operate("rebuild")

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("05", "Graz")]
    assert tenant.keys("curated") == exports


def test_rebuild_leaves_out_a_damaged_package_that_was_retracted(tenant):
    damaged = tenant.onboard(placed(("09", "Wrong")), CONTRACT | {"load_strategy": "append"})
    tenant.retract(damaged)
    tenant.send(placed(("01", "Graz")))
    tenant.send(FILE)
    tenant.operate(*tenant.schema_arguments("amend", contract=CONTRACT), "--breaking")
    [key] = tenant.keys("raw", tenant.batch_folder(damaged), "/contract.json")
    tenant.backend.put(key, b"{")
    tenant.is_damaged = True

    tenant.operate("rebuild")

    assert (tenant.sql(DEPOTS_QUERY), tenant.ask("status", "--attention")) == (DEPOTS, [])


def test_verify_names_a_raw_file_that_was_changed(tenant, first):
    [key] = tenant.keys("raw", "data/records.jsonl")
    records = tenant.backend.get(key)
    tenant.backend.put(key, records.replace(b"Leeds", b"Paris"))
    tenant.is_damaged = True

    done = tenant.fleet("verify", check=False)

    assert done.returncode == 1
    assert "records.jsonl" in done.stdout + done.stderr


def test_raw_records_that_were_changed_are_not_converted_again(tenant, first):
    [key], [parquet] = tenant.keys("raw", "data/records.jsonl"), tenant.keys("load", ".parquet")
    tenant.backend.put(key, tenant.backend.get(key).replace(b"Leeds", b"Paris"))
    tenant.backend.delete(parquet)
    tenant.is_damaged = True

    tenant.fleet("replay", "--upload", first.id, "--from", "raw", check=False)
    tenant.backend.finish(tenant.id)

    assert "does not have the manifest's sha256" in str(tenant.status(first)["fault"])
    assert (tenant.keys("load", ".parquet"), tenant.sql(DEPOTS_QUERY)) == ([], DEPOTS)
