"""Input past a limit is refused in little memory, with a message that gives the limit."""

import json
import zipfile

import pytest

from tests.driver import binary

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MIB = 1 << 20


def relations(**targets):
    listed = (
        f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def workbook(path, sheet=(), strings=()):
    """`sheet` and `strings` are the pieces of those parts' contents."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("_rels/.rels", relations(officeDocument="xl/workbook.xml"))
        related = relations(worksheet="sheet.xml", sharedStrings="strings.xml")
        archive.writestr("xl/_rels/workbook.xml.rels", related)
        sheets = '<sheets><sheet name="Data" r:id="worksheet"/></sheets>'
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{RELATION}">{sheets}</workbook>')
        for name, root, pieces in [("sheet", "worksheet", sheet), ("strings", "sst", strings)]:
            with archive.open(f"xl/{name}.xml", "w", force_zip64=True) as part:
                for piece in (f"<{root}>".encode(), *pieces, f"</{root}>".encode()):
                    part.write(piece)


def inflating_strings(path):
    workbook(path, strings=[b"<si><t>" + b"a" * MIB + b"</t></si>"] * 520)


def inflating_cell(path):
    workbook(path, sheet=[b'<sheetData><row><c t="str"><v>', *[b"a" * MIB] * 300])


def whole_grid(path):
    rows = b"<row>" + b"<c><v>1</v></c>" * 16_384 + b"</row>"
    workbook(
        path, sheet=[b'<dimension ref="A1:XFD1048576"/><sheetData>', rows * 40, b"</sheetData>"]
    )


def endless(start):
    def write(path):
        with path.open("wb") as file:
            file.writelines([start, *[b"a" * MIB] * 300])

    return write


@pytest.mark.parametrize(
    ("name", "write", "limit"),
    [
        ("strings.xlsx", inflating_strings, "512 MiB"),
        ("cell.xlsx", inflating_cell, "4 MiB"),
        ("grid.xlsx", whole_grid, "1500"),
        ("line.csv", endless(b"a,b\n1,"), "4 MiB"),
        ("quote.csv", endless(b'a,b\n1,"'), "4 MiB"),
        ("line.jsonl", endless(b'{"a": "'), "4 MiB"),
        ("line.json", endless(b'[{"a": "'), "4 MiB"),
        ("line.xml", endless(b"<r><a><b>"), "4 MiB"),
        ("deep.json", lambda path: path.write_text('{"a":' * MIB), "64"),
        ("deep.xml", lambda path: path.write_text("<a>" * MIB), "64"),
    ],
)
def test_a_file_past_a_limit(tmp_path, name, write, limit):
    path = tmp_path / name
    write(path)
    command = [binary.path(), "check", path, "--json"]
    exit_code, said, peak_mib = binary.run_measured(command, cwd=tmp_path)
    path.unlink()

    assert exit_code == 1
    verdict = json.dumps(json.loads(said))
    assert "UnreadableFile" in verdict
    assert limit in verdict
    assert peak_mib < 256


def test_version_that_redshift_could_not_load_beside_the_earlier_ones_is_not_approved(tenant):
    def send_version(version, letter):
        """Each version alone is within the limit on names."""
        names = [f"{letter}{n:099}" for n in range(290)]
        tenant.send(f"{','.join(names)}\n{','.join('x' * len(names))}\n", version=version)
        columns = [{"source_name": name, "target_name": name, "type": "string"} for name in names]
        return {"entity": "wide", "load_strategy": "append", "columns": columns}

    tenant.approve(send_version("1.0.0", "a"))
    tenant.approve(send_version("2.0.0", "b"), version="2.0.0")
    renamed = send_version("3.0.0", "c")

    complaint = tenant.refusal(
        *tenant.schema_arguments("approve", version="3.0.0", contract=renamed)
    )

    assert "could not be loaded into Redshift" in complaint
    assert "another `entity`" in complaint
    tenant.approve(renamed | {"entity": "wide_2"}, version="3.0.0")
    assert set(tenant.verdicts().values()) == {"Loaded"}
