// Writes every variant's template into a folder, for cfn-lint. Synthesis runs cdk-nag on each.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { App } from "aws-cdk-lib";
import { newStack } from "./synthesize";
import { VARIANTS } from "./variants";

const folder = process.argv[2];
if (folder === undefined) {
  throw new Error("usage: npm run templates -- FOLDER");
}
mkdirSync(folder, { recursive: true });
for (const [name, settings] of Object.entries(VARIANTS)) {
  const stack = newStack(settings);
  const template: unknown = App.of(stack)?.synth().getStackArtifact(stack.artifactId).template;
  writeFileSync(join(folder, `${name}.json`), JSON.stringify(template, null, 1));
}
