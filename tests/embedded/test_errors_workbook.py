"""`errors.xlsx` shows a sender their own bad rows, and what to do about each cell."""

import csv as csv_format
import io
import zipfile

import openpyxl
import pytest

from tests.driver import binary
from tests.vehicles import FILE, HEADER, csv, numbered

pytestmark = pytest.mark.embedded

# The blank line and the cell of two lines make a row's number differ from its count.
FLAWED = csv(
    "04,Graz,,", "", "005,,2026-02-30,1.50", '06,"Two\nlines",,', "07,Graz,,9.999", "08,Linz"
)


def workbook_of(tenant, upload):
    return io.BytesIO(tenant.read("fleet/validation", tenant.batch_folder(upload), "errors.xlsx"))


def values(sheet):
    return [[cell or "" for cell in row] for row in sheet.values]


def test_bad_cells_are_coloured_and_explained_in_the_senders_columns(tenant, first):
    upload = tenant.send(FLAWED)
    rows, summary = openpyxl.load_workbook(workbook_of(tenant, upload))

    assert [[number, *own] for number, _, *own in values(rows)] == [
        ["Row", *HEADER.split(",")],
        [4, "005", "", "2026-02-30", "1.50"],
        [7, "07", "Graz", "", "9.999"],
        [8, "08", "Linz", "", ""],
    ]
    cells = [cell for row in rows.iter_rows(min_row=2) for cell in row]
    notes = {cell.coordinate: cell.comment.text for cell in cells if cell.comment}
    assert list(notes) == ["D2", "E2", "F3"]
    assert "not a date" in notes["E2"]
    assert [cell.coordinate for cell in cells if cell.fill.fill_type] == [*notes, "B4"]
    # LibreOffice draws a second line over the row above, unless the row is given its height.
    assert rows["B2"].value.count("\n") == 1
    assert (rows.row_dimensions[2].height or 15) >= 30
    totals = [row[:2] for row in values(summary)[:3]]
    assert totals == [["Rows in the file", 5], ["Rows that pass", 2], ["Rows to fix", 3]]
    assert tenant.status(upload)["errors_workbook_path"].endswith("/errors.xlsx")


def test_senders_text_stays_text(tenant, first):
    texts = ["=1+1", "+2", "-3+4", "@SUM(A1)", "{=A1}", '=HYPERLINK("x","y")', "007", "1e3", "#N/A"]
    csv_format.writer(text := io.StringIO()).writerows([t, "Graz", f"{t}?", ""] for t in texts)

    file = workbook_of(tenant, tenant.send(f"{HEADER}\r\n{text.getvalue()}"))

    cells = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(file).active["C"][1:]]
    assert cells == [(text, "s") for text in texts]
    with zipfile.ZipFile(file) as parts:
        sheets = [parts.read(name) for name in parts.namelist() if "worksheets/sheet" in name]
    assert len(sheets) == 2
    assert not any(b"<f>" in sheet or b"<f " in sheet for sheet in sheets)


def test_text_that_excel_cannot_hold_does_not_spoil_the_workbook(tenant, first):
    upload = tenant.send(csv("04,Graz,bell\x07,", f"05,Graz,{'🚚' * 40_000},"))
    rows = values(openpyxl.load_workbook(workbook_of(tenant, upload)).active)
    assert [row[4][:4] for row in rows[1:]] == ["bell", "🚚" * 4]
    assert len(rows[2][4].encode("utf-16-le")) <= 2 * 32_767


def test_workbook_is_capped_and_says_so_while_the_list_is_whole(tenant, first):
    # With no good cost at all, the column would have drifted.
    upload = tenant.send(numbered(2500, cost="free") + "04,Graz,,1.50\n")

    rows, summary = openpyxl.load_workbook(workbook_of(tenant, upload))

    assert [number for number, *_ in values(rows) if isinstance(number, int)] == [*range(2, 2002)]
    assert "first 2000" in str(values(summary)).replace(",", "")
    assert "500 more" in values(rows)[-1][1]
    listed = tenant.read("fleet/validation", tenant.batch_folder(upload), "rejected-rows.jsonl")
    assert len(listed.splitlines()) == 2500


def test_check_writes_the_same_workbook_and_none_for_a_good_file(tenant, first):
    path, errors, contract = (tenant.scratch / name for name in ("a.csv", "a.xlsx", "a.json"))
    tenant.fleet(*tenant.schema_arguments("export"), "--output", contract)
    command = ["check", path, "--contract", contract, "--errors", errors]
    path.write_text(FILE)
    binary.run(*command)
    assert not errors.exists()
    assert tenant.keys("fleet/validation", "errors.xlsx") == []

    path.write_text(FLAWED)
    assert str(errors) in binary.run(*command, check=False).stdout

    offline, piped = map(openpyxl.load_workbook, (errors, workbook_of(tenant, tenant.send(FLAWED))))
    assert [*map(values, offline)] == [*map(values, piped)]
