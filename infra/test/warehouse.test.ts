// What Fleet is told about its warehouses, and whether the rights to many of them fit in IAM.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Synthesized } from "./synthesize";
import { KEY, RESTORED_TABLE, VARIANTS } from "./variants";

const plain = new Synthesized({ warehouse: { workgroup: "main" } });
const existing = new Synthesized(VARIANTS["existing-resources"]);

function assertTold(stack: Synthesized, output: string, variable: string, value?: string): void {
  assert.equal(stack.outputs[output]?.Value, value);
  assert.equal(stack.variables("LoadWarehouseFunction")[variable], value);
}

test("database roles reach the loader and the command, unless there are none", () => {
  const readers = "analysts,awsidc:bi-team@example.com";
  assertTold(existing, "WarehouseReaderRoles", "FLEET_WAREHOUSE_READER_ROLES", readers);
  assertTold(existing, "WarehouseOperatorRoles", "FLEET_WAREHOUSE_OPERATOR_ROLES", "stewards");
  assertTold(plain, "WarehouseReaderRoles", "FLEET_WAREHOUSE_READER_ROLES", undefined);
  assertTold(plain, "WarehouseOperatorRoles", "FLEET_WAREHOUSE_OPERATOR_ROLES", undefined);
});

test("four loads of one table may be in flight by default", () => {
  assert.equal(plain.variables("LoadWarehouseFunction").FLEET_ENTITY_CONCURRENCY, "4");
});

test("the command is told how many databases of each warehouse are not tenants'", () => {
  const stack = new Synthesized({
    warehouse: {
      workgroup: "main",
      others: [
        { cluster: "crowded", otherDatabases: 59 },
        { workgroup: "large", otherDatabases: 99 },
        { workgroup: "bare", otherDatabases: 0 },
      ],
    },
  });
  assert.equal(
    stack.outputs.WarehouseOtherDatabases?.Value,
    "workgroup/main=1,cluster/crowded=59,workgroup/large=99,workgroup/bare=0",
  );
  assert.doesNotMatch(JSON.stringify(stack.resources), /crowded=59/);
});

test("UNLOAD is told of the stack's key only if there is both a key and a warehouse", () => {
  const cases: [Synthesized, string | undefined][] = [
    [existing, KEY],
    [new Synthesized(VARIANTS.production), "<StorageKey.Arn>"],
    [plain, undefined],
    [new Synthesized({ key: "new" }), undefined],
  ];
  for (const [stack, arn] of cases) {
    assertTold(stack, "WarehouseKeyArn", "FLEET_WAREHOUSE_KEY_ARN", arn);
  }
});

test("Redshift's role may have S3 encrypt an export in parts, and decrypt a load", () => {
  const statements = existing.statements("RedshiftRoleDefaultPolicy");
  assert.deepEqual(
    statements.find(({ Resource }) => Resource === KEY),
    {
      Effect: "Allow",
      Action: ["kms:Decrypt", "kms:GenerateDataKey"],
      Resource: KEY,
      Condition: { StringEquals: { "kms:ViaService": "s3.eu-west-1.amazonaws.com" } },
    },
  );
});

/** Counts each reference as the longest value that CloudFormation could put in its place. */
function deployedSize(stack: Synthesized, policyId: string): number {
  const arnPrefix = "arn:aws:dynamodb:ap-southeast-1:111122223333:".length;
  const lengths: Record<string, number> = {
    "<Partition>": "aws".length,
    "<Region>": "ap-southeast-1".length,
    "<AccountId>": 12,
    "<StorageBucket.Arn>": "arn:aws:s3:::".length + 63,
  };
  const document = JSON.stringify(stack.properties(policyId).PolicyDocument);
  return document.replace(/<[\w.]+>/g, (name) => "x".repeat(lengths[name] ?? arnPrefix + 80))
    .length;
}

test("the rights to ten clusters fit in IAM's limits, with the longest names", () => {
  const others = Array.from({ length: 9 }, (_, index) => ({
    cluster: `analytics-overflow-${String(index)}`,
  }));
  const name = "t".repeat(255);
  const streamArn = RESTORED_TABLE.streamArn.replace(RESTORED_TABLE.name, name);
  const stack = new Synthesized({
    stackName: "f".repeat(40),
    key: "new",
    warehouse: { cluster: "analytics", others },
    console: { queriesWarehouse: true },
    restoredTable: { name, streamArn },
  });
  for (const id of stack.identityPolicies()) {
    const limit = stack.resources[id]?.Type === "AWS::IAM::ManagedPolicy" ? 6144 : 10240;
    const size = deployedSize(stack, id);
    assert(size <= limit, `${id} has ${String(size)} characters`);
  }
});
