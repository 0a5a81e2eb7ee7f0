import { Batch, type Row } from "../../batch/batch.ts";
import { converter } from "../../batch/convert/index.ts";
import { childrenOf } from "../../batch/layout.ts";
import { textsOf } from "../../batch/texts.ts";
import type { Column, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import { usageError } from "../../support/errors.ts";

/** Planning is done on the main thread, and takes time for every column and nested field. */
export const MOST_COLUMNS = 10_000;
/** Every object gets a cell for every key, so objects with keys of their own would multiply. */
const MOST_MISSING_CELLS = 10_000_000;
const TOO_SHORT_TO_MULTIPLY = 16_384;
/** A number with an exponent or over 15 digits. Text can look like one, which costs only time. */
const LONG_NUMBER = /[:,[]\s*(-?\d(?:[\d.]{15}|[\d.]{0,15}[eE])[\d.eE+-]*)/g;
const JSON_TYPE: Type = { kind: "json" };

const decoder = new TextDecoder("utf-8", { fatal: true });

export function decode(body: Uint8Array): string {
  try {
    return decoder.decode(body);
  } catch {
    throw usageError("not-utf-8", "The body is not UTF-8 text.");
  }
}

export function tooManyColumns(): Error {
  const advice = "Send data as rows, not as names.";
  return usageError(
    "too-many-columns",
    `A request may have ${MOST_COLUMNS} different keys or columns at most. ${advice}`,
  );
}

/** One object, or an array of them. */
export function readJson(text: string): Batch {
  const value = parse(text);
  return Array.isArray(value) ? toBatch(value, text) : toBatch([value], `[${text}]`);
}

/** Whether `JSON.parse` is sure to keep the value of every number in the text. */
export function fitsFloats(json: string): boolean {
  LONG_NUMBER.lastIndex = 0;
  for (let match = LONG_NUMBER.exec(json); match; match = LONG_NUMBER.exec(json)) {
    if (String(Number(match[1])) !== match[1]) return false;
  }
  return true;
}

export function readJsonLines(text: string): Batch {
  const lines = text.split("\n").filter((line) => line.trim());
  const rows = lines.map((line, index) => parse(line, index + 1));
  return toBatch(rows, `[${lines}]`);
}

function parse(text: string, line?: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw usageError("bad-json", `This is not JSON: ${(error as Error).message}.`, { line });
  }
}

function toBatch(rows: unknown[], array: string): Batch {
  if (array.length > TOO_SHORT_TO_MULTIPLY && missingCells(rows) > MOST_MISSING_CELLS) {
    throw usageError("too-many-keys", "The objects have too many different keys to make a table. Send fewer rows.");
  }
  const batch = Batch.fromRows(rows as object[]);
  return fitsFloats(array) ? batch : withExactNumbers(batch, array);
}

/** The objects at one place in the body, and the places within them. */
interface Place {
  objects: number;
  keys: Map<string, Place | undefined>;
  items?: Place;
}

/** Counts the cells that the table would have for keys that their objects lack. Throws if it is too wide. */
function missingCells(rows: unknown[]): number {
  const places: Place[] = [];
  const newPlace = (): Place => places[places.push({ objects: 0, keys: new Map() }) - 1];
  const pending: [object, Place][] = [[rows, newPlace()]];
  let present = 0;
  let columns = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [value, place] = next;
    if (Array.isArray(value)) {
      place.items ??= newPlace();
      for (const item of value) if (typeof item === "object" && item !== null) pending.push([item, place.items]);
      continue;
    }
    place.objects++;
    for (const key in value) {
      const child = (value as Row)[key];
      present++;
      if (!place.keys.has(key) && ++columns > MOST_COLUMNS) throw tooManyColumns();
      if (typeof child === "object" && child !== null) {
        const inner = place.keys.get(key) ?? newPlace();
        place.keys.set(key, inner);
        pending.push([child, inner]);
      } else if (!place.keys.has(key)) place.keys.set(key, undefined);
    }
  }
  return places.reduce((sum, { objects, keys }) => sum + objects * keys.size, 0) - present;
}

/** `JSON.parse` makes every number a float. The columns where that loses digits are read again from the text. */
function withExactNumbers({ schema, data }: Batch, array: string): Batch {
  const item: Type = { kind: "struct", fields: schema.map(({ name }) => ({ name, type: JSON_TYPE })) };
  const body = columnFromValues({ kind: "text" }, [array]);
  const { column, failures } = converter(body.type, { kind: "list", item })(body);
  if (failures.length > 0) throw usageError("bad-json", `The body ${failures[0].reason}.`);
  const columns = childrenOf(childrenOf(column)[0]).map((raw, index) => exact(raw, data.columns[index] as Column));
  const fields = schema.map(({ name }, index) => ({ name, type: columns[index].type }));
  return new Batch(fields, { rows: data.rows, columns });
}

function exact(raw: Column, parsed: Column): Column {
  if (parsed.type.kind === "text" || parsed.type.kind === "bool") return parsed;
  if (fitsFloats(`[${textsOf(raw, "json")}`)) return parsed;
  const kinds = parsed.type.kind === "float64" ? (["float64", "int64"] as const) : [];
  const tries = kinds.map((kind) => converter(JSON_TYPE, { kind }, { exact: true })(raw));
  return tries.find(({ failures }) => failures.length === 0)?.column ?? raw;
}
