"""The command issues customers' credentials as the script does, and takes an operator's own."""

import hashlib
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from botocore.exceptions import ClientError

from scripts import customer_credentials
from tests.driver import binary, roles

pytestmark = pytest.mark.deployed


def test_issued_credentials_reach_only_the_named_dataset(stack, tenant):
    exports = tenant.fleet("tenant", "credentials", "--dataset", "vehicles").stdout
    shell = ["bash", "-c", f"{exports}\nenv -0"]
    variables = subprocess.run(shell, env={}, capture_output=True, text=True, check=True).stdout
    credentials = dict(line.split("=", 1) for line in variables.split("\0") if line)
    s3, landing = roles.client("s3", credentials), tenant.prefix("fleet/landing")

    s3.put_object(Bucket=credentials["BUCKET"], Key=f"{landing}dataset=vehicles/probe")

    for key in (f"{landing}dataset=drivers/probe", landing.replace(tenant.id, "rival") + "probe"):
        with pytest.raises(ClientError, match="AccessDenied"):
            s3.put_object(Bucket=stack.bucket, Key=key)


def test_issuer_needs_no_right_to_the_registry_and_gets_what_the_script_gives(stack):
    actions = ["cloudformation:DescribeStacks", "sts:AssumeRole"]
    issuer = os.environ | roles.allowed({"Effect": "Allow", "Action": actions, "Resource": "*"})
    arguments = ["--stack", stack.name, "--company", "haulage", "--tenant", "own", "--json"]
    script = [sys.executable, "-m", "scripts.customer_credentials", *arguments]

    by_command = json.loads(binary.run("tenant", "credentials", *arguments, env=issuer).stdout)
    by_script = json.loads(
        subprocess.run(script, env=issuer, capture_output=True, check=True).stdout
    )

    assert by_command.keys() == by_script.keys()
    assert all(by_command[name] == by_script[name] for name in ("AWS_REGION", "BUCKET"))
    lifetime = datetime.fromisoformat(by_command["AWS_CREDENTIAL_EXPIRATION"]) - datetime.now(UTC)
    assert timedelta(minutes=50) < lifetime <= timedelta(hours=1)


@pytest.mark.parametrize("inbox", [False, True])
@pytest.mark.parametrize("datasets", [[], ["vehicles", "drivers"]])
def test_command_and_script_build_the_same_policy(stack, datasets, inbox):
    named = [word for dataset in datasets for word in ("--dataset", dataset)]
    zone = ["--inbox"] if inbox else []
    ids = ("--company", "haulage", "--tenant", "own")

    printed = stack.fleet("tenant", "credentials", *ids, *named, *zone, "--policy").stdout

    bucket = f"arn:aws:s3:::{stack.bucket}"
    built = customer_credentials.session_policy(bucket, "haulage", "own", datasets, inbox=inbox)
    assert json.loads(printed) == json.loads(built)


def test_credentials_are_refused_for_a_wildcard_or_an_unknown_tenant(stack):
    for arguments in (["--company", "haulage", "--tenant", "*"], ["--tenant", "nobody"]):
        done = stack.fleet("tenant", "credentials", *arguments, check=False)
        assert (done.returncode, done.stdout) == (2, "")


def test_profile_of_aws_login_is_used(stack, tmp_path):
    """The cached token has not expired, so the SDK asks no sign-in service."""
    session = "arn:aws:iam::000000000000:user/ada"
    token = {
        "accessToken": {
            "accessKeyId": stack.operator["AWS_ACCESS_KEY_ID"],
            "secretAccessKey": stack.operator["AWS_SECRET_ACCESS_KEY"],
            "sessionToken": stack.operator["AWS_SESSION_TOKEN"],
            "accountId": "000000000000",
            "expiresAt": f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}",
        },
        "tokenType": "aws_sigv4",
        **dict.fromkeys(("refreshToken", "idToken", "clientId", "dpopKey"), "unused"),
    }
    (tmp_path / f"{hashlib.sha256(session.encode()).hexdigest()}.json").write_text(
        json.dumps(token)
    )
    (tmp_path / "config").write_text(f"[profile ada]\nlogin_session = {session}\n")
    environment = {name: value for name, value in os.environ.items() if "ACCESS_KEY" not in name}
    environment |= {
        "AWS_PROFILE": "ada",
        "AWS_CONFIG_FILE": str(tmp_path / "config"),
        "AWS_LOGIN_CACHE_DIRECTORY": str(tmp_path),
    }

    done = binary.run("--stack", stack.name, "warehouse", "setup", env=environment)

    assert roles.database_user(stack.operator) in done.stdout
