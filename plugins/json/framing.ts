// Finds how a file's records are set apart, and where one starts.
import { Bytes, Text } from "sluiceway/sdk";
import { COMMA, CR, JsonTape, nextLine, OPEN_BRACE, OPEN_BRACKET } from "sluiceway/sdk/formats";
import { pass } from "./marks";
import { Framing } from "./records";

/** Items that run on for this long are taken for records, and not for the items of an inner array. */
const CONVINCING_BYTES = 4096;

/** The framing that the text at the start of a file suggests. */
export function framingOf(tape: JsonTape, text: Bytes): Framing {
  tape.open(text);
  tape.spansLines = true;
  const first = tape.peek(true);
  const line = tape.line;
  const sound = tape.read();
  const oneLine = tape.line === line;
  const next = sound ? tape.peek(false) : -1;
  if (first === OPEN_BRACKET && (!sound || tape.peek(true) < 0)) return Framing.Array;
  if (sound) return oneLine && next !== OPEN_BRACE && next !== OPEN_BRACKET ? Framing.Lines : Framing.Values;
  // A first line that was cut short runs into the next, which then starts a record of its own.
  const second = nextLine(text, text.indexOf("{"));
  return oneLine || first !== OPEN_BRACE || text.slice(max(second, 0)).startsWith("{") ? Framing.Lines : Framing.Values;
}

export function boundaryIn(tape: JsonTape, window: Bytes, framing: Framing): i32 {
  if (framing === Framing.Lines) return nextLine(window, 0);
  if (framing === Framing.Values) {
    const end = window.indexOf(tape.lineEnd === CR ? "\r{" : "\n{");
    return end < 0 ? -1 : end + 1;
  }
  tape.open(window);
  tape.spansLines = true;
  const brace = Text.from("}");
  for (let end = window.indexOf(brace); end >= 0; end = window.indexOf(brace, tape.position)) {
    tape.position = end + 1;
    if (!pass(tape, COMMA) || tape.peek(true) !== OPEN_BRACE) continue;
    const start = tape.position;
    let sound = true;
    while (sound && tape.position - start < CONVINCING_BYTES) sound = tape.read() && pass(tape, COMMA);
    if (sound || tape.position === window.length) return start;
  }
  return -1;
}
