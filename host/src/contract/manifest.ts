import * as v from "valibot";
import type { Manifest, Property, PropertyType, Role } from "./documents.ts";
import {
  askedType,
  choices,
  flag,
  formed,
  identifier,
  label,
  list,
  madeType,
  named,
  prose,
  type Reader,
  record,
  requests,
  text,
  value,
  withoutNils,
} from "./parts.ts";

const help = v.optional(prose);
const bound = v.optional(formed(/^-?\d+(\.\d+)?$/, "a decimal number as text"));

/** Each kind of property, with `shared` keys besides its own. */
function propertyKinds<Shared extends v.ObjectEntries>(shared: Shared) {
  return [
    v.object({ ...shared, kind: v.literal("boolean") }),
    v.object({ ...shared, kind: v.literal("text"), long: flag }),
    v.object({ ...shared, kind: v.literal("character") }),
    v.object({ ...shared, kind: v.literal("number"), whole: flag, min: bound, max: bound }),
    v.object({ ...shared, kind: v.literal("column"), input: v.optional(identifier), many: flag, tag: label }),
    v.object({ ...shared, kind: v.literal("choice"), choices: v.optional(choices), many: flag, searchable: flag }),
    v.object({ ...shared, kind: v.literal("file") }),
    v.object({ ...shared, kind: v.literal("functions") }),
    v.object({ ...shared, kind: v.literal("list"), item: v.lazy(() => propertyType) }),
    v.object({ ...shared, kind: v.literal("map"), value: v.lazy(() => propertyType), every: flag }),
    v.object({ ...shared, kind: v.literal("record"), fields: v.lazy(() => properties) }),
  ] as const;
}

const propertyType: Reader<PropertyType> = withoutNils(v.variant("kind", propertyKinds({})));
const properties: Reader<Property[]> = named(
  withoutNils(
    v.variant(
      "kind",
      propertyKinds({
        name: identifier,
        label,
        help,
        group: label,
        order: v.optional(v.pipe(v.number(), v.finite())),
        required: flag,
        default: v.optional(value),
        reshapes: flag,
        watched: flag,
      }),
    ),
  ),
);

const port = record({ name: identifier, label, optional: flag, process: flag });
const HOST_PORTS = ["errors", "done", "failed"];
const output = v.pipe(
  port,
  v.check(({ name }) => !HOST_PORTS.includes(name), `a port not named ${HOST_PORTS.join(", ")}: the host adds those`),
);
const signature = record({
  name: identifier,
  description: help,
  aggregate: flag,
  arguments: list(askedType, 64),
  returns: madeType,
});

const role: v.OptionalSchema<Reader<Role>, undefined> = v.optional(
  record({
    properties: v.optional(properties),
    inputs: v.optional(named(port, 64)),
    outputs: v.optional(named(output, 64)),
    extensions: v.optional(list(formed(/^[a-z0-9][a-z0-9._-]*$/i, "a file extension without its dot"), 64)),
    text: flag,
    functions: v.optional(named(signature)),
  }),
);

const setting = record({
  name: identifier,
  kind: v.picklist(["text", "long-text", "secret"]),
  label,
  help,
  required: flag,
  default: v.optional(prose),
});

export const manifest: Reader<Manifest> = record({
  name: identifier,
  version: formed(
    /^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){2}(-[\dA-Za-z.-]+)?(\+[\dA-Za-z.-]+)?$/,
    "a version such as 1.0.0",
  ),
  description: prose,
  author: label,
  licence: label,
  category: v.optional(list(text(256), 8)),
  icon: v.optional(text(65_536)),
  help: v.optional(v.pipe(text(2048), v.regex(/^https?:\/\/\S+$/, "an http or https link"))),
  settings: v.optional(named(setting)),
  requests: v.optional(requests),
  kinds: record({ source: role, transform: role, sink: role, parser: role, exporter: role, function: role }),
});
