// Wrong settings and wrong code stop a deployment before it starts, and say what to fix.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { FUNCTION_NAMES } from "../lib/function-specs";
import { parseSettings, readSettings } from "../lib/settings";
import { newStack, placeholderFunctions, scratchFolder, Synthesized } from "./synthesize";
import { RESTORED_TABLE } from "./variants";

const restored = (change: object) => ({ restoredTable: { ...RESTORED_TABLE, ...change } });
const [TABLE_ARN = ""] = RESTORED_TABLE.streamArn.split("/stream/");

const WRONG: [object, RegExp][] = [
  [{ alarmMail: "a@example.com" }, /Unrecognized key: "alarmMail"/],
  [{ stackName: "Fleet_Prod" }, /lower-case letters[^]*stackName/],
  [{ warehouse: { workgroup: "a", cluster: "b" } }, /either a workgroup or a cluster/],
  [{ concurrency: { perTenant: 0 } }, /concurrency\.perTenant/],
  [{ concurrency: { perEntity: 0 } }, /concurrency\.perEntity/],
  [{ warehouse: { workgroup: "a", readerRoles: ["Readers"] } }, /lower-case[^]*readerRoles\[0\]/],
  [{ warehouse: { workgroup: "a", readerRoles: ["a,b"] } }, /readerRoles\[0\]/],
  [{ warehouse: { workgroup: "a", readerRoles: ["a".repeat(128)] } }, /readerRoles\[0\]/],
  [{ warehouse: { cluster: "a", operatorRoles: ["sys:dba"] } }, /Redshift's own[^]*operatorRoles/],
  [{ warehouse: { cluster: "a", otherDatabases: -1 } }, /warehouse\.otherDatabases/],
  [{ warehouse: { cluster: "a", otherDatabases: 60 } }, /a cluster holds 60 databases/],
  [
    { warehouse: { cluster: "a", others: [{ workgroup: "b", otherDatabases: 100 }] } },
    /a workgroup holds 100 databases[^]*others\[0\]\.otherDatabases/,
  ],
  [
    {
      console: {
        signIn: {
          issuer: "https://a.example.com",
          clientId: "a",
          logoutUrl: "http://a.example.com",
        },
      },
    },
    /https logoutUrl[^]*console\.signIn/,
  ],
  [{ readerMemoryMb: 10241 }, /readerMemoryMb/],
  [{ retention: { logDays: 91 } }, /retention\.logDays/],
  [{ console: { signIn: { issuer: "http://a.example.com", clientId: "a" } } }, /console\.signIn/],
  [
    { console: { signIn: { issuer: "https://a.example.com", clientId: "a", clientSecret: "b" } } },
    /console\.signIn/,
  ],
  [{ console: { url: "https://example.com/fleet" } }, /no path[^]*console\.url/],
  [{ key: "alias/fleet" }, /at key/],
  [{ operatorRoleArns: ["arn:aws:iam::111122223333:role/*"] }, /operatorRoleArns/],
  [{ console: { queriesWarehouse: true } }, /no warehouse[^]*console\.queriesWarehouse/],
  [restored({ name: TABLE_ARN }), /not its ARN[^]*restoredTable\.name/],
  [restored({ streamArn: undefined }), /restoredTable\.streamArn/],
  [restored({ streamArn: TABLE_ARN }), /LatestStreamArn[^]*restoredTable\.streamArn$/],
  [restored({ streamArn: `${TABLE_ARN}/stream/*` }), /LatestStreamArn/],
  [restored({ name: "fleet" }), /of table fleet, not fleet-restored[^]*restoredTable\.streamArn/],
  [{ ...restored({}), region: "us-east-1" }, /of region us-east-1, not eu-west-1/],
  [{ ...restored({}), account: "444455556666" }, /of account 444455556666, not 111122223333/],
];

for (const [settings, message] of WRONG) {
  test(`${JSON.stringify(settings)} is refused`, () => {
    assert.throws(() => parseSettings({ stackName: "fleet-test", ...settings }), message);
  });
}

test("an unknown environment is answered with the file to create", () => {
  assert.throws(() => readSettings("nowhere"), /create .*environments\/nowhere\.json/);
});

test("settings reach the functions", () => {
  const stack = new Synthesized({
    architecture: "arm64",
    readerMemoryMb: 4096,
    concurrency: { perTenant: 7, perEntity: 2 },
    fileWaitSeconds: 20,
    approvalAlarmHours: 12,
    warehouse: { cluster: "analytics", database: "admin" },
  });
  const { Architectures, MemorySize, Environment } = stack.properties("ValidateFunction");
  assert.deepEqual([Architectures, MemorySize], [["arm64"], 4096]);
  const { Variables } = Environment as { Variables: Record<string, string> };
  assert.deepEqual(Variables, {
    ...Variables,
    FLEET_TENANT_CONCURRENCY: "7",
    FLEET_ENTITY_CONCURRENCY: "2",
    FLEET_FILE_WAIT_SECONDS: "20",
    FLEET_APPROVAL_ALARM_HOURS: "12",
    FLEET_WAREHOUSE: "cluster/analytics",
    FLEET_WAREHOUSE_DATABASE: "admin",
  });
});

test("the functions that read rows can have Lambda's most memory, and so its six cores", () => {
  const stack = new Synthesized({ readerMemoryMb: 10240 });
  for (const name of ["Profile", "Validate", "ConvertToParquet", "Rehearse"]) {
    assert.equal(stack.properties(`${name}Function`).MemorySize, 10240, name);
  }
});

test("each function's /tmp holds the most that the limits let it spill", () => {
  const constant = (file: string, pattern: string) =>
    Number(
      new RegExp(pattern).exec(readFileSync(join(__dirname, "../../shared", file), "utf8"))?.[1],
    );
  const limit = (pattern: string) => constant("model/src/limits.rs", `const ${pattern}`);
  const gib = (name: string) => limit(`${name}_BYTES: u64 = (\\d+) \\* GIB`);
  // One more for a workbook's shared strings.
  const workbook = gib("DATA_FILE") + 1;
  const rows = Math.max(gib("KEYS"), workbook + gib("WORKBOOK_KEYS"));
  const columnKib = constant(
    "engine/src/parquet/writer.rs",
    "GROUP_BYTES_PER_COLUMN: usize = (\\d+) << 10",
  );
  // Twice a row group, since its size is a target that the last batch overshoots.
  const groups = (2 * limit("COLUMNS: usize = (\\d+)") * columnKib) / 2 ** 20;
  const needs = { Profile: workbook, Validate: rows, ConvertToParquet: groups };
  const stack = new Synthesized();
  for (const [name, needed] of Object.entries(needs)) {
    const { Size } = stack.properties(`${name}Function`).EphemeralStorage as { Size: number };
    assert(Size >= needed * 1024, name);
  }
});

test("missing code is named", () => {
  assert.throws(() => newStack({}, scratchFolder()), /no code for trigger/);
});

test("a binary for another processor is refused", () => {
  const header = Buffer.alloc(20);
  header.write("\x7fELF", "latin1");
  header.writeUInt16LE(0x3e, 18);
  const code = placeholderFunctions(header);
  assert.throws(() => newStack({ architecture: "arm64" }, code), /not built for arm64/);
  assert.doesNotThrow(() => newStack({ architecture: "x86_64" }, code));
});

test("the stack deploys every binary of the functions crate, and no other", () => {
  const sources = readdirSync(join(__dirname, "..", "..", "functions", "src", "bin"));
  assert.deepEqual(sources.map((file) => basename(file, ".rs")).sort(), [...FUNCTION_NAMES].sort());
});
