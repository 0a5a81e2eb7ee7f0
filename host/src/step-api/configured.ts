// What a step declares about itself. The engine goes by these facts, never by which step it is.
import type { Findings } from "../batch/convert/survey.ts";
import type { Field } from "../batch/types.ts";
import type { FormState, Issue, Properties, Role } from "../contract/documents.ts";
import type { ActorPart } from "./actor.ts";
import type { ColumnRef, OutputField } from "./columns.ts";
import type { OperatorPart } from "./operator.ts";

/** `path` leads from the step's `with` to the value at fault, where `property` is not enough. */
export type StepIssue = Issue & { path?: (string | number)[] };

export interface Configured {
  issues?: StepIssue[];
  /** The schema of each data output but `errors`. */
  outputs?: Record<string, OutputField[]>;
  /** The columns of a rejected row, before `_error`. By default those of the first input. */
  rejects?: OutputField[];
  /** It may reject a record that it could not parse, whose text `_error` then holds. */
  parses?: boolean;
  /** Indexes of the columns that the step reads, by input. */
  needs?: Record<string, number[]>;
  protects?: ColumnRef[];
  /** A source's files and the columns of each, where they can differ. */
  files?: { name: string; columns: readonly Field[] }[];
  /** It passes on the rows of all its inputs in any order, each column being those that it is made from. */
  merges?: boolean;
  /** Given its own output, it changes nothing. */
  idempotent?: boolean;
  /** A source that feeds rejected rows back in. It gets `Usage.changes`. */
  retries?: boolean;
  /** If it runs, the run fails and nothing may be committed. */
  aborts?: boolean;
  /** Answers a later step's `inferTypes` for the port `out`, where that is cheaper than running this step twice. */
  survey?(only?: readonly number[]): Promise<(Findings | undefined)[]>;
  gather?: Record<string, "only" | "first">;
  /** It gives nothing until its input has ended. */
  blocking?: boolean;
  endless?: boolean;
  /** What a sink does with what its destination holds. By default `append`, where a row sent twice is there twice. */
  delivery?: "append" | "merge" | "replace";
  /** A source that can leave out what an earlier run delivered: see `ActorState.previous`. */
  incremental?: boolean;
  /** It can also give those rows again: see `ActorState.resending`. */
  resends?: boolean;
  /** Those of `reads` that a source knows by their content. Its position in them outlasts an edit of the step. */
  tracked?: string[];
  /** Running it a second time would give other rows, or repeat a side effect. */
  once?: boolean;
  /** The name of a stream, such as standard input, that it uses up. */
  consumes?: string;
  /** Absolute paths, so that no run overwrites its own input. */
  reads?: string[];
  writes?: string[];
  /** Whether a file written at this path would become its input while the run goes on. */
  watches?(path: string): boolean;
  /** What the step decided for itself, such as a CSV's separator. */
  found?: Properties;
  /** For a form: properties and ports beyond the manifest's, and their live state. */
  role?: Role;
  form?: Record<string, FormState>;
  complete?: boolean;
  /**
   * Absent when there are issues. Each part's `out` feeds the next, and the last has the step's outputs.
   * Only the first operator may reject rows, or the last part where there is no operator.
   */
  parts?(usage: Usage): Part[] | Promise<Part[]>;
}

/** What the rest of the pipeline makes of a step. */
export interface Usage {
  /** For each port that something reads, which of its columns are read. Others may be null. */
  live: Record<string, boolean[]>;
  /** Names of the step's input columns (a source's own columns) whose values no message may quote. */
  sensitive: string[];
  changes?: Change[];
}

/** The rows that `rejecter` rejects have a `column` of the source as `step` changed it. */
export interface Change {
  rejecter: string;
  step: string;
  column: string;
}

export type Part = OperatorPart | ActorPart;

export function isOperatorPart(part: Part): part is OperatorPart {
  return "operator" in part;
}
