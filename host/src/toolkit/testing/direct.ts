// Calls that no pipeline would make in this order, on instances in the real sandbox.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Batch } from "../../batch/batch.ts";
import { encodeBatch, readColumns } from "../../batch/codec.ts";
import { converter } from "../../batch/convert/index.ts";
import { formatType } from "../../batch/schema.ts";
import { concatColumns } from "../../batch/select.ts";
import type { BatchData, Column, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Phase } from "../../capabilities/imports/calls.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import { readLayout, readReply } from "../../contract/read.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import { phaseTypes } from "../../plugin-adapter/functions.ts";
import { outputPorts } from "../../step-api/outputs.ts";
import { runError, usageError } from "../../support/errors.ts";
import { materialize } from "../../support/lazy-bytes.ts";
import { suggest } from "../../support/nearest.ts";
import type { Pace, Rig, TestResult, TestRun } from "./rig.ts";
import { slices } from "./steps.ts";

const MOST_PARTITIONS = 3;

export function signatureOf(rig: Rig, name = ""): FunctionSignature {
  const known = rig.role("function").functions ?? [];
  const signature = known.find((each) => each.name === name);
  if (signature) return signature;
  const names = known.map((each) => each.name);
  throw usageError("unknown-function", `The plugin has no function "${name}". ${suggest(name, names)}`);
}

/** A batch's columns, in order, as the types that a function takes. */
export function asArguments({ name, arguments: types }: FunctionSignature, given: Batch): Batch {
  const none = given.length === 0;
  if (!none && given.schema.length !== types.length) {
    throw usageError("bad-arguments", `Give ${name} a column for each argument: ${types.map(formatType).join(", ")}.`);
  }
  const columns = types.map((type, index) => {
    if (none) return columnFromValues(type, []);
    const source = given.data.columns[index] as Column;
    const { column, failures } = converter(source.type, type, { exact: true })(source);
    if (failures.length === 0) return column;
    throw usageError("bad-arguments", `The value ${failures[0].reason}`, {
      line: failures[0].row + 1,
      column: given.schema[index].name,
    });
  });
  const schema = types.map((type, index) => ({ name: given.schema[index]?.name ?? `argument ${index + 1}`, type }));
  return new Batch(schema, { rows: given.length, columns });
}

/** Port `out` has a column `result`: a row for each row, or for an aggregate one for them all. */
export function callFunction(rig: Rig, job: TestRun, pace: Pace = {}): Promise<TestResult & { memory: number }> {
  const signature = signatureOf(rig, job.call);
  const { data } = asArguments(signature, job.inputs?.in ?? Batch.fromRows([]));
  const pieces = data.rows === 0 ? [data] : slices(data, pace.batchRows);
  return rig.directly(job, async (instance) => {
    const { remote } = await instance();
    const call = async (phase: Phase, { rows, columns }: BatchData): Promise<Column> => {
      const grouped = phase === "accumulate" || phase === "merge";
      const group = grouped ? [columnFromValues({ kind: "int32" }, new Int32Array(rows))] : [];
      const header = grouped ? { rows, groups: 1 } : { rows };
      const batch = materialize(encodeBatch(header, [...group, ...(columns as Column[])]));
      const reply = readReply(await remote.call("function", "call", [signature.name, phase, batch]));
      const [error] = reply.errors ?? [];
      if (error) throw runError(error.code, error.message);
      const [{ gives }, expected] = [phaseTypes(signature, phase), grouped ? 1 : rows];
      return expected === 0
        ? columnFromValues(gives, [])
        : readColumns(reply.outputs?.[0]?.buffers, [gives], expected)[0];
    };
    const together = (type: Type, columns: Column[]): BatchData => {
      const column = concatColumns(type, columns);
      return { rows: column.length, columns: [column] };
    };
    const once = async (): Promise<BatchData> => {
      const parts: Column[] = [];
      for (const piece of pieces) parts.push(await call(signature.aggregate ? "accumulate" : "scalar", piece));
      if (!signature.aggregate) return together(signature.returns, parts);
      // States come in no set order, and one alone needs no merging.
      const [state] = parts.length > 1 ? [await call("merge", together(parts[0].type, parts.reverse()))] : parts;
      return together(signature.returns, [await call("evaluate", together(state.type, [state]))]);
    };
    for (let round = 1; round < (pace.repeat ?? 1); round++) await once();
    const out = new Batch([{ name: "result", type: signature.returns }], await once());
    return { ports: { out }, memory: await remote.memory() };
  });
}

interface Page {
  reply: Uint8Array;
  offset: Uint8Array;
  more: "now" | "later" | "never";
}

export interface Reading {
  /** Rows from each partition, and in each page. */
  rows: number;
  pageRows: number;
  /** Each page is read by a new instance, which knows only the offset. */
  restart?: boolean;
}

/** The first rows of a source's first partitions, each with its partition and port. */
export function readPages(rig: Rig, job: TestRun, { rows: most, pageRows, restart }: Reading): Promise<object[]> {
  return rig.directly(job, async (instance) => {
    let plugin = await instance();
    const partitions = await plugin.remote.call<string[]>("source", "partitions", []);
    const all: object[] = [];
    for (const partition of partitions.slice(0, MOST_PARTITIONS)) {
      const rows: { port: number }[] = [];
      let page: Page | undefined;
      // A source may give empty pages, but not for ever.
      for (let reads = 0; rows.length < most && reads < 2 * most && (page?.more ?? "now") === "now"; reads++) {
        if (restart) plugin = await plugin.remote.close().then(instance);
        page = await plugin.remote.call<Page>("source", "read", [
          partition,
          page?.offset,
          Math.min(pageRows, most - rows.length),
        ]);
        rows.push(...pageRowsOf(plugin, page).map((row) => ({ partition, ...row })));
      }
      all.push(...rows.slice(0, most).sort((a, b) => a.port - b.port));
    }
    return all;
  });
}

function pageRowsOf({ role, shape }: ConfiguredPlugin, page: Page): { port: number; row: object }[] {
  return (readReply(page.reply).outputs ?? []).flatMap(({ port = 0, rows, buffers }) => {
    const schema = shape.outputs?.[outputPorts("source", role)[port]?.name]?.columns ?? [];
    const columns = readColumns(
      buffers,
      schema.map(({ type }) => type),
      rows,
    );
    return new Batch(schema, { rows, columns }).toRows().map((row) => ({ port, row }));
  });
}

/** The memory of a source that has read its first page `times` times. */
export function memoryOfSource(rig: Rig, job: TestRun, times: number, pageRows: number): Promise<number> {
  return rig.directly(job, async (instance) => {
    const { remote } = await instance();
    const partitions = await remote.call<string[]>("source", "partitions", []);
    for (let round = 0; round < times && partitions.length > 0; round++) {
      await remote.call("source", "read", [partitions[0], undefined, pageRows]);
    }
    return remote.memory();
  });
}

/** The memory of a parser that has read the job's file `times` times. */
export async function memoryOfParser(rig: Rig, job: TestRun, times: number): Promise<number> {
  const { name = "file", bytes = new Uint8Array() } = job.file ?? {};
  const scratch = mkdtempSync(join(tmpdir(), "sluiceway-test-"));
  const path = join(scratch, "file");
  writeFileSync(path, bytes);
  return rig
    .directly(job, async (instance) => {
      const { remote } = await instance();
      const layout = readLayout(await remote.call("parser", "probe", [name, bytes, true], path));
      const begin = () => remote.call("parser", "begin", [layout.state, Uint32Array.from(layout.columns.keys())], path);
      await begin();
      for (let round = 0; round < times; round++) {
        if (layout.access !== "stream") await remote.call("parser", "parse", [bytes.slice(layout.start), true]);
        else if (!(await remote.call("parser", "next", []))) await begin();
      }
      return remote.memory();
    })
    .finally(() => rmSync(scratch, { recursive: true, force: true }));
}

/** Runs a job of any kind. */
export function perform(rig: Rig, job: TestRun, pace?: Pace): Promise<TestResult> {
  return job.kind === "function" ? callFunction(rig, job, pace) : rig.run(job, pace);
}
