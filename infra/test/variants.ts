// Settings that between them take every branch of the stack, with the environments that ship.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { ENVIRONMENTS, readSettings, type SettingsInput } from "../lib/settings";

export const KEY = "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab";
export const SECRET = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:redshift-AbCdEf";
export const OPERATOR = "arn:aws:iam::111122223333:role/data-operator";
export const ISSUER = "arn:aws:iam::111122223333:role/portal";
export const PURGER = "arn:aws:iam::111122223333:role/data-protection";
export const OIDC_SECRET = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:oidc-AbCdEf";
export const RESTORED_TABLE = {
  name: "fleet-restored",
  streamArn:
    "arn:aws:dynamodb:eu-west-1:111122223333:table/fleet-restored/stream/2026-06-02T10:15:30.123",
};

export const VARIANTS: Record<string, Partial<SettingsInput>> = {
  ...Object.fromEntries(
    readdirSync(ENVIRONMENTS)
      .map((file) => basename(file, ".json"))
      .map((name) => [name, readSettings(name)]),
  ),
  "existing-resources": {
    account: "111122223333",
    region: "eu-west-1",
    architecture: "arm64",
    bucket: { existing: "warehouse-data" },
    key: KEY,
    warehouse: {
      cluster: "analytics",
      secretArn: SECRET,
      readerRoles: ["analysts", "awsidc:bi-team@example.com"],
      operatorRoles: ["stewards"],
    },
    concurrency: { perStage: 20 },
    alarmEmail: "on-call@example.com",
    operatorRoleArns: [OPERATOR],
    credentialIssuerArns: [ISSUER],
    purgerArns: [PURGER],
    mailFrom: "fleet@example.com",
    allowPrivateWebhooks: true,
    retention: { profilingDays: 20, validationDays: 200, quarantineDays: 400 },
    console: {
      url: "https://fleet.example.com",
      tenantRequestsPerMinute: 60,
      signIn: {
        issuer: "https://login.example.com",
        clientId: "fleet",
        clientSecretArn: OIDC_SECRET,
        logoutUrl: "https://login.example.com/logout?client_id=fleet",
        groupsClaim: "roles",
        viewerGroup: "analysts",
        approverGroup: "stewards",
      },
    },
  },
  "policy-kept-elsewhere": { bucket: { existing: "warehouse-data", attachPolicy: false } },
  "no-console": { console: { enabled: false } },
  "restored-table": {
    account: "111122223333",
    region: "eu-west-1",
    key: "new",
    warehouse: { workgroup: "main" },
    restoredTable: RESTORED_TABLE,
  },
  "several-warehouses": {
    bucket: { name: "warehouse-data" },
    warehouse: { cluster: "analytics", others: [{ workgroup: "overflow" }] },
    retention: { quarantineDays: 400 },
  },
};
