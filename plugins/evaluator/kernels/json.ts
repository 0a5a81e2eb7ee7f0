import { Text, Writer } from "sluiceway/sdk";
import {
  isJsonPath,
  JsonKind,
  JsonReader,
  JsonToken,
  jsonAt,
  jsonLength,
  writeJson,
  writeJsonString,
} from "sluiceway/sdk/std";
import { Arguments, binary, nothing, refuse, unary, variadic } from "../kernel";
import { Item, Slot } from "../slots";
import { arena } from "../window";

const reader = new JsonReader();

export function defineJson(): void {
  unary<Text, Text>("json path", (path) =>
    isJsonPath(path) ? path : refuse<Text>("this is not a path such as $.a[0] or /a/0; there are no wildcards"),
  );
  unary<i64, Writer>("json index", (index) => arena.write("$[").write(index).write("]"));
  unary<Text, Writer>("json string", (text) => writeJsonString(text, arena));
  unary<Text, bool>("json_valid", (text) => reader.read(text) !== null);
  binary<Text, Text, bool>("json_exists", (text, path) => {
    const root = reader.read(text);
    return root ? jsonAt(root, path) !== null : notJson<bool>();
  });
  binary<Text, Text, Writer>("json_extract", (text, path) => {
    const token = find(text, path);
    return token ? writeJson(token, arena) : nothing<Writer>();
  });
  binary<Text, Text, Writer>("json_extract_string", (text, path) => {
    const token = find(text, path);
    if (!token || token.kind === JsonKind.Null) return nothing<Writer>();
    return token.kind === JsonKind.String ? token.writeString(arena) : writeJson(token, arena);
  });
  binary<Text, Text, Writer>("json_type", (text, path) => {
    const token = find(text, path);
    return token ? arena.write(typeName(token)) : nothing<Writer>();
  });
  binary<Text, Text, i64>("json_array_length", (text, path) => {
    const token = find(text, path);
    return token ? jsonLength(token) : nothing<i64>();
  });
  binary<Text, Text, i64>("json_keys", (text, path) => {
    const token = find(text, path);
    return token ? keysOf(token) : nothing<i64>();
  });
  variadic<Writer>("json_object", writeObject);
}

function notJson<R>(): R {
  return refuse<R>("a value is not JSON", "not-convertible");
}

function find(text: Text, path: Text): JsonToken | null {
  const root = reader.read(text);
  return root ? jsonAt(root, path) : notJson<JsonToken>();
}

function typeName(token: JsonToken): string {
  const kind = token.kind;
  if (kind === JsonKind.Integer) return load<u8>(token.start) === 0x2d ? "BIGINT" : "UBIGINT";
  if (kind === JsonKind.Decimal) return "DOUBLE";
  if (kind === JsonKind.String) return "VARCHAR";
  if (kind === JsonKind.Bool) return "BOOLEAN";
  return kind === JsonKind.Null ? "NULL" : kind === JsonKind.Array ? "ARRAY" : "OBJECT";
}

function keysOf(object: JsonToken): i64 {
  const from = arena.length;
  if (object.kind === JsonKind.Object) {
    for (let key = object.following; key !== object.after; key = key.following.after)
      Item.append(Slot.of<Text>(key.string));
  }
  return Item.appended(from);
}

/** Its arguments are each key and its value as JSON. */
function writeObject(args: Arguments): Writer {
  for (let index = 0; index < args.count; index += 2) {
    if (args.isNull(index)) return refuse<Writer>("a key is null");
    writeJsonString(args.get<Text>(index), arena.byte(index === 0 ? 0x7b : 0x2c)).byte(0x3a);
    if (args.isNull(index + 1)) arena.write("null");
    else arena.write(args.get<Text>(index + 1));
  }
  return arena.byte(0x7d);
}
