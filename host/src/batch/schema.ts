// Types as users write them, and columns as users name them.
import { usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { childTypes, MOST_DIGITS } from "./layout.ts";
import type { Field, Schema, TimeUnit, Type } from "./types.ts";

export const DEEPEST_TYPE = 32;

const PLAIN_KINDS = ["bool", "int32", "int64", "float32", "float64", "text", "bytes", "date", "time", "json"] as const;
const OTHER_KINDS = ["decimal", "timestamp", "list", "struct", "map"];
const UNITS: readonly TimeUnit[] = ["s", "ms", "us", "ns"];
const TOKEN = /"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"|[+-]\d\d:\d\d|[^\s"<>(),:]+|\S/gu;

/** Reads `int64`, `decimal(10,2)`, `timestamp(ms, UTC)`, `list<text>`, `map<text, int32>` or `struct<a: bool>`. */
export function parseType(text: string): Type {
  const reader = new TypeReader(text);
  const type = reader.type(0);
  reader.expect(undefined);
  return type;
}

class TypeReader {
  private readonly tokens: string[];
  private at = 0;

  constructor(private readonly text: string) {
    this.tokens = text.match(TOKEN) ?? [];
  }

  type(depth: number): Type {
    if (depth > DEEPEST_TYPE) this.fail(`Types nest at most ${DEEPEST_TYPE} deep.`);
    const name = this.word().toLowerCase();
    const plain = PLAIN_KINDS.find((kind) => kind === name);
    if (plain) return { kind: plain };
    if (name === "decimal") return this.decimal();
    if (name === "timestamp") return this.timestamp();
    if (name === "struct") return { kind: "struct", fields: this.list("<", ">", () => this.field(depth + 1)) };
    if (name !== "list" && name !== "map") this.fail(suggest(name, [...PLAIN_KINDS, ...OTHER_KINDS]));
    const parts = this.list("<", ">", () => this.type(depth + 1));
    if (name === "list" && parts.length === 1) return { kind: "list", item: parts[0] };
    if (name === "map" && parts.length === 2) return { kind: "map", key: parts[0], value: parts[1] };
    return this.fail(`Write it like ${name === "list" ? "list<text>" : "map<text, int64>"}.`);
  }

  expect(token: string | undefined): void {
    const found = this.tokens[this.at++];
    if (found === token) return;
    this.fail(`Expected ${token ? `"${token}"` : "the end"} but found ${found ? `"${found}"` : "the end"}.`);
  }

  private decimal(): Type {
    const numbers = this.tokens[this.at] === "(" ? this.list("(", ")", () => Number(this.word())) : [];
    const [precision, scale = 0] = numbers;
    const whole = numbers.length <= 2 && numbers.every(Number.isInteger);
    if (whole && precision >= 1 && precision <= MOST_DIGITS && scale >= 0 && scale <= precision) {
      return { kind: "decimal", precision, scale };
    }
    return this.fail(`Give all digits (1 to ${MOST_DIGITS}) and those after the point, in quotes: "decimal(10,2)".`);
  }

  private timestamp(): Type {
    const words = this.tokens[this.at] === "(" ? this.list("(", ")", () => this.word()) : [];
    const unit = UNITS.find((known) => known === words[0]);
    const [zone, ...extra] = unit ? words.slice(1) : words;
    if (extra.length > 0) this.fail("Give a unit (s, ms, us or ns), a zone, or both: timestamp(ms, UTC).");
    return zone ? { kind: "timestamp", unit: unit ?? "us", zone } : { kind: "timestamp", unit: unit ?? "us" };
  }

  private field(depth: number): Field {
    const word = this.word();
    this.expect(":");
    return { name: word.length > 1 && word[0] === '"' ? JSON.parse(word) : word, type: this.type(depth) };
  }

  private list<Item>(open: string, close: string, item: () => Item): Item[] {
    this.expect(open);
    const items: Item[] = [];
    while (this.tokens[this.at] !== close) {
      if (items.length > 0) this.expect(this.at < this.tokens.length ? "," : close);
      items.push(item());
    }
    this.at++;
    return items;
  }

  private word(): string {
    return this.tokens[this.at++] ?? this.fail("It ends too soon.");
  }

  private fail(advice: string): never {
    throw usageError("bad-type", `"${this.text.slice(0, 200)}" is not a type. ${advice}`);
  }
}

export function formatType(type: Type): string {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "timestamp":
      if (type.zone) return `timestamp(${type.unit}, ${type.zone})`;
      return type.unit === "us" ? "timestamp" : `timestamp(${type.unit})`;
    case "list":
    case "map":
      return `${type.kind}<${childTypes(type).map(formatType).join(", ")}>`;
    case "struct":
      return `struct<${type.fields.map(formatField).join(", ")}>`;
    default:
      return type.kind;
  }
}

function formatField({ name, type }: Field): string {
  return `${/^[\p{L}\p{N}_]+$/u.test(name) ? name : JSON.stringify(name)}: ${formatType(type)}`;
}

/** Tags on a struct's fields do not count. */
export function sameType(a: Type, b: Type): boolean {
  return a === b || (a.kind === b.kind && formatType(a) === formatType(b));
}

export interface FoundColumn {
  /** The column's index, then that of each field on the way into a struct. */
  path: number[];
  name: string;
  field: Field;
}

/** The column with exactly this name, or else the only one that differs in letter case and outer spaces. */
export function findColumn(schema: Schema, name: string): FoundColumn | { error: string } {
  const place = placesIn(schema).get(name);
  if (place !== undefined && schema[place]?.name === name) return { path: [place], name, field: schema[place] };
  const exact = matches(schema, name, (text) => text);
  if (exact.length > 0) return exact[0];
  const loose = matches(schema, name, (text) => text.trim().normalize().toLowerCase());
  if (loose.length === 1) return loose[0];
  if (loose.length === 0) return { error: `There is no column "${name}". ${suggest(name, namesNear(schema, name))}` };
  return { error: `"${name}" could be ${loose.map((found) => `"${found.name}"`).join(" or ")}. Spell it exactly.` };
}

const placesBySchema = new WeakMap<Schema, Map<string, number>>();

/** A step may look up every column of a wide table. */
function placesIn(schema: Schema): Map<string, number> {
  const places = placesBySchema.get(schema) ?? new Map(schema.map(({ name }, at) => [name, at] as const).reverse());
  placesBySchema.set(schema, places);
  return places;
}

/** A column whose own name has a dot in it comes before a struct's field. */
function matches(fields: Schema, name: string, fold: (text: string) => string): FoundColumn[] {
  const wanted = fold(name);
  const own: FoundColumn[] = [];
  const inner: FoundColumn[] = [];
  fields.forEach((field, index) => {
    const folded = fold(field.name);
    if (folded === wanted) own.push({ path: [index], name: field.name, field });
    if (field.type.kind !== "struct" || !wanted.startsWith(`${folded}.`)) return;
    for (const found of matches(field.type.fields, wanted.slice(folded.length + 1), fold)) {
      inner.push({ path: [index, ...found.path], name: `${field.name}.${found.name}`, field: found.field });
    }
  });
  return own.length > 0 ? own : inner;
}

/** The names of a file that lacks its header are a row's values, which no message may list. */
const LIKE_A_VALUE = /^[\d\s()+.-]{9,}$|\S@\S/;

function namesNear(fields: Schema, name: string): string[] {
  return fields.flatMap((field) => {
    const inner = field.type.kind === "struct" && name.includes(".") ? namesNear(field.type.fields, name) : [];
    return LIKE_A_VALUE.test(field.name) ? [] : [field.name, ...inner.map((child) => `${field.name}.${child}`)];
  });
}

/** Names for the columns of a file, where some may be blank or repeated. */
export function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const seen = new Set<string>([""]);
  const copies = new Map<string, number>();
  return names.map((name, index) => {
    const isFirst = !seen.has(name);
    seen.add(name);
    if (isFirst) return name;
    const base = name || `column_${index + 1}`;
    let unique = base;
    while (taken.has(unique)) {
      const copy = (copies.get(base) ?? 1) + 1;
      copies.set(base, copy);
      unique = `${base}_${copy}`;
    }
    taken.add(unique);
    return unique;
  });
}
