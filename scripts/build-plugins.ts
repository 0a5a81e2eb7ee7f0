import { existsSync, readdirSync, readFileSync } from "node:fs";
import { digestOf, prepareComponent, preparedComponent } from "../host/src/sandbox/component.ts";
import { packagePath } from "../host/src/support/paths.ts";
import { buildAssemblyScript } from "../host/src/toolkit/build.ts";

/** Builds the named AssemblyScript plugins, or all, into dist/plugins. One process keeps the compiler warm. */
export async function buildPlugins(names: string[] = []): Promise<void> {
  const entryOf = (name: string): string => packagePath("plugins", name, "index.ts");
  const all = readdirSync(packagePath("plugins")).filter((name) => existsSync(entryOf(name)));
  for (const name of names.length > 0 ? names : all) {
    const bytes = readFileSync((await buildAssemblyScript(entryOf(name))).path);
    const folder = packagePath("dist", "plugins", name);
    if (preparedDigest(folder) !== digestOf(bytes)) await prepareComponent(bytes, folder);
  }
}

function preparedDigest(folder: string): string | undefined {
  try {
    return preparedComponent(folder).digest;
  } catch {
    return undefined;
  }
}
