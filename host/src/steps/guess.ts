// `types: infer`: workers look at their batches, and the main thread merges what they saw.
import { TypeGuess } from "../batch/convert/infer.ts";
import type { BatchData, Type } from "../batch/types.ts";
import { columnAt } from "./rejections.ts";
import type { Block, Operator, OperatorPart, OutputField, Parcel, Spelling, Turn } from "./step.ts";

export interface GuessSpec {
  columns: { index: number; spelling: Spelling }[];
}

type Note = ReturnType<TypeGuess["note"]>;

export class GuessOperator implements Operator {
  private readonly guesses: TypeGuess[];

  constructor(private readonly spec: GuessSpec) {
    this.guesses = spec.columns.map(({ spelling }) => new TypeGuess(spelling));
  }

  process(batch: BatchData, turn: Turn): void {
    this.spec.columns.forEach(({ index }, at) => {
      if (!this.guesses[at].settled) this.guesses[at].add(columnAt(batch, [index]));
    });
    turn.emit("out", { bytes: new Uint8Array(), note: this.guesses.map((guess) => guess.note()) });
  }
}

/** `scan` runs the part on every row, or until `each` says that all columns stay text. It is not called when no column is untyped. */
export async function guessTypes(
  fields: readonly Pick<OutputField, "untyped" | "spelling">[],
  scan: (part: OperatorPart, needs: number[], each: (parcel: Parcel) => boolean) => Promise<void>,
): Promise<(Type | undefined)[]> {
  const columns = fields.flatMap(({ untyped, spelling = {} }, index) => (untyped ? [{ index, spelling }] : []));
  if (columns.length === 0) return [];
  const guesses = new Map(columns.map(({ index, spelling }) => [index, new TypeGuess(spelling)]));
  const part: OperatorPart = { operator: "guess", spec: { columns } satisfies GuessSpec, mode: "stateless" };
  await scan(part, [...guesses.keys()], (parcel) => {
    const notes = (parcel as Block<Note[]>).note;
    for (const [at, { index }] of columns.entries()) guesses.get(index)?.merge(notes[at]);
    return [...guesses.values()].every((guess) => guess.settled);
  });
  return fields.map((_, index) => guesses.get(index)?.result());
}
