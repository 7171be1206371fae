// Each function's size, and the areas of the bucket that it may touch.
import type { Area } from "./prefixes";

export interface FunctionSpec {
  readonly description: string;
  /** A reader parses whole files, a copier hashes or copies them, and the rest move only metadata. */
  readonly size: "reader" | "copier" | "small";
  /** The size of `/tmp`, where Lambda's free half GiB is too little. See docs/performance.md. */
  readonly scratchGib?: number;
  readonly timeoutSeconds: number;
  readonly reads: readonly Area[];
  readonly writes: readonly Area[];
  readonly deletes?: readonly Area[];
}

export const FUNCTIONS = {
  trigger: {
    description: "Notes landed objects and starts executions",
    size: "small",
    timeoutSeconds: 60,
    reads: ["inbox", "landing", "retractions"],
    writes: [],
  },
  "manifest-check": {
    description: "Packages inbox files, checks manifests, claims upload ids and pins the files",
    size: "copier",
    timeoutSeconds: 900,
    reads: ["inbox", "landing", "quarantine", "originals"],
    writes: ["landing", "quarantine"],
  },
  profile: {
    description: "Profiles the data file and takes its fingerprint",
    size: "reader",
    scratchGib: 6,
    timeoutSeconds: 900,
    reads: ["landing", "profiling", "schemas", "quarantine", "originals"],
    writes: ["profiling", "quarantine"],
  },
  "resolve-schema": {
    description: "Finds the approved contract, proposes one, or reports drift",
    size: "copier",
    timeoutSeconds: 900,
    reads: ["landing", "profiling", "schemas", "quarantine", "originals"],
    writes: ["schemas", "quarantine"],
  },
  validate: {
    description: "Validates every row and writes the ready package",
    size: "reader",
    scratchGib: 10,
    timeoutSeconds: 900,
    reads: ["landing", "schemas", "validation", "ready", "quarantine", "originals", "records"],
    writes: ["profiling", "validation", "ready", "quarantine"],
  },
  publish: {
    description: "Copies the ready package to raw",
    size: "copier",
    timeoutSeconds: 900,
    reads: ["ready", "schemas", "fleetRaw"],
    writes: ["fleetRaw"],
  },
  "convert-to-parquet": {
    description: "Turns a raw package into load-ready Parquet",
    size: "reader",
    scratchGib: 1,
    timeoutSeconds: 900,
    reads: ["raw", "load"],
    writes: ["load"],
  },
  "load-warehouse": {
    description: "Submits and polls a batch's warehouse statements",
    size: "small",
    timeoutSeconds: 300,
    reads: ["raw", "load"],
    writes: ["load"],
    deletes: ["curated"],
  },
  "record-failure": {
    description: "Records the fault that ended an execution",
    size: "small",
    timeoutSeconds: 60,
    reads: [],
    writes: ["failed"],
  },
  sweep: {
    description: "Restarts stalled uploads and reports missing manifests",
    size: "copier",
    timeoutSeconds: 900,
    reads: ["inbox", "landing", "retractions", "schemas", "quarantine", "originals"],
    writes: ["quarantine", "schemas", "loadRules"],
  },
  notify: {
    description: "Sends the outbox to the event bus, the review topic and customers",
    size: "small",
    timeoutSeconds: 900,
    reads: [],
    writes: [],
  },
  api: {
    description: "Serves the console and the customer's API",
    size: "copier",
    scratchGib: 10,
    // API Gateway waits for 30.
    timeoutSeconds: 29,
    reads: ["landing", "profiling", "schemas", "validation", "originals", "records", "retractions"],
    writes: ["landing", "schemas", "retractions", "loadRules"],
  },
  rehearse: {
    description: "Tries a contract on uploads, and previews a customer's file",
    size: "reader",
    scratchGib: 10,
    timeoutSeconds: 900,
    reads: ["landing", "schemas", "originals", "records"],
    writes: ["previews"],
  },
} as const satisfies Record<string, FunctionSpec>;

export type FunctionName = keyof typeof FUNCTIONS;

export const FUNCTION_NAMES = Object.keys(FUNCTIONS) as FunctionName[];

/** The functions that a stack with no console leaves out. */
export const CONSOLE_FUNCTIONS = ["api", "rehearse"] as const;

export type CoreName = Exclude<FunctionName, (typeof CONSOLE_FUNCTIONS)[number]>;

export const CORE_NAMES = FUNCTION_NAMES.filter(
  (name): name is CoreName => !CONSOLE_FUNCTIONS.some((other) => other === name),
);

/** The functions that the state machine calls. */
export const TASKS = CORE_NAMES.filter((name) => !["trigger", "sweep", "notify"].includes(name));

/** The functions that start executions. */
export const STARTERS: readonly FunctionName[] = [
  "trigger",
  "manifest-check",
  "resolve-schema",
  "validate",
  "sweep",
  "api",
];

/** `manifest-check` becomes `ManifestCheck`, for construct ids and placeholders. */
export function pascalCase(name: FunctionName): string {
  return name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
}
