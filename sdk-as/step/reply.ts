import { Encoder } from "../values/msgpack";
import { Input } from "./input";
import { Output } from "./output";

const TRUE = 0xc3;

const reply = new Encoder();
const errors = new Encoder();
let errorCount = 0;
let postponed = false;

export function beginReply(outputs: Output[], input: Input | null = null, rows: i32 = 0): void {
  for (let port = 0; port < outputs.length; port++) outputs[port].begin(input, rows);
  errors.clear();
  errorCount = 0;
  postponed = false;
}

export function postponeBatch(): void {
  postponed = true;
}

/** Adds a row error. The caller writes `moreEntries` further keys and values to the result. */
export function addError(row: i32, code: string, message: string, column: string, moreEntries: i32 = 0): Encoder {
  errorCount++;
  errors.map(3 + i32(column !== "") + moreEntries);
  errors.text("row").integer(row).text("code").text(code).text("message").text(message);
  return column === "" ? errors : errors.text("column").text(column);
}

/** Writes the reply. The caller writes `moreEntries` further keys and values to the result. */
export function endReply(outputs: Output[], moreEntries: i32 = 0): Encoder {
  let filled = 0;
  for (let port = 0; port < outputs.length; port++) filled += i32(outputs[port].rows > 0);
  reply.clear();
  reply.map(i32(filled > 0) + i32(errorCount > 0) + i32(postponed) + moreEntries);
  if (postponed) reply.text("more").byte(TRUE);
  if (filled) reply.text("outputs").list(filled);
  for (let port = 0; port < outputs.length; port++) {
    if (outputs[port].rows > 0) outputs[port].encode(reply, port);
  }
  if (errorCount) reply.text("errors").list(errorCount).copy(errors.start, errors.length);
  return reply;
}
