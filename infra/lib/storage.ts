// The bucket, the table and their key: everything that outlives the stack.
import { Duration, RemovalPolicy, Stack, Validations } from "aws-cdk-lib";
import * as dynamodb from "aws-cdk-lib/aws-dynamodb";
import * as kms from "aws-cdk-lib/aws-kms";
import * as lambda from "aws-cdk-lib/aws-lambda";
import * as s3 from "aws-cdk-lib/aws-s3";
import { Construct } from "constructs";
import type { FleetFunction } from "./fleet-function";
import { grant, type Grantee } from "./grant";
import { keysOf, PREFIX, TENANTS_KEYS, type Prefix } from "./prefixes";
import type { Settings } from "./settings";

export interface ObjectAccess {
  readonly reads?: readonly string[];
  readonly writes?: readonly string[];
  readonly deletes?: readonly string[];
}

export class Storage extends Construct {
  readonly bucket: s3.IBucket;
  /** The table that Fleet uses: the stack's own, unless the settings name a restored one. */
  readonly table: dynamodb.ITable;
  readonly key: kms.IKey | undefined;

  constructor(scope: Construct, id: string, settings: Settings) {
    super(scope, id);
    this.key = this.customerManagedKey(settings.key);
    this.bucket =
      "existing" in settings.bucket
        ? s3.Bucket.fromBucketName(this, "Bucket", settings.bucket.existing)
        : this.newBucket(settings, settings.bucket.name);
    // This stays in the template beside a restored table, so that removing the setting returns to it.
    const ownTable = new dynamodb.Table(this, "Table", {
      partitionKey: { name: "pk", type: dynamodb.AttributeType.STRING },
      sortKey: { name: "sk", type: dynamodb.AttributeType.STRING },
      billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
      stream: dynamodb.StreamViewType.KEYS_ONLY,
      encryptionKey: this.key,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      deletionProtection: true,
      // A rollback that tried to delete a protected table would fail. The table's name is
      // generated, so one that is left behind does not block the next attempt.
      removalPolicy: RemovalPolicy.RETAIN,
    });
    this.table = settings.restoredTable
      ? dynamodb.Table.fromTableAttributes(this, "RestoredTable", {
          tableName: settings.restoredTable.name,
          tableStreamArn: settings.restoredTable.streamArn,
        })
      : ownTable;
  }

  /** Grants access to the objects that match these key patterns. */
  grantObjects(grantee: Grantee, { reads = [], writes = [], deletes = [] }: ObjectAccess): void {
    this.allow(grantee, ["s3:GetObject", "s3:GetObjectVersion"], reads);
    this.allow(grantee, ["s3:PutObject", "s3:AbortMultipartUpload"], writes);
    this.allow(grantee, ["s3:DeleteObject"], deletes);
    if (reads.length + writes.length > 0) {
      // Completing a multipart upload decrypts its parts, so a writer needs Decrypt too.
      const encrypt = writes.length > 0 ? ["kms:GenerateDataKey"] : [];
      this.grantKey(grantee, "s3", ["kms:Decrypt", ...encrypt]);
    }
  }

  /** Unconditional, because S3 answers 403 for a missing key to a caller who may not list. */
  grantListing(grantee: Grantee): void {
    grant(grantee, { actions: ["s3:ListBucket"], resources: [this.bucket.bucketArn] });
  }

  /** A tool that syncs a folder lists and reads its current files. A rename is a copy and a delete. */
  grantSyncing(grantee: Grantee, area: Prefix): void {
    this.allow(grantee, ["s3:GetObject", "s3:DeleteObject"], keysOf([area]));
    grant(grantee, {
      actions: ["s3:ListBucket"],
      resources: [this.bucket.bucketArn],
      conditions: { StringLike: { "s3:prefix": keysOf([area]) } },
    });
  }

  /** For finding what a purge would remove, or has left. */
  grantVersionListing(grantee: Grantee): void {
    grant(grantee, { actions: ["s3:ListBucketVersions"], resources: [this.bucket.bucketArn] });
  }

  /** Every version and unfinished upload of any tenant. It reads none of them. */
  grantErasing(grantee: Grantee): void {
    grant(grantee, {
      actions: ["s3:ListBucket", "s3:ListBucketVersions", "s3:ListBucketMultipartUploads"],
      resources: [this.bucket.bucketArn],
    });
    const actions = ["s3:DeleteObject", "s3:DeleteObjectVersion", "s3:AbortMultipartUpload"];
    this.allow(grantee, actions, TENANTS_KEYS);
  }

  /** Lets pages at `origin` use the URLs that `signer` presigns. An existing bucket is left as it is. */
  allowBrowserUploads(origin: string, signer: Grantee): void {
    this.allow(signer, ["s3:ListMultipartUploadParts"], keysOf(["landing"]));
    if (this.bucket instanceof s3.Bucket) {
      this.bucket.addCorsRule({
        allowedOrigins: [origin],
        allowedMethods: [s3.HttpMethods.PUT],
        allowedHeaders: ["content-type"],
        maxAge: 3600,
      });
    }
  }

  /** Invokes `reader` with the keys of new items. A stream serves two readers, and no more. */
  onInsert(
    reader: FleetFunction,
    id: string,
    partitionPrefixes: readonly string[],
    options: lambda.EventSourceMappingOptions,
  ): void {
    const stream = this.table.tableStreamArn;
    if (stream === undefined) {
      throw new Error("The table has no stream");
    }
    grant(reader.role, {
      actions: ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"],
      resources: [stream],
    });
    grant(reader.role, {
      actions: ["dynamodb:ListStreams"],
      resources: ["*"],
      wildcardReason: "Lambda's poller lists streams, and that action takes no resource.",
    });
    reader.handler.addEventSourceMapping(id, {
      ...options,
      eventSourceArn: stream,
      startingPosition: lambda.StartingPosition.TRIM_HORIZON,
      filters: partitionPrefixes.map((prefix) =>
        lambda.FilterCriteria.filter({
          eventName: ["INSERT"],
          dynamodb: { Keys: { pk: { S: lambda.FilterRule.beginsWith(prefix) } } },
        }),
      ),
    });
  }

  /** TransactWriteItems has no IAM action of its own: each item needs the plain one. */
  grantTable(grantee: Grantee): void {
    grant(grantee, {
      actions: [
        "dynamodb:GetItem",
        "dynamodb:Query",
        "dynamodb:PutItem",
        "dynamodb:DeleteItem",
        "dynamodb:ConditionCheckItem",
      ],
      resources: [this.table.tableArn],
    });
    this.grantKey(grantee, "dynamodb", ["kms:Decrypt"]);
  }

  private allow(grantee: Grantee, actions: string[], keys: readonly string[]): void {
    grant(grantee, {
      actions,
      resources: keys.map((key) => this.bucket.arnForObjects(key)),
      wildcardReason: "Keys hold tenant and upload ids, so access is granted by prefix.",
    });
  }

  private grantKey(grantee: Grantee, service: string, actions: string[]): void {
    const via = `${service}.${Stack.of(this).region}.amazonaws.com`;
    grant(grantee, {
      actions,
      resources: this.key ? [this.key.keyArn] : [],
      conditions: { StringEquals: { "kms:ViaService": via } },
    });
  }

  private customerManagedKey(setting: Settings["key"]): kms.IKey | undefined {
    if (setting === "new") {
      return new kms.Key(this, "Key", {
        description: `The bucket and table of ${Stack.of(this).stackName}`,
        enableKeyRotation: true,
        // A rollback keeps the table, and any object that was written while a failed update had
        // this key in place. Neither can be read without it.
        removalPolicy: RemovalPolicy.RETAIN,
      });
    }
    return setting === undefined ? undefined : kms.Key.fromKeyArn(this, "Key", setting);
  }

  private newBucket(settings: Settings, bucketName: string | undefined): s3.Bucket {
    const locked = {
      blockPublicAccess: s3.BlockPublicAccess.BLOCK_ALL,
      objectOwnership: s3.ObjectOwnership.BUCKET_OWNER_ENFORCED,
      enforceSSL: true,
    };
    const accessLogs = new s3.Bucket(this, "AccessLogs", {
      ...locked,
      // S3 logs the deployment's own requests here, and a rollback cannot delete a bucket that
      // holds objects.
      removalPolicy: RemovalPolicy.RETAIN,
      encryption: s3.BucketEncryption.S3_MANAGED,
      lifecycleRules: [{ expiration: Duration.days(settings.retention.logDays) }],
    });
    Validations.of(accessLogs).acknowledge({
      id: "AwsSolutions-S1",
      reason: "This is the bucket that receives the access logs.",
    });
    const bucket = new s3.Bucket(this, "Bucket", {
      ...locked,
      // This bucket is still empty if the first deployment fails. The rollback must delete it,
      // because its name may be fixed, and the next attempt then needs that name.
      removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
      bucketName,
      versioned: true,
      encryption: this.key ? s3.BucketEncryption.KMS : s3.BucketEncryption.S3_MANAGED,
      encryptionKey: this.key,
      bucketKeyEnabled: this.key ? true : undefined,
      serverAccessLogsBucket: accessLogs,
      lifecycleRules: lifecycleRules(settings),
    });
    // `eventBridgeEnabled` would deploy a custom resource, with a function and a role of its own.
    (bucket.node.defaultChild as s3.CfnBucket).notificationConfiguration = {
      eventBridgeConfiguration: { eventBridgeEnabled: true },
    };
    // Kept data stays as protected as it was.
    bucket.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE);
    accessLogs.policy?.applyRemovalPolicy(RemovalPolicy.RETAIN);
    return bucket;
  }
}

/** The periods that Fleet is told of. Of an existing bucket, only those that the settings name. */
export function retentionPeriods({ bucket, retention }: Settings) {
  const usual = "existing" in bucket ? undefined : retention.workingDays;
  return {
    profiling: retention.profilingDays ?? usual,
    validation: retention.validationDays,
    quarantine: retention.quarantineDays,
  };
}

function lifecycleRules(settings: Settings): s3.LifecycleRule[] {
  const expire = (areas: Prefix[], days: number | undefined, oldVersionDays: number) =>
    days === undefined
      ? []
      : areas.map((area) => ({
          id: area,
          prefix: PREFIX[area],
          expiration: Duration.days(days),
          noncurrentVersionExpiration: Duration.days(oldVersionDays),
        }));
  const clearRemoved = (id: string, area: Prefix) => ({
    id,
    prefix: PREFIX[area],
    noncurrentVersionExpiration: Duration.days(7),
    expiredObjectDeleteMarker: true,
  });
  const periods = retentionPeriods(settings);
  // Without a warehouse, the Parquet under load/ is the end product.
  const working: Prefix[] = settings.warehouse ? ["ready", "load"] : ["ready"];
  return [
    { id: "unfinished-uploads", abortIncompleteMultipartUploadAfter: Duration.days(7) },
    clearRemoved("removed-exports", "curated"),
    // The inbox's current files never expire, because a sender's sync would send them again.
    clearRemoved("removed-inbox-files", "inbox"),
    ...expire(working, settings.retention.workingDays, 7),
    // Expiry only makes an object an old version, so these go as soon after as S3 allows.
    ...expire(["profiling"], periods.profiling, 1),
    ...expire(["validation"], periods.validation, 1),
    ...expire(["quarantine", "failed"], periods.quarantine, 1),
  ];
}
