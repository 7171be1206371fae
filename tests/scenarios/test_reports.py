"""A report is loaded as its sender prints it, with no edit to the file."""

from tests.reports import COSTS_QUERY, PREAMBLE, report
from tests.vehicles import csv


def test_report_is_loaded_as_proposed_and_so_is_one_with_a_longer_preamble(tenant):
    tenant.onboard(report(), None)

    assert tenant.sql(COSTS_QUERY) == [(4, 1500)]
    query = "SELECT CAST(cost AS FLOAT8), CAST(discount AS FLOAT8) FROM curated.vehicles"
    assert tenant.sql(f"{query} WHERE asset < 'V3' ORDER BY asset") == [
        (1240.5, 0.125),
        (-75.25, 0),
    ]

    longer = ("Northern region", "Approved by,R. Moser", *PREAMBLE)
    rows = ("V5,Linz,$40.00,0%", "V6,Oslo,($0.50),0%")
    upload = tenant.send(report(preamble=longer, rows=rows, total="$39.50"), days_later=1)

    assert tenant.verdict(upload) == "Loaded"
    assert tenant.sql(COSTS_QUERY) == [(6, 1539.5)]


def test_report_whose_total_does_not_add_up_is_refused(tenant):
    tenant.onboard(report(), None)

    upload = tenant.send(report(total="$1,500.01"), days_later=1)

    assert tenant.verdict(upload) == "SchemaValidationFailed"
    message = tenant.reason(upload)["message"]
    assert "row 9" in message and '"Cost"' in message
    assert tenant.sql(COSTS_QUERY) == [(4, 1500)]


def test_operator_overrules_the_header_row_of_a_waiting_file(tenant):
    upload = tenant.send(csv("Asset,Depot", "V1,Graz", "V2,Oslo", header="Region,North"))
    proposal = tenant.schema("show")["contract"]
    assert [column["source_name"] for column in proposal["columns"]] == ["Region", "North"]
    columns = [
        {"source_name": name, "target_name": name.lower(), "type": "string"}
        for name in ("Asset", "Depot")
    ]

    tenant.approve({"entity": "vehicles", "source": {"header_row": 2}, "columns": columns})

    assert tenant.verdicts() == {upload.id: "Loaded"}
    depots = tenant.sql("SELECT asset, depot FROM curated.vehicles ORDER BY asset")
    assert depots == [("V1", "Graz"), ("V2", "Oslo")]
