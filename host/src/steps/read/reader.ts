import type { Field } from "../../batch/types.ts";
import type { Properties } from "../../contract/documents.ts";
import type { StoredBatch } from "../../formats/index.ts";
import type { ActorContext } from "../../step-api/actor.ts";
import type { Alignment } from "../../step-api/alignment.ts";
import type { CastSpec } from "../../step-api/caster.ts";
import type { Usage } from "../../step-api/configured.ts";
import type { OperatorPart } from "../../step-api/operator.ts";
import type { Emitter, Payload } from "../../step-api/payload.ts";
import type { StoredObject } from "../../store/store.ts";
import type { Input } from "./input.ts";

/** One input, once its columns are known. */
export interface Table {
  input: Input;
  columns: Field[];
  /** The types and tags of the columns that its folders hold, where the file records them. */
  omitted?: readonly Field[];
  found?: Properties;
  /** Its parser reads the file itself, so one instance must do it all. */
  streams?: boolean;
  /** Where its records begin, if reading can go on from the byte after any of them. */
  start?: number;
  text?: boolean;
}

/** One format, as `read` uses it. */
export interface Reader<Own extends Table = Table> {
  /** The bytes that the format would be given. */
  input(file: StoredObject): Input;
  probe(file: StoredObject): Promise<Own>;
  /** Starts one pass over tables like these. */
  pass(tables: readonly Pick<Table, "streams">[], cast: CastSpec, usage: Usage): Pass<Own>;
}

/** A part of one input. */
export interface Range {
  /** A `position` of an earlier pass. */
  resume?: unknown;
  /** For a table with a `start`: the byte to end at. */
  end?: number;
  /** More may be written after `end`, so a record that has not ended there is left. */
  open?: boolean;
}

export interface Pass<Own extends Table = Table> {
  /** What turns the payloads into typed batches. */
  operator: OperatorPart;
  /** Each payload, with how many of the stored file's bytes have been read by then. */
  payloads(table: Own, alignment: Alignment, context: ActorContext, range?: Range): AsyncIterable<[Payload, number]>;
  /** Once all payloads so far have been worked off: what `resume` must be to go on after them. */
  position(): unknown;
}

export interface Reading {
  tables: Table[];
  pass: Pass;
  alignmentOf(table: Table): Alignment;
}

export function send(payload: Payload, emitter: Emitter<Promise<void>>): Promise<void> {
  emitter.skip((payload as StoredBatch).skipped ?? 0);
  return emitter.emit("out", payload);
}

/** After a file's last chunk there is no position inside it to resume from. */
export function isFinal(payload: Payload): boolean {
  return "note" in payload && (payload.note as { last?: boolean }).last === true;
}
