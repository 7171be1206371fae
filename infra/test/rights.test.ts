// Who may do what. The emulator enforces only some of this, and never notices a right too many.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { App } from "aws-cdk-lib";
import { FleetFunction } from "../lib/fleet-function";
import { grant } from "../lib/grant";
import { newStack, Synthesized } from "./synthesize";
import { ISSUER, KEY, OPERATOR, PURGER, SECRET, VARIANTS } from "./variants";

const FLEET_RAW = "raw/company_id=*/tenant_id=*/source_type=fleet/";
const stack = new Synthesized({ warehouse: { workgroup: "main" } });
const existing = new Synthesized(VARIANTS["existing-resources"]);

test("every function has a role of its own, with no managed policy", () => {
  const roles = stack.ofType("AWS::Lambda::Function").map((lambda) => lambda.Role);
  assert.equal(new Set(roles).size, 13);
  assert.equal(roles.length, 13);
  for (const role of stack.ofType("AWS::IAM::Role")) {
    assert.equal(role.ManagedPolicyArns, undefined);
  }
});

test("each writer is held to its own prefixes", () => {
  const loadRules = `${FLEET_RAW}*/load-rule-*.json`;
  assert.deepEqual(stack.allowed("s3:PutObject"), {
    AccessCustomer: ["fleet/inbox/*", "fleet/landing/*"],
    ManifestCheck: ["fleet/landing/*", "fleet/quarantine/*"],
    Profile: ["fleet/profiling/*", "fleet/quarantine/*"],
    ResolveSchema: ["fleet/schemas/*", "fleet/quarantine/*"],
    Validate: ["fleet/profiling/*", "fleet/validation/*", "fleet/ready/*", "fleet/quarantine/*"],
    Publish: [`${FLEET_RAW}*`],
    ConvertToParquet: ["load/*"],
    LoadWarehouse: ["load/*"],
    Redshift: ["curated/*"],
    RecordFailure: ["failed/*"],
    Sweep: ["fleet/quarantine/*", "fleet/schemas/*", loadRules],
    Api: ["fleet/landing/*", "fleet/schemas/*", "raw/*/retraction.json", loadRules],
    Rehearse: ["fleet/validation/*/preview-*.json"],
    AccessPurge: ["fleet/receipts/*"],
    AccessOperator: [
      "fleet/inbox/*",
      "fleet/landing/*",
      "fleet/schemas/*",
      "fleet/quarantine/*",
      "raw/*/retraction.json",
      loadRules,
    ],
  });
});

test("each reader is held to what its code reads", () => {
  const fleet = (...areas: string[]) => areas.map((area) => `fleet/${area}/*`);
  const [originals, records] = [`${FLEET_RAW}*/original/*`, `${FLEET_RAW}*/data/records.jsonl`];
  const retractions = "raw/*/retraction.json";
  assert.deepEqual(stack.allowed("s3:GetObject"), {
    Trigger: [...fleet("inbox", "landing"), retractions],
    ManifestCheck: [...fleet("inbox", "landing", "quarantine"), originals],
    Profile: [...fleet("landing", "profiling", "schemas", "quarantine"), originals],
    ResolveSchema: [...fleet("landing", "profiling", "schemas", "quarantine"), originals],
    Validate: [
      ...fleet("landing", "schemas", "validation", "ready", "quarantine"),
      originals,
      records,
    ],
    Api: [
      ...fleet("landing", "profiling", "schemas", "validation"),
      originals,
      records,
      retractions,
    ],
    Rehearse: [...fleet("landing", "schemas"), originals, records],
    Publish: [...fleet("ready", "schemas"), `${FLEET_RAW}*`],
    ConvertToParquet: ["raw/*", "load/*"],
    LoadWarehouse: ["raw/*", "load/*"],
    Redshift: ["load/*"],
    Sweep: [
      ...fleet("inbox", "landing"),
      retractions,
      ...fleet("schemas", "quarantine"),
      originals,
    ],
    AccessCustomer: fleet("inbox"),
    AccessOperator: ["fleet/*", "raw/*", "load/*", "curated/*", "failed/*"],
  });
});

test("a reader other than a customer can read a pinned version, and is told 404 for a missing key", () => {
  const reads = stack.allowed("s3:GetObject");
  const ownReads = Object.entries(reads).filter(([holder]) => holder !== "AccessCustomer");
  assert.deepEqual(stack.allowed("s3:GetObjectVersion"), Object.fromEntries(ownReads));
  assert.deepEqual(Object.keys(stack.allowed("s3:ListBucket")), [
    ...Object.keys(reads),
    "AccessPurge",
  ]);
});

test("operators have the actions that the command uses, and no others", () => {
  const actions = stack.statements("AccessOperator").flatMap(({ Action }) => Action);
  assert.deepEqual(actions.filter((action) => !/^(s3|dynamodb):/.test(action)).sort(), [
    "cloudformation:DescribeStacks",
    "redshift-data:BatchExecuteStatement",
    "redshift-data:DescribeStatement",
    "redshift-data:GetStatementResult",
    "redshift-serverless:GetCredentials",
    "states:StartExecution",
    "sts:AssumeRole",
  ]);
});

test("operators may assume the customer role, and nobody is given any other", () => {
  assert.deepEqual(stack.allowed("sts:AssumeRole"), { AccessOperator: ["<AccessCustomer.Arn>"] });
});

test("only the purge role deletes a version, and only in a tenant's part of each zone", () => {
  const paths = readFileSync(
    join(__dirname, "..", "..", "shared", "model", "src", "paths", "zones.rs"),
    "utf8",
  );
  const zones = [...paths.matchAll(/const \w+_ZONE: &str = "(.+)";/g)].map(([, zone = ""]) => zone);
  assert.match(paths, new RegExp(`ZONES: \\[&str; ${String(zones.length)}\\]`));
  const AccessPurge = stack.allowed("s3:DeleteObjectVersion").AccessPurge ?? [];
  assert.deepEqual(
    new Set(AccessPurge),
    new Set(zones.map((zone) => `${zone}/company_id=*/tenant_id=*/*`)),
  );
  assert.deepEqual(stack.allowed("s3:DeleteObjectVersion"), { AccessPurge });
  assert.deepEqual(stack.allowed("s3:DeleteObject"), {
    LoadWarehouse: ["curated/*"],
    AccessCustomer: ["fleet/inbox/*"],
    AccessOperator: ["fleet/schemas/templates/*"],
    AccessPurge,
  });
});

test("the sweep and operators can see what a purge has left, and nothing more of it", () => {
  const holders = (action: string) => Object.keys(stack.allowed(action));
  assert.deepEqual(holders("s3:ListBucketVersions"), ["Sweep", "AccessOperator", "AccessPurge"]);
  assert.deepEqual(holders("s3:ListBucketMultipartUploads"), ["AccessPurge"]);
  assert.deepEqual(holders("glue:DeleteDatabase"), ["AccessPurge"]);
  assert.deepEqual(holders("redshift-data:ExecuteStatement"), ["LoadWarehouse", "AccessPurge"]);
});

test("named purgers are the only ones who can assume the purge role", () => {
  assert.deepEqual(existing.properties("AccessPurge").AssumeRolePolicyDocument, {
    Version: "2012-10-17",
    Statement: [{ Action: "sts:AssumeRole", Effect: "Allow", Principal: { AWS: PURGER } }],
  });
  assert.equal(existing.outputs.PurgeRoleArn?.Value, "<AccessPurge.Arn>");
});

test("notify and the sweep send mail, only from the stack's address and only if it has one", () => {
  assert.deepEqual(existing.allowed("ses:SendEmail"), { Sweep: ["*"], Notify: ["*"] });
  const mail = existing
    .statements("NotifyRoleDefaultPolicy")
    .find(({ Action }) => Action === "ses:SendEmail");
  assert.deepEqual(mail?.Condition, {
    StringEqualsIfExists: { "ses:FromAddress": "fleet@example.com" },
  });
  assert.deepEqual(stack.allowed("ses:SendEmail"), {});
});

test("no identity policy has a wildcard action", () => {
  for (const id of stack.identityPolicies()) {
    const actions = stack.statements(id).flatMap((statement) => statement.Action);
    assert(actions.length > 0 && actions.every((action) => !action.includes("*")), id);
  }
});

test("a customer can put objects in landing, and can read, delete and list only the inbox", () => {
  const [inbox, landing] = ["inbox", "landing"].map(
    (area) => `<StorageBucket.Arn>/fleet/${area}/*`,
  );
  assert.deepEqual(stack.statements("AccessCustomerDefaultPolicy"), [
    {
      Effect: "Allow",
      Action: ["s3:PutObject", "s3:AbortMultipartUpload"],
      Resource: [inbox, landing],
    },
    { Effect: "Allow", Action: ["s3:GetObject", "s3:DeleteObject"], Resource: inbox },
    {
      Effect: "Allow",
      Action: "s3:ListBucket",
      Resource: "<StorageBucket.Arn>",
      Condition: { StringLike: { "s3:prefix": ["fleet/inbox/*"] } },
    },
  ]);
});

test("named issuers are the only ones who can assume the customer role", () => {
  assert.deepEqual(existing.properties("AccessCustomer").AssumeRolePolicyDocument, {
    Version: "2012-10-17",
    Statement: [{ Action: "sts:AssumeRole", Effect: "Allow", Principal: { AWS: ISSUER } }],
  });
});

test("the state machine may invoke exactly the functions that its definition names", () => {
  const machine = stack.properties("PipelineStateMachine");
  const arns = machine.DefinitionSubstitutions as Record<string, string>;
  const placeholders = [...String(machine.DefinitionString).matchAll(/\$\{(\w+)\}/g)];
  const named = placeholders.map(([, name = ""]) => arns[name]);
  assert.deepEqual(stack.allowed("lambda:InvokeFunction"), { Pipeline: named });
});

test("whoever may start an execution knows the state machine, and nobody else may", () => {
  const name = String(stack.properties("PipelineStateMachine").StateMachineName);
  const arn = `arn:<Partition>:states:<Region>:<AccountId>:stateMachine:${name}`;
  const functions = ["Trigger", "ManifestCheck", "ResolveSchema", "Validate", "Sweep", "Api"];
  assert.deepEqual(
    stack.allowed("states:StartExecution"),
    Object.fromEntries([...functions, "AccessOperator"].map((starter) => [starter, [arn]])),
  );
  for (const starter of functions) {
    assert.equal(stack.variables(`${starter}Function`).FLEET_STATE_MACHINE_ARN, arn);
  }
});

test("the bucket policy keeps raw packages for publish, and lets only a purge delete them", () => {
  const [tls, writes, deletes] = stack.statements("StorageBucketPolicy");
  assert.deepEqual(tls?.Condition, { Bool: { "aws:SecureTransport": "false" } });
  assert.equal(writes?.Effect, "Deny");
  assert(writes.Resource.includes(`<StorageBucket.Arn>/${FLEET_RAW}*/manifest.json`));
  assert.deepEqual(writes.Condition, {
    ArnNotLike: {
      "aws:PrincipalArn": [
        "<PublishRole.Arn>",
        "arn:<Partition>:sts::<AccountId>:assumed-role/<PublishRole>/*",
      ],
    },
  });
  assert.deepEqual(deletes, {
    Sid: "OnlyPurgeDeletesPackages",
    Effect: "Deny",
    Principal: { AWS: "*" },
    Action: ["s3:DeleteObject", "s3:DeleteObjectVersion"],
    Resource: `<StorageBucket.Arn>/${FLEET_RAW}*`,
    Condition: {
      ArnNotLike: {
        "aws:PrincipalArn": [
          "<AccessPurge.Arn>",
          "arn:<Partition>:sts::<AccountId>:assumed-role/<AccessPurge>/*",
        ],
      },
    },
  });
});

test("the bucket policy leaves open what is added to a package after its manifest", () => {
  const [, writes] = stack.statements("StorageBucketPolicy");
  const isDenied = (file: string) => {
    const dataset = "raw/company_id=c/tenant_id=t/source_type=fleet/dataset=d";
    const key = `<StorageBucket.Arn>/${dataset}/schema_version=1/dt=2026-06-02/batch_id=b/${file}`;
    return [writes?.Resource ?? []]
      .flat()
      .some((pattern) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(key));
  };
  const files = ["data/records.jsonl", "contract.json", "retraction.json", "load-rule-000002.json"];
  assert.deepEqual(files.map(isDenied), [true, true, false, false]);
});

test("with operators named, the bucket policy closes the rest of Fleet's raw to all others", () => {
  const rest = existing
    .statements("BucketPolicy")
    .find(({ Sid }) => Sid === "OnlyOperatorsRetract");
  assert.equal(rest?.Resource, `arn:<Partition>:s3:::warehouse-data/${FLEET_RAW}*`);
  for (const writer of [OPERATOR, "<ApiRole.Arn>", "<SweepRole.Arn>"]) {
    assert(JSON.stringify(rest.Condition).includes(writer), writer);
  }
});

test("whoever touches the bucket or the table can use its key, through that service only", () => {
  const holders = (action: string) => Object.keys(existing.allowed(action));
  assert.deepEqual(holders("kms:GenerateDataKey"), holders("s3:PutObject"));
  for (const user of [...holders("s3:GetObject"), ...holders("dynamodb:GetItem")]) {
    assert(existing.allowed("kms:Decrypt")[user]?.includes(KEY), user);
  }
  for (const statement of existing.identityPolicies().flatMap((id) => existing.statements(id))) {
    if (statement.Resource === KEY) {
      assert.match(JSON.stringify(statement.Condition), /kms:ViaService":"(s3|dynamodb)\./);
    }
  }
});

test("a workgroup's id narrows the Data API to that workgroup", () => {
  const workgroupId = "0a1b2c3d-1111-2222-3333-444455556666";
  const pinned = new Synthesized({ warehouse: { workgroup: "main", workgroupId } });
  const arn = `arn:<Partition>:redshift-serverless:<Region>:<AccountId>:workgroup/${workgroupId}`;
  const expected = { LoadWarehouse: [arn], AccessOperator: [arn], AccessPurge: [arn] };
  assert.deepEqual(pinned.allowed("redshift-data:BatchExecuteStatement"), expected);
  assert.deepEqual(pinned.allowed("redshift-serverless:GetCredentials"), expected);
});

test("a cluster is logged in to with IAM or with the secret, never both", () => {
  const login = "redshift:GetClusterCredentialsWithIAM";
  const databases = "arn:<Partition>:redshift:<Region>:<AccountId>:dbname:analytics";
  const several = new Synthesized(VARIANTS["several-warehouses"]);
  assert.deepEqual(several.allowed(login).LoadWarehouse, [
    `${databases}/dev`,
    `${databases}/fleet_*`,
  ]);
  assert.equal(several.allowed("redshift-data:ExecuteStatement").LoadWarehouse?.length, 2);
  assert.deepEqual(several.allowed("secretsmanager:GetSecretValue"), {});
  assert.deepEqual(existing.allowed(login), {});
  assert.deepEqual(existing.allowed("secretsmanager:GetSecretValue").LoadWarehouse, [SECRET]);
});

test("beside a secret, the other warehouses are logged in to with IAM", () => {
  const mixed = new Synthesized({
    warehouse: { workgroup: "main", secretArn: SECRET, others: [{ cluster: "overflow" }] },
  });
  assert.deepEqual(mixed.allowed("redshift-serverless:GetCredentials"), {});
  assert.deepEqual(Object.keys(mixed.allowed("redshift:GetClusterCredentialsWithIAM")), [
    "LoadWarehouse",
    "AccessOperator",
    "AccessPurge",
  ]);
});

test("Glue rights stop at this stack's databases", () => {
  const glue = "arn:<Partition>:glue:<Region>:<AccountId>";
  assert.deepEqual(stack.allowed("glue:UpdateTable"), {
    LoadWarehouse: [
      `${glue}:catalog`,
      `${glue}:database/fleet_fleet_test_*`,
      `${glue}:table/fleet_fleet_test_*`,
    ],
  });
  assert.deepEqual(stack.allowed("glue:DeleteDatabase").AccessPurge, [
    `${glue}:catalog`,
    ...["database", "table", "userDefinedFunction"].map(
      (kind) => `${glue}:${kind}/fleet_fleet_test_*`,
    ),
  ]);
});

test("the loader and the purge reach the partitions of the models' database, and no others", () => {
  const glue = "arn:<Partition>:glue:<Region>:<AccountId>";
  const models = [
    `${glue}:catalog`,
    `${glue}:database/fleet_fleet_test__models`,
    `${glue}:table/fleet_fleet_test__models/*`,
  ];
  const expected = {
    "glue:GetPartition": { LoadWarehouse: models },
    "glue:CreatePartition": { LoadWarehouse: models },
    "glue:UpdatePartition": { LoadWarehouse: models },
    "glue:BatchUpdatePartition": { LoadWarehouse: models },
    "glue:DeletePartition": { LoadWarehouse: models, AccessPurge: models },
    "glue:GetTables": { AccessPurge: models },
    "glue:GetPartitions": { AccessPurge: models },
  };
  for (const [action, holders] of Object.entries(expected)) {
    assert.deepEqual(stack.allowed(action), holders, action);
  }
});

test("a wildcard with no reason fails the synthesis", (context) => {
  context.mock.method(console, "error", () => undefined);
  const widened = newStack({});
  const publish = widened.node.findChild("Publish");
  assert(publish instanceof FleetFunction);
  grant(publish.role, { actions: ["s3:GetObject"], resources: ["*"] });
  assert.throws(() => App.of(widened)?.synth(), /Validation failed/);
});
