"""The README and the docs say what the binary does."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.driver import binary

ROOT = Path(__file__).parents[2]
WITH_EXAMPLES = ["README.md"] + [
    f"docs/{name}.md"
    for name in (
        "backup",
        "configuration",
        "contracts",
        "events",
        "models",
        "operations",
        "querying",
        "reports",
        "reviewing",
        "sending-files",
        "strategies",
        "tracing",
        "warehouse",
    )
]


def read(page):
    return (ROOT / page).read_text()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.M | re.S)


def examples(page):
    """Each command of the console blocks, with the output shown below it."""
    session = "".join(blocks(page, "console")).replace("\\\n", " ")
    return [step.split("\n", 1) for step in re.split(r"^\$ ", session, flags=re.M)[1:]]


def is_shown(output, shown):
    """Spacing does not count, and `…` stands for anything."""
    pattern = ".*".join(re.escape("".join(part.split())) for part in shown.split("…"))
    return re.fullmatch(pattern, "".join(output.split())) is not None


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_commands_succeed_or_print_what_is_shown(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/fleet").symlink_to(binary.path())
    environment = {name: value for name, value in os.environ.items() if "FLEET" not in name}
    environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert examples(page)

    for command, shown in examples(page):
        assert not re.search("--stack|--bucket", command), "a console block must need no account"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        said = f"{command}\n{done.stdout}{done.stderr}"
        assert is_shown(done.stdout + done.stderr, shown) if shown else done.returncode == 0, said


def test_example_manifest_and_contract_accept_the_example_file(tmp_path):
    files = {
        "package/metadata/upload-manifest.json": blocks("docs/sending-files.md", "json")[0],
        "package/source/orders.csv": read("examples/orders-monday.csv"),
        "contract.json": blocks("docs/contracts.md", "json")[0],
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    binary.run("check", "package", "--contract", "contract.json", cwd=tmp_path)


@pytest.mark.parametrize("name", ["manifest", "contract", "model"])
def test_published_json_schema_is_the_binarys(name):
    path = f"docs/schemas/{name}.json"
    cure = f"run: fleet json-schema {name} > {path}"
    assert read(path) == binary.run("json-schema", name).stdout, cure


def test_every_field_of_a_contract_is_documented():
    schema = json.loads(read("docs/schemas/contract.json"))
    parts = [schema, *schema["$defs"].values()]
    fields = [name for part in parts for name in part.get("properties", {})]
    assert [name for name in fields if f"`{name}`" not in read("docs/contracts.md")] == []


def test_runbook_has_a_row_for_each_alarm_and_reason_code():
    alarms = re.findall(r'this\.add\("(.+?)"', read("infra/lib/alarms.ts"))
    codes = re.findall(r"enum ReasonCode \{(.*?)\}", read("shared/model/src/status.rs"), re.S)[0]
    rows = re.findall(r"^\| `(\S+)` \|", read("docs/runbook.md"), re.M)
    assert alarms
    assert {*alarms, *re.findall(r"^ +(\w+),", codes, re.M)} - set(rows) == set()


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            text = read(target) if anchor and target.is_file() else ""
            headings = re.findall(r"^#+ (.*)", text, re.M)
            anchors = [re.sub(r"[^\w -]", "", name).lower().replace(" ", "-") for name in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
