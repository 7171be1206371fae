"""Saves the same sheets as .xlsx, .xls, .xlsb and .ods.

Each writer takes the rows of each sheet by its name, and the names of the sheets to hide.
"""

import io
import struct
import zipfile
from datetime import date, datetime, time
from xml.sax.saxutils import escape

import openpyxl
import xlwt
from openpyxl.utils.datetime import to_excel
from xlwt.CompoundDoc import XlsDoc

from tests.binary_files import zipped

# A cell with this value is written as an error, and not as text.
ERROR = "#DIV/0!"
ERROR_CODE = 7
FORMATS = {date: "yyyy-mm-dd", time: "hh:mm:ss", datetime: "yyyy-mm-dd hh:mm:ss"}


def cells_of(rows):
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if value is not None:
                yield row, column, value


def xlsx(sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row, column, value in cells_of(rows):
            cell = sheet.cell(row + 1, column + 1, value)
            cell.number_format = FORMATS.get(type(value), "General")
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls_book(sheets, hidden=()):
    book = xlwt.Workbook()
    styles = {kind: xlwt.easyxf(num_format_str=code) for kind, code in FORMATS.items()}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for row, column, value in cells_of(rows):
            if value == ERROR:
                sheet.row(row).set_cell_error(column, ERROR_CODE)
            else:
                sheet.write(row, column, value, styles.get(type(value), xlwt.Style.default_style))
    return book


def xls(sheets, hidden=()):
    xls_book(sheets, hidden).save(file := io.BytesIO())
    return file.getvalue()


def xls_with_password(sheets):
    """Has the FilePass record, which follows the first record and says that RC4 hides the rest."""
    stream = xls_book(sheets).get_biff_data()
    first_end = 4 + int.from_bytes(stream[2:4], "little")
    file_pass = struct.pack("<5H48x", 0x2F, 54, 1, 1, 1)
    locked = stream[:first_end] + file_pass + stream[first_end:]
    XlsDoc().save(file := io.BytesIO(), locked)
    return file.getvalue()


RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
# The record types of [MS-XLSB], by the names that it gives them.
BRT = {
    **{"RowHdr": 0, "CellError": 3, "CellBool": 4, "CellReal": 5, "CellSt": 6, "XF": 47},
    **{"BeginSheet": 129, "EndSheet": 130, "BeginBook": 131, "EndBook": 132, "WsDim": 148},
    **{"BeginBundleShs": 143, "EndBundleShs": 144, "BundleSh": 156},
    **{"BeginSheetData": 145, "EndSheetData": 146, "BeginStyleSheet": 278, "EndStyleSheet": 279},
    **{"BeginCellXFs": 617, "EndCellXFs": 618},
}
# Excel's built-in number formats, in the order of the workbook's cell styles.
BUILT_IN_FORMATS = {float: 0, date: 14, time: 21, datetime: 22}


def _record(name, body=b""):
    head = bytearray()
    for number in (BRT[name], len(body)):
        while number > 0x7F:
            head.append(number & 0x7F | 0x80)
            number >>= 7
        head.append(number)
    return bytes(head) + body


def _wide(text):
    units = text.encode("utf-16-le")
    return struct.pack("<I", len(units) // 2) + units


def _xlsb_cell(column, value):
    is_temporal = type(value) in FORMATS
    style = list(BUILT_IN_FORMATS).index(type(value)) if is_temporal else 0
    place = struct.pack("<II", column, style)
    if value == ERROR:
        return _record("CellError", place + bytes([ERROR_CODE]))
    if isinstance(value, bool):
        return _record("CellBool", place + bytes([value]))
    if isinstance(value, str):
        return _record("CellSt", place + _wide(value))
    return _record("CellReal", place + struct.pack("<d", to_excel(value) if is_temporal else value))


def _xlsb_sheet(rows):
    used = struct.pack("<4I", 0, len(rows) - 1, 0, max(map(len, rows)) - 1)
    records = [_record("BeginSheet"), _record("WsDim", used), _record("BeginSheetData")]
    for row, values in enumerate(rows):
        if values:
            records.append(_record("RowHdr", struct.pack("<IIH7x", row, 0, 300)))
            records += [_xlsb_cell(column, value) for _, column, value in cells_of([values])]
    return b"".join([*records, _record("EndSheetData"), _record("EndSheet")])


def _relations(targets):
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{listed}</Relationships>'


def xlsb(sheets, hidden=()):
    parts, targets = {}, []
    book = _record("BeginBook") + _record("BeginBundleShs")
    for number, (name, rows) in enumerate(sheets.items(), 1):
        state = struct.pack("<II", name in hidden, number)
        book += _record("BundleSh", state + _wide(f"rId{number}") + _wide(name))
        targets.append(("worksheet", f"worksheets/sheet{number}.bin"))
        parts[f"xl/worksheets/sheet{number}.bin"] = _xlsb_sheet(rows)
    styles = [
        _record("BeginStyleSheet"),
        _record("BeginCellXFs", struct.pack("<I", len(BUILT_IN_FORMATS))),
        *(_record("XF", struct.pack("<HH12x", 0, code)) for code in BUILT_IN_FORMATS.values()),
        _record("EndCellXFs"),
        _record("EndStyleSheet"),
    ]
    main = "application/vnd.ms-excel.sheet.binary.macroEnabled.main"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">'
            f'<Default Extension="bin" ContentType="{main}"/></Types>',
            "_rels/.rels": _relations([("officeDocument", "xl/workbook.bin")]),
            "xl/workbook.bin": book + _record("EndBundleShs") + _record("EndBook"),
            "xl/_rels/workbook.bin.rels": _relations([*targets, ("styles", "styles.bin")]),
            "xl/styles.bin": b"".join(styles),
        }
        | parts
    )


ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
ODF = "urn:oasis:names:tc:opendocument:xmlns"
CALC = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"


def ods_cell(value):
    """Writes a cell as LibreOffice does."""
    if value is None:
        return "<table:table-cell/>"
    if value == ERROR:
        typed = (
            'table:formula="of:=1/0" office:value-type="string" office:string-value=""'
            ' calcext:value-type="error"'
        )
    elif isinstance(value, str):
        typed = 'office:value-type="string"'
    elif isinstance(value, bool):
        typed = f'office:value-type="boolean" office:boolean-value="{str(value).lower()}"'
    elif isinstance(value, date):
        typed = f'office:value-type="date" office:date-value="{value.isoformat()}"'
    elif isinstance(value, time):
        typed = f'office:value-type="time" office:time-value="{value:PT%HH%MM%SS}"'
    else:
        typed = f'office:value-type="float" office:value="{value}"'
    return f"<table:table-cell {typed}><text:p>{escape(str(value))}</text:p></table:table-cell>"


def ods(sheets, hidden=()):
    tables = []
    for name, rows in sheets.items():
        style = "hidden" if name in hidden else "shown"
        tables.append(f'<table:table table:name="{name}" table:style-name="{style}">')
        for values in rows:
            cells = "".join(map(ods_cell, values or [None]))
            tables.append(f"<table:table-row>{cells}</table:table-row>")
        tables.append("</table:table>")
    return ods_of("".join(tables))


def ods_of(tables, encryption=""):
    """`tables` is the XML of the sheets, and `encryption` what the manifest says of it."""
    spaces = " ".join(
        f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "style", "table", "text")
    )
    styles = "".join(
        f'<style:style style:name="{name}" style:family="table">'
        f'<style:table-properties table:display="{display}"/></style:style>'
        for name, display in (("shown", "true"), ("hidden", "false"))
    )
    content = (
        f'<office:document-content {spaces} xmlns:calcext="{CALC}">'
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    manifest = (
        f'<manifest:manifest xmlns:manifest="{ODF}:manifest:1.0">'
        f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{ODS_TYPE}"/>'
        '<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml">'
        f"{encryption}</manifest:file-entry></manifest:manifest>"
    )
    # The format wants its media type first, and not compressed.
    stored = zipfile.ZipInfo("mimetype")
    return zipped({stored: ODS_TYPE, "content.xml": content, "META-INF/manifest.xml": manifest})
