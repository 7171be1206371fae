"""The deployed backend: the stack that $FLEET_TEST_STACK names, on the emulator."""

import json
import os
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

from tests.data_api import Connection
from tests.driver import binary, roles
from tests.driver.executions import Executions
from tests.polling import eventually


class Stack:
    def __init__(self):
        self.name = os.environ.get("FLEET_TEST_STACK")
        assert self.name, "the deployed tests need FLEET_TEST_STACK: run them in the local stack"
        for endpoint in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_REDSHIFT_DATA"):
            host = urlsplit(os.environ.get(endpoint, "")).hostname
            assert host == "127.0.0.1", f"{endpoint} must be on 127.0.0.1"
        self.client = cache(roles.client)
        [described] = self.client("cloudformation").describe_stacks(StackName=self.name)["Stacks"]
        self.outputs = {entry["OutputKey"]: entry["OutputValue"] for entry in described["Outputs"]}
        self.bucket, self.table = self.outputs["BucketName"], self.outputs["TableName"]
        self.executions = Executions(self.client("stepfunctions"), self.outputs["StateMachineArn"])
        self.operator = roles.holding(self.outputs["OperatorPolicyArn"])
        self._reported = set()

    def fleet(self, *arguments, check=True):
        """Runs the command with the operators' policy and no other right."""
        environment = os.environ | self.operator
        return binary.run("--stack", self.name, *arguments, check=check, env=environment)

    def put(self, key, data):
        self.client("s3").put_object(Bucket=self.bucket, Key=key, Body=data)

    def get(self, key):
        return self.client("s3").get_object(Bucket=self.bucket, Key=key)["Body"].read()

    def delete(self, key):
        self.client("s3").delete_object(Bucket=self.bucket, Key=key)

    def keys(self, prefix):
        pages = self.client("s3").get_paginator("list_objects_v2")
        found = pages.paginate(Bucket=self.bucket, Prefix=prefix).search("Contents[].Key")
        return sorted(key for key in found if key)

    def items(self, tenant_id):
        """The table's items that name the tenant, as DynamoDB gives them."""
        pages = self.client("dynamodb").get_paginator("scan").paginate(TableName=self.table)
        return [item for item in pages.search("Items") if tenant_id in json.dumps(item)]

    def process(self, tenant_id, manifest_keys):
        """Waits until S3's events have started an execution for each key, and those have ended."""
        eventually(
            lambda: set(manifest_keys) - {run.key for run in self.executions.of(tenant_id)},
            lambda unstarted: not unstarted,
        )
        return self.finish(tenant_id)

    def finish(self, tenant_id):
        """Waits for the tenant's executions, and returns the failures not returned before."""
        runs = self.executions.ended(tenant_id)
        failed = {run.arn for run in runs if run.status != "SUCCEEDED"} - self._reported
        self._reported |= failed
        return [self.executions.failures(arn) for arn in failed]

    @contextmanager
    def refusing_long_depots(self, tenant_id):
        """Makes a load fail part of the way through its transaction."""
        warehouse = Connection(self.client("redshift-data"), f"fleet_{tenant_id}")
        resize = "ALTER TABLE curated.vehicles ALTER COLUMN depot TYPE VARCHAR"
        warehouse.run(f"{resize}(8)")
        yield
        warehouse.run(f"{resize}(MAX)")

    def lose_warehouse(self, tenant_id):
        Connection(self.client("redshift-data")).run(f"DROP DATABASE fleet_{tenant_id}")

    def function(self, name):
        return self.client("lambda").get_function_configuration(FunctionName=f"{self.name}-{name}")

    def invoke(self, name, payload):
        answer = self.client("lambda").invoke(
            FunctionName=f"{self.name}-{name}", Payload=json.dumps(payload)
        )
        body = answer["Payload"].read()
        assert "FunctionError" not in answer, body
        return json.loads(body)
