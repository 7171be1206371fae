"""An operator tries and edits a draft, and approves only what they have seen."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from tests.driver import binary
from tests.vehicles import CONTRACT, FILE, numbered

pytestmark = pytest.mark.embedded

LORRIES = CONTRACT | {"entity": "lorries"}


@pytest.fixture
def waiting(tenant):
    return tenant.send(FILE)


def draft_of(tenant):
    """The hash that `schema show` gives a reviewer."""
    return re.search(r"draft (\w+)", tenant.fleet(*tenant.schema_arguments("show")).stdout)[1]


def editor(tenant, script):
    """An environment whose $EDITOR runs a shell script on the draft, as $1."""
    path = tenant.scratch / "editor.sh"
    path.write_text(script)
    own = {"VISUAL": "", "EDITOR": f"sh {shlex.quote(str(path))}", "TMPDIR": str(tenant.scratch)}
    return os.environ | own


def writing(contract):
    return f'printf %s {shlex.quote(json.dumps(contract))} > "$1"'


def test_try_says_what_would_happen_to_each_upload_and_changes_nothing(tenant, waiting):
    flawed = tenant.send(numbered(1518) + "B1,Graz,soon,\nB2,Graz,2026-02-30,\n")
    before = tenant.contents("fleet/schemas"), tenant.ask("status")

    done = tenant.fleet(*tenant.schema_arguments("try", contract=CONTRACT), check=False)
    tolerant = tenant.schema("try", contract=CONTRACT | {"max_rejected_rows": 2})

    assert done.returncode == 1
    assert f"{waiting.id} would be accepted: 3 of 3 rows pass" in done.stdout
    assert f"{flawed.id} would be refused" in done.stdout
    assert "1,518 of 1,520 rows pass; 2 fail on Serviced" in done.stdout
    assert [trial["accepted"] for trial in tolerant] == [True, True]
    assert (tenant.contents("fleet/schemas"), tenant.ask("status")) == before
    assert tenant.keys("fleet/validation") == tenant.keys("raw") == []


@pytest.mark.parametrize(
    ("typed", "code", "verdict"),
    [
        ("y\n", 0, "Loaded"),
        ("n\n", 2, "WaitingForSchemaApproval"),
        ("\n", 2, "WaitingForSchemaApproval"),
    ],
)
def test_approve_in_a_terminal_shows_the_trial_and_asks(tenant, waiting, typed, code, verdict):
    where = ["--home", tenant.backend.folder, "--tenant", tenant.id]

    ended, screen = binary.run_in_terminal(*tenant.schema_arguments("approve"), *where, typed=typed)

    assert screen.index("3 of 3 rows pass") < screen.index("[y/N]")
    assert (ended, tenant.verdict(waiting)) == (code, verdict)


def test_edit_opens_the_draft_and_approval_takes_what_was_saved(tenant, waiting):
    script = (
        """sed 's/"entity": "vehicles"/"entity": "lorries"/' "$1" > "$1.new"; mv "$1.new" "$1" """
    )

    tenant.fleet(*tenant.schema_arguments("edit"), env=editor(tenant, script))

    assert tenant.verdict(waiting) == "WaitingForSchemaApproval"
    tenant.approve()
    assert tenant.sql("SELECT COUNT(*) FROM curated.lorries") == [(3,)]
    assert [entry["action"] for entry in tenant.schema("show")["audit"]] == ["edit", "approve"]
    assert "no draft" in tenant.refusal(
        *tenant.schema_arguments("edit"), env=editor(tenant, script)
    )


def test_editor_that_fails_changes_nothing(tenant, waiting):
    before, failing = draft_of(tenant), editor(tenant, f"{writing(LORRIES)}; exit 1")
    assert "editor" in tenant.refusal(*tenant.schema_arguments("edit"), env=failing)
    assert draft_of(tenant) == before


def kept_edit(complaint):
    return json.loads(Path(re.search(r"kept in (.+)\.$", complaint, re.M)[1]).read_text())


def test_unsound_edit_is_refused_and_not_thrown_away(tenant, waiting):
    before, unsound = draft_of(tenant), CONTRACT | {"primary_key": ["chassis"]}

    said = tenant.refusal(*tenant.schema_arguments("edit"), env=editor(tenant, writing(unsound)))

    assert "chassis" in said
    assert (draft_of(tenant), kept_edit(said)) == (before, unsound)


def test_edit_does_not_overwrite_one_that_was_saved_meanwhile(tenant, waiting):
    theirs = [binary.path(), "--home", tenant.backend.folder]
    theirs += [*tenant.schema_arguments("edit", contract=LORRIES), "--tenant", tenant.id]
    script = f"USER=kim {shlex.join(map(str, theirs))} && {writing(CONTRACT)}"

    said = tenant.refusal(*tenant.schema_arguments("edit"), env=editor(tenant, script))

    assert "changed by kim" in said
    assert (tenant.schema("show")["target_entity"], kept_edit(said)) == ("lorries", CONTRACT)


@pytest.mark.parametrize(
    ("verb", "contract"), [("approve", None), ("approve", CONTRACT), ("edit", CONTRACT)]
)
def test_draft_that_changed_since_it_was_seen_must_be_seen_again(tenant, waiting, verb, contract):
    seen = draft_of(tenant)
    tenant.fleet(*tenant.schema_arguments("edit", contract=LORRIES), "--draft", seen)
    command = tenant.schema_arguments(verb, contract=contract)

    assert "has changed" in tenant.refusal(*command, "--draft", seen)

    shown = tenant.schema("show")
    assert (shown["status"], shown["target_entity"]) == ("Pending", "lorries")
    tenant.operate(*command, "--draft", draft_of(tenant))


def test_reviewer_is_told_when_another_draft_than_theirs_was_approved(tenant, waiting):
    seen = draft_of(tenant)
    tenant.approve(LORRIES, "--draft", seen)
    assert "changed" in tenant.refusal(*tenant.schema_arguments("approve"), "--draft", seen)


def test_approval_can_be_repeated_but_not_changed(tenant, waiting):
    seen = draft_of(tenant)
    for _ in range(2):
        tenant.approve(CONTRACT, "--draft", seen)

    said = tenant.refusal(*tenant.schema_arguments("approve", contract=LORRIES))

    assert "already approved" in said
    assert [entry["action"] for entry in tenant.schema("show")["audit"]] == ["approve"]


def test_pending_versions_follow_the_one_that_is_approved_first(tenant):
    def send(version, header, row):
        tenant.send(f"{header}\n{row}\n", version=version)

    def draft(version):
        return tenant.schema("show", version=version)["contract"]

    def names(version):
        return [column["target_name"] for column in draft(version)["columns"]]

    def renamed(version, index, name, **rules):
        contract = draft(version)
        contract["columns"][index]["target_name"] = name
        return contract | rules

    send("1.0.0", "Asset,Depot,Cost", "007,Graz,1.5")
    send("1.1.0", "Asset,Depot,Cost,Vehicle", "12,Oslo,2,van")
    edited = renamed("1.1.0", 2, "price")
    tenant.fleet(*tenant.schema_arguments("edit", version="1.1.0", contract=edited))

    tenant.approve(renamed("1.0.0", 0, "vehicle", primary_key=["vehicle"], load_strategy="merge"))

    second = draft("1.1.0")
    assert names("1.1.0")[:3] == ["vehicle", "depot", "price"] and names("1.1.0")[3] != "vehicle"
    assert (second["primary_key"], second["columns"][0]["type"]) == (["vehicle"], "string")

    send("1.2.0", "Asset,Depot,Cost,Colour", "1,Graz,1.5,red")
    send("1.3.0", "Asset,Depot,Cost,Colour,Seats", "2,Graz,1.5,red,4")
    tenant.approve(renamed("1.2.0", 3, "paint"), version="1.2.0")
    assert names("1.3.0") == ["vehicle", "depot", "cost", "paint", "seats"]

    amended = renamed("1.2.0", 3, "paint")
    send("1.4.0", "Asset,Depot,Cost,Colour,Doors", "3,Graz,1.5,red,5")
    amended["columns"][3]["max_length"] = 9
    tenant.fleet(*tenant.schema_arguments("amend", version="1.2.0", contract=amended))
    assert draft("1.4.0")["columns"][3]["max_length"] == 9
