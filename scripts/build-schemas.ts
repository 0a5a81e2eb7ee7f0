import { mkdirSync, writeFileSync } from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import { GRANT_FILE } from "../host/src/grants/schema.ts";
import { type Keys, PARAM_KEYS, PIPELINE_KEYS, STEP_KEYS } from "../host/src/pipeline/load/keys.ts";
import { type JsonSchema, propertiesSchema } from "../host/src/step-api/properties/index.ts";
import { bundledSteps } from "./catalog.ts";

const $schema = "http://json-schema.org/draft-07/schema#";

/** Writes the JSON Schemas that give editors completion in pipeline and grant files. */
export async function buildSchemas(): Promise<void> {
  const schemas = { pipeline: await pipelineSchema(), grants: toJsonSchema(GRANT_FILE, { ignoreActions: ["check"] }) };
  mkdirSync("dist/schemas", { recursive: true });
  for (const [name, schema] of Object.entries(schemas)) {
    writeFileSync(`dist/schemas/${name}.json`, JSON.stringify(schema, null, 1));
  }
}

async function pipelineSchema(): Promise<JsonSchema> {
  const steps = await bundledSteps();
  const formats = (kind: "parser" | "exporter") =>
    steps.flatMap(({ manifest }) => manifest.kinds[kind]?.properties ?? []);
  const byUse = steps.flatMap(({ use, manifest: { kinds } }) => {
    const role = kinds.source ?? kinds.transform ?? kinds.sink;
    if (!role) return [];
    const own = propertiesSchema(role.properties ?? []);
    // `read` and `write` pass other properties on to the format's plugin, which need not be a bundled one.
    const passed = use === "read" ? formats("parser") : use === "write" ? formats("exporter") : undefined;
    const hints = Object.fromEntries((passed ?? []).map(({ name, help }) => [name, { description: help }]));
    const properties = {
      ...own,
      properties: { ...hints, ...(own.properties as object) },
      additionalProperties: !!passed,
    };
    return { anyOf: [{ properties: { use: { not: { const: use } } } }, { properties: { with: properties } }] };
  });

  const use = { examples: steps.map((each) => each.use) };
  const step = { ...keysSchema(STEP_KEYS, { use }), required: ["use"], allOf: byUse };
  const param = { anyOf: [keysSchema(PARAM_KEYS), { type: ["string", "number", "boolean", "null"] }] };
  const pipeline = keysSchema(PIPELINE_KEYS, {
    steps: { additionalProperties: step },
    params: { additionalProperties: param },
    settings: { additionalProperties: { type: "object" } },
  });
  return { $schema, title: "Sluiceway pipeline", ...pipeline, required: ["steps"] };
}

function keysSchema(keys: Keys, more: Record<string, JsonSchema> = {}): JsonSchema {
  const properties = Object.entries(keys).map(([name, { schema, help }]) => {
    const converted = toJsonSchema(schema, {
      overrideSchema: ({ valibotSchema }) => (valibotSchema.type === "custom" ? { type: "object" } : undefined),
    });
    return [name, { ...converted, $schema: undefined, description: help, ...more[name] }];
  });
  return { type: "object", properties: Object.fromEntries(properties), additionalProperties: false };
}
