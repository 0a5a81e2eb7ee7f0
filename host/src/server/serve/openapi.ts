import manifest from "../../../../package.json" with { type: "json" };
import { formatType } from "../../batch/schema.ts";
import type { Field, Type } from "../../batch/types.ts";
import type { Explanation } from "../../pipeline/results.ts";
import { FORMATS } from "./formats.ts";

const JSON_TYPES: Partial<Record<Type["kind"], string>> = {
  ...{ bool: "boolean", int32: "integer", int64: "integer", decimal: "number", list: "array", struct: "object" },
  ...{ bytes: "string", date: "string", time: "string", timestamp: "string" },
};
const REFUSALS = {
  400: "The body cannot be read.",
  401: "The token is missing or wrong.",
  403: "The Host or Origin is not this server's, or a plugin lacks a grant.",
  413: "The body is too large.",
  415: "The Content-Type is not one that the server reads.",
  422: "The rows do not fit the pipeline, as when a column is missing.",
  429: "Too many requests are waiting. Try again after Retry-After seconds.",
  500: "A step failed.",
  503: "A step failed for now. Try again after Retry-After seconds.",
};

/** Describes the server. Columns are those that the pipeline has when its own source can be read. */
export function openApi(title: string, { steps }: Pick<Explanation, "steps">, input?: string): object {
  const portColumns = (port?: string) =>
    steps.flatMap(({ id, outputs }) => outputs.find(({ name }) => `${id}.${name}` === port)?.columns ?? []);
  const written = steps.find(({ writes, from }) => writes && portColumns(from.in).at(-1)?.name !== "_error")?.from.in;
  const source = steps.find(({ id, kind }) => kind === "source" && id === (input ?? steps[0].id));
  const last = steps.findLast(({ kind }) => kind !== "sink");
  const [row, out] = [`${source?.id}.out`, written ?? `${last?.id}.out`].map((port) => rowSchema(portColumns(port)));

  const listOf = (items: object) => ({ type: "array", items });
  const maybe = (type: string) => ({ type: [type, "null"] });
  const json = (schema: object) => ({ "application/json": { schema } });
  const content = (schema: object) => ({
    ...Object.fromEntries([...FORMATS.keys()].map((type) => [type, {}])),
    ...json(schema),
  });
  const reason = {
    step: maybe("string"),
    code: { type: "string" },
    message: { type: "string" },
    column: maybe("string"),
  };
  const line = { ...maybe("integer"), description: "The row of the request, from 1." };
  const reasons = listOf({ type: "object", properties: { ...reason, line }, required: ["code", "message"] });
  const problems = json({ type: "object", properties: { problems: reasons }, required: ["problems"] });
  const answer = { type: "object", properties: { out: listOf(out), errors: reasons }, required: ["errors"] };
  const get = (operationId: string, description: string, more = {}) => ({
    get: { operationId, responses: { 200: { description } }, ...more },
  });

  const post = {
    operationId: "process",
    summary: "Runs rows through the pipeline.",
    parameters: [
      {
        name: "port",
        in: "query",
        schema: { type: "string", default: "out" },
        description: "The table to answer with, in a format that holds one.",
      },
    ],
    requestBody: { required: true, content: content({ anyOf: [row, listOf(row)] }) },
    responses: {
      200: {
        description: "The rows that passed, and why the others did not.",
        headers: { "Sluiceway-Rejected": { schema: { type: "integer" }, description: "How many rows were rejected." } },
        content: content(answer),
      },
      ...Object.fromEntries(
        Object.entries(REFUSALS).map(([status, description]) => [status, { description, content: problems }]),
      ),
    },
  };
  return {
    openapi: "3.1.0",
    info: { title, version: manifest.version },
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths: {
      "/": { post },
      "/health": get("health", "The server takes requests.", { security: [] }),
      "/metrics": get("metrics", "Metrics in Prometheus' text format."),
    },
  };
}

/** Text and floats get no JSON type: a column that no step converts comes back as it was sent. */
function rowSchema(columns: Field[]): object {
  const describe = ({ type, untyped }: Field) => {
    const jsonType = JSON_TYPES[type.kind];
    return { type: jsonType && [jsonType, "null"], description: untyped ? undefined : formatType(type) };
  };
  return { type: "object", properties: Object.fromEntries(columns.map((column) => [column.name, describe(column)])) };
}
