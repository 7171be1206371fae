"""Issues temporary credentials that reach only one tenant's landing prefix, or only its inbox."""

import argparse
import json
import re
import shlex
import sys
from collections.abc import Sequence

import boto3
from botocore.exceptions import BotoCoreError, ClientError

ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
POLICY_LIMIT = 2048


def _landing_statements(bucket_arn: str, folders: Sequence[str]) -> list[dict[str, object]]:
    return [
        {
            "Effect": "Allow",
            "Action": ["s3:PutObject", "s3:AbortMultipartUpload"],
            "Resource": [f"{bucket_arn}/fleet/landing/{folder}*" for folder in folders],
        }
    ]


def _inbox_statements(bucket_arn: str, folders: Sequence[str]) -> list[dict[str, object]]:
    """A tool that syncs lists and reads what it has sent. A rename is a copy and a delete."""
    patterns = [f"fleet/inbox/{folder}*" for folder in folders]
    return [
        {
            "Effect": "Allow",
            "Action": [
                "s3:PutObject",
                "s3:AbortMultipartUpload",
                "s3:GetObject",
                "s3:DeleteObject",
            ],
            "Resource": [f"{bucket_arn}/{pattern}" for pattern in patterns],
        },
        {
            "Effect": "Allow",
            "Action": ["s3:ListBucket"],
            "Resource": bucket_arn,
            "Condition": {"StringLike": {"s3:prefix": patterns}},
        },
    ]


def session_policy(
    bucket_arn: str, company: str, tenant: str, datasets: Sequence[str] = (), *, inbox: bool = False
) -> str:
    """Narrows the customer role to one tenant, and to these datasets if any are named."""
    for name in (company, tenant, *datasets):
        # A `*`, `?` or `${…}` would widen the policy to other tenants.
        if not ID.fullmatch(name):
            raise ValueError(f"{name!r} is not an id: use up to 64 letters, digits, '.', '_', '-'")
    own = f"company_id={company}/tenant_id={tenant}/"
    folders = [f"{own}dataset={name}/" for name in datasets] or [own]
    zone_statements = _inbox_statements if inbox else _landing_statements
    statements = [
        *zone_statements(bucket_arn, folders),
        # A session policy grants nothing: this only keeps the role's use of the bucket's key.
        {"Effect": "Allow", "Action": ["kms:GenerateDataKey", "kms:Decrypt"], "Resource": "*"},
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements}, separators=(",", ":"))
    if len(policy) > POLICY_LIMIT:
        raise ValueError(f"a session policy holds {POLICY_LIMIT} characters: name fewer datasets")
    return policy


def issue(
    stack: str,
    company: str,
    tenant: str,
    datasets: Sequence[str] = (),
    hours: int = 1,
    *,
    inbox: bool = False,
) -> dict[str, str]:
    """Returns the credentials and their expiry, region and bucket, as environment variables."""
    described = boto3.client("cloudformation").describe_stacks(StackName=stack)["Stacks"][0]
    outputs = {output["OutputKey"]: output["OutputValue"] for output in described["Outputs"]}
    role, bucket = outputs["CustomerRoleArn"], outputs["BucketName"]
    partition = role.split(":")[1]
    credentials = boto3.client("sts").assume_role(
        RoleArn=role,
        # CloudTrail and the access logs show this name, which must have 2 to 64 characters.
        RoleSessionName=f"tenant={tenant}"[:64],
        Policy=session_policy(
            f"arn:{partition}:s3:::{bucket}", company, tenant, datasets, inbox=inbox
        ),
        DurationSeconds=hours * 3600,
    )["Credentials"]
    return {
        "AWS_ACCESS_KEY_ID": credentials["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": credentials["SecretAccessKey"],
        "AWS_SESSION_TOKEN": credentials["SessionToken"],
        "AWS_CREDENTIAL_EXPIRATION": credentials["Expiration"].isoformat(),
        "AWS_REGION": described["StackId"].split(":")[3],
        "BUCKET": bucket,
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m scripts.customer_credentials", description=__doc__
    )
    parser.add_argument("--stack", required=True)
    parser.add_argument("--company", required=True)
    parser.add_argument("--tenant", required=True)
    parser.add_argument("--dataset", action="append", default=[], help="may be repeated")
    parser.add_argument("--inbox", action="store_true", help="for the inbox, and not for landing")
    parser.add_argument("--hours", type=int, choices=range(1, 13), default=1, metavar="1..12")
    parser.add_argument("--json", action="store_true", help="print JSON, not shell exports")
    given = parser.parse_args()
    try:
        variables = issue(
            given.stack, given.company, given.tenant, given.dataset, given.hours, inbox=given.inbox
        )
    except (ValueError, BotoCoreError, ClientError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    if given.json:
        print(json.dumps(variables, indent=2))
    else:
        for name, value in variables.items():
            print(f"export {name}={shlex.quote(value)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
