import type { Field } from "../../batch/types.ts";
import type { Properties } from "../../contract/documents.ts";
import type { CastSpec } from "../caster.ts";
import type { ActorContext, OperatorPart, Parcel, Usage } from "../step.ts";
import type { Alignment } from "./alignment.ts";
import type { Input, Source } from "./input.ts";

/** One input, once its columns are known. */
export interface Table {
  input: Input;
  columns: Field[];
  /** The types and tags of the columns that its folders hold, where the file records them. */
  omitted?: readonly Field[];
  found?: Properties;
  /** Its parser reads the file itself, so one instance must do it all. */
  streams?: boolean;
}

/** One format, as `read` uses it. */
export interface Reader<Own extends Table = Table> {
  probe(source: Source): Promise<Own>;
  /** Starts one pass over tables like these. */
  pass(tables: readonly Pick<Table, "streams">[], cast: CastSpec, usage: Usage): Pass<Own>;
}

export interface Pass<Own extends Table = Table> {
  /** What turns the parcels into typed batches. */
  operator: OperatorPart;
  /** Each parcel, with how many of the stored file's bytes have been read by then. */
  parcels(table: Own, alignment: Alignment, context: ActorContext, resume?: unknown): AsyncIterable<[Parcel, number]>;
  /** Once all parcels so far have been worked off: what `resume` must be to go on after them. */
  position(): unknown;
}
