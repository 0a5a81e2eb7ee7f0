// Core modules: what they may hold, and how their growth is capped.
import {
  CUSTOM_SECTION,
  encodeNumber,
  formatOf,
  Inadmissible,
  PAGE_BYTES,
  Reader,
  readSections,
  type Section,
  writeSections,
} from "./reader.ts";

export const MOST_TABLE_ENTRIES = 100_000;
const MOST_PAGES = 65_536;

export const SECTION = {
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  start: 8,
  element: 9,
  code: 10,
  tag: 13,
};
export const KIND = { function: 0, table: 1, memory: 2, global: 3 };
const FUNCTION_TYPE = 0x60;
const REFERENCE_TYPES = [0x70, 0x6f];
const VALUE_TYPES = [0x7f, 0x7e, 0x7d, 0x7c, 0x7b, ...REFERENCE_TYPES];

// Both allocate on the JavaScript heap, where the memory limit does not reach.
export const GC = "uses Wasm GC, which escapes the memory limit";
export const EXCEPTIONS = "uses Wasm exceptions, which escape the memory limit";

interface Size {
  initial: number;
  maximum: number;
}

export interface CoreModule {
  bytes: Uint8Array;
  sections: Section[];
  imports: { module: string; name: string; kind: number }[];
  exports: string[];
  /** Those that the module defines. */
  memories: Size[];
  tables: (Size & { element: number })[];
}

/** Reads all that decides what a module can allocate, and refuses what cannot be capped. */
export function readModule(bytes: Uint8Array): CoreModule {
  if (formatOf(bytes) !== "module") throw new Inadmissible("holds something that is not a core module");
  const module: CoreModule = {
    bytes,
    sections: readSections(bytes),
    imports: [],
    exports: [],
    memories: [],
    tables: [],
  };
  const seen = new Set<number>();
  for (const { id, body } of module.sections) {
    if (id !== CUSTOM_SECTION && seen.has(id)) throw new Inadmissible("is damaged");
    seen.add(id);
    const reader = new Reader(body);
    if (id === SECTION.type) reader.list(() => readFunctionType(reader));
    else if (id === SECTION.import) module.imports = reader.list(() => readImport(reader));
    else if (id === SECTION.table) module.tables = reader.list(() => readTable(reader));
    else if (id === SECTION.memory) module.memories = reader.list(() => readSize(reader));
    else if (id === SECTION.export) module.exports = reader.list(() => readExport(reader));
    else if (id === SECTION.tag) throw new Inadmissible(EXCEPTIONS);
  }
  return module;
}

function readFunctionType(reader: Reader): void {
  if (reader.byte() !== FUNCTION_TYPE) throw new Inadmissible(GC);
  reader.list(() => readType(reader, VALUE_TYPES));
  reader.list(() => readType(reader, VALUE_TYPES));
}

function readType(reader: Reader, allowed: number[]): number {
  const type = reader.byte();
  if (!allowed.includes(type)) throw new Inadmissible(GC);
  return type;
}

function readImport(reader: Reader): CoreModule["imports"][number] {
  const [module, name, kind] = [reader.name(), reader.name(), reader.byte()];
  if (kind === KIND.function) reader.number();
  else if (kind === KIND.table) readTable(reader);
  else if (kind === KIND.memory) readSize(reader);
  else if (kind === KIND.global) {
    readType(reader, VALUE_TYPES);
    reader.byte();
  } else throw new Inadmissible(EXCEPTIONS);
  return { module, name, kind };
}

function readExport(reader: Reader): string {
  const [name] = [reader.name(), reader.byte(), reader.number()];
  return name;
}

function readTable(reader: Reader): CoreModule["tables"][number] {
  const table = { element: readType(reader, REFERENCE_TYPES), ...readSize(reader) };
  if (table.initial <= MOST_TABLE_ENTRIES) return table;
  throw new Inadmissible(`has a table of more than ${MOST_TABLE_ENTRIES} entries`);
}

function readSize(reader: Reader): Size {
  const flags = reader.byte();
  if (flags & 2) throw new Inadmissible("uses shared memory");
  if (flags & 4) throw new Inadmissible("uses 64-bit memory");
  if (flags > 1) throw new Inadmissible("uses a custom page size");
  return { initial: reader.number(), maximum: flags === 1 ? reader.number() : Number.POSITIVE_INFINITY };
}

/** Where the code section's body starts, from which DWARF counts its addresses. */
export function codeOffset(sections: Section[]): number {
  return sections.find(({ id }) => id === SECTION.code)?.offset ?? 0;
}

export function customSection({ sections }: CoreModule, name: string): Uint8Array | undefined {
  const label = Buffer.from([name.length, ...Buffer.from(name)]);
  const found = sections.find(({ id, body }) => id === CUSTOM_SECTION && label.equals(body.subarray(0, label.length)));
  return found?.body.subarray(label.length);
}

export function namedSection(name: string, content: Uint8Array): Omit<Section, "offset"> {
  return { id: CUSTOM_SECTION, body: Buffer.concat([Uint8Array.of(name.length), Buffer.from(name), content]) };
}

/** The pages that each memory may grow by so that all together stay within `limit` bytes. Negative if they cannot start. */
export function sparePages(modules: CoreModule[], limit: number): number {
  const memories = modules.flatMap((module) => module.memories);
  const initial = memories.reduce((sum, memory) => sum + memory.initial, 0);
  return Math.floor((Math.floor(limit / PAGE_BYTES) - initial) / Math.max(1, memories.length));
}

/** The export under which `capModule` shows a module's own memory or table to the host. Admission refuses the space. */
export function watchName(what: "memory" | "table", index: number): string {
  return `sluiceway ${what} ${index}`;
}

/** The module with a maximum on every memory and table, which the engine then enforces, and each of them exported. */
export function capModule(module: CoreModule, spare: number): Uint8Array<ArrayBuffer> {
  const size = ({ initial, maximum }: Size, cap: number): number[] => [
    1,
    ...encodeNumber(initial),
    ...encodeNumber(Math.min(maximum, cap)),
  ];
  const memories = module.memories.map((memory) => size(memory, Math.min(MOST_PAGES, memory.initial + spare)));
  const tables = module.tables.map((table) => [table.element, ...size(table, MOST_TABLE_ENTRIES)]);
  const sections = module.sections.map(({ id, body }) => {
    if (id === SECTION.memory) return { id, body: encodeList(memories) };
    if (id === SECTION.table) return { id, body: encodeList(tables) };
    if (id !== SECTION.export) return { id, body };
    const reader = new Reader(body);
    const added = [...watchExports(module, "memory", memories), ...watchExports(module, "table", tables)];
    return { id, body: Buffer.concat([encodeList(added, reader.number()), reader.rest()]) };
  });
  return writeSections(module.bytes, sections);
}

function watchExports(module: CoreModule, what: "memory" | "table", defined: unknown[]): number[][] {
  const imported = module.imports.filter(({ kind }) => kind === KIND[what]).length;
  return defined.map((_, index) => {
    const name = Buffer.from(watchName(what, index));
    return [name.length, ...name, KIND[what], ...encodeNumber(imported + index)];
  });
}

function encodeList(items: number[][], following = 0): Uint8Array {
  return Uint8Array.from([...encodeNumber(items.length + following), ...items.flat()]);
}
