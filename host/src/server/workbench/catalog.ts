import { WHOLE_FILE } from "../../formats/file-names.ts";
import { HOST_FORMATS } from "../../formats/index.ts";
import type { Host } from "../../host.ts";
import { SluicewayError } from "../../support/errors.ts";
import type { Catalog } from "./api.ts";
import type { Folder } from "./folder.ts";

/** What ships, what is installed, and the plugins in the folder. */
export async function catalogOf(host: Host, folder: Folder, file: string): Promise<Catalog> {
  const entries: Catalog["entries"] = await host.catalog();
  for (const name of (await folder.list(file)).files.filter((each) => each.endsWith(".wasm"))) {
    const use = name.startsWith(".") ? name : `./${name}`;
    try {
      entries.push({ use, manifest: (await host.inspect(use, { cwd: folder.beside(file) })).manifest, host: false });
    } catch (error) {
      // Not all Wasm is a plugin. A step that uses this file is told why.
      if (!(error instanceof SluicewayError)) throw error;
    }
  }
  const formats = (kind: keyof Catalog["formats"]): string[] => [
    ...entries.filter(({ manifest }) => manifest.kinds[kind]).map(({ use }) => use),
    ...HOST_FORMATS.map(({ name }) => name),
    WHOLE_FILE,
  ];
  return { entries, formats: { parser: formats("parser"), exporter: formats("exporter") } };
}
