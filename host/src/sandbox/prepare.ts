import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { runError, usageError } from "../support/errors.ts";
import { bytecodePath, recordOf } from "../support/launch.ts";
import { replaceFile } from "../support/replace-file.ts";
import { admit, interfaceName } from "./admit.ts";
import { editBindings, JCO_OPTIONS } from "./bindings.ts";
import { type Component, checksumOf, contractSource, digestOf, FILES, meteredFile } from "./component.ts";
import { invalidCode } from "./faults.ts";
import { runJco } from "./transpiler.ts";
import { meterModule } from "./wasm/meter.ts";
import { readModule } from "./wasm/module.ts";
import { type Members, readOutline } from "./wasm/outline.ts";
import { Inadmissible } from "./wasm/reader.ts";

let contract: Promise<Members> | undefined;

/** `file` names the component in errors. */
export async function prepare(bytes: Uint8Array, folder: string, file?: string): Promise<Component> {
  try {
    const admitted = await admit(bytes, contractInterfaces);
    const { files, syncFastPathBlocker } = await runJco("transpile", { bytes: admitted.bytes, options: JCO_OPTIONS });
    if (syncFastPathBlocker) throw new Inadmissible(`is not one synchronous component (${syncFastPathBlocker})`);
    const modules = Object.keys(files).filter((name) => /^plugin\.core\d*\.wasm$/.test(name));
    const { kinds, imports } = admitted;
    const bindings = Buffer.from(editBindings(Buffer.from(files["plugin.js"]).toString()));
    const code: [string, Uint8Array][] = [
      [FILES.bindings, bindings],
      ...modules.map((name): [string, Uint8Array] => [name, files[name]]),
    ];
    for (const name of modules) {
      // Code that is not valid as it stands might be once the counter is there for it to name.
      await WebAssembly.compile(files[name]).catch((error) => Promise.reject(invalidCode(error, file)));
      code.push([meteredFile(name), await meterModule(readModule(files[name]))]);
    }
    const checksums = Object.fromEntries(code.map(([name, content]) => [name, crc32(content)]));
    const facts = { digest: digestOf(bytes), kinds, imports, modules, checksums };
    await store(folder, [
      [FILES.component, bytes],
      ...code,
      [bytecodePath(FILES.bindings), recordOf(new Script(bindings.toString()), bindings)],
      [FILES.facts, JSON.stringify({ facts, checksum: checksumOf(facts) })],
    ]);
    return { ...facts, folder };
  } catch (error) {
    if (!(error instanceof Inadmissible)) throw error;
    throw usageError("bad-plugin", `This file cannot be a plugin: it ${error.message}.`, { file });
  }
}

/** The contract's interfaces, read by the same code as a plugin's from a component that imports them all. */
function contractInterfaces(): Promise<Members> {
  const read = async (): Promise<Members> => {
    const source = contractSource();
    const imports = [...source.matchAll(/^interface (\S+)/gm)].map(([, name]) => `import ${name};`);
    const witSource = `${source}\nworld everything { ${imports.join(" ")} }`;
    const outline = readOutline(await runJco("stub", { witSource, world: "everything" }));
    return new Map([...outline.imports].map(([name, item]) => [interfaceName(name) ?? name, item]));
  };
  contract ??= read().catch((error: Error) => {
    contract = undefined;
    const advice =
      "Reinstall Sluiceway, and lift any `ulimit -v`: WebAssembly reserves address space that it never uses.";
    throw runError("transpiler-failed", `The transpiler does not run here: it ${error.message}. ${advice}`);
  });
  return contract;
}

/**
 * Each file appears whole, and the facts, which readers look for, come last. Processes that
 * prepare the same component at once write the same bytes, so they need no lock.
 */
async function store(folder: string, files: [string, Uint8Array | string][]): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const [name, content] of files) await replaceFile(join(folder, name), content);
  } catch (error) {
    const advice = "Make room there, or set SLUICEWAY_CACHE to a folder that you can write.";
    throw runError("cache-unwritable", `Cannot store a prepared plugin (${(error as Error).message}). ${advice}`);
  }
}
