"""The deployed backend: the stack that $FLEET_TEST_STACK names, on the emulator."""

import hashlib
import json
import os
import ssl
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

from botocore.exceptions import ClientError

from tests.data_api import Connection, StatementError
from tests.driver import binary, roles
from tests.driver.executions import Executions
from tests.polling import eventually

TABLES = "SELECT DISTINCT table_schema, table_name FROM information_schema.columns"
# A workgroup holds fewer databases than the tests have tenants. None stands for the stack's own.
WAREHOUSES = [None, "workgroup/local-2", "workgroup/local-3", "workgroup/local-4"]


def database_of(tenant_id):
    """An id with a hyphen gets a hash, so that it differs from the id with an underscore."""
    if "-" not in tenant_id:
        return f"fleet_{tenant_id}"
    digest = hashlib.sha256(tenant_id.encode()).hexdigest()
    return f"fleet_{tenant_id.lower().replace('-', '_')}__{digest[:10]}"


class Listener:
    """A queue that keeps what `sender` sends it."""

    def __init__(self, sqs, sender):
        self._sqs, self._heard = sqs, []
        self.name = f"tests-{uuid.uuid4().hex}"
        self._url = sqs.create_queue(QueueName=self.name)["QueueUrl"]
        attributes = sqs.get_queue_attributes(QueueUrl=self._url, AttributeNames=["QueueArn"])
        self.arn = attributes["Attributes"]["QueueArn"]
        may_send = {
            "Effect": "Allow",
            "Principal": {"Service": sender},
            "Action": "sqs:SendMessage",
            "Resource": self.arn,
        }
        sqs.set_queue_attributes(QueueUrl=self._url, Attributes={"Policy": roles.policy(may_send)})

    def heard(self, tenant_id):
        """The messages that mention the tenant."""
        while messages := self._sqs.receive_message(
            QueueUrl=self._url, MaxNumberOfMessages=10, VisibilityTimeout=3600
        ).get("Messages"):
            self._heard += [message["Body"] for message in messages]
        return [json.loads(body) for body in self._heard if tenant_id in body]


class Stack:
    usual_warehouse = None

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
        self.models_catalog = f"fleet_{self.name.replace('-', '_')}__models"
        self.executions = Executions(self.client("stepfunctions"), self.outputs["StateMachineArn"])
        self.operator = self.new_operator()
        self.bus = self._listen_to_bus()
        # The emulator's own form of the API's address, which needs no name to be resolved.
        self._emulator = os.environ["AWS_ENDPOINT_URL"]
        self.url = f"{self._emulator}/_aws/execute-api/{self.outputs['ApiId']}/$default"
        self._warehouses = cycle(WAREHOUSES)
        self._reported, self._versions = set(), {}

    def new_operator(self):
        credentials = roles.holding(self.outputs["OperatorPolicyArn"])
        self.give_database_role(credentials, self.outputs["WarehouseOperatorRoles"])
        return credentials

    def give_database_role(self, credentials, role):
        user = roles.database_user(credentials)
        admin = self.warehouse_of(None)
        admin.run(f'CREATE USER "{user}" PASSWORD DISABLE')
        admin.run(f'GRANT ROLE "{role}" TO "{user}"')

    def warehouse_of(self, tenant_id, credentials=None):
        """The tenant's database, or else the first one. Without credentials, as the superuser."""
        client = (
            roles.client("redshift-data", credentials)
            if credentials
            else self.client("redshift-data")
        )
        if tenant_id is None:
            return Connection(client)
        return Connection(client, database_of(tenant_id))

    def forget_grants(self, tenant_id, entity):
        """Leaves an entity's tables as if they were older than the roles in the settings."""
        tables = f"curated.{entity}, staging.batches__{entity}"
        self.warehouse_of(tenant_id).run(
            f"REVOKE SELECT, DROP ON {tables} FROM ROLE fleet_operators"
        )
        key = {"pk": {"S": f"grants#{tenant_id}"}, "sk": {"S": entity}}
        self.client("dynamodb").delete_item(TableName=self.table, Key=key)

    def any_warehouse(self):
        return next(self._warehouses)

    def _listen_to_bus(self):
        listener, events = (
            Listener(self.client("sqs"), "events.amazonaws.com"),
            self.client("events"),
        )
        bus = {"EventBusName": self.outputs["EventBusName"]}
        events.put_rule(Name=listener.name, EventPattern='{"source": ["fleet"]}', **bus)
        events.put_targets(
            Rule=listener.name, Targets=[{"Id": "queue", "Arn": listener.arn}], **bus
        )
        return listener

    def fleet(self, *arguments, check=True):
        """Runs the command with the operators' policy and no other right."""
        environment = os.environ | self.operator
        return binary.run("--stack", self.name, *arguments, check=check, env=environment)

    def purge(self, *arguments, check=True):
        environment = os.environ | roles.assume(self.outputs["PurgeRoleArn"])
        command = ("--stack", self.name, "tenant", "purge", *arguments)
        return binary.run(*command, check=check, env=environment)

    def sweep(self):
        """Also tries each undelivered message again, by making it due."""
        for item in self._scan():
            if item["pk"]["S"].startswith("letters#"):
                self._make_due(item)
        self.invoke("sweep", {})

    def _make_due(self, letter):
        dynamodb, body = self.client("dynamodb"), json.loads(letter["body"]["S"])
        if body["record"]["attempts"]:
            body["record"]["due"] = body["record"]["event"]["at_utc"]
            with suppress(dynamodb.exceptions.ConditionalCheckFailedException):
                dynamodb.put_item(
                    TableName=self.table,
                    Item=letter | {"body": {"S": json.dumps(body)}},
                    ConditionExpression="rev = :rev",
                    ExpressionAttributeValues={":rev": letter["rev"]},
                )

    def events(self, tenant_id):
        details = (event["detail"] for event in self.bus.heard(tenant_id))
        return [detail for detail in details if detail["tenant_id"] == tenant_id]

    def mail(self, address):
        trust = ssl.create_default_context(cafile=os.environ["AWS_CA_BUNDLE"])
        opener = build_opener(ProxyHandler({}), HTTPSHandler(context=trust))
        with opener.open(f"{self._emulator}/_ministack/ses/messages") as answer:
            accounts = json.load(answer)["messages"].values()
        sent = (mail for account in accounts for mail in account if address in mail["To"])
        return [{"subject": mail["Subject"], "text": mail["BodyText"]} for mail in sent]

    def everything(self, tenant_id=None):
        """Every object version, item, warehouse row, Glue table and partition, or the tenant's."""
        found, tenants = dict(self._objects(f"/tenant_id={tenant_id}/" if tenant_id else "")), []
        for item in self._scan():
            partition, sort = item["pk"]["S"], item["sk"]["S"]
            if not tenant_id or partition.endswith(f"#{tenant_id}"):
                found[f"registry/{partition}/{sort}"] = item["body"]["S"].encode()
            if partition in ("tenants", "tombstones"):
                tenants.append(sort)
        for one in [tenant_id] if tenant_id else tenants:
            found |= self._warehouse(one.replace("-", "_"))
        return found | dict(self._model_partitions(tenant_id))

    def _objects(self, part):
        s3 = self.client("s3")
        for page in s3.get_paginator("list_object_versions").paginate(Bucket=self.bucket):
            for kind in ("Versions", "DeleteMarkers"):
                for entry in (entry for entry in page.get(kind, []) if part in entry["Key"]):
                    key, version = entry["Key"], entry["VersionId"]
                    data = self._version(key, version) if kind == "Versions" else b""
                    yield f"{key}?versionId={version}", data
        for upload in s3.list_multipart_uploads(Bucket=self.bucket).get("Uploads", []):
            if part in upload["Key"]:
                yield f"{upload['Key']}?uploadId={upload['UploadId']}", b""

    def _version(self, key, version):
        if (key, version) not in self._versions:
            try:
                got = self.client("s3").get_object(Bucket=self.bucket, Key=key, VersionId=version)
            except ClientError as error:
                # Another test has purged its tenant since the listing.
                if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
                    raise
                return b""
            self._versions[key, version] = got["Body"].read()
        return self._versions[key, version]

    def _warehouse(self, tenant):
        found, glue = {}, self.client("glue")
        database = Connection(self.client("redshift-data"), f"fleet_{tenant}")

        def rows(query):
            try:
                return database.query(query)
            except StatementError as error:
                if "does not exist" not in str(error):
                    raise
                return []

        for schema, table in rows(TABLES):
            lines = sorted(map(repr, rows(f'SELECT * FROM "{schema}"."{table}"')))
            found[f"warehouse/fleet_{tenant}/{schema}.{table}"] = "\n".join(lines).encode()
        catalog = f"fleet_{self.name.replace('-', '_')}_{tenant}"
        with suppress(glue.exceptions.EntityNotFoundException):
            for table in glue.get_tables(DatabaseName=catalog)["TableList"]:
                found[f"glue/{catalog}/{table['Name']}"] = repr(table).encode()
        return found

    def _model_partitions(self, tenant_id):
        glue, tables = self.client("glue"), []
        with suppress(glue.exceptions.EntityNotFoundException):
            tables = glue.get_tables(DatabaseName=self.models_catalog)["TableList"]
        for model in (table["Name"] for table in tables if table.get("PartitionKeys")):
            for partition in self.partitions(model):
                _, owner, *_ = values = partition["Values"]
                if tenant_id in (None, owner):
                    name = "/".join(["glue", self.models_catalog, model, *values])
                    yield name, repr(partition).encode()

    def partitions(self, model):
        pages = self.client("glue").get_paginator("get_partitions")
        found = pages.paginate(DatabaseName=self.models_catalog, TableName=model)
        return list(found.search("Partitions"))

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

    def downloads(self, key):
        """The status and size of each answer to a GET of the key, in a list for each caller.

        The callers are in the order of their first answers.
        """
        by_caller, asked = {}, f"GET\t/{self.bucket}/{key}\t"
        for line in Path(os.environ["FLEET_TEST_REQUESTS"]).read_text().splitlines():
            if asked in line:
                *_, signature, status, size = line.split("\t")
                # A request that its caller gave up is also logged with no answer.
                if size != "-":
                    access_key = signature.partition("/")[0]
                    by_caller.setdefault(access_key, []).append((int(status), int(size)))
        return list(by_caller.values())

    def items(self, tenant_id):
        """The table's items that name the tenant, as DynamoDB gives them."""
        return [item for item in self._scan() if tenant_id in json.dumps(item)]

    @contextmanager
    def forgetting(self, tenant_id):
        """Stands for a point-in-time restore, which the emulator lacks, of one tenant's items."""
        dynamodb = self.client("dynamodb")

        def once_events_are_sent():
            return eventually(
                lambda: self.items(tenant_id),
                lambda items: not any(item["pk"]["S"].startswith("events#") for item in items),
            )

        before = once_events_are_sent()
        yield
        kept = [(item["pk"], item["sk"]) for item in before]
        for item in once_events_are_sent():
            if (item["pk"], item["sk"]) not in kept:
                dynamodb.delete_item(TableName=self.table, Key={"pk": item["pk"], "sk": item["sk"]})
        for item in before:
            dynamodb.put_item(TableName=self.table, Item=item)

    def _scan(self):
        pages = self.client("dynamodb").get_paginator("scan").paginate(TableName=self.table)
        return pages.search("Items")

    def collect(self, new_manifests, count):
        """Waits until S3's events have made `count` packages of what lies in the inbox."""
        return eventually(new_manifests, lambda keys: len(keys) >= count)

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
        warehouse = self.warehouse_of(tenant_id)
        resize = "ALTER TABLE curated.vehicles ALTER COLUMN depot TYPE VARCHAR"
        warehouse.run(f"{resize}(8)")
        yield
        warehouse.run(f"{resize}(MAX)")

    def lose_warehouse(self, tenant_id):
        self.warehouse_of(None).run(f"DROP DATABASE fleet_{tenant_id}")

    def function(self, name):
        return self.client("lambda").get_function_configuration(FunctionName=f"{self.name}-{name}")

    def invoke(self, name, payload):
        answer = self.client("lambda").invoke(
            FunctionName=f"{self.name}-{name}", Payload=json.dumps(payload)
        )
        body = answer["Payload"].read()
        assert "FunctionError" not in answer, body
        return json.loads(body)
