"""An .xls, .xlsb or .ods file gives the same records as its sheet saved as .xlsx."""

import io
import json
import zipfile
from datetime import date, datetime, time

import pytest

from tests.vehicles import CONTRACT, DEPOTS_QUERY, HEADER
from tests.workbooks import ERROR, ods, ods_cell, ods_of, xls, xls_with_password, xlsb, xlsx

pytestmark = pytest.mark.embedded

WRITERS = {"xls": xls, "xlsb": xlsb, "ods": ods}
each_format = pytest.mark.parametrize("extension", WRITERS)

LOGGED = datetime(2026, 2, 28, 23, 59, 1)
TRIPS = [
    ["Trips in February"],
    [],
    [None, "Code", "Stops", "Toll", "Laden", "Day", "Departs", "Logged"],
    [None, "0042", -3, 12.125, True, date(2024, 2, 29), time(6, 30), LOGGED],
    [None, 'Ø & "Å", <b>', 123456789012, 0.1 + 0.2, False, date(1999, 12, 31), time(0, 0), None],
    [None, "x", None, 7, None, None, time(23, 59, 59), datetime(2026, 3, 1)],
]
NAMES = HEADER.split(",")


def upload(tenant, extension, sheets, *flags, hidden=()):
    data = WRITERS[extension](sheets, hidden)
    return tenant.upload(data, *flags, name=f"export.{extension}", version="1.0.0")


@each_format
def test_proposal_and_records_are_those_of_the_same_sheet_as_xlsx(new_tenant, extension):
    def onboard(data, name):
        tenant = new_tenant()
        sent = tenant.upload(data, name=f"export.{name}")
        tenant.approve()
        assert tenant.read("raw", f"/original/original.{name}") == data
        contract = tenant.schema("show")["contract"]
        names = [column["target_name"] for column in contract["columns"]]
        records = tenant.parquet("load", sent).select([*names, "_row"]).to_pylist()
        return contract["source"], contract["columns"], records

    expected = onboard(xlsx({"Trips": TRIPS}), "xlsx")

    assert onboard(WRITERS[extension]({"Trips": TRIPS}), extension) == expected
    assert len(expected[2]) == 3


@each_format
def test_another_kind_of_workbook_is_no_drift(tenant, extension):
    tenant.onboard(xlsx({"Data": [NAMES, ["01", "Graz"]]}), CONTRACT, extension="xlsx")
    upload(tenant, extension, {"Data": [NAMES, ["02", "Linz"]]})
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz")]


@each_format
def test_error_cell_is_a_bad_value_in_the_senders_own_row(tenant, extension):
    rows = [[], [], NAMES, ["01", "Graz", None, 1.5], [], ["02", "Linz", None, ERROR]]
    tenant.onboard(xlsx({"Data": rows[:4]}), CONTRACT, extension="xlsx")

    sent = upload(tenant, extension, {"Data": rows})

    assert tenant.verdict(sent) == "RowValidationFailed"
    batch = tenant.batch_folder(sent)
    rejected = json.loads(tenant.read("fleet/validation", batch, "rejected-rows.jsonl"))
    [error] = rejected["errors"]
    assert (rejected["row"], error["column"], error["value"]) == (6, "Cost", ERROR)


@pytest.mark.parametrize(
    ("shown", "verdict"),
    [("0", "Loaded"), ("#DIV/0!", "RowValidationFailed"), ("Err:502", "RowValidationFailed")],
)
def test_failed_formula_that_an_ods_file_stores_as_zero_is_a_bad_value(tenant, shown, verdict):
    tenant.onboard(xlsx({"Data": [NAMES, ["01", "Graz", None, 1.5]]}), CONTRACT, extension="xlsx")
    header = "".join(map(ods_cell, NAMES))
    row = "".join(map(ods_cell, ["02", "Linz", None])) + (
        '<table:table-cell table:formula="of:=[.A1]" office:value-type="float" office:value="0">'
        f"<text:p>{shown}</text:p></table:table-cell>"
    )
    rows = "".join(f"<table:table-row>{cells}</table:table-row>" for cells in (header, row))

    data = ods_of(f'<table:table table:name="Data">{rows}</table:table>')

    assert tenant.verdict(tenant.upload(data, name="export.ods", version="1.0.0")) == verdict


SHEETS = {
    "Backup": [NAMES, *([f"0{n}", "Wels"] for n in range(9))],
    "North": [NAMES, ["01", "Graz"], ["02", "Graz"]],
    "South": [NAMES, ["03", "Linz"]],
}


@each_format
@pytest.mark.parametrize(("flags", "depot"), [((), "Graz"), (("--sheet", "South"), "Linz")])
def test_sheet_is_the_one_named_or_else_a_visible_one(tenant, extension, flags, depot):
    upload(tenant, extension, SHEETS, *flags, hidden=["Backup"])
    tenant.approve(CONTRACT)
    assert tenant.sql("SELECT DISTINCT depot FROM curated.vehicles") == [(depot,)]


def refusal(tenant, data, extension):
    sent = tenant.drop(data, f"export.{extension}")
    assert tenant.verdict(sent) == "UnreadableFile"
    return tenant.reason(sent)["message"]


@each_format
def test_workbook_that_is_cut_short_is_refused(tenant, extension):
    data = WRITERS[extension](SHEETS)
    assert "damaged" in refusal(tenant, data[: len(data) // 2], extension)


@each_format
def test_used_range_of_too_many_cells_is_refused_though_nearly_all_are_empty(tenant, extension):
    far_corner = [NAMES, *[[]] * 20_000, [*[None] * 249, "end"]]

    message = refusal(tenant, WRITERS[extension]({"Data": far_corner}), extension)

    assert "4 million cells" in message and ".xlsx" in message


def padded(workbook, part, mebibytes):
    """Adds spaces to the end of a part, without holding them in memory."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for entry in old.infolist():
            padding = [b" " * (1 << 20)] * mebibytes if entry.filename == part else []
            pieces = [old.read(entry), *padding]
            with new.open(entry, "w") as member:
                member.writelines(pieces)
    return file.getvalue()


@pytest.mark.parametrize(
    ("extension", "part"), [("xlsb", "xl/worksheets/sheet1.bin"), ("ods", "content.xml")]
)
def test_workbook_that_unpacks_past_the_limit_is_refused(tenant, extension, part):
    message = refusal(tenant, padded(WRITERS[extension](SHEETS), part, 128), extension)
    assert "128 MiB" in message and ".xlsx" in message


def ods_repeating(cell):
    """A table, and then `cell` in nearly all the rest of the sheet."""
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    table = "".join(
        f"<table:table-row>{''.join(map(text.format, row))}</table:table-row>"
        for row in (["Asset", "Depot"], ["01", "Graz"])
    )
    rest = (
        '<table:table-row table:number-rows-repeated="1048574">'
        f'<table:table-cell table:number-columns-repeated="1024" {cell}/></table:table-row>'
    )
    return ods_of(f'<table:table table:name="Data">{table}{rest}</table:table>')


def test_repeated_cells_count_towards_the_limit_unless_they_only_pad_the_sheet(tenant):
    filled = ods_repeating('office:value-type="float" office:value="1"')
    assert "4 million cells" in refusal(tenant, filled, "ods")

    tenant.drop(ods_repeating(""), "padded.ods")
    tenant.approve()
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz")]


LOCKED = {
    "xls": xls_with_password(SHEETS),
    "ods": ods_of(
        "", '<manifest:encryption-data manifest:checksum="x"></manifest:encryption-data>'
    ),
}


@pytest.mark.parametrize("extension", LOCKED)
def test_workbook_with_a_password_gets_a_message_that_says_so(tenant, extension):
    assert "password" in refusal(tenant, LOCKED[extension], extension)
