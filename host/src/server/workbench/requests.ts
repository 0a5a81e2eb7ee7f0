// The shape that each request must have.
import * as v from "valibot";
import { usageError } from "../../support/errors.ts";
import { isMapping } from "../../support/plain.ts";
import type { Calls, RequestOf, Written } from "./api.ts";

const DEEPEST = 32;

const text = v.string();
const texts = v.array(text);
const upTo = (most: number) => v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(most));
const path = v.pipe(texts, v.minLength(1), v.maxLength(DEEPEST));
const written = v.custom<Written>((value) => isWritten(value, DEEPEST));
const draft = { file: text, text, params: v.record(text, text) };
const port = { ...draft, step: text, port: v.optional(text) };

export const DRAFT = v.object(draft);

export const REQUESTS: { [Name in keyof Calls]: v.GenericSchema<RequestOf<Name>> } = {
  list: v.object({ file: text }),
  catalog: v.object({ file: text }),
  look: DRAFT,
  save: v.object({ file: text, text, base: v.nullable(text) }),
  edit: v.object({
    text,
    edits: v.array(v.union([v.object({ path, rename: text }), v.object({ path, value: written })])),
  }),
  changed: v.object({ ...draft, step: text, property: text }),
  outline: DRAFT,
  form: v.object({ ...draft, step: text }),
  preview: v.object({ ...port, offset: upTo(Number.MAX_SAFE_INTEGER), rows: upTo(1000) }),
  profile: v.object({ ...port, rows: upTo(100_000) }),
  grants: DRAFT,
  approve: v.object({ ...draft, consent: v.object({ use: text, digest: text, asks: texts, has: texts }) }),
  revoke: v.object({ file: text, use: text }),
  stop: v.object({}),
};

export async function readRequest<Request>(schema: v.GenericSchema<Request>, body: Promise<unknown>): Promise<Request> {
  const result = v.safeParse(schema, await body.catch(() => undefined));
  if (result.success) return result.output;
  const where = v.getDotPath(result.issues[0]);
  throw usageError("bad-request", where ? `The request has no valid "${where}".` : "The request is not a JSON object.");
}

function isWritten(value: unknown, depth: number): boolean {
  if (Array.isArray(value) || isMapping(value))
    return depth > 0 && Object.values(value).every((each) => isWritten(each, depth - 1));
  return value === null || typeof value === "string" || typeof value === "boolean";
}
