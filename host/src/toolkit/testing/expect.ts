// Holds what a case gave against its `expect`.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Batch } from "../../batch/batch.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import { suggest } from "../../support/nearest.ts";
import { type Case, columnOf } from "./cases.ts";
import { firstDifference } from "./difference.ts";
import { perform } from "./direct.ts";
import { type Rig, rejectionsOf, type TestResult, type TestRun } from "./rig.ts";

/** Runs a case, and throws unless it gives what it expects. */
export async function checkCase(rig: Rig, job: TestRun, { expect }: Case): Promise<void> {
  const { fails, errors = [], text, logs = [], files = {}, requests, ...ports } = expect;
  let outcome: TestResult;
  try {
    outcome = await perform(rig, job);
  } catch (error) {
    if (error instanceof SluicewayError && error.problems.some(({ code }) => code === fails)) return;
    throw error;
  }
  if (fails) throw runError("case-failed", `Expected the step to fail with ${fails}, but it ran to the end.`);

  const rejections = rejectionsOf(outcome.ports.errors);
  const codes = rejections.map(({ code }) => code);
  same("errors", errors, codes, rejections.map(({ code, message }) => `  ${code}: ${message}`).join("\n"));
  for (const [port, rows] of Object.entries(ports)) samePort(port, rows, outcome);
  if (text !== undefined) same("text", text, outcome.bytes && Buffer.from(outcome.bytes).toString());
  if (requests)
    same(
      "requests",
      requests,
      rig.requests.map((sent, index) => only(sent, requests[index])),
    );
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(rig.folder, name);
    same(name, content, existsSync(path) ? readFileSync(path, "utf8") : undefined);
  }
  const missing = logs.find((line) => !rig.logs.some(({ message }) => message.includes(line)));
  if (missing !== undefined) throw runError("case-failed", `Expected a log line with "${missing}", but there is none.`);
}

/** Each expected cell is read as its column's type, so `1.5` meets a decimal's `1.50`. */
function samePort(port: string, rows: Record<string, unknown>[], { ports }: TestResult): void {
  if (!Object.hasOwn(ports, port))
    throw usageError("bad-case", `There is no output "${port}". ${suggest(port, Object.keys(ports))}`);
  const { schema } = ports[port];
  const fields = [...new Set(rows.flatMap(Object.keys))].map((name) => {
    const field = schema.find((each) => each.name === name);
    if (field) return field;
    throw runError(
      "case-failed",
      `Output "${port}" has no column "${name}". ${suggest(
        name,
        schema.map((each) => each.name),
      )}`,
    );
  });
  const columns = fields.map(({ name, type }) =>
    columnOf(
      name,
      type,
      rows.map((row) => row[name]),
    ),
  );
  const named = (batch: Batch): object[] => batch.toRows().map((row, index) => only(row, rows[index]));
  same(port, named(new Batch(fields, { rows: rows.length, columns })), named(ports[port]));
}

/** The entries of `value` that `pattern` names. */
function only(value: object, pattern: object = value): object {
  return Object.fromEntries(Object.entries(value).filter(([key]) => Object.hasOwn(pattern, key)));
}

function same(what: string, expected: unknown, actual: unknown, detail?: string): void {
  const found = firstDifference(expected, actual, what);
  if (found)
    throw runError("case-failed", `At ${found.path}, expected ${found.left} but got ${found.right}.`, { detail });
}
