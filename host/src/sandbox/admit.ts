// Decides whether a file may become a plugin, before the transpiler sees any of it.
import { KINDS, type Kind } from "../contract/documents.ts";
import { isWasiName } from "./wasi.ts";
import type { CoreModule } from "./wasm/module.ts";
import { type Item, type Members, type Outline, readOutline, SORT } from "./wasm/outline.ts";
import { formatOf, Inadmissible } from "./wasm/reader.ts";

const MOST = { modules: 16, instances: 16, memories: 4, tables: 16 };
const OURS = /^sluiceway:plugin\/([a-z-]+)@(.+)$/;
const COMPATIBLE = /^0\.1\.\d+$/;
const WASI = /^(wasi:(?:cli|clocks|filesystem|http|io|random|sockets)\/[a-z-]+)@0\.2\.\d+$/;

export interface Admitted {
  kinds: Kind[];
  imports: string[];
  /** What to transpile. */
  bytes: Uint8Array;
}

/** `contract` gives every interface of the host's WIT by its bare name. Throws `Inadmissible`. */
export async function admit(bytes: Uint8Array, contract: () => Promise<Members>): Promise<Admitted> {
  const format = formatOf(bytes);
  if (format === "module")
    throw new Inadmissible("is a core Wasm module, not a component; build it with `sluiceway build`");
  if (format !== "component") throw new Inadmissible("is not a WebAssembly component");
  const outline = readOutline(bytes);
  checkCounts(outline.modules, outline.instantiated);
  const interfaces = await contract();
  return {
    imports: checkImports(outline, interfaces),
    kinds: checkExports(outline, interfaces),
    bytes: outline.stripped,
  };
}

export function checkCounts(modules: CoreModule[], instantiated: number[]): void {
  const counts = {
    modules: modules.length,
    instances: instantiated.length,
    memories: modules.flatMap((module) => module.memories).length,
    tables: modules.flatMap((module) => module.tables).length,
  };
  for (const what of ["modules", "instances", "memories", "tables"] as const) {
    if (counts[what] > MOST[what])
      throw new Inadmissible(`has ${counts[what]} ${what}, and the limit is ${MOST[what]}`);
  }
  // The caps are written into the modules, so a second instance would have them over again.
  if (new Set(instantiated).size < instantiated.length) throw new Inadmissible("instantiates one module twice");
}

/** The bare name of one of the contract's interfaces, such as `http`. */
export function interfaceName(name: string): string | undefined {
  const [, bare, version] = OURS.exec(name) ?? [];
  if (bare === undefined || COMPATIBLE.test(version)) return bare;
  throw new Inadmissible(`was built for version ${version} of the plugin contract, and this host has 0.1`);
}

function checkImports({ imports }: Outline, interfaces: Members): string[] {
  const names = [...imports].flatMap(([name, item]) => {
    const bare = interfaceName(name) ?? WASI.exec(name)?.[1];
    const offered = bare === undefined || isExport(bare) ? undefined : interfaces.get(bare);
    if (bare === undefined || item.sort !== SORT.instance || !(offered || WASI.test(name))) {
      throw new Inadmissible(`imports ${name}, which the host does not offer`);
    }
    const wanted = functionsOf(item);
    if (offered) compare(`imports ${bare}`, wanted, functionsOf(offered));
    const unknown = offered ? undefined : [...wanted.keys()].find((member) => !isWasiName(member));
    if (unknown !== undefined) throw new Inadmissible(`imports ${unknown} from ${name}, which the host does not offer`);
    return offered && wanted.size === 0 ? [] : [bare];
  });
  return [...new Set(names)];
}

function checkExports({ exports }: Outline, interfaces: Members): Kind[] {
  const names = [...exports].map(([name, item]) => {
    const bare = interfaceName(name) ?? "";
    const expected = isExport(bare) ? interfaces.get(bare) : undefined;
    if (!expected || item.sort !== SORT.instance) {
      throw new Inadmissible(`exports ${name}, which is not part of any plugin world`);
    }
    const [actual, required] = [functionsOf(item), functionsOf(expected)];
    compare(`exports ${bare}`, actual, required);
    const missing = [...required.keys()].find((key) => !actual.has(key));
    if (missing !== undefined) throw new Inadmissible(`exports ${bare} without its function ${missing}`);
    return bare;
  });
  if (new Set(names).size < names.length) throw new Inadmissible("exports two versions of one interface");
  if (!names.includes("lifecycle")) throw new Inadmissible("does not export sluiceway:plugin/lifecycle");
  const kinds = KINDS.filter((kind) => names.includes(kind));
  if (kinds.length === 0) throw new Inadmissible(`exports none of the plugin kinds (${KINDS.join(", ")})`);
  return kinds;
}

function isExport(bare: string): boolean {
  return bare === "lifecycle" || KINDS.some((kind) => kind === bare);
}

/** Every member but the plain types, which are spelled out wherever a function uses them. */
function functionsOf({ shape }: Item): Members {
  if (typeof shape === "string") throw new Inadmissible("is damaged");
  return new Map([...shape].filter(([, member]) => member.sort !== SORT.type || member.shape === "resource"));
}

function compare(subject: string, actual: Members, expected: Members): void {
  for (const [name, { shape }] of actual) {
    const contract = expected.get(name)?.shape;
    if (contract === undefined) throw new Inadmissible(`${subject}.${name}, which is not in the contract`);
    if (shape !== contract)
      throw new Inadmissible(`${subject}.${name} with the wrong signature; it must be ${contract}`);
  }
}
