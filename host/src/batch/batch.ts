import { SluicewayError, usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { decodeArrow } from "./arrow/decode.ts";
import { encodeArrow } from "./arrow/encode.ts";
import { parseType } from "./schema.ts";
import { concatBatches, nullColumn } from "./select.ts";
import type { BatchData, Column, Field, Schema, Type } from "./types.ts";
import { typeOfValues } from "./values/infer-type.ts";
import { isRecord, keysOf, makeRecords, pluck, type Row } from "./values/records.ts";
import { columnFromValues, columnToValues } from "./values.ts";

export type { Row };

/** Fields, or types by column name, such as `{ fare: "decimal(10,2)" }`. */
export type SchemaInput = Schema | Readonly<Record<string, Type | string>>;

/** Rows of typed columns, which never change. docs/values.md gives the JavaScript value of each type. */
export class Batch {
  constructor(
    readonly schema: Schema,
    readonly data: BatchData,
  ) {}

  get length(): number {
    return this.data.rows;
  }

  /**
   * A key that a row lacks is null there. With a list of fields, these are the columns. With types by name,
   * or nothing, every key is a column, and a type that is not given follows from the values.
   */
  static fromRows(rows: readonly object[], schema?: SchemaInput): Batch {
    const odd = rows.findIndex((row) => !isRecord(row));
    if (odd >= 0) throw usageError("bad-value", "A row must be an object of values by column name.", { line: odd + 1 });
    const records = rows as readonly Row[];
    return assemble(isFields(schema) ? [] : keysOf(records), (name) => pluck(records, name), rows.length, schema);
  }

  /** Takes an array or a typed array for each column. `schema` is as for `fromRows`. */
  static fromColumns(columns: Readonly<Record<string, ArrayLike<unknown>>>, schema?: SchemaInput): Batch {
    const names = Object.keys(columns);
    const rows = names.length > 0 ? columns[names[0]]?.length : 0;
    const valuesOf = (name: string): ArrayLike<unknown> => {
      if (!names.includes(name)) throw usageError("bad-value", `There are no values. ${suggest(name, names)}`);
      const values = columns[name];
      if (typeof values === "object" && values?.length === rows && rows !== undefined) return values;
      throw usageError("bad-value", `Give an array with a value for each row, as long as that of "${names[0]}".`);
    };
    return assemble(names, valuesOf, rows, schema);
  }

  /** Reads an Arrow IPC stream or file. The batch may keep views of `ipc`, so leave those bytes unchanged. */
  static fromArrow(ipc: Uint8Array | ArrayBuffer): Batch {
    try {
      const { schema, batches } = decodeArrow(ipc instanceof Uint8Array ? ipc : new Uint8Array(ipc));
      const empty = { rows: 0, columns: schema.map(({ type }) => nullColumn(type, 0)) };
      return new Batch(schema, batches.length > 0 ? concatBatches(batches) : empty);
    } catch (error) {
      if (error instanceof SluicewayError || !(error instanceof Error)) throw error;
      throw usageError("bad-arrow", `The bytes are not an Arrow IPC stream or file: ${error.message}`);
    }
  }

  toRows(): Row[] {
    return makeRecords(this.schema, this.values(), this.length);
  }

  toColumns(): Record<string, unknown[]> {
    return Object.fromEntries(this.values().map((values, index) => [this.schema[index].name, values]));
  }

  /** An Arrow IPC stream. */
  toArrow(): Uint8Array {
    return encodeArrow(this.schema, [this.data], "stream");
  }

  private values(): unknown[][] {
    return this.data.columns.map((column) => (column ? columnToValues(column) : new Array(this.length).fill(null)));
  }
}

function isFields(schema: SchemaInput | undefined): schema is Schema {
  return Array.isArray(schema);
}

function assemble(
  names: string[],
  valuesOf: (name: string) => ArrayLike<unknown>,
  rows: number,
  given: SchemaInput | undefined,
): Batch {
  const schema: Field[] = [];
  const columns: Column[] = [];
  for (const { name, type: known } of isFields(given) ? given : declared(names, given)) {
    try {
      const values = valuesOf(name);
      const type = typeof known === "string" ? parseType(known) : (known ?? typeOfValues(values));
      schema.push({ name, type });
      columns.push(columnFromValues(type, values));
    } catch (error) {
      throw error instanceof SluicewayError ? error.at({ column: name }) : error;
    }
  }
  return new Batch(isFields(given) ? given : schema, { rows, columns });
}

/** Typed columns that no row has come last, all null. */
function declared(
  names: string[],
  types: Readonly<Record<string, Type | string>> | undefined,
): { name: string; type?: Type | string }[] {
  if (!types) return names.map((name) => ({ name }));
  const byName = new Map(Object.entries(types));
  return [...new Set([...names, ...byName.keys()])].map((name) => ({ name, type: byName.get(name) }));
}
