// The exports of parsers and exporters.
import { Field } from "../columns/type";
import { Exporter } from "../kinds/exporter";
import { Chunk, Parser, Table } from "../kinds/parser";
import { hasFailed } from "../step/failure";
import { beginReply, endReply } from "../step/reply";
import { decode, encode } from "../values/msgpack";
import { Bytes, Text } from "../values/text";
import { Value } from "../values/value";
import { Writer } from "../values/writer";
import { hasEnded, receive, role, setEnded, step } from "./lifecycle";
import { bytesResult, optionResult, RESULT, result, setBytes, setWord, written } from "./result";

export function parser_probe(
  name: usize,
  nameSize: i32,
  head: usize,
  size: i32,
  whole: bool,
  hasFile: bool,
  file: i32,
): usize {
  const layout = step<Parser>().probe({
    name: Text.view(name, nameSize).toString(),
    bytes: Text.view(head, size),
    whole,
    file: hasFile ? file : -1,
  });
  return bytesResult(encode(layout.toValue()));
}

export function parser_begin(state: usize, size: i32, wanted: usize, count: i32, hasFile: bool, file: i32): usize {
  const notes = decode(Text.view(state, size)).items;
  const indexes = new Array<i32>(count);
  memory.copy(indexes.dataStart, wanted, count * 4);
  const parser = step<Parser>();
  parser.table = new Table(Field.listFrom(notes[0]), indexes, notes[1], hasFile ? file : -1);
  setEnded(false);
  parser.begin(parser.table);
  return result();
}

export function parser_boundary(window: usize, size: i32): usize {
  const position = step<Parser>().boundary(Text.view(window, size));
  store<u8>(RESULT, u8(position >= 0));
  setWord(0, position);
  return RESULT;
}

export function parser_parse(bytes: usize, size: i32, last: bool): usize {
  const chunk = beginChunk(Text.view(bytes, size), last);
  step<Parser>().parse(chunk);
  return parsedResult(chunk, chunkReply(chunk));
}

export function parser_survey(bytes: usize, size: i32, last: bool): usize {
  const chunk = beginChunk(Text.view(bytes, size), last);
  const note = new Writer();
  chunk.reports = false;
  step<Parser>().survey(chunk, note);
  return parsedResult(chunk, written(note));
}

export function parser_settle(list: usize, count: i32): usize {
  const notes: Bytes[] = [];
  for (let at = list; at < list + count * 8; at += 8) notes.push(Text.view(load<usize>(at), load<i32>(at, 4)));
  return bytesResult(encode(step<Parser>().settle(notes).toValue()));
}

export function parser_next(): usize {
  if (hasEnded()) return optionResult(false, Text.from(""));
  const chunk = beginChunk(Text.from(""), false);
  setEnded(!step<Parser>().next(chunk) && !hasFailed());
  return optionResult(true, chunkReply(chunk));
}

function beginChunk(bytes: Bytes, last: bool): Chunk {
  const output = step<Parser>().table.output;
  beginReply([output]);
  return new Chunk(bytes, last, output);
}

function chunkReply(chunk: Chunk): Bytes {
  if (hasFailed()) return Text.from("");
  const hasLines = chunk.rowLines.length > 0;
  const reply = endReply([chunk.output], 1 + i32(hasLines) + i32(chunk.paused));
  reply.text("skipped").integer(chunk.skipped);
  if (chunk.paused) reply.text("more").value(Value.of(true));
  if (hasLines) reply.text("lines").bufferList(chunk.rowLines);
  return written(reply);
}

function parsedResult(chunk: Chunk, reply: Bytes): usize {
  setWord(2, chunk.consumed);
  setWord(3, chunk.lines);
  return bytesResult(reply);
}

const exported = new Writer();

export function exporter_start(): usize {
  setEnded(false);
  step<Exporter>().start(exported.clear());
  return bytesResult(written(exported));
}

export function exporter_write(document: usize, size: i32): usize {
  step<Exporter>().write(receive(role().input, document, size), exported.clear());
  setBytes(2, written(endReply(role().outputs)));
  return bytesResult(written(exported));
}

export function exporter_finish(): usize {
  if (hasEnded()) return optionResult(false, Text.from(""));
  setEnded(!step<Exporter>().finish(exported.clear()) && !hasFailed());
  return optionResult(true, written(exported));
}
