// How data is protected and for how long it is kept, none of which the emulator acts on.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Synthesized } from "./synthesize";
import { VARIANTS } from "./variants";

interface LifecycleRule {
  readonly Prefix?: string;
  readonly ExpirationInDays?: number;
  readonly NoncurrentVersionExpiration?: { NoncurrentDays: number };
  readonly AbortIncompleteMultipartUpload?: unknown;
}

const plain = new Synthesized();
const full = new Synthesized({
  key: "new",
  warehouse: { workgroup: "main" },
  retention: { workingDays: 10, profilingDays: 20, validationDays: 200, quarantineDays: 400 },
});

function lifecycle(stack: Synthesized): LifecycleRule[] {
  return (stack.properties("StorageBucket").LifecycleConfiguration as { Rules: LifecycleRule[] })
    .Rules;
}

function expiries(stack: Synthesized) {
  const expiring = lifecycle(stack).filter((rule) => rule.ExpirationInDays !== undefined);
  return Object.fromEntries(expiring.map((rule) => [rule.Prefix ?? "", rule.ExpirationInDays]));
}

test("the bucket is versioned, private and encrypted, and sends events", () => {
  const bucket = plain.properties("StorageBucket");
  assert.deepEqual(bucket.VersioningConfiguration, { Status: "Enabled" });
  assert.deepEqual(bucket.PublicAccessBlockConfiguration, {
    BlockPublicAcls: true,
    BlockPublicPolicy: true,
    IgnorePublicAcls: true,
    RestrictPublicBuckets: true,
  });
  assert.match(JSON.stringify(bucket.BucketEncryption), /"SSEAlgorithm":"AES256"/);
  assert.deepEqual(bucket.NotificationConfiguration, {
    EventBridgeConfiguration: { EventBridgeEnabled: true },
  });
});

test("a customer-managed key rotates, and encrypts both bucket and table", () => {
  assert.equal(full.properties("StorageKey").EnableKeyRotation, true);
  assert.match(JSON.stringify(full.properties("StorageBucket").BucketEncryption), /StorageKey/);
  assert.match(JSON.stringify(full.properties("StorageTable").SSESpecification), /StorageKey/);
});

test("data, its key and its policy outlive the stack", () => {
  for (const id of ["StorageBucket", "StorageBucketPolicy", "StorageTable", "StorageKey"]) {
    assert.match(full.resources[id]?.DeletionPolicy ?? "", /^Retain/, id);
  }
  const table = full.properties("StorageTable");
  assert.equal(table.DeletionProtectionEnabled, true);
  assert.deepEqual(table.PointInTimeRecoverySpecification, { PointInTimeRecoveryEnabled: true });
});

test("working artifacts and reports expire as the settings say", () => {
  assert.deepEqual(expiries(full), {
    "fleet/profiling/": 20,
    "fleet/ready/": 10,
    "load/": 10,
    "fleet/validation/": 200,
    "fleet/quarantine/": 400,
    "failed/": 400,
  });
});

test("what a retention period expires does not live on as an old version", () => {
  for (const area of ["profiling", "validation", "quarantine"]) {
    const rule = lifecycle(full).find(({ Prefix }) => Prefix === `fleet/${area}/`);
    assert.deepEqual(rule?.NoncurrentVersionExpiration, { NoncurrentDays: 1 }, area);
  }
});

test("Fleet is told of exactly the periods that apply", () => {
  const told = ({ outputs }: Synthesized) =>
    ["ProfilingDays", "ValidationDays", "QuarantineDays"].map((name) => outputs[name]?.Value);
  assert.deepEqual(told(full), ["20", "200", "400"]);
  assert.deepEqual(told(plain), ["30", undefined, undefined]);
  const existing = new Synthesized(VARIANTS["policy-kept-elsewhere"]);
  assert.deepEqual(told(existing), [undefined, undefined, undefined]);
});

test("by default reports are kept, and so is load-ready Parquet that no warehouse takes", () => {
  assert.deepEqual(expiries(plain), { "fleet/profiling/": 30, "fleet/ready/": 30 });
});

test("the only lifecycle rule that reaches landing, schemas, receipts or raw ends unfinished uploads", () => {
  for (const key of ["fleet/landing/a", "fleet/schemas/a", "fleet/receipts/a", "raw/a"]) {
    assert.deepEqual(
      lifecycle(full).filter((rule) => key.startsWith(rule.Prefix ?? "")),
      [
        {
          Id: "unfinished-uploads",
          Status: "Enabled",
          AbortIncompleteMultipartUpload: { DaysAfterInitiation: 7 },
        },
      ],
    );
  }
});

test("the inbox keeps its current files, and loses what was overwritten or renamed", () => {
  const reaching = lifecycle(full).filter(
    ({ Prefix }) => Prefix && "fleet/inbox/a".startsWith(Prefix),
  );
  assert.deepEqual(reaching, [
    {
      Id: "removed-inbox-files",
      Status: "Enabled",
      Prefix: "fleet/inbox/",
      NoncurrentVersionExpiration: { NoncurrentDays: 7 },
      ExpiredObjectDeleteMarker: true,
    },
  ]);
});

test("an existing bucket is used, not created, and still gets the TLS rule", () => {
  const existing = new Synthesized(VARIANTS["existing-resources"]);
  assert.deepEqual(existing.ofType("AWS::S3::Bucket"), []);
  assert.equal(existing.outputs.BucketName?.Value, "warehouse-data");
  assert.equal(existing.statements("BucketPolicy")[0]?.Sid, "TlsOnly");
});

test("a policy that is kept elsewhere is left alone, and its statements are an output", () => {
  const stack = new Synthesized(VARIANTS["policy-kept-elsewhere"]);
  assert.deepEqual(stack.ofType("AWS::S3::BucketPolicy"), []);
  const { Statement } = JSON.parse(stack.outputs.BucketPolicyToMerge?.Value ?? "") as {
    Statement: { Sid: string }[];
  };
  assert.deepEqual(
    Statement.map(({ Sid }) => Sid),
    ["TlsOnly", "OnlyPublishWritesPackages", "OnlyPurgeDeletesPackages"],
  );
});
