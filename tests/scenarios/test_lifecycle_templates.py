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


def mend(tenant, vendor, **depot_rules):
    """Amends the contract that the template was saved from, and saves the template again."""
    contract = tenant.schema("show")["contract"]
    contract["columns"][1] |= depot_rules
    tenant.operate(*tenant.schema_arguments("amend", contract=contract))
    tenant.fleet("template", "save", vendor.name, "--dataset", "vehicles", "--version", "1.0.0")


def roll_out(backend, vendor, *flags):
    done = backend.fleet("template", "rollout", vendor.name, "--json", *flags, check=False)
    return done.returncode, {one["tenant_id"]: one for one in json.loads(done.stdout)}


def results(reports):
    return {tenant_id: report["result"] for tenant_id, report in reports.items()}


def test_rollout_amends_each_contract_from_the_template_and_keeps_what_is_the_tenants_own(
    backend, tenant, new_tenant, vendor
):
    plain, own, clashing = new_tenant(), new_tenant(), new_tenant()
    for customer in (plain, own, clashing):
        customer.send(vendor.export("02,Linz,21/03/2026,"))
    plain.approve()
    own.approve(vendor.contract("dd/MM/yyyy") | {"entity": "lorries", "max_rejected_rows": 5})
    lower = vendor.contract("dd/MM/yyyy")
    clashing.approve(lower | {"columns": [ASSET, DEPOT | {"case": "lower"}, *lower["columns"][2:]]})
    mend(tenant, vendor, case="upper")
    expected = {
        tenant.id: "up_to_date",
        plain.id: "amended",
        own.id: "amended",
        clashing.id: "left",
    }

    code, tried = roll_out(backend, vendor, "--dry-run")
    assert (code, results(tried), plain.schema("show")["revision"]) == (1, expected, 1)
    assert tried[plain.id]["uploads"][0]["changed_rows"] == 1
    code, reports = roll_out(backend, vendor, "--reprocess", "--reason", "one spelling")

    assert (code, results(reports)) == (1, expected)
    assert '`case` of "Depot" (to "lower" and to "upper")' in reports[clashing.id]["obstacle"]
    assert [backend.finish(it.id) for it in (tenant, plain, own)] == [[], [], []]
    assert (
        plain.sql(DEPOTS_QUERY)
        == own.sql("SELECT asset, depot FROM curated.lorries")
        == [("02", "LINZ")]
    )
    amended = own.schema("show")
    assert amended["contract"]["max_rejected_rows"] == 5
    assert amended["audit"][-1]["reason"] == f"template {vendor.name}; one spelling"


@pytest.mark.embedded
def test_rollout_reaches_a_copy_of_the_template_and_stops_at_new_refusals(
    backend, tenant, new_tenant, vendor
):
    copy, unrelated = new_tenant(), new_tenant()
    unrelated.onboard(csv("04,Steyr,,"), with_columns(ASSET, DEPOT, SERVICED, COST))
    copy.onboard(vendor.export("02,Bregenz,21/03/2026,"), vendor.contract("dd/MM/yyyy"))
    backend.change_registry("UPDATE items SET body = json_remove(body, '$.record.template')")
    mend(tenant, vendor, max_length=5)

    code, reports = roll_out(backend, vendor)
    assert (code, results(reports)) == (1, {tenant.id: "up_to_date", copy.id: "left"})
    assert "would be refused" in reports[copy.id]["obstacle"]

    assert roll_out(backend, vendor, "--accept-refusals")[1][copy.id]["revision"] == 2
    code, reports = roll_out(backend, vendor)
    assert (code, set(results(reports).values())) == (0, {"up_to_date"})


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
