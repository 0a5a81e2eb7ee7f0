import { Batch } from "../columns/batch";
import { fail } from "../step/failure";
import { Input } from "../step/input";
import { thisPlugin } from "../step/manifest";
import { beginReply } from "../step/reply";
import { Role, roles } from "../step/role";
import { Step } from "../step/step";
import { decode, encode } from "../values/msgpack";
import { Reader } from "../values/reader";
import { Text } from "../values/text";
import { Value } from "../values/value";
import { Writer } from "../values/writer";
import { bytesResult, RESULT, result, setBytes, written } from "./result";

let configuredRole: Role | null = null;
let configuredStep: Step | null = null;
let ended = false;

export function role(): Role {
  return assert(configuredRole, "The step has not been configured.");
}

export function step<S extends Step>(): S {
  return <S>assert(configuredStep, "The step has not been configured.");
}

/** Points the input's columns at a batch and readies the outputs for its reply. */
export function receive(input: Input, document: usize, size: i32): Batch {
  const batch = Batch.read(Text.view(document, size), input.columns);
  beginReply(role().outputs, input, batch.rows);
  return batch;
}

/** Whether a method that returns true for more has returned false. The host calls once more to learn that. */
export function hasEnded(): bool {
  const was = ended;
  ended = false;
  return was;
}

export function setEnded(value: bool): void {
  ended = value;
}

function roleFor(setup: Value): Role | null {
  const kind = setup.get("kind").string;
  for (let index = 0; index < roles.length; index++) if (roles[index].kind === kind) return roles[index];
  fail("wrong-kind", `This plugin is not a ${kind}.`);
  return null;
}

export function lifecycle_describe(): usize {
  const kinds = Value.map();
  for (let index = 0; index < roles.length; index++) kinds.set(roles[index].kind, roles[index]);
  setBytes(0, encode(thisPlugin.toValue().set("kinds", kinds)));
  return RESULT + 4;
}

export function lifecycle_configure(document: usize, size: i32): usize {
  const setup = decode(Text.view(document, size));
  const found = roleFor(setup);
  if (!found) return result();
  configuredRole = found;
  configuredStep = found.configure(setup);
  return bytesResult(encode(found.shape()));
}

export function lifecycle_change(
  document: usize,
  size: i32,
  property: usize,
  propertySize: i32,
  hasCause: bool,
  cause: usize,
  causeSize: i32,
): usize {
  const setup = decode(Text.view(document, size));
  const found = roleFor(setup);
  if (!found) return result();
  const causeName = hasCause ? Text.view(cause, causeSize).toString() : "";
  return bytesResult(encode(found.change(setup, Text.view(property, propertySize).toString(), causeName)));
}

export function lifecycle_open(): usize {
  step<Step>().open();
  return result();
}

export function lifecycle_gather(port: i32, document: usize, size: i32): usize {
  const input = role().inputs[port];
  step<Step>().gather(receive(input, document, size), input);
  return result();
}

export function lifecycle_gathered(port: i32, rows: i64): usize {
  step<Step>().gathered(rows, role().inputs[port]);
  return result();
}

export function lifecycle_flush(): usize {
  step<Step>().flush();
  return result();
}

export function lifecycle_snapshot(): usize {
  const state = new Writer();
  step<Step>().snapshot(state);
  return bytesResult(written(state));
}

export function lifecycle_restore(state: usize, size: i32): usize {
  step<Step>().restore(new Reader(Text.view(state, size)));
  return result();
}

export function lifecycle_close(): void {
  if (configuredStep) step<Step>().close();
}
