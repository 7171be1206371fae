// The CDK app: `cdk deploy -c environment=NAME -c functions=FOLDER`.
import { join } from "node:path";
import { App } from "aws-cdk-lib";
import { FleetStack } from "../lib/fleet-stack";
import { readSettings } from "../lib/settings";

const app = new App();

function context(name: string, fallback: string): string {
  const value: unknown = app.node.tryGetContext(name);
  return typeof value === "string" ? value : fallback;
}

try {
  // The default is where the release archive keeps its function zips.
  const functions = context("functions", join(__dirname, "..", "..", "lambda"));
  new FleetStack(app, readSettings(context("environment", "dev")), functions);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
