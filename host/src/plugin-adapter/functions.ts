import { decodeDocument, encodeBatch, readColumns, readIndexes } from "../batch/codec.ts";
import type { Column, Type } from "../batch/types.ts";
import type { Phase } from "../capabilities/imports/calls.ts";
import type { FunctionSignature } from "../contract/documents.ts";
import { readReply } from "../contract/read.ts";
import { runError } from "../support/errors.ts";
import type { LazyBytes } from "../support/lazy-bytes.ts";
import { suggest } from "../support/nearest.ts";
import { badReply } from "./replies.ts";

const GROUP: Type = { kind: "int32" };
const STATE: Type = { kind: "bytes" };
const MOST_ROWS = 1 << 22;

export function phaseTypes(
  { arguments: given, returns }: FunctionSignature,
  phase: Phase,
): { takes: Type[]; gives: Type } {
  const takes = { scalar: given, accumulate: [GROUP, ...given], merge: [GROUP, STATE], evaluate: [STATE] }[phase];
  return { takes, gives: phase === "accumulate" || phase === "merge" ? STATE : returns };
}

/** An instance of a plugin that has functions. */
interface Callee {
  call(kind: "function", method: "call", ...args: unknown[]): Uint8Array;
}

type Send = (name: string, phase: Phase, batch: LazyBytes) => Uint8Array;

/** Calls the functions of a plugin on this thread. */
export function sendTo(guest: Callee): Send {
  return (...args) => guest.call("function", "call", ...args);
}

/** One function of a plugin, called a vector at a time. */
export class PluginFunction {
  constructor(
    private readonly send: Send,
    readonly signature: FunctionSignature,
  ) {}

  /** Returns the checked result, and the reply that held it. */
  call(phase: Phase, rows: number, columns: Column[], groups?: number): { column: Column; reply: Uint8Array } {
    const { name } = this.signature;
    const batch = encodeBatch(groups === undefined ? { rows } : { rows, groups }, columns);
    const reply = this.send(name, phase, batch);
    const { outputs: [output] = [], errors: [error] = [] } = readReply(reply);
    // A function has no port for rejected rows, and a null in their place would be a wrong result.
    if (error) throw runError(error.code, `function ${name}: ${error.message}`);
    const expected = groups ?? rows;
    if (output?.rows !== expected) throw badReply(`function ${name} must return ${expected} rows`);
    const [column] = readColumns(output.buffers, [phaseTypes(this.signature, phase).gives], expected);
    return { column, reply };
  }
}

/** Serves one plugin's calls to the functions of others. Neither sees bytes that the host has not checked. */
export function relayFunctions(
  plugins: { guest: Callee; signatures: FunctionSignature[] }[],
): (name: string, phase: Phase, batch: Uint8Array) => Uint8Array {
  const known = new Map(
    plugins.flatMap(({ guest, signatures }) =>
      signatures.map((one) => [one.name, new PluginFunction(sendTo(guest), one)]),
    ),
  );
  return (name, phase, batch) => {
    const callee = known.get(name);
    if (!callee)
      throw runError("unknown-function", `there is no function "${name}". ${suggest(name, [...known.keys()])}`);
    const header = (decodeDocument(batch) ?? {}) as Record<string, unknown>;
    const rows = count(header.rows);
    const groups = phase === "accumulate" || phase === "merge" ? count(header.groups) : undefined;
    const columns = readColumns(header.buffers, phaseTypes(callee.signature, phase).takes, rows);
    if (groups !== undefined) readIndexes([columns[0].values], rows, groups);
    return callee.call(phase, rows, columns, groups).reply;
  };
}

function count(value: unknown): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= MOST_ROWS) return value;
  throw badReply(`a function call needs \`rows\` and \`groups\` of at most ${MOST_ROWS}`);
}
