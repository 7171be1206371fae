// Finds a function's prebuilt code, so that a deployment needs no Rust toolchain.
import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { Code } from "aws-cdk-lib/aws-lambda";
import type { Settings } from "./settings";

const ELF_MACHINE = { x86_64: 0x3e, arm64: 0xb7 };

/** Takes `<name>.zip` or `<name>/bootstrap` from `folder`. */
export function functionCode(
  folder: string,
  name: string,
  architecture: Settings["architecture"],
): Code {
  const zip = join(folder, `${name}.zip`);
  if (existsSync(zip)) {
    return Code.fromAsset(zip);
  }
  const bootstrap = join(folder, name, "bootstrap");
  if (!existsSync(bootstrap)) {
    throw new Error(`There is no code for ${name}: expected ${zip} or ${bootstrap}`);
  }
  // Lambda accepts a binary for the wrong processor, and fails only when it is invoked.
  const machine = elfMachine(bootstrap);
  if (machine !== undefined && machine !== ELF_MACHINE[architecture]) {
    throw new Error(`${bootstrap} was not built for ${architecture}, which the settings name`);
  }
  return Code.fromAsset(join(folder, name), { exclude: ["*", "!bootstrap"] });
}

function elfMachine(path: string): number | undefined {
  const header = Buffer.alloc(20);
  const file = openSync(path, "r");
  readSync(file, header);
  closeSync(file);
  return header.toString("latin1", 0, 4) === "\x7fELF" ? header.readUInt16LE(18) : undefined;
}
