// A restored table takes the place of the stack's own, which stays as it was.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FUNCTION_NAMES, pascalCase } from "../lib/function-specs";
import { Synthesized } from "./synthesize";
import { RESTORED_TABLE, VARIANTS } from "./variants";

const TABLE_ARN = "arn:<Partition>:dynamodb:eu-west-1:111122223333:table/fleet-restored";
const restored = new Synthesized(VARIANTS["restored-table"]);
const usual = new Synthesized({ ...VARIANTS["restored-table"], restoredTable: undefined });

test("the stack's own table stays unchanged, and nothing refers to it", () => {
  const { StorageTable, ...others } = restored.resources;
  assert.equal(StorageTable?.DeletionPolicy, "Retain");
  assert.deepEqual(StorageTable, usual.resources.StorageTable);
  assert.doesNotMatch(JSON.stringify([others, restored.outputs]), /StorageTable/);
});

test("every function and the command use the restored table", () => {
  for (const name of FUNCTION_NAMES) {
    const variables = restored.variables(`${pascalCase(name)}Function`);
    assert.equal(variables.FLEET_TABLE, RESTORED_TABLE.name, name);
  }
  assert.equal(restored.outputs.TableName?.Value, RESTORED_TABLE.name);
});

test("functions, operators and the purge role may write the restored table, and no other", () => {
  const writers = Object.keys(usual.allowed("dynamodb:PutItem"));
  assert(writers.includes("AccessOperator") && writers.includes("AccessPurge"));
  assert.deepEqual(
    restored.allowed("dynamodb:PutItem"),
    Object.fromEntries(writers.map((writer) => [writer, [TABLE_ARN]])),
  );
});

test("notify and rehearse read the restored table's stream", () => {
  const { streamArn } = RESTORED_TABLE;
  for (const mapping of ["NotifyFunctionOutbox", "RehearseFunctionRehearsals"]) {
    assert.equal(restored.properties(mapping).EventSourceArn, streamArn, mapping);
  }
  assert.deepEqual(restored.allowed("dynamodb:GetRecords"), {
    Notify: [streamArn],
    Rehearse: [streamArn],
  });
});

test("the setting changes nothing but which table is named", () => {
  const expected = JSON.stringify([usual.resources, usual.outputs])
    .replaceAll("<StorageTable>", RESTORED_TABLE.name)
    .replaceAll("<StorageTable.Arn>", TABLE_ARN)
    .replaceAll("<StorageTable.StreamArn>", RESTORED_TABLE.streamArn);
  assert.deepEqual([restored.resources, restored.outputs], JSON.parse(expected));
});
