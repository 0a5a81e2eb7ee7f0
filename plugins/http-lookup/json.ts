import { Bytes, Text } from "sluiceway/sdk";
import { isUtf8, JsonKind, JsonTape, JsonToken } from "sluiceway/sdk/formats";

const tape = new JsonTape();

/** The value at each path, or null if `json` is not one JSON text. */
export function pick(json: Bytes, paths: string[][]): (Text | null)[] | null {
  tape.open(json);
  if (!isUtf8(json) || !tape.read() || tape.position < json.length) return null;
  const values: (Text | null)[] = [];
  for (let index = 0; index < paths.length; index++) values.push(textAt(tape.root, paths[index]));
  return values;
}

/** A string's own text, or any other value as it is written. Null for `null` and where the path leads nowhere. */
function textAt(root: JsonToken, path: string[]): Text | null {
  let token: JsonToken | null = root;
  for (let index = 0; token && index < path.length; index++) token = child(token, path[index]);
  if (!token || token.kind === JsonKind.Null) return null;
  return token.kind === JsonKind.String ? token.string : token.source;
}

/** An object's last member with this name, or an array's item with this number. */
function child(parent: JsonToken, name: string): JsonToken | null {
  const isObject = parent.kind === JsonKind.Object;
  let found: JsonToken | null = null;
  for (let token = parent.following, item = 0; token !== parent.after; item++) {
    const value = isObject ? token.following : token;
    if (isObject ? token.string.equals(name) : item.toString() === name) found = value;
    token = value.after;
  }
  return found;
}
