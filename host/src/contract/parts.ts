// The pieces that the contract's documents share, each with its bounds.
import * as v from "valibot";
import { childTypes, MOST_DIGITS } from "../batch/layout.ts";
import { DEEPEST_TYPE } from "../batch/schema.ts";
import type { Field, Type } from "../batch/types.ts";
import type { Choice, Requests, Value } from "./documents.ts";

export type Reader<T> = v.GenericSchema<unknown, T>;

export const MOST_COLUMNS = 65_536;
const MOST_ENTRIES = 1024;
const MOST_CHOICES = 100_000;

export const text = (longest: number): Reader<string> => v.pipe(v.string(), v.maxLength(longest));
export const list = <T>(item: Reader<T>, most = MOST_ENTRIES): Reader<T[]> => v.pipe(v.array(item), v.maxLength(most));
export const whole = (least: number, most: number): Reader<number> =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));

/** Text of a set form; `what` names the form in errors. */
export const formed = (pattern: RegExp, what: string): Reader<string> => v.pipe(text(256), v.regex(pattern, what));

export const flag = v.optional(v.boolean());
export const bytes: Reader<Uint8Array> = v.custom<Uint8Array>((input) => input instanceof Uint8Array, "a bin");
export const label = v.optional(text(1024));
export const prose = text(16_384);
export const columnName = text(16_384);
/** The name of a property, port, setting or function. */
export const identifier: Reader<string> = v.pipe(
  text(256),
  // Unicode's tables take milliseconds to load, which a name in ASCII need not wait for.
  v.check(
    (name) => /^[a-z\d][\w-]*$/i.test(name) || /^[\p{L}\p{N}][\p{L}\p{N}_-]*$/u.test(name),
    "a name of letters, digits, - and _",
  ),
);

const anyMap = v.custom<Record<string, unknown>>(
  (input) => typeof input === "object" && input !== null && Object.getPrototypeOf(input) === Object.prototype,
  "a map",
);

/** A map in which a nil counts as absent. Keys that `schema` does not know are dropped. */
export function withoutNils<T>(schema: Reader<T>): Reader<T> {
  const drop = (input: Record<string, unknown>): unknown =>
    Object.values(input).includes(null)
      ? Object.fromEntries(Object.entries(input).filter(([, item]) => item !== null))
      : input;
  return v.pipe(anyMap, v.transform(drop), schema);
}

export function record<Entries extends v.ObjectEntries>(
  entries: Entries,
): Reader<v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  return withoutNils(v.object(entries));
}

/** Valibot's own `record` skips keys such as "constructor", which is a fair name for a column. */
export function byName<T>(item: Reader<T>, most = MOST_ENTRIES): Reader<Record<string, T>> {
  return v.pipe(
    anyMap,
    v.transform((input) => new Map<unknown, unknown>(Object.entries(input))),
    v.pipe(v.map(columnName, item), v.maxSize(most)),
    v.transform((map) => Object.fromEntries(map)),
  );
}

export function named<T extends { name: string }>(item: Reader<T>, most = MOST_ENTRIES): Reader<T[]> {
  const distinct = (items: T[]): boolean => new Set(items.map(({ name }) => name)).size === items.length;
  return v.pipe(list(item, most), v.check(distinct, "a list in which no name occurs twice"));
}

/** Whatever MessagePack decodes to is a `Value`, and the decoder has bounded it. */
export const value = v.custom<Value>((input) => input !== undefined);

const PLAIN_KINDS = ["bool", "int32", "int64", "float32", "float64", "text", "bytes", "date", "time", "json"] as const;

const anyType: Reader<Type> = v.lazy(() => typeVariants);
const anyField: Reader<Field> = record({
  name: columnName,
  type: anyType,
  tags: v.optional(list(text(256), 64)),
  untyped: flag,
  numeric: flag,
});
const typeVariants: Reader<Type> = v.pipe(
  withoutNils(
    v.variant("kind", [
      v.object({ kind: v.picklist(PLAIN_KINDS) }),
      v.object({ kind: v.literal("file") }),
      v.object({ kind: v.literal("number") }),
      v.object({ kind: v.literal("decimal"), precision: whole(1, MOST_DIGITS), scale: whole(0, MOST_DIGITS) }),
      v.object({
        kind: v.literal("timestamp"),
        unit: v.picklist(["s", "ms", "us", "ns"]),
        zone: v.optional(formed(/^[\w/:+-]+$/, "a time zone")),
      }),
      v.object({ kind: v.literal("list"), item: anyType }),
      v.object({ kind: v.literal("map"), key: anyType, value: anyType }),
      v.object({ kind: v.literal("struct"), fields: named(anyField, MOST_COLUMNS) }),
    ]),
  ),
  v.check((type) => type.kind !== "decimal" || type.scale <= type.precision, "a scale no greater than the precision"),
);

function fits(type: Type, depth: number, asked: boolean): boolean {
  if (type.kind === "file" || type.kind === "number") return asked;
  return depth <= DEEPEST_TYPE && childTypes(type).every((child) => fits(child, depth + 1, false));
}

const FITS = `a type at most ${DEEPEST_TYPE} deep, with file and number only as a need`;

/** A type that a plugin asks for. */
export const askedType: Reader<Type> = v.pipe(
  anyType,
  v.check((type) => fits(type, 0, true), FITS),
);
/** A type that a plugin makes. */
export const madeType: Reader<Type> = v.pipe(
  anyType,
  v.check((type) => fits(type, 0, false), FITS),
);
export const madeFields: Reader<Field[]> = named(
  v.pipe(
    anyField,
    v.check((field) => fits(field.type, 0, false), FITS),
  ),
  MOST_COLUMNS,
);

export const choices: Reader<Choice[]> = list(record({ value: columnName, label }), MOST_CHOICES);

const why = { optional: flag, reason: label };
const namedRequests = v.optional(list(record({ name: text(4096), ...why })));

export const requests: Reader<Requests> = record({
  http: v.optional(
    list(
      record({
        origin: text(1024),
        methods: list(formed(/^(GET|HEAD|POST|PUT|PATCH|DELETE)$/, "an HTTP method in capitals"), 16),
        path: v.optional(text(4096)),
        secrets: v.optional(list(identifier)),
        ...why,
      }),
    ),
  ),
  read: namedRequests,
  write: namedRequests,
  env: namedRequests,
  reveal: namedRequests,
  functions: namedRequests,
});
