// The settings of one environment, and how they are read and checked.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RetentionDays } from "aws-cdk-lib/aws-logs";
import { z } from "zod";

const count = z.int().positive();
const arn = (service: string, resource: string) =>
  z
    .string()
    .regex(
      new RegExp(`^arn:aws[a-z-]*:${service}:[a-z0-9-]*:\\d{12}:${resource}$`),
      `expected a full ${service} ARN`,
    );
const roleArn = arn("iam", "role/[^*?]+");
const principalArns = z.array(arn("iam", "(role|user)/[^*?]+")).default([]);
const redshiftName = z.string().regex(/^[a-z0-9-]{1,64}$/);

// A name holds no comma, because the lists reach Fleet joined with commas.
const databaseRoles = z
  .array(
    z
      .string()
      .regex(
        /^[a-z_][a-z0-9_:@.-]{0,126}$/,
        "expected up to 127 lower-case letters, digits and _:@.-, starting with a letter or _",
      )
      .refine((role) => !role.startsWith("sys:"), "the roles named sys:… are Redshift's own"),
  )
  .default([]);

/** The default counts the database that every warehouse starts with. */
const otherDatabases = (kind: string, quota: number) =>
  z
    .int()
    .min(0)
    .max(quota - 1, `a ${kind} holds ${String(quota)} databases, so this leaves none for a tenant`)
    .default(1);

const workgroup = z.strictObject({
  workgroup: redshiftName,
  workgroupId: z.guid().optional(),
  otherDatabases: otherDatabases("workgroup", 100),
});
const cluster = z.strictObject({
  cluster: redshiftName,
  otherDatabases: otherDatabases("cluster", 60),
});
const redshift = z.union([workgroup, cluster], "expected either a workgroup or a cluster");
const connection = {
  database: z.string().min(1).default("dev"),
  secretArn: arn("secretsmanager", "secret:.+").optional(),
  others: z.array(redshift).default([]),
  readerRoles: databaseRoles,
  operatorRoles: databaseRoles,
};

const name = z.string().min(1);
const signIn = z.union(
  [
    z.literal("none"),
    z.strictObject({
      domainPrefix: z
        .string()
        .regex(/^[a-z0-9][a-z0-9-]{0,62}$/)
        .optional(),
    }),
    z.strictObject({
      issuer: z.url({ protocol: /^https$/ }),
      clientId: name,
      clientSecretArn: arn("secretsmanager", "secret:.+").optional(),
      logoutUrl: z.url({ protocol: /^https$/ }).optional(),
      groupsClaim: name.optional(),
      viewerGroup: name.optional(),
      approverGroup: name.optional(),
    }),
  ],
  'expected "none", a domainPrefix, or an https issuer with its clientId and any https logoutUrl',
);
const webConsole = z.strictObject({
  enabled: z.boolean().default(true),
  url: z
    .string()
    .regex(/^https:\/\/[a-z0-9.-]+$/, "expected https:// and a host, with no path")
    .optional(),
  signIn: signIn.prefault({}),
  requestsPerSecond: count.default(100),
  tenantRequestsPerMinute: count.optional(),
  queriesWarehouse: z.boolean().default(false),
});

const restoredTable = z.strictObject({
  name: z.string().regex(/^[\w.-]{3,255}$/, "expected a table's name, not its ARN"),
  streamArn: z
    .string()
    .regex(
      /^arn:aws[a-z-]*:dynamodb:[a-z0-9-]+:\d{12}:table\/[\w.-]+\/stream\/[\dT:.-]+$/,
      "expected a stream's full ARN, which is the table's LatestStreamArn",
    ),
});

const fields = z.strictObject({
  // Function names are the stack's name and up to 19 more characters, and may have 64.
  stackName: z
    .string()
    .regex(/^[a-z][a-z0-9-]{0,39}$/, "expected up to 40 lower-case letters, digits and hyphens"),
  account: z
    .string()
    .regex(/^\d{12}$/)
    .optional(),
  region: z.string().min(1).optional(),
  terminationProtection: z.boolean().default(false),
  architecture: z.enum(["x86_64", "arm64"]).default("x86_64"),
  bucket: z
    .union([
      z.strictObject({ name: z.string().optional() }),
      z.strictObject({ existing: z.string(), attachPolicy: z.boolean().default(true) }),
    ])
    .prefault({}),
  key: z.union([z.literal("new"), arn("kms", "key/.+")]).optional(),
  restoredTable: restoredTable.optional(),
  warehouse: z
    .union(
      [workgroup.extend(connection), cluster.extend(connection)],
      "expected either a workgroup or a cluster",
    )
    .optional(),
  concurrency: z
    .strictObject({
      perTenant: count.default(4),
      perEntity: count.default(4),
      trigger: z.int().min(2).max(1000).default(10),
      perStage: count.optional(),
    })
    .prefault({}),
  readerMemoryMb: z.int().min(512).max(10240).default(3008),
  retention: z
    .strictObject({
      workingDays: count.default(30),
      profilingDays: count.optional(),
      validationDays: count.optional(),
      quarantineDays: count.optional(),
      logDays: z.enum(RetentionDays).default(RetentionDays.THREE_MONTHS),
    })
    .prefault({}),
  fileWaitSeconds: z.int().min(0).max(3600).default(300),
  approvalAlarmHours: count.default(48),
  sweepMinutes: z.int().min(1).max(60).default(5),
  alarmEmail: z.email().optional(),
  reviewEmail: z.email().optional(),
  mailFrom: z.email().optional(),
  allowPrivateWebhooks: z.boolean().default(false),
  console: webConsole.prefault({}),
  credentialIssuerArns: principalArns,
  purgerArns: principalArns,
  operatorRoleArns: z.array(roleArn).default([]),
});

/** The rules that span several fields. They are checked once each field is valid by itself. */
const schema = fields.superRefine(
  (settings, context) => {
    if (settings.console.queriesWarehouse && settings.warehouse === undefined) {
      const message = "there is no warehouse to query: set warehouse, or leave this out";
      context.addIssue({ code: "custom", path: ["console", "queriesWarehouse"], message });
    }
    for (const message of streamFaults(settings)) {
      context.addIssue({ code: "custom", path: ["restoredTable", "streamArn"], message });
    }
  },
  { when: ({ issues }) => issues.length === 0 },
);

/** Another table's stream would deploy, and then no event or dry run would start from it. */
function streamFaults(settings: z.output<typeof fields>): string[] {
  if (settings.restoredTable === undefined) {
    return [];
  }
  const [tableArn = "", table = ""] = settings.restoredTable.streamArn.split("/");
  const [, , , region = "", account = ""] = tableArn.split(":");
  const parts = [
    { part: "table", expected: settings.restoredTable.name, found: table },
    { part: "region", expected: settings.region ?? region, found: region },
    { part: "account", expected: settings.account ?? account, found: account },
  ];
  return parts
    .filter(({ expected, found }) => expected !== found)
    .map(({ part, expected, found }) => `expected a stream of ${part} ${expected}, not ${found}`);
}

export type Settings = z.output<typeof schema>;
export type SettingsInput = z.input<typeof schema>;
export type ConsoleSettings = Settings["console"];
export type Redshift = z.output<typeof redshift>;
export type WarehouseSettings = NonNullable<Settings["warehouse"]>;

export const ENVIRONMENTS = join(__dirname, "..", "environments");

/** Fills in the defaults, or throws with every fault listed. */
export function parseSettings(input: unknown): Settings {
  const parsed = schema.safeParse(input);
  if (!parsed.success) {
    throw new Error(`The settings are not valid:\n${z.prettifyError(parsed.error)}`);
  }
  return parsed.data;
}

/** `environment` is a name in `environments/`, or the path of a JSON file. */
export function readSettings(environment: string): Settings {
  const path = environment.endsWith(".json")
    ? environment
    : join(ENVIRONMENTS, `${environment}.json`);
  if (!existsSync(path)) {
    throw new Error(`There are no settings for "${environment}": create ${path}`);
  }
  return parseSettings(JSON.parse(readFileSync(path, "utf8")));
}
