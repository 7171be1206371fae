"""A preview says where sending would not do what its sender likely means."""

import pytest

from tests import workbooks
from tests.vehicles import APPENDING, DEPOTS_QUERY, HEADER, csv, numbered, placed

pytestmark = pytest.mark.embedded


def book(**depots):
    """A workbook with a sheet for each month, and one vehicle on each."""
    sheets = {
        month: [HEADER.split(","), [month, depot, None, 1]] for month, depot in depots.items()
    }
    return workbooks.xlsx(sheets)


def look_at_book(api, data, **fields):
    return api.look_at(data, file_name="Year.xlsx", **fields)


def test_correction_is_of_the_same_sheet_though_the_workbook_has_gained_one(tenant, api):
    january = api.onboard(tenant, look_at_book(api, book(Jan="Gras")), APPENDING)

    preview = look_at_book(api, book(Jan="Graz", Feb="Linz"), corrects=january)

    assert preview["look"]["sheet_name"] == "Jan"
    [caution] = api.preview(preview["upload_id"], sheet_name="Feb")["look"]["cautions"]
    assert 'was read from the sheet "Jan"' in caution
    api.confirm(api.preview(preview["upload_id"]))
    assert tenant.sql(DEPOTS_QUERY) == [("Jan", "Graz")]


def test_new_sheet_that_is_not_the_one_read_is_named(tenant, api):
    api.onboard(tenant, look_at_book(api, book(Jan="Graz")), APPENDING)
    assert look_at_book(api, book(Jan="Graz", Feb="Linz"))["look"]["cautions"] == []

    look = look_at_book(api, book(Jan="Graz", Feb="Linz", Mar="Wels"))["look"]

    assert look["sheet_name"] == "Mar"
    assert 'not loaded with this sheet: "Feb".' in look["cautions"][0]


def test_chosen_header_row_that_the_layout_overrules_is_pointed_out(first, api):
    data = placed(("04", "Old")) + "\n" + placed(("05", "New"))

    look = api.preview(api.transfer(data), header_row=4)["look"]

    assert look["header_row"] == 1
    assert look["cautions"][0].startswith("Row 4 is not used for the column names")


def test_malformed_rows_of_a_new_layout_are_named(api):
    look = api.look_at(csv("01,Graz,,1", "02,Linz,North,,2", "03,Wels,,3", "04,Steyr,,4"))["look"]

    assert look["fit"] == "new_layout"
    assert "It has 1: row 3:" in look["cautions"][0]


def test_file_of_the_same_name_as_a_waiting_one_may_be_its_correction(api):
    waiting = api.upload(placed(("01", "Gras")))["upload_id"]
    mended = placed(("01", "Graz"))

    found = [
        api.look_at(mended, **fields)["look"]["may_correct"]
        for fields in ({}, {"file_name": "other.csv"}, {"corrects": waiting})
    ]

    assert found == [waiting, None, None]


def test_resaved_file_with_a_typo_gets_a_grid_and_one_for_another_locale_a_review(first, api):
    def resaved(data):
        return api.look_at(data.replace(",", ";").replace("|", ","))["look"]

    typo = resaved(numbered(20) + "04,Graz,,x\n")
    commas = resaved(numbered(5, cost="1|50"))

    assert (typo["fit"], len(typo["bad_cells"]["rows"])) == ("saved_differently", 1)
    assert (commas["fit"], commas["bad_cells"]) == ("new_layout", None)


def test_draft_is_proposed_again_from_the_correction_of_its_file(tenant, api):
    def cost_type():
        return tenant.schema("show")["contract"]["columns"][3]["type"]

    wrong = api.confirm(api.look_at(csv("01,Graz,,1O.50", "02,Linz,,2.25")))["upload_id"]
    assert cost_type() == "string"

    api.confirm(api.look_at(csv("01,Graz,,10.50", "02,Linz,,2.25"), corrects=wrong))

    assert (cost_type(), tenant.versions()) == ("decimal", {"1.0.0": "Pending"})
