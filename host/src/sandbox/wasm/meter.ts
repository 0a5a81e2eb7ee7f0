// Rewrites a core module to count its work down in a global, and to call the host when that falls below zero.
// All that it adds comes after the module's own types, functions, tables, globals and locals. So no index changes,
// and code that was valid before cannot name any of it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hasSources, SOURCE_MAP } from "../debug/source-map.ts";
import { type Costs, isPrepaid, readCosts, type Site } from "./costs.ts";
import { OP } from "./instructions.ts";
import { METER_EXPORTS, Relocation } from "./metered.ts";
import { type CoreModule, customSection, KIND, namedSection, SECTION } from "./module.ts";
import { encodeNumber, Reader, type Section, writeSections } from "./reader.ts";

const [I32, FUNCTION_TYPE, FUNCTION_REFERENCE, NO_RESULT, MUTABLE] = [0x7f, 0x60, 0x70, 0x40, 1];
/** The order that sections must come in. */
const ORDER = [1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11];
/** How many calls deep a function may be prepaid. */
const PREPAID_DEPTH = 2;
/** Admission runs on the main thread, which has other work. */
const TURN_MS = 5;

/** The indexes of what is added. */
interface Added {
  counter: number[];
  refill: number[];
}

/** `module` must be valid. Its start function becomes an export, for the host to call once it has filled the table. */
export async function meterModule(module: CoreModule): Promise<Uint8Array<ArrayBuffer>> {
  const sections = new Map(module.sections.map(({ id, body }) => [id, body]));
  const readerOf = (id: number): Reader => new Reader(sections.get(id) ?? Uint8Array.of(0));
  const imported = (kind: number): number => module.imports.filter((entry) => entry.kind === kind).length;
  /** Returns how many entries the section had. */
  const append = (id: number, ...entries: number[][]): number => {
    const reader = readerOf(id);
    const count = reader.number();
    const [head, tail] = [encodeNumber(count + entries.length), entries.flat()].map((part) => Uint8Array.from(part));
    sections.set(id, Buffer.concat([head, reader.rest(), tail]));
    return count;
  };
  const functions = readFunctions(readerOf(SECTION.type), readerOf(SECTION.function), readerOf(SECTION.code));

  const type = append(SECTION.type, [FUNCTION_TYPE, 0, 0], [FUNCTION_TYPE, 1, I32, 1, I32]);
  const refill = encodeNumber(imported(KIND.function) + append(SECTION.function, encodeNumber(type + 1)));
  const table = encodeNumber(imported(KIND.table) + append(SECTION.table, [FUNCTION_REFERENCE, 1, 1, 1]));
  const counter = encodeNumber(imported(KIND.global) + append(SECTION.global, [I32, MUTABLE, OP.i32Const, 0, OP.end]));
  const exported = (name: string, kind: number, index: Iterable<number>): number =>
    append(SECTION.export, [name.length, ...Buffer.from(name), kind, ...index]);
  exported(METER_EXPORTS.counter, KIND.global, counter);
  exported(METER_EXPORTS.table, KIND.table, table);
  const start = sections.get(SECTION.start);
  if (start) exported(METER_EXPORTS.start, KIND.function, start);
  sections.delete(SECTION.start);

  const code = new CodeWriter(functions.length + 1);
  const prepaid = new Map<number, number>();
  const first = imported(KIND.function);
  const referenced = referencedFunctions(module, first + functions.length);
  for (let depth = 0; depth < PREPAID_DEPTH; depth++) {
    await inTurns(functions, ({ body }, index) => {
      const costs = prepaid.has(first + index) || referenced[first + index] ? undefined : readCosts(body, prepaid);
      if (costs && isPrepaid(costs)) prepaid.set(first + index, costs.entry);
    });
  }
  await inTurns(functions, (original, index) => {
    const edits = prepaid.has(first + index)
      ? []
      : editsOf(original, readCosts(original.body, prepaid), { counter, refill });
    code.write(original, edits);
  });
  // It takes and gives the count, so that a caller which keeps that in a local needs little code.
  const callHost = [OP.i32Const, 0, OP.callIndirect, ...encodeNumber(type), ...table];
  code.add([0, OP.localGet, 0, OP.globalSet, ...counter, ...callHost, OP.globalGet, ...counter, OP.end]);
  sections.set(SECTION.code, code.bytes());

  const known = ORDER.flatMap((id) => (sections.has(id) ? [{ id, body: sections.get(id) as Uint8Array }] : []));
  return writeSections(module.bytes, [...known, ...keptCustomSections(module), code.relocation.section()]);
}

interface Original {
  parameters: number;
  body: Uint8Array;
  /** Of its body, in the code section's. */
  offset: number;
}

function readFunctions(types: Reader, signatures: Reader, code: Reader): Original[] {
  const parameters = types.list(() => {
    types.byte();
    const [taken] = [types.bytes(types.number()), types.bytes(types.number())];
    return taken.length;
  });
  code.number();
  return signatures.list(() => {
    const body = code.bytes(code.number());
    return { parameters: parameters[signatures.number()], body, offset: code.position - body.length };
  });
}

/**
 * Flags the functions that may be reached other than by a direct call, which must pay for themselves. Each is named
 * in one of these sections. Reading an index at every byte flags a few more, and cannot miss one.
 */
function referencedFunctions({ sections }: CoreModule, count: number): Uint8Array {
  const flags = new Uint8Array(count);
  const naming = [SECTION.global, SECTION.export, SECTION.start, SECTION.element];
  for (const { body } of sections.filter(({ id }) => naming.includes(id))) {
    for (let at = body.length - 1, index = 0; at >= 0; at--) {
      index = body[at] < 0x80 ? body[at] : index * 128 + (body[at] & 0x7f);
      if (index < count) flags[index] = 1;
    }
  }
  return flags;
}

async function inTurns<Item>(items: Item[], work: (item: Item, index: number) => void): Promise<void> {
  let since = performance.now();
  for (const [index, item] of items.entries()) {
    work(item, index);
    if (performance.now() - since < TURN_MS) continue;
    await nextTurn();
    since = performance.now();
  }
}

/** Puts `bytes` at `at` in a body, in place of `replaced` bytes. */
type Edit = [at: number, bytes: number[], replaced?: number];

function editsOf({ body, parameters }: Original, { locals, start, entry, sites }: Costs, added: Added): Edit[] {
  const [count, length] = [parameters + locals, parameters + locals + 1].map(encodeNumber);
  const [load, store] = [
    [OP.globalGet, ...added.counter],
    [OP.globalSet, ...added.counter],
  ];
  const [get, set] = [
    [OP.localGet, ...count],
    [OP.localSet, ...count],
  ];
  // With loops, the count stays in a local, which is to say a register, and is stored only when control leaves.
  const loops = sites.some(({ kind }) => kind === "loop");
  const refillIfSpent = [OP.localTee, ...count, ...constant(0), OP.i32LtS, OP.if, NO_RESULT, ...get, OP.call];
  const charge = (from: number[], cost: number[]): number[] => [
    ...[...from, ...cost, OP.i32Sub, ...refillIfSpent, ...added.refill, ...set, OP.end],
    ...(loops ? [] : [...get, ...store]),
  ];
  const chargeLength = (...scale: number[]): number[] => [
    ...[OP.localTee, ...length],
    ...charge(loops ? get : load, [OP.localGet, ...length, ...scale]),
  ];
  const editsAt = (site: Site): Edit[] => {
    switch (site.kind) {
      case "loop":
        return [[site.end, charge(get, constant(site.region.cost))]];
      case "bulk memory":
        return [[site.start, chargeLength(...constant(3), OP.i32ShrU)]];
      case "bulk table":
        // The mask keeps the product from overflowing. No table is that long, so a length that it cuts fails at once.
        return [[site.start, chargeLength(...constant(2 ** 17 - 1), OP.i32And, ...constant(6), OP.i32Shl)]];
      default: {
        const before: Edit = [site.start, [...get, ...store]];
        if (!loops) return [];
        return site.kind === "exit" ? [before] : [before, [site.end, [...load, ...set]]];
      }
    }
  };
  const groups = new Reader(body);
  return [
    [0, encodeNumber(groups.number() + 1), groups.position],
    [start, [2, I32, ...charge(load, constant(entry))]],
    ...sites.flatMap(editsAt),
  ];
}

/** `i32.const`, whose operand is signed: a last byte with bit 6 set would make it negative. */
function constant(value: number): number[] {
  const bytes = encodeNumber(value);
  const last = bytes.pop() as number;
  return [OP.i32Const, ...bytes, ...(last & 0x40 ? [last | 0x80, 0] : [last])];
}

/** Writes the code section, and notes where each piece of the original went. */
class CodeWriter {
  readonly relocation = new Relocation();
  private buffer = new Uint8Array(65_536);
  private length = 0;

  constructor(functions: number) {
    this.put(encodeNumber(functions));
  }

  write({ body, offset }: Original, edits: Edit[]): void {
    this.put(
      encodeNumber(edits.reduce((size, [, bytes, replaced = 0]) => size + bytes.length - replaced, body.length)),
    );
    let from = 0;
    for (const [at, bytes, replaced = 0] of [...edits, [body.length, []] as Edit]) {
      if (at > from) this.relocation.add(offset + from, this.length, at - from);
      this.put(body.subarray(from, at));
      this.put(bytes);
      from = at + replaced;
    }
  }

  add(body: number[]): void {
    this.put([...encodeNumber(body.length), ...body]);
  }

  bytes(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  private put(bytes: ArrayLike<number>): void {
    if (this.length + bytes.length > this.buffer.length)
      this.buffer = Buffer.concat([this.buffer], 2 * (this.length + bytes.length));
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }
}

/** The engine needs the names for its stack traces, and a debugger the sources. Lines are looked up in the original. */
function keptCustomSections(module: CoreModule): Omit<Section, "offset">[] {
  return ["name", ...(hasSources(module) ? [SOURCE_MAP] : [])].flatMap((name) => {
    const content = customSection(module, name);
    return content ? [namedSection(name, content)] : [];
  });
}
