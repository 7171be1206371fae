// The areas of the bucket, as IAM key patterns.
export const PREFIX = {
  landing: "fleet/landing/",
  profiling: "fleet/profiling/",
  schemas: "fleet/schemas/",
  validation: "fleet/validation/",
  ready: "fleet/ready/",
  quarantine: "fleet/quarantine/",
  raw: "raw/",
  fleetRaw: "raw/company_id=*/tenant_id=*/source_type=fleet/",
  load: "load/",
  curated: "curated/",
  failed: "failed/",
} as const;

export type Prefix = keyof typeof PREFIX;
export type Area = Prefix | "retractions";

export const RAW_MANIFESTS = `${PREFIX.raw}*/manifest.json`;
export const RETRACTIONS = `${PREFIX.raw}*/retraction.json`;

export function keysOf(areas: readonly Area[]): string[] {
  return areas.map((area) => (area === "retractions" ? RETRACTIONS : `${PREFIX[area]}*`));
}
