// The bucket policy's guard on raw, which binds administrators too.
import { CfnOutput, RemovalPolicy, Stack } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import * as s3 from "aws-cdk-lib/aws-s3";
import { PREFIX } from "./prefixes";
import type { Settings } from "./settings";

// A statement cannot say "all but retractions and load rules", so this names the other members.
const PACKAGE_FILES = ["manifest.json", "schema-ref.json", "contract.json", "batch_id=*/*/*"];

/** The roles that the guard makes an exception for. */
export interface Exempt {
  readonly publish: iam.IRole;
  /** It finishes an amendment, which may put a load rule in raw. */
  readonly sweep: iam.IRole;
  readonly api: iam.IRole | undefined;
  readonly purge: iam.IRole;
}

export function guardBucket(bucket: s3.IBucket, exempt: Exempt, settings: Settings): void {
  const statements = rawStatements(bucket, exempt, settings.operatorRoleArns);
  if (!("existing" in settings.bucket)) {
    statements.forEach((statement) => bucket.addToResourcePolicy(statement));
    return;
  }
  const stack = Stack.of(bucket);
  const document = new iam.PolicyDocument({ statements: [tlsOnly(bucket), ...statements] });
  if (settings.bucket.attachPolicy) {
    new s3.CfnBucketPolicy(stack, "BucketPolicy", {
      bucket: bucket.bucketName,
      policyDocument: document,
    }).applyRemovalPolicy(RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE);
  } else {
    new CfnOutput(stack, "BucketPolicyToMerge", { value: stack.toJsonString(document) });
  }
}

function rawStatements(bucket: s3.IBucket, exempt: Exempt, operators: string[]) {
  const { publish, sweep, api, purge } = exempt;
  const inRaw = (pattern: string) => bucket.arnForObjects(PREFIX.fleetRaw + pattern);
  const withSessions = (role: iam.IRole) => [
    role.roleArn,
    Stack.of(bucket).formatArn({
      service: "sts",
      region: "",
      resource: `assumed-role/${role.roleName}/*`,
    }),
  ];
  const unless = (roles: iam.IRole[], others: string[] = []) => ({
    ArnNotLike: { "aws:PrincipalArn": [...roles.flatMap(withSessions), ...others] },
  });
  const statements = [
    deny("OnlyPublishWritesPackages", {
      actions: ["s3:PutObject"],
      resources: PACKAGE_FILES.map((file) => inRaw(`*/${file}`)),
      conditions: unless([publish]),
    }),
    deny("OnlyPurgeDeletesPackages", {
      actions: ["s3:DeleteObject", "s3:DeleteObjectVersion"],
      resources: [inRaw("*")],
      conditions: unless([purge]),
    }),
  ];
  if (operators.length > 0) {
    statements.push(
      deny("OnlyOperatorsRetract", {
        actions: ["s3:PutObject"],
        resources: [inRaw("*")],
        conditions: unless(api ? [publish, sweep, api] : [publish, sweep], operators),
      }),
    );
  }
  return statements;
}

function tlsOnly(bucket: s3.IBucket): iam.PolicyStatement {
  return deny("TlsOnly", {
    actions: ["s3:*"],
    resources: [bucket.bucketArn, bucket.arnForObjects("*")],
    conditions: { Bool: { "aws:SecureTransport": "false" } },
  });
}

function deny(sid: string, props: iam.PolicyStatementProps): iam.PolicyStatement {
  const everyone = [new iam.AnyPrincipal()];
  return new iam.PolicyStatement({ sid, effect: iam.Effect.DENY, principals: everyone, ...props });
}
