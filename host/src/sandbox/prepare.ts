// The cold path: admit a component, transpile it and store the result.
import { randomUUID } from "node:crypto";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Script } from "node:vm";
import { runError, usageError } from "../support/errors.ts";
import { bytecodePath } from "../support/launch.ts";
import { admit, interfaceName } from "./admit.ts";
import { type Component, contractSource, digestOf, FILES, FORMAT, type Stored } from "./component.ts";
import { runJco } from "./transpiler.ts";
import { type Members, readOutline } from "./wasm/outline.ts";
import { Inadmissible } from "./wasm/reader.ts";

const OPTIONS = {
  name: "plugin",
  instantiation: "sync",
  perfSyncFastPath: true,
  emitTypescriptDeclarations: false,
  base64Cutoff: 0,
};

// jco copies whatever lengths a guest names, and lists may overlap, so one page of memory can stand for
// gigabytes. These edits send every list that crosses through gate.ts, which counts before it allocates.
// They match the output of the one jco version that package.json pins; the tests show each at work.
const EDITS: [RegExp, string][] = [
  [/(new \w+Array\(memory\d+\.buffer, ptr\d+, len\d+\))\.slice\(\)/g, "$$gate.take($1)"],
  [/^\s*valData(\d+) = new Uint8Array\(val\1\.buffer .*\s*(.*)\.set\(valData\1\);/gm, "$$gate.fill($2, val$1);"],
  [/(postReturn\d+)\(ret\)/g, "$$gate.release($1, ret)"],
  [/new \w+Array\(buffer\d+, ptr\d+, len\d+\)/g, "$$gate.text($&)"],
  [/for \(let i = 0; i < (len\d+); i\+\+\)/g, "$$gate.items($1); $&"],
  [/^\s*_checkMayLeave\(/gm, "$$gate.beginHostCall(); $&"],
  // Without JSPI this throws, and to word the error V8 parses all the bindings again, for each instance.
  [/WebAssembly\.promising\(/g, "("],
  [/^export const _util = .*/m, ""],
  // V8 compiles a function in brackets at once, so it gets into the recorded bytecode.
  [/^export (function instantiate\([\s\S]*)/m, "return ($1)"],
  [/^\t+/gm, ""],
];

let contract: Promise<Members> | undefined;

/** `file` names the component in errors, and `mode` is for the folders that have to be made. */
export async function prepare(
  bytes: Uint8Array,
  folder: string,
  { file, mode }: { file?: string; mode?: number } = {},
): Promise<Component> {
  try {
    const admitted = await admit(bytes, contractInterfaces);
    const { files, syncFastPathBlocker } = await runJco("transpile", { bytes: admitted.bytes, options: OPTIONS });
    if (syncFastPathBlocker) throw new Inadmissible(`is not one synchronous component (${syncFastPathBlocker})`);
    const modules = Object.keys(files).filter((name) => /^plugin\.core\d*\.wasm$/.test(name));
    const { kinds, imports } = admitted;
    const stored: Stored = { format: FORMAT, digest: digestOf(bytes), kinds, imports, modules };
    const bindings = editBindings(Buffer.from(files["plugin.js"]).toString());
    await store(folder, mode, [
      [FILES.component, bytes],
      [FILES.bindings, bindings],
      [bytecodePath(FILES.bindings), new Script(bindings).createCachedData()],
      ...modules.map((name): [string, Uint8Array] => [name, files[name]]),
      [FILES.facts, JSON.stringify(stored)],
    ]);
    return { ...stored, folder };
  } catch (error) {
    if (!(error instanceof Inadmissible)) throw error;
    throw usageError("bad-plugin", `This file cannot be a plugin: it ${error.message}.`, { file });
  }
}

function editBindings(source: string): string {
  const edited = EDITS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), source);
  return `(function ($gate) { "use strict";\n${edited}\n})`;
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
async function store(folder: string, mode: number | undefined, files: [string, Uint8Array | string][]): Promise<void> {
  const temporary = join(folder, `${randomUUID()}.tmp`);
  try {
    await mkdir(folder, { recursive: true, mode });
    for (const [name, content] of files) {
      await writeFile(temporary, content, { flush: true });
      await rename(temporary, join(folder, name));
    }
  } catch (error) {
    await Promise.allSettled([rm(temporary)]);
    const advice = "Make room there, or set SLUICEWAY_CACHE to a folder that you can write.";
    throw runError("cache-unwritable", `Cannot store a prepared plugin (${(error as Error).message}). ${advice}`);
  }
}
