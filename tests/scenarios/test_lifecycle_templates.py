"""Many tenants send the same vendor's export."""

import json
import re
import uuid

import pytest

from tests.vehicles import ASSET, COST, DEPOT, DEPOTS_QUERY, HEADER, SERVICED, csv, with_columns


class Vendor:
    """Templates belong to the whole deployment, so this export has a column that no other has."""

    def __init__(self):
        self.name = f"v{uuid.uuid4().hex[:12]}"

    def export(self, *rows):
        return csv(*(f"{row}," for row in rows), header=f"{HEADER},{self.name}")

    def contract(self, date_format):
        own = {"source_name": self.name, "target_name": "note", "type": "string"}
        return with_columns(ASSET, DEPOT, SERVICED | {"formats": [date_format]}, COST, own)


@pytest.fixture
def vendor(backend, tenant):
    vendor = Vendor()
    tenant.onboard(vendor.export("01,Graz,01/03/2026,"), vendor.contract("dd/MM/yyyy"))
    tenant.fleet("template", "save", vendor.name, "--dataset", "vehicles", "--version", "1.0.0")
    yield vendor
    backend.fleet("template", "remove", vendor.name)


def apply(backend, vendor, *flags):
    """The exit code, and the status that each tenant's version is left in."""
    done = backend.fleet("template", "apply", vendor.name, "--json", *flags, check=False)
    return done.returncode, {one["tenant_id"]: one["status"] for one in json.loads(done.stdout)}


def test_one_command_approves_every_version_that_passes_the_template(backend, new_tenant, vendor):
    good, bad, other = new_tenant(), new_tenant(), new_tenant()
    upload = good.send(vendor.export("02,Linz,21/03/2026,"))
    bad.send(vendor.export("03,Wels,03/21/2026,"))
    other.send(csv("04,Steyr,,"))
    proposed = good.schema("show")["contract"]
    assert (proposed["tenant_id"], proposed["load_strategy"]) == (good.id, "merge")
    assert "tenant_id" not in json.loads(backend.fleet("template", "show", vendor.name).stdout)

    assert apply(backend, vendor, "--dry-run") == (1, {good.id: "Pending", bad.id: "Pending"})
    applied = apply(backend, vendor, "--reason", "same vendor")

    assert applied == (1, {good.id: "Approved", bad.id: "Pending"})
    assert backend.finish(good.id) == []
    assert (good.verdict(upload), good.sql(DEPOTS_QUERY)) == ("Loaded", [("02", "Linz")])
    assert good.sql("SELECT serviced FROM curated.vehicles") == [("2026-03-21",)]
    assert good.schema("show")["audit"][-1]["reason"] == f"template {vendor.name}; same vendor"
    assert other.schema("show")["status"] == "Pending"


def test_dates_that_read_both_ways_wait_unless_the_assumption_is_accepted(
    backend, new_tenant, vendor
):
    unsure = new_tenant()
    unsure.send(vendor.export("02,Linz,02/03/2026,"))

    done = backend.fleet("template", "apply", vendor.name, check=False)

    assert (done.returncode, unsure.schema("show")["status"]) == (1, "Pending")
    assert "whether the day or the month comes first" in done.stdout

    assert apply(backend, vendor, "--accept-assumptions") == (0, {unsure.id: "Approved"})
    assert backend.finish(unsure.id) == []
    assert unsure.sql("SELECT serviced FROM curated.vehicles") == [("2026-03-02",)]
    assert "with its assumptions" in unsure.schema("show")["audit"][-1]["reason"]


def test_tenants_own_contract_comes_before_a_template(backend, new_tenant, vendor):
    american = new_tenant()
    american.onboard(vendor.export("02,Reno,03/01/2026,"), vendor.contract("MM/dd/yyyy"))
    american.send(vendor.export("03,Reno,03/02/2026,"), version="1.1.0")

    proposed = american.schema("show", version="1.1.0")["contract"]

    assert "MM/dd/yyyy" in proposed["columns"][2]["formats"]
    assert apply(backend, vendor) == (1, {american.id: "Pending"})


def test_table_of_tenants_is_registered_whole_or_names_its_faults(backend, tenant, tmp_path):
    north, south, table = f"{tenant.id}n", f"{tenant.id}s", tmp_path / "tenants.csv"
    rows = [f"haulage,{north},{north}@example.com", f"haulage,{south},"]

    def add(*rows):
        table.write_text(csv(*rows, header="company_id,tenant_id,email"))
        done = backend.fleet("tenant", "add", "--from", table, check=False)
        listed = json.loads(backend.fleet("tenant", "list", "--json").stdout)
        return done, {one["tenant_id"] for one in listed} & {north, south}

    done, added = add(*rows, "haulage,no good,", "haulage,west,nobody", f"rivals,{north},")
    assert (done.returncode, added) == (2, set())
    assert re.findall(r"row (\d):", done.stderr) == ["4", "5", "6"]

    for _ in range(2):
        done, added = add(*rows)
        assert (done.returncode, added) == (0, {north, south})
    contact = backend.fleet("tenant", "contact", "--tenant", north, "--json")
    assert json.loads(contact.stdout)["email"] == f"{north}@example.com"
