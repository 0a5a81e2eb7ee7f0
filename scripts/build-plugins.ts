import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Guest } from "../host/src/plugin-adapter/guest.ts";
import { type Component, digestOf, FILES, preparedComponent } from "../host/src/sandbox/component.ts";
import { DEFAULT_LIMITS } from "../host/src/sandbox/instance.ts";
import { loadComponent } from "../host/src/sandbox/load.ts";
import { bytecodePath } from "../host/src/support/launch.ts";
import { packagePath } from "../host/src/support/paths.ts";
import { buildAssemblyScript } from "../host/src/toolkit/build.ts";

/** Builds all AssemblyScript plugins, or the named and the unusable ones, into dist/plugins. */
export async function buildPlugins(names: string[] = []): Promise<void> {
  const entryOf = (name: string): string => packagePath("plugins", name, "index.ts");
  const all = readdirSync(packagePath("plugins")).filter((name) => existsSync(entryOf(name)));
  const folderOf = (name: string): string => packagePath("dist", "plugins", name);
  const wanted = all.filter((name) => names.length === 0 || !preparedDigest(folderOf(name)));
  for (const name of new Set([...names, ...wanted])) {
    const { path } = await buildAssemblyScript(entryOf(name));
    const folder = folderOf(name);
    if (preparedDigest(folder) === digestOf(readFileSync(path))) continue;
    const cached = await loadComponent(path);
    mkdirSync(folder, { recursive: true });
    await keepManifest(name, cached, folder);
    const files = [FILES.component, ...Object.keys(cached.checksums), bytecodePath(FILES.bindings), FILES.facts];
    for (const file of files.filter((one) => existsSync(join(cached.folder, one))))
      copyFileSync(join(cached.folder, file), join(folder, file));
  }
}

async function keepManifest(name: string, component: Component, folder: string): Promise<void> {
  const guest = await Guest.load({ component, limits: DEFAULT_LIMITS, step: name, plugin: name });
  writeFileSync(join(folder, FILES.manifest), guest.plan<Uint8Array>("describe", []));
}

function preparedDigest(folder: string): string | undefined {
  try {
    return preparedComponent(folder).digest;
  } catch {
    return undefined;
  }
}
