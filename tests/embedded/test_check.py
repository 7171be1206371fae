"""`fleet check` needs no home and no account, and its exit code tells a script the verdict.

That it is the pipeline's verdict is checked by the driver, for every upload of every embedded test.
"""

import json

import pytest

from tests.driver import binary
from tests.driver.package import Package
from tests.driver.tenant import FIRST_RECEIVED_AT
from tests.vehicles import CONTRACT, FILE, HEADER, csv


def check(folder, *arguments):
    """The exit code and the reason code, from a run that must leave the folder as it was."""
    before = sorted(folder.rglob("*"))
    done = binary.run("check", *arguments, "--json", check=False, cwd=folder, env={})
    assert sorted(folder.rglob("*")) == before
    return done.returncode, json.loads(done.stdout)["error_code"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "contract.json").write_text(json.dumps(CONTRACT))
    return tmp_path


# Each case is a file, its reason code under the contract, and that for its form alone.
FILES = {
    "good": (FILE, None, None),
    "bad value": (csv("01,Graz,soon,"), "RowValidationFailed", None),
    "repeated key": (csv("01,Graz,,", "01,Linz,,"), "RowValidationFailed", None),
    "renamed column": (FILE.replace("Depot", "Garage"), "SchemaDriftDetected", None),
    "short row": (FILE + "04,Graz\n", "RowValidationFailed", "RowValidationFailed"),
    "no rows": (f"{HEADER}\n", "SchemaValidationFailed", "SchemaValidationFailed"),
    "open quote": (FILE + '04,"Graz,,\n', "UnreadableFile", "UnreadableFile"),
}


@pytest.mark.parametrize(("data", "with_contract", "without"), FILES.values(), ids=FILES)
def test_file_is_checked_against_a_contract_or_for_its_form(folder, data, with_contract, without):
    (folder / "export.csv").write_text(data)
    for flags, code in ((["--contract", "contract.json"], with_contract), ([], without)):
        assert check(folder, "export.csv", *flags) == (1 if code else 0, code)


PACKAGES = {
    "whole": ({}, None, None),
    "other hash": ({"sha256": "0" * 64}, None, "FileHashMismatch"),
    "other count": ({"row_count": 4}, None, "SchemaValidationFailed"),
    "no delimiter": ({"delimiter": None}, None, "InvalidUploadManifest"),
    "no data": ({}, "export.csv", "MissingDataFile"),
    "no manifest": ({}, "upload-manifest.json", "MissingUploadManifest"),
}


@pytest.mark.parametrize(("declared", "left_out", "code"), PACKAGES.values(), ids=PACKAGES)
def test_package_is_checked_in_a_folder_of_any_name(folder, declared, left_out, code):
    ids = {"company_id": "haulage", "tenant_id": "north", "dataset": "vehicles", "upload_id": "u1"}
    package = Package.of(FILE, ids=ids, received_at=FIRST_RECEIVED_AT).declaring(**declared)
    for key, data in package.objects().items():
        path = folder / "outbox" / key.removeprefix(package.prefix)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.name != left_out:
            path.write_bytes(data)

    assert check(folder, "outbox", "--contract", "contract.json") == (1 if code else 0, code)


@pytest.mark.parametrize(
    ("file", "contract", "mention"),
    [
        ("absent.csv", "contract.json", "absent.csv"),
        ("export.csv", "absent.json", "absent.json"),
        ("export.csv", "unsound.json", "chassis"),
    ],
)
def test_check_that_cannot_be_made_is_no_refusal(folder, file, contract, mention):
    (folder / "export.csv").write_text(FILE)
    (folder / "unsound.json").write_text(json.dumps(CONTRACT | {"primary_key": ["chassis"]}))

    done = binary.run("check", file, "--contract", contract, check=False, cwd=folder)

    assert (done.returncode, done.stdout) == (2, "")
    assert mention in done.stderr
