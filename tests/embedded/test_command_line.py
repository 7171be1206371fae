"""`fleet upload`, and the help and completions that lead to each command."""

import json
import re
import shlex
import subprocess

import pytest

from tests.driver import binary
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, numbered, placed


def upload(tenant, data, *flags, version="1.0.0"):
    (path := tenant.scratch / "my export.csv").write_text(data)
    which = ["--dataset", tenant.dataset, "--version", version]
    done = tenant.fleet("upload", path, *which, *flags, check=False)
    assert tenant.backend.finish(tenant.id) == []
    return done


# Each case is the file, its version, the exit code, and what is said.
OUTCOMES = {
    "loaded": (numbered(9), "1.0.0", 0, ["Loaded", "9 rows"]),
    "refused": (placed(("04", "")), "1.0.0", 1, ["RowValidationFailed", "row 2", "errors.xlsx"]),
    "new version": (FILE, "1.1.0", 3, ["WaitingForSchemaApproval", "schema show --tenant"]),
    "held": (numbered(1), "1.0.0", 3, ["held", "10 rows"]),
}


@pytest.mark.embedded
@pytest.mark.parametrize(("data", "version", "code", "said"), OUTCOMES.values(), ids=OUTCOMES)
def test_upload_waits_for_the_verdict_and_exits_by_it(tenant, data, version, code, said):
    tenant.onboard(numbered(10), CONTRACT | {"load_strategy": "replace"})
    tenant.fleet("dataset", "--dataset", tenant.dataset, "--max-drop", "50%")

    done = upload(tenant, data, "--wait", version=version)

    assert done.returncode == code
    assert [words for words in said if words not in done.stdout] == [], done.stdout


@pytest.mark.embedded
def test_upload_without_wait_only_lands(tenant, first):
    sent = json.loads(upload(tenant, placed(("04", "Graz")), "--json").stdout)
    assert sent["upload_id"] not in tenant.verdicts()
    assert tenant.process() == []
    assert tenant.verdicts()[sent["upload_id"]] == "Loaded"


@pytest.mark.embedded
def test_upload_again_under_its_id_is_harmless_unless_it_differs(tenant):
    tenant.onboard(FILE, CONTRACT | {"load_strategy": "append"})
    sendings = [("Graz", "2026-04-01"), ("Graz", "2026-04-02"), ("Linz", "2026-04-03")]

    answers = [
        upload(tenant, placed(("04", depot)), "--upload-id", "u1", "--received-at", day, "--wait")
        for depot, day in sendings
    ]

    assert [done.returncode for done in answers] == [0, 0, 1]
    assert "DuplicateUploadId" in answers[2].stdout
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


@pytest.mark.embedded
def test_upload_corrects_a_known_upload_only(tenant, first):
    unknown = upload(tenant, placed(("04", "Linz")), "--corrects", "never-sent", "--wait")
    known = upload(tenant, placed(("04", "Graz")), "--corrects", first.id, "--wait", "--json")

    assert (unknown.returncode, "never-sent" in unknown.stdout) == (1, True)
    assert tenant.status(first)["superseded_by"] == json.loads(known.stdout)["upload_id"]
    assert tenant.sql(DEPOTS_QUERY) == [("04", "Graz")]


@pytest.mark.embedded
def test_upload_takes_a_schema_file_and_a_description_to_the_reviewer(tenant):
    path = tenant.scratch / "columns.json"
    path.write_text(json.dumps({"columns": [{"name": "Depot", "required": True}]}))

    upload(tenant, FILE, "--schema-file", path, "--change-description", "All depots.", "--wait")

    shown = tenant.schema("show")
    required = [column["required"] for column in shown["contract"]["columns"]]
    assert (required, shown["change_description"]) == ([False, True, False, False], "All depots.")


@pytest.mark.embedded
def test_upload_declares_what_the_contract_says_where_the_file_leaves_it_open(tenant):
    source = {"file_type": "csv", "delimiter": ",", "encoding": "windows-1252", "has_header": True}
    (path := tenant.scratch / "given.json").write_text(json.dumps(CONTRACT | {"source": source}))

    upload(tenant, placed(("04", "Graz")), "--contract", path)

    declared = json.loads(tenant.read("fleet/landing", "upload-manifest.json"))["data_file"]
    assert declared["encoding"] == "windows-1252"


def help_pages(*command):
    page = binary.run(*command, "--help", env={"COLUMNS": "80"}).stdout
    yield command, page
    listed = page.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (?!help)([a-z-]+)", listed, re.M):
        yield from help_pages(*command, name)


def test_every_example_in_the_help_is_a_command_that_exists():
    pages = dict(help_pages())
    with_examples = {command for command, page in pages.items() if "Example" in page}
    assert with_examples >= {(), ("upload",), ("check",), ("schema",), ("replay",), ("status",)}

    for example in re.findall(r"^  fleet (.*?)(?:  .*)?$", "\n".join(pages.values()), re.M):
        # Arguments are read from the left, so an unknown one fails before --help is reached.
        binary.run(*[word for word in shlex.split(example) if word != "V"], "--help")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_know_the_commands_and_their_options(shell):
    script = binary.run("completions", shell).stdout
    assert [word for word in ("approve", "schema-file", "dry-run") if word not in script] == []


def test_bash_completes_a_command():
    typing = "COMP_WORDS=(fleet schema app) COMP_CWORD=2; _fleet fleet app schema; echo $COMPREPLY"
    script = f"{binary.run('completions', 'bash').stdout}\n{typing}"
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True)
    assert done.stdout == "approve\n"


@pytest.mark.embedded
def test_run_shows_its_progress_in_a_terminal_and_nowhere_else(backend, tenant, first, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    run = ("--home", backend.folder, "run")
    tenant.land(watched := tenant.package(numbered(3)))
    code, screen = binary.run_in_terminal(*run, typed="")
    tenant.land(tenant.package(numbered(4)))

    assert (code, f"1/1 manifest-check {watched.id}" in screen) == (0, True), screen
    assert binary.run(*run).stderr == ""
