import { Batch } from "../columns/batch";
import { Column, Int32Column, TextColumn } from "../columns/column";
import { columnFor } from "../columns/factory";
import { Field, Type } from "../columns/type";
import { Accumulator, Call, FunctionRole, Phase, Signature } from "../kinds/function";
import { fail, hasFailed } from "../step/failure";
import { Output } from "../step/output";
import { beginReply, endReply } from "../step/reply";
import { Reader } from "../values/reader";
import { Bytes, Text } from "../values/text";
import { role } from "./lifecycle";
import { bytesResult, result, written } from "./result";

export function function_call(name: usize, nameSize: i32, phase: Phase, document: usize, size: i32): usize {
  const signature = find(Text.view(name, nameSize).toString(), phase);
  if (!signature) return result();
  const output = new Output("out");
  beginReply([output]);
  const batch = Text.view(document, size);
  if (phase === Phase.Scalar) scalar(signature, batch, output);
  else if (phase === Phase.Evaluate) evaluate(signature, batch, output);
  else combine(signature, phase, batch, output);
  return hasFailed() ? result() : bytesResult(written(endReply([output])));
}

function find(name: string, phase: Phase): Signature | null {
  const signatures = (<FunctionRole>role()).signatures;
  const aggregate = phase !== Phase.Scalar;
  for (let index = 0; index < signatures.length; index++) {
    if (signatures[index].name === name && signatures[index].aggregate === aggregate) return signatures[index];
  }
  fail("unknown-function", `This plugin has no ${aggregate ? "aggregate" : "scalar"} function "${name}".`);
  return null;
}

function columnsFor(types: Type[]): Column[] {
  return types.map<Column>((type: Type) => columnFor(type));
}

function scalar(signature: Signature, document: Bytes, output: Output): void {
  const columns = columnsFor(signature.parameters);
  const call = new Call(columns, output.make(new Field("result", signature.returns)));
  output.rows = Batch.read(document, columns).rows;
  call.rows = output.rows;
  const body = assert(signature.scalar);
  body(call);
}

/** Makes a state for each group, from rows or from other states. */
function combine(signature: Signature, phase: Phase, document: Bytes, output: Output): void {
  const groups = <Int32Column>columnFor(Type.int32);
  const columns = columnsFor(phase === Phase.Accumulate ? signature.parameters : [Type.bytes]);
  const batch = Batch.read(document, [<Column>groups].concat(columns));
  const states = output.bytes("state");
  const call = new Call(columns, states);
  call.rows = batch.rows;
  const maker = assert(signature.accumulator);
  const accumulators: Accumulator[] = [];
  for (let group = 0; group < batch.groups; group++) accumulators.push(maker.make());
  for (let row = 0; row < batch.rows; row++) {
    const accumulator = accumulators[groups.get(row)];
    if (phase === Phase.Accumulate) accumulator.add(call, row);
    else mergeState(accumulator, <TextColumn>columns[0], row);
  }
  for (let group = 0; group < batch.groups; group++) accumulators[group].save(states.at(output.add()));
}

function evaluate(signature: Signature, document: Bytes, output: Output): void {
  const states = <TextColumn>columnFor(Type.bytes);
  const call = new Call([], output.make(new Field("result", signature.returns)));
  call.rows = Batch.read(document, [states]).rows;
  const maker = assert(signature.accumulator);
  for (let row = 0; row < call.rows; row++) {
    const accumulator = maker.make();
    mergeState(accumulator, states, row);
    accumulator.evaluate(call, output.add());
  }
}

function mergeState(accumulator: Accumulator, states: TextColumn, row: i32): void {
  if (!states.isNull(row)) accumulator.merge(new Reader(states.get(row)));
}
