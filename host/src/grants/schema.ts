// The keys of a grant file. One declaration gives the checks, the types and the JSON Schema.
import * as v from "valibot";
import { METHODS } from "./grant.ts";
import { canonicalOrigin } from "./urls.ts";

const BYTES: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };
const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, min: 60_000, h: 3_600_000 };
const AMOUNT = String.raw`(?=[\d.]*[1-9])\d{1,9}(\.\d+)?`;
const WHOLE = "a whole number above 0, such as 1000000000";
const MOST_MEMORY = 4 * BYTES.GiB;

export function bytesOf(text: string): number {
  return Math.ceil(Number.parseFloat(text) * BYTES[unitOf(text)]);
}

export function millisecondsOf(text: string): number {
  return Number.parseFloat(text) * MILLISECONDS[unitOf(text)];
}

/** The time between two requests at a rate such as `10/s`. */
export function intervalOf(rate: string): number {
  return MILLISECONDS[unitOf(rate)] / Number.parseFloat(rate);
}

function unitOf(text: string): string {
  return text.replace(/^[\d. /]+/, "");
}

/** Each message completes "must be". Every unknown key is reported, which `strictObject` would not do. */
function mapping<Entries extends v.ObjectEntries>(entries: Entries) {
  return v.objectWithRest(entries, v.never(), "a mapping");
}

function optional<Schema extends v.GenericSchema>(schema: Schema, help: string) {
  return v.optional(v.pipe(schema, v.description(help)));
}

function matching(pattern: string, expected: string) {
  return v.pipe(v.string(expected), v.regex(new RegExp(`^(${pattern})$`), expected));
}

function names(expected: string) {
  return v.array(v.pipe(v.string("text"), v.nonEmpty("some text")), `a list of ${expected}, as in [a, b]`);
}

const size = matching(`${AMOUNT} ?(${Object.keys(BYTES).join("|")})`, "a size such as 256MiB or 2GiB");
const timeUnit = `(${Object.keys(MILLISECONDS).join("|")})`;
const ORIGIN = "a scheme, a host and perhaps a port, such as https://api.example.com or https://*.example.com";

const httpRule = mapping({
  origin: v.pipe(
    v.string(ORIGIN),
    v.check((text) => canonicalOrigin(text) !== undefined, `${ORIGIN}. A path goes under "path"`),
    v.description("Scheme, host and port. A leading *. stands for one whole label or more."),
  ),
  methods: v.pipe(
    v.array(v.picklist(METHODS, `one of ${METHODS.join(", ")}`), "a list such as [GET, POST]"),
    v.nonEmpty("a list of one method or more"),
  ),
  path: optional(
    matching("/[^?#*]*", "a path that starts with /, without a query or a wildcard"),
    "Only this path and those below it.",
  ),
  rate: optional(
    matching(`${AMOUNT}/${timeUnit}`, "a rate such as 10/s or 600/min"),
    "The most requests, over all workers.",
  ),
  secrets: optional(names("settings"), "Secret settings that the host may put into these requests."),
  private: optional(v.boolean("true or false"), "The name may resolve to a loopback, private or link-local address."),
});

const entry = mapping({
  digest: optional(
    matching("any|sha256:[0-9a-f]{64}", '"sha256:" and 64 hex digits, as "sluiceway inspect" prints it, or any'),
    "The bytes that this grant is for. A plugin that is not bundled needs this or a publisher; any while developing.",
  ),
  publisher: optional(
    matching("ed25519:[0-9a-f]{64}", '"ed25519:" and 64 hex digits, as "sluiceway inspect" prints it'),
    "In place of a digest: the key that must have signed the plugin.",
  ),
  name: optional(v.string("a plugin's name"), "With a publisher: the name that the plugin must be signed under."),
  http: optional(v.array(httpRule, 'a list of rules, each starting with "- "'), "The requests it may send."),
  read: optional(names("folders"), "Folders it may read, relative to this file."),
  write: optional(names("folders"), "Folders it may read and change, relative to this file."),
  env: optional(names("variables"), "Environment variables it may read."),
  reveal: optional(names("settings"), "Secret settings that may enter its memory."),
  functions: optional(names("host functions"), "Functions of the embedding application that it may call."),
  columns: optional(
    mapping({
      allow: optional(names("columns"), "The only columns it may see, by name or as tag:NAME."),
      deny: optional(names("columns"), "Columns it may not see, by name or as tag:NAME."),
    }),
    "Which columns may enter its memory.",
  ),
  limits: optional(
    mapping({
      memory: optional(
        v.pipe(
          size,
          v.check((text) => !(bytesOf(text) > MOST_MEMORY), "at most 4GiB, which is all that a plugin can address"),
        ),
        "The memory of each instance. By default 256MiB.",
      ),
      "call-time": optional(
        matching(`${AMOUNT} ?${timeUnit}`, "a time such as 500ms, 10s or 2min"),
        "The time of each call, without waits on the host. By default 10s.",
      ),
      fuel: optional(
        // A file's numbers are read as text.
        v.union(
          [v.pipe(v.number(WHOLE), v.safeInteger(WHOLE), v.minValue(1, WHOLE)), matching("[1-9]\\d{0,14}", WHOLE)],
          WHOLE,
        ),
        "The work of each call, in units of about one WebAssembly instruction. By default there is no limit.",
      ),
      disk: optional(size, "What a step may write to files and spill from indexes in one run. By default 4GiB."),
    }),
    "Resource limits.",
  ),
});

/** For JSON Schema, leave out the `check` actions. */
export const GRANT_FILE = mapping({
  version: optional(
    v.picklist([1, "1"], "1. A later format needs a later Sluiceway"),
    "The version of this file's format.",
  ),
  plugins: optional(
    v.nullable(v.record(v.string(), v.nullable(entry), "a mapping of grants by plugin")),
    "Grants, each under the `use` of the steps it is for.",
  ),
});

/** Drops the index signatures by which `mapping` finds unknown keys: with them no object would type-check. */
type Written<T> = T extends readonly (infer Item)[]
  ? readonly Written<Item>[]
  : T extends object
    ? { [Key in keyof T as string extends Key ? never : Key]: Written<T[Key]> }
    : T extends (typeof METHODS)[number]
      ? string
      : T;

/** What one plugin is allowed, as a grant file has it under the plugin's `use`. */
export type PluginGrant = Written<v.InferOutput<typeof entry>>;
export type WrittenEntry = v.InferOutput<typeof entry>;

export interface GrantFile {
  version?: number | string;
  plugins?: Record<string, PluginGrant | null> | null;
}

/** The keys that the mapping at `path` may have. */
export function keysAt(path: readonly unknown[]): string[] {
  const { columns, limits } = entry.entries;
  const nested = { http: httpRule, columns: columns.wrapped, limits: limits.wrapped }[String(path[2])];
  return Object.keys((path.length === 0 ? GRANT_FILE : (nested ?? entry)).entries);
}
