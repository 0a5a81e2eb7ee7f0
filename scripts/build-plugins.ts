import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Component, digestOf, FILES, prepareComponent, preparedComponent } from "../host/src/sandbox/component.ts";
import { DEFAULT_LIMITS } from "../host/src/sandbox/instance.ts";
import { Guest } from "../host/src/steps/plugin/guest.ts";
import { packagePath } from "../host/src/support/paths.ts";
import { buildAssemblyScript } from "../host/src/toolkit/build.ts";

/** Builds the named AssemblyScript plugins, or all, into dist/plugins. One process keeps the compiler warm. */
export async function buildPlugins(names: string[] = []): Promise<void> {
  const entryOf = (name: string): string => packagePath("plugins", name, "index.ts");
  const all = readdirSync(packagePath("plugins")).filter((name) => existsSync(entryOf(name)));
  for (const name of names.length > 0 ? names : all) {
    const bytes = readFileSync((await buildAssemblyScript(entryOf(name))).path);
    const folder = packagePath("dist", "plugins", name);
    if (preparedDigest(folder) !== digestOf(bytes)) await keepManifest(name, await prepareComponent(bytes, folder));
  }
}

async function keepManifest(name: string, component: Component): Promise<void> {
  const guest = await Guest.load({ component, limits: DEFAULT_LIMITS, step: name, plugin: name });
  writeFileSync(join(component.folder, FILES.manifest), guest.plan<Uint8Array>("describe", []));
}

function preparedDigest(folder: string): string | undefined {
  try {
    return preparedComponent(folder).digest;
  } catch {
    return undefined;
  }
}
