import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { findColumn } from "../../batch/schema.ts";
import type { Schema } from "../../batch/types.ts";
import type { Issue, Properties, Property, PropertyType, Value } from "../../contract/documents.ts";
import { fileProblem } from "../../support/files.ts";
import { suggest } from "../../support/nearest.ts";
import { isMapping, isScalar } from "../../support/plain.ts";
import { type Reach, resolvePath } from "../../support/reach.ts";
import { readScalar } from "./scalars.ts";

const LARGEST_FILE = 16 * 2 ** 20;

type Path = (string | number)[];
type ColumnType = Extract<PropertyType, { kind: "column" }>;

export interface PropertyContext extends Reach {
  /** The connected inputs. A column property looks in the first unless it names one. */
  inputs: Record<string, Schema>;
  /** A form is asking, so a column property whose input is not yet connected is left out without an issue. */
  form: boolean;
  /** Undeclared properties go to `others` and are no issue. */
  allowOthers?: boolean;
}

export interface CheckedProperties {
  /** The properties that are right, as the plugin gets them. */
  values: Properties;
  others: Record<string, unknown>;
  issues: (Issue & { path: Path })[];
  /** The input columns that the properties name. */
  columns: { input: string; index: number }[];
  /** Absolute paths of the files that the properties name. */
  files: string[];
}

/** Turns what a user wrote under `with` into the values that a step declared, and finds every issue. */
export function checkProperties(
  declared: readonly Property[],
  given: Record<string, unknown>,
  context: PropertyContext,
): CheckedProperties {
  const checker = new Checker(context);
  const isDeclared = (name: string) => declared.some((property) => property.name === name);
  const entries = Object.entries(given);
  const others = context.allowOthers ? entries.filter(([name]) => !isDeclared(name)) : [];
  const own = context.allowOthers ? entries.filter(([name]) => isDeclared(name)) : entries;
  const values = checker.record(declared, new Map(own), []);
  const { issues, columns, files } = checker;
  return { values, others: Object.fromEntries(others), issues, columns: [...columns.values()], files };
}

/** Each method gives the checked value, or records an issue and gives undefined. */
class Checker {
  readonly issues: CheckedProperties["issues"] = [];
  readonly columns = new Map<string, CheckedProperties["columns"][number]>();
  readonly files: string[] = [];

  constructor(private readonly context: PropertyContext) {}

  record(fields: readonly Property[], given: Map<string, unknown>, path: Path): Properties {
    const names = fields.map((field) => field.name);
    for (const name of given.keys()) {
      if (!names.includes(name))
        this.refuse([...path, name], `is unknown. ${suggest(name, names)}`, "property-unknown");
    }
    const values: [string, Value][] = [];
    for (const field of fields) {
      const here = [...path, field.name];
      // The default is the plugin's word, and only the user may choose a file to read or a plugin to load.
      const raw = given.get(field.name) ?? (reachesOut(field) ? undefined : field.default) ?? undefined;
      if (field.required && (raw === undefined || (Array.isArray(raw) && raw.length === 0))) {
        this.refuse(here, `is required.${field.help ? ` ${field.help}` : ""}`, "property-required");
      } else if (raw !== undefined) {
        const value = this.value(field, raw, here);
        if (value !== undefined) values.push([field.name, value]);
      }
    }
    return Object.fromEntries(values);
  }

  private value(type: PropertyType, raw: unknown, path: Path): Value | undefined {
    if (type.kind === "list") return this.list(type.item, raw, path);
    if (type.kind === "functions") return this.list({ kind: "text" }, raw, path);
    if (type.kind === "choice" && type.many) return this.list({ ...type, many: false }, raw, path);
    if (type.kind === "column" && type.many) return this.list({ ...type, many: false }, this.byTag(type, raw), path);
    if (type.kind === "map" || type.kind === "record") return this.mapping(type, raw, path);
    if (raw === null || raw === undefined) return this.refuse(path, "has no value.");
    if (!isScalar(raw)) return this.refuse(path, `takes one value, not a ${Array.isArray(raw) ? "list" : "mapping"}.`);
    if (type.kind === "column") return this.column(type, String(raw), path);
    if (type.kind === "file") return this.file(String(raw), path);
    const reading = readScalar(type, String(raw));
    return "value" in reading ? reading.value : this.refuse(path, reading.refusal);
  }

  private list(item: PropertyType, raw: unknown, path: Path): Value | undefined {
    const values = Array.isArray(raw)
      ? raw.map((each, index) => this.value(item, each, [...path, index]))
      : [this.value(item, raw, path)];
    return values.every((value) => value !== undefined) ? values : undefined;
  }

  private mapping(
    type: Extract<PropertyType, { kind: "map" | "record" }>,
    raw: unknown,
    path: Path,
  ): Value | undefined {
    if (type.kind === "map" && type.every && isScalar(raw)) return this.mapping(type, { "*": raw }, path);
    if (!isMapping(raw)) return this.refuse(path, "must be a mapping, such as { name: value }.");
    const before = this.issues.length;
    const entries = Object.entries(raw);
    const values =
      type.kind === "record"
        ? this.record(type.fields, new Map(entries), path)
        : Object.fromEntries(entries.map(([key, each]) => [key, this.value(type.value, each, [...path, key]) ?? null]));
    return this.issues.length === before ? values : undefined;
  }

  private inputOf(type: ColumnType): [name: string, schema: Schema] | undefined {
    return Object.entries(this.context.inputs).find(([name]) => name === (type.input ?? name));
  }

  /** Puts the columns that carry a tag in the place of `tag:NAME`. */
  private byTag(type: ColumnType, raw: unknown): unknown[] {
    const schema = this.inputOf(type)?.[1] ?? [];
    const names = [raw].flat().flatMap((name) => {
      if (!String(name).startsWith("tag:")) return [name];
      const tagged = schema.filter((field) => field.tags?.some((tag) => name === `tag:${tag}`));
      return tagged.length > 0 ? tagged.map((field) => field.name) : [name];
    });
    return [...new Set(names)];
  }

  private column(type: ColumnType, name: string, path: Path): Value | undefined {
    const connected = this.inputOf(type);
    if (!connected) {
      if (this.context.form) return undefined;
      return this.refuse(path, `names a column, but input "${type.input ?? "in"}" is not connected.`);
    }
    const [input, schema] = connected;
    const found = findColumn(schema, name);
    if ("error" in found) return this.report(path, "unknown-column", found.error);
    const [index] = found.path;
    if (type.tag && !found.field.tags?.includes(type.tag) && !schema[index].tags?.includes(type.tag)) {
      return this.refuse(path, `takes a column tagged "${type.tag}", and "${found.name}" is not.`);
    }
    this.columns.set(`${index} ${input}`, { input, index });
    return found.name;
  }

  private file(name: string, path: Path): Value | undefined {
    const file = resolvePath(this.context, name, String(path[0]));
    try {
      if (statSync(file).size > LARGEST_FILE) return this.refuse(path, `takes up to 16 MiB, and ${name} is larger.`);
      const bytes = new Uint8Array(readFileSync(file));
      this.files.push(file);
      return { name: basename(file), bytes };
    } catch (error) {
      return this.report(path, ...fileProblem(error, `read ${file}`));
    }
  }

  private refuse(path: Path, refusal: string, code = "property-invalid"): undefined {
    const name = path.map((part, index) => (typeof part === "number" ? `[${part}]` : index ? `.${part}` : part));
    return this.report(path, code, `Property "${name.join("")}" ${refusal}`);
  }

  private report(path: Path, code: string, message: string): undefined {
    this.issues.push({ property: String(path[0]), path, code, message });
    return undefined;
  }
}

/** Whether a value of this type makes the host open something. */
export function reachesOut(type: PropertyType): boolean {
  if (type.kind === "list") return reachesOut(type.item);
  if (type.kind === "map") return reachesOut(type.value);
  if (type.kind === "record") return type.fields.some(reachesOut);
  return type.kind === "file" || type.kind === "functions";
}
