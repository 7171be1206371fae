"""A tenant is declared in files, before it has sent anything."""

import pytest

from tests.driver.config import Config
from tests.vehicles import (
    ASSET,
    CONTRACT,
    COST,
    DECLARED,
    DEPOT,
    DEPOTS,
    DEPOTS_QUERY,
    FILE,
    SERVICED,
    placed,
)

DESCRIPTION = "Where each vehicle is kept."


def test_contract_is_approved_before_any_upload_and_amended_from_its_file(
    backend, tenant, tmp_path
):
    config, only = Config(tmp_path / "config"), ("--tenant", tenant.id)
    folder = f"tenants/{tenant.id}/datasets/vehicles"
    contract, policies = f"{folder}/1.0.0.json", f"{folder}/dataset.json"
    config.write(contract, DECLARED | {"$schema": "../contract.json", "description": DESCRIPTION})
    config.write(policies, {"max_drop": 0.2, "expect_every": "1d"})
    untouched = backend.everything(tenant.id)

    assert list(config.changes(backend, "plan", *only, code=1)) == [contract, policies]
    assert backend.everything(tenant.id) == untouched
    config.run(backend, "apply", *only, "--reason", "release 1")

    assert config.changes(backend, "plan", *only) == {}
    shown = tenant.schema("show")
    assert (shown["status"], shown["audit"][-1]["reason"]) == ("Approved", "release 1")
    assert shown["contract"]["description"] == DESCRIPTION
    assert "$schema" not in shown["contract"]
    first, dropped = tenant.send(FILE), tenant.drop(placed(("04", "Graz")))
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]

    config.change(contract, columns=[ASSET, DEPOT | {"case": "upper"}, SERVICED, COST])
    [amendment] = config.changes(backend, "plan", *only, code=1).values()
    tried = {upload["upload_id"]: upload["changed_rows"] for upload in amendment["uploads"]}
    assert (amendment["action"], tried) == ("amend", {first.id: 3, dropped.id: 1})
    config.run(backend, "apply", *only, "--reprocess")
    assert backend.finish(tenant.id) == []
    assert tenant.sql(DEPOTS_QUERY)[-1] == ("04", "GRAZ")
    assert [event for event in backend.events(tenant.id) if "proposed" in str(event).lower()] == []


@pytest.mark.embedded
def test_waiting_uploads_are_tried_and_then_load(backend, tenant, tmp_path):
    config = Config(tmp_path / "config")
    waiting = tenant.send(FILE)
    config.write(f"tenants/{tenant.id}/datasets/vehicles/1.0.0.json", CONTRACT)

    assert (
        f"{waiting.id}, now WaitingForSchemaApproval, would be accepted"
        in config.run(backend, "plan", code=1).stdout
    )
    config.run(backend, "apply")

    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


@pytest.mark.embedded
def test_pending_draft_follows_a_declared_version(backend, tenant, tmp_path):
    config = Config(tmp_path / "config")
    tenant.send(FILE, version="2.0.0")
    renamed = [ASSET, DEPOT | {"target_name": "site"}, SERVICED, COST]
    config.write(
        f"tenants/{tenant.id}/datasets/vehicles/1.0.0.json", DECLARED | {"columns": renamed}
    )

    config.run(backend, "apply")

    draft = tenant.schema("show", version="2.0.0")["contract"]
    assert (draft["primary_key"], draft["columns"][1]["target_name"]) == (["asset"], "site")
