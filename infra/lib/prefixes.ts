// The areas of the bucket, as IAM key patterns.
export const PREFIX = {
  inbox: "fleet/inbox/",
  landing: "fleet/landing/",
  profiling: "fleet/profiling/",
  schemas: "fleet/schemas/",
  validation: "fleet/validation/",
  ready: "fleet/ready/",
  quarantine: "fleet/quarantine/",
  templates: "fleet/schemas/templates/",
  receipts: "fleet/receipts/",
  raw: "raw/",
  fleetRaw: "raw/company_id=*/tenant_id=*/source_type=fleet/",
  load: "load/",
  curated: "curated/",
  failed: "failed/",
} as const;

export type Prefix = keyof typeof PREFIX;

export const RAW_MANIFESTS = `${PREFIX.raw}*/manifest.json`;
export const RETRACTIONS = `${PREFIX.raw}*/retraction.json`;

/** The areas that are only some of a zone's files. */
const FILES = {
  previews: `${PREFIX.validation}*/preview-*.json`,
  retractions: RETRACTIONS,
  loadRules: `${PREFIX.fleetRaw}*/load-rule-*.json`,
  originals: `${PREFIX.fleetRaw}*/original/*`,
  records: `${PREFIX.fleetRaw}*/data/records.jsonl`,
} as const;

export type Area = Prefix | keyof typeof FILES;

export function keysOf(areas: readonly Area[]): string[] {
  return areas.map((area) =>
    area in FILES ? FILES[area as keyof typeof FILES] : `${PREFIX[area as Prefix]}*`,
  );
}

const ZONES: Prefix[] = [
  "inbox",
  "landing",
  "profiling",
  "schemas",
  "validation",
  "ready",
  "quarantine",
  "raw",
  "load",
  "curated",
  "failed",
];

/** Every key that belongs to some tenant. Templates and receipts belong to none. */
export const TENANTS_KEYS = ZONES.map((zone) => `${PREFIX[zone]}company_id=*/tenant_id=*/*`);
