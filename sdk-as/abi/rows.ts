// The exports of the kinds that work on rows: source, transform and sink.
import { Sink } from "../kinds/sink";
import { Page, Source } from "../kinds/source";
import { Transform } from "../kinds/transform";
import { scratch } from "../runtime/heap";
import { hasFailed } from "../step/failure";
import { beginReply, endReply } from "../step/reply";
import { decode, encode } from "../values/msgpack";
import { Reader } from "../values/reader";
import { Text } from "../values/text";
import { Value } from "../values/value";
import { Writer } from "../values/writer";
import { hasEnded, receive, role, setEnded, step } from "./lifecycle";
import { bytesResult, optionResult, result, setBytes, setWord, written } from "./result";

function reply(): Text {
  // A call that failed may have left its columns half made.
  return hasFailed() ? Text.from("") : written(endReply(role().outputs));
}

export function source_partitions(): usize {
  const names = step<Source>().partitions();
  const list = (scratch(8 * names.length + 3) + 3) & ~3;
  for (let index = 0; index < names.length; index++) {
    const name = Text.from(names[index]);
    store<usize>(list + 8 * index, name.start);
    store<i32>(list + 8 * index, name.length, 4);
  }
  setWord(0, list);
  setWord(1, names.length);
  return result();
}

export function source_read(name: usize, nameSize: i32, hasOffset: bool, offset: usize, size: i32, most: u32): usize {
  const position = hasOffset ? decode(Text.view(offset, size)) : new Value();
  const page = new Page(Text.view(name, nameSize).toString(), position, <i32>min<u32>(most, i32.MAX_VALUE));
  beginReply(role().outputs);
  setWord(4, step<Source>().read(page));
  setBytes(2, encode(page.offset));
  return bytesResult(reply());
}

export function transform_process(port: i32, document: usize, size: i32): usize {
  const input = role().inputs[port];
  step<Transform>().process(receive(input, document, size), input);
  return bytesResult(reply());
}

export function transform_drain(): usize {
  const piece = new Writer();
  step<Transform>().drain(piece);
  return optionResult(piece.length > 0, written(piece));
}

export function transform_merge(piece: usize, size: i32): usize {
  step<Transform>().merge(new Reader(Text.view(piece, size)));
  return result();
}

export function transform_finish(): usize {
  if (hasEnded()) return optionResult(false, Text.from(""));
  beginReply(role().outputs);
  setEnded(!step<Transform>().finish() && !hasFailed());
  return optionResult(true, reply());
}

export function sink_write(port: i32, document: usize, size: i32): usize {
  const input = role().inputs[port];
  step<Sink>().write(receive(input, document, size), input);
  return bytesResult(reply());
}

export function sink_finish(): usize {
  step<Sink>().finish();
  return result();
}
