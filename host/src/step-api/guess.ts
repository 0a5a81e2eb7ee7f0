// `types: infer`: workers look at their batches, and the main thread merges what they saw.
import {
  type Findings,
  mergeFindings,
  noFindings,
  type SurveyOptions,
  Surveyor,
  staysText,
} from "../batch/convert/survey.ts";
import type { BatchData } from "../batch/types.ts";
import type { OutputField } from "./columns.ts";
import type { Operator, OperatorPart } from "./operator.ts";
import type { Block, Emitter, Payload } from "./payload.ts";
import { unquoted } from "./plain-text.ts";
import { columnAt } from "./rejections.ts";

export interface GuessSpec {
  columns: { index: number; options: SurveyOptions }[];
}

export class GuessOperator implements Operator {
  private readonly surveyors: Surveyor[];

  constructor(private readonly spec: GuessSpec) {
    this.surveyors = spec.columns.map(({ options }) => new Surveyor(options));
  }

  process(batch: BatchData, emitter: Emitter): void {
    const note = this.spec.columns.map(({ index }, at) =>
      this.surveyors[at].survey(unquoted(columnAt(batch, [index]))),
    );
    emitter.emit("out", { bytes: new Uint8Array(), note });
  }
}

/**
 * `scan` runs the part on every row, or until `each` says that all columns stay text, which it never does for a
 * `thorough` survey. It is not called when no column is untyped.
 */
export async function guessTypes(
  fields: readonly Pick<OutputField, "untyped" | "numeric" | "spelling">[],
  scan: (part: OperatorPart, needs: number[], each: (payload: Payload) => boolean) => Promise<void>,
  thorough = false,
): Promise<(Findings | undefined)[]> {
  const columns = fields.flatMap(({ untyped, numeric, spelling }, index) =>
    untyped ? [{ index, options: { ...spelling, thorough: thorough || numeric } }] : [],
  );
  if (columns.length === 0) return [];
  const found = new Map(columns.map(({ index }) => [index, noFindings()]));
  const part: OperatorPart = { operator: "guess", spec: { columns } satisfies GuessSpec, mode: "stateless" };
  await scan(part, [...found.keys()], (payload) => {
    const notes = (payload as Block<Findings[]>).note;
    for (const [at, [index, before]] of [...found].entries()) found.set(index, mergeFindings(before, notes[at]));
    return !columns.some(({ options }) => options.thorough) && [...found.values()].every(staysText);
  });
  return fields.map((_, index) => found.get(index));
}
