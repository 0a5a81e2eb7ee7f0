// Arrow's types and ours, in both directions.
import * as arrow from "@uwdata/flechette";
import { MOST_DIGITS } from "../layout.ts";
import { DEEPEST_TYPE, uniqueNames } from "../schema.ts";
import type { Field, TimeUnit, Type } from "../types.ts";
import { checkFraming } from "./framing.ts";

const { Type: Id } = arrow;
const UNITS: readonly TimeUnit[] = ["s", "ms", "us", "ns"];
const EXTENSION = "ARROW:extension:name";
const JSON_EXTENSION = "arrow.json";
const TAGS = "sluiceway:tags";
/** A schema of its own, in base64 IPC as Parquet keeps Arrow's. */
const OMITTED = "sluiceway:partition-schema";

export function fieldsFromArrow(fields: readonly arrow.Field[], depth = 0): Field[] {
  if (depth > DEEPEST_TYPE) throw new RangeError(`its types nest more than ${DEEPEST_TYPE} deep`);
  const names = uniqueNames(fields.map((field) => field.name ?? ""));
  return fields.map(({ type: source, metadata }, index) => {
    const found = typeFromArrow(source, depth + 1);
    const type: Type = found.kind === "text" && metadata?.get(EXTENSION) === JSON_EXTENSION ? { kind: "json" } : found;
    const tags = metadata?.get(TAGS)?.split("\n");
    return tags ? { name: names[index], type, tags } : { name: names[index], type };
  });
}

function typeFromArrow(type: arrow.DataType, depth: number): Type {
  switch (type.typeId) {
    case Id.Bool:
      return { kind: "bool" };
    case Id.Int: {
      const bits = type.bitWidth + (type.signed ? 0 : 1);
      return bits > 64 ? { kind: "decimal", precision: 20, scale: 0 } : { kind: bits > 32 ? "int64" : "int32" };
    }
    case Id.Float:
      return { kind: type.precision === arrow.Precision.DOUBLE ? "float64" : "float32" };
    case Id.Decimal: {
      const { scale } = type;
      if (scale < 0) throw new RangeError("a decimal has a negative scale, which is not supported");
      const precision = Math.max(type.precision, scale, 1);
      return precision > MOST_DIGITS ? { kind: "text" } : { kind: "decimal", precision, scale };
    }
    case Id.Duration:
      // Seconds, so that the value does not depend on a unit that is no longer known.
      return { kind: "decimal", precision: 19, scale: type.unit * 3 };
    case Id.Date:
      return { kind: "date" };
    case Id.Time:
      return { kind: "time" };
    case Id.Timestamp: {
      const unit = UNITS[type.unit];
      return type.timezone ? { kind: "timestamp", unit, zone: type.timezone } : { kind: "timestamp", unit };
    }
    case Id.Null:
    case Id.Utf8:
    case Id.LargeUtf8:
    case Id.Utf8View:
      return { kind: "text" };
    case Id.Binary:
    case Id.LargeBinary:
    case Id.BinaryView:
    case Id.FixedSizeBinary:
      return { kind: "bytes" };
    case Id.List:
    case Id.LargeList:
    case Id.ListView:
    case Id.LargeListView:
    case Id.FixedSizeList:
      return { kind: "list", item: fieldsFromArrow(type.children, depth)[0].type };
    case Id.Struct:
      return { kind: "struct", fields: fieldsFromArrow(type.children, depth) };
    case Id.Map: {
      const [key, value] = fieldsFromArrow((type.children[0].type as arrow.StructType).children, depth);
      return { kind: "map", key: key.type, value: value.type };
    }
    case Id.Dictionary:
      return typeFromArrow(type.dictionary, depth);
    case Id.RunEndEncoded:
      return fieldsFromArrow(type.children, depth)[1].type;
    default:
      return { kind: "json" };
  }
}

export function fieldToArrow({ name, type, tags }: Field, nullable = true): arrow.Field {
  const metadata = new Map<string, string>();
  if (type.kind === "json") metadata.set(EXTENSION, JSON_EXTENSION).set("ARROW:extension:metadata", "");
  if (tags?.length) metadata.set(TAGS, tags.join("\n"));
  return arrow.field(name, typeToArrow(type), nullable, metadata);
}

/** The metadata that keeps the types and tags of partition columns, which a file does not hold. */
export function omittedToArrow(omitted: readonly Field[]): Map<string, string> | undefined {
  if (omitted.length === 0) return undefined;
  const fields = omitted.map((field) => fieldToArrow(field));
  const columns = fields.map(({ type }) => new arrow.Column([], type));
  const ipc = arrow.tableToIPC(new arrow.Table({ fields }, columns), { format: "stream" }) as Uint8Array;
  return new Map([[OMITTED, Buffer.from(ipc).toString("base64")]]);
}

export function omittedFromArrow(metadata: Map<string, string> | null | undefined): Field[] | undefined {
  const stored = metadata?.get(OMITTED);
  if (stored === undefined) return undefined;
  const ipc = new Uint8Array(Buffer.from(stored, "base64"));
  checkFraming(ipc);
  return fieldsFromArrow(arrow.tableFromIPC(ipc).schema.fields);
}

function typeToArrow(type: Type): arrow.DataType {
  switch (type.kind) {
    case "bool":
      return arrow.bool();
    case "int32":
      return arrow.int32();
    case "int64":
      return arrow.int64();
    case "float32":
      return arrow.float32();
    case "float64":
      return arrow.float64();
    case "decimal":
      return arrow.decimal128(type.precision, type.scale);
    case "bytes":
      return arrow.binary();
    case "date":
      return arrow.dateDay();
    case "time":
      return arrow.timeNanosecond();
    case "timestamp":
      return arrow.timestamp(UNITS.indexOf(type.unit) as arrow.TimeUnit_, type.zone);
    case "list":
      return arrow.list(fieldToArrow({ name: "item", type: type.item }));
    case "struct":
      return arrow.struct(type.fields.map((field) => fieldToArrow(field)));
    case "map":
      return arrow.map(
        fieldToArrow({ name: "key", type: type.key }, false),
        fieldToArrow({ name: "value", type: type.value }),
      );
    default:
      return arrow.utf8();
  }
}
