// Reads cases.yaml, whose keys docs/testing.md lists.
import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import * as v from "valibot";
import { Batch } from "../../batch/batch.ts";
import { converter } from "../../batch/convert/index.ts";
import { parseType } from "../../batch/schema.ts";
import type { Column, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { HttpStandIn } from "../../capabilities/broker.ts";
import { KINDS, type Kind } from "../../contract/documents.ts";
import { type Place, type Problem, throwProblems, usageError } from "../../support/errors.ts";
import { fileProblem } from "../../support/files.ts";
import { readTextFile, readYaml } from "../../support/yaml.ts";
import { CHECKS } from "./conformance.ts";
import type { Rig, TestRun } from "./rig.ts";

const TEXT: Type = { kind: "text" };

const text = v.string("This must be text.");
const whole = v.pipe(text, v.digits("This must be a whole number."), v.transform(Number));
const list = <Item extends v.GenericSchema>(item: Item) => v.array(item, "This must be a list.");
const byName = <Value extends v.GenericSchema>(value: Value) =>
  v.pipe(
    v.custom<object>((given) => !Array.isArray(given), "This must be a mapping."),
    v.record(v.string(), value, "This must be a mapping."),
  );
const mapping = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.strictObject(entries, ({ expected }) => {
    if (expected === "never") return `There is no such key. Choose from: ${Object.keys(entries).join(", ")}.`;
    return expected === "Object" ? "This must be a mapping." : `${expected} is missing.`;
  });
const oneOf = <const Names extends readonly string[]>(names: Names) =>
  v.picklist(names, `Choose from: ${names.join(", ")}.`);
const rows = list(byName(v.unknown()));

const EXPECT = v.objectWithRest(
  {
    errors: v.optional(list(text)),
    text: v.optional(text),
    logs: v.optional(list(text)),
    files: v.optional(byName(text)),
    requests: v.optional(list(mapping({ method: v.optional(text), url: v.optional(text), body: v.optional(text) }))),
    fails: v.optional(text),
  },
  rows,
  "Say what to expect, as a mapping.",
);

const CASE = mapping({
  name: text,
  kind: v.optional(oneOf(KINDS)),
  with: v.optional(byName(v.unknown())),
  settings: v.optional(byName(v.unknown())),
  rows: v.optional(rows),
  inputs: v.optional(byName(rows)),
  types: v.optional(byName(text)),
  text: v.optional(text),
  file: v.optional(text),
  call: v.optional(text),
  limit: v.optional(whole),
  http: v.optional(
    list(
      mapping({
        url: v.optional(text),
        status: v.optional(whole),
        headers: v.optional(byName(text)),
        body: v.optional(text),
      }),
    ),
  ),
  expect: EXPECT,
});

const CASES = mapping({
  version: v.optional(v.literal("1", "This Sluiceway reads version 1.")),
  env: v.optional(byName(text)),
  skip: v.optional(list(oneOf(CHECKS)), []),
  cases: v.pipe(list(CASE), v.nonEmpty("Give at least one case: the conformance checks start from them.")),
});

export type Case = v.InferOutput<typeof CASE> & { place: Place };
export type Cases = Omit<v.InferOutput<typeof CASES>, "cases"> & { cases: Case[] };

export function readCases(file: string): Cases {
  const { value, problems, locate } = readYaml(readTextFile(file, "cases file"), file);
  throwProblems(problems);
  const parsed = v.safeParse(CASES, value);
  throwProblems(
    (parsed.issues ?? []).map(({ path = [], message }): Problem => {
      const place = locate(
        path.map(({ key }) => key as string | number),
        "key",
      );
      return { code: "bad-case", category: "usage", message, ...place };
    }),
  );
  const content = parsed.output as v.InferOutput<typeof CASES>;
  return { ...content, cases: content.cases.map((each, index) => ({ ...each, place: locate(["cases", index]) })) };
}

export function jobOf(rig: Rig, written: Case): TestRun {
  const { settings, call, limit, types = {} } = written;
  const kind = written.kind ?? likelyKind(rig, written);
  const inputs = Object.entries({ ...(written.rows && { [rig.firstInput(kind)]: written.rows }), ...written.inputs });
  const batches = inputs.map(([port, rows]) => [port, batchOf(rows, types, rig.folder)]);
  const file = kind === "parser" ? fileOf(written, rig.folder) : undefined;
  return {
    kind,
    with: written.with,
    settings,
    call,
    limit,
    file,
    inputs: Object.fromEntries(batches),
    http: standIn(written),
  };
}

function likelyKind({ manifest }: Rig, { call, text, file, rows, inputs, expect }: Case): Kind {
  if (call !== undefined) return "function";
  if (text !== undefined || file !== undefined) return "parser";
  if (expect.text !== undefined) return "exporter";
  const likely: Kind[] = rows || inputs ? ["transform", "sink", "exporter"] : ["source"];
  return [...likely, ...KINDS].find((kind) => manifest.kinds[kind]) ?? likely[0];
}

function fileOf({ file, text = "" }: Case, folder: string): TestRun["file"] {
  try {
    return file === undefined
      ? { bytes: Buffer.from(text) }
      : { name: basename(file), bytes: readFileSync(resolve(folder, file)) };
  } catch (error) {
    throw usageError(...fileProblem(error, `read ${file}`));
  }
}

/** The first answer whose `url` starts the request's, or else 404. */
function standIn({ http }: Case): HttpStandIn | undefined {
  return http && (({ url }) => http.find((answer) => url.startsWith(answer.url ?? "")) ?? { status: 404 });
}

function batchOf(rows: Record<string, unknown>[], types: Record<string, string>, folder: string): Batch {
  const names = rows.length > 0 ? [...new Set(rows.flatMap(Object.keys))] : Object.keys(types);
  const schema = names.map((name) =>
    Object.hasOwn(types, name) ? { name, type: typeNamed(types[name]) } : { name, type: TEXT, untyped: true },
  );
  const columns = schema.map(({ name, type }) => {
    const cells = rows.map((row) => row[name]);
    return type.kind === "file"
      ? columnFromValues(
          type,
          cells.map((cell) => cell && resolve(folder, String(cell))),
        )
      : columnOf(name, type, cells);
  });
  return new Batch(schema, { rows: rows.length, columns });
}

/** No pipeline can declare a column of files, but a case must. */
function typeNamed(name: string): Type {
  return name === "file" ? { kind: "file" } : parseType(name);
}

/** Cells as YAML gave them, read as `type` in the way that a text file's would be. */
export function columnOf(name: string, type: Type, cells: unknown[]): Column {
  const texts = cells.map((cell) =>
    cell === null || cell === undefined ? null : typeof cell === "object" ? JSON.stringify(cell) : String(cell),
  );
  const { column, failures } = converter(TEXT, type, { exact: true, parse: true })(columnFromValues(TEXT, texts));
  const [failure] = failures;
  if (failure)
    throw usageError("bad-case", `In column "${name}", ${JSON.stringify(texts[failure.row])} ${failure.reason}`);
  return column;
}
