"""A dataset's own Excel template is filled in, and sent through the API."""

import io

import openpyxl
import pytest

from tests import workbooks
from tests.vehicles import APPENDING, DEPOTS, DEPOTS_QUERY, HEADER, csv

pytestmark = pytest.mark.embedded


def filled_template(api, *rows):
    template = api.get("/v1/datasets/vehicles/template.xlsx").content
    filled = openpyxl.load_workbook(io.BytesIO(template))
    for row in rows:
        filled.active.append(row)
    filled.save(file := io.BytesIO())
    return file.getvalue()


def look_at_template(api, data):
    return api.look_at(data, file_name="Template.xlsx")


@pytest.mark.parametrize("sheet", ["Data", "Sheet1"])
def test_templates_need_no_review_for_a_csv_dataset_but_any_other_workbook_does(
    tenant, first, api, sheet
):
    def send(data):
        preview = look_at_template(api, data)
        status = api.confirm(preview)
        return preview["look"]["fit"], status["error_code"] or status["customer_status"]

    with_mistake = filled_template(api, ["04", "Graz", "soon"])
    assert send(with_mistake) == ("saved_differently", "RowValidationFailed")
    assert send(filled_template(api, ["05", "Linz"])) == ("matches", "Loaded")

    opened_in_excel = workbooks.xlsx({sheet: [HEADER.split(","), [7, "Graz"]]})
    assert send(opened_in_excel) == ("new_layout", "WaitingForSchemaApproval")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("05", "Linz")]


def test_template_without_the_datasets_total_is_reviewed(tenant, api):
    rows = [f"Part {number},{number}" for number in range(1, 6)]
    api.onboard(tenant, api.look_at(csv(*rows, "Total,15", header="Part,Stock")))

    preview = look_at_template(api, filled_template(api, ["Part 6", 6], ["Part 7", 7]))

    assert preview["look"]["fit"] == "new_layout"
    assert api.confirm(preview)["customer_status"] == "WaitingForSchemaApproval"


def test_template_of_a_dataset_without_a_header_has_none(tenant, api):
    api.onboard(tenant, api.preview(api.transfer("A,Graz\nB,Linz\n"), has_header=False))

    status = api.confirm(look_at_template(api, filled_template(api, ["C", "Wels"], ["D", "Steyr"])))

    assert (status["customer_status"], status["row_count"]) == ("Loaded", 2)


def test_template_of_an_unpivoted_dataset_has_the_tables_own_columns(tenant, api):
    columns = [
        {"source_name": name, "target_name": name.lower(), "type": kind}
        for name, kind in [("Asset", "string"), ("Month", "string"), ("Cost", "integer")]
    ]
    unpivot = {"columns": "M[0-9]", "names_to": "Month", "values_to": "Cost"}
    contract = APPENDING | {"columns": columns, "source": {"unpivot": unpivot}}
    api.onboard(tenant, api.look_at("Asset,M1,M2\nA,1,2\n"), contract)

    api.confirm(look_at_template(api, filled_template(api, ["B", "M3", 4])))

    assert tenant.sql("SELECT sum(cost) FROM curated.vehicles") == [(7,)]
