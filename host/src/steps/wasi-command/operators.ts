// The worker's side. A program cannot be paused to wait for rows, so its input and output pass through scratch files.
import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { type Command, runCommand } from "../../sandbox/command.ts";
import type { Operator, OperatorContext } from "../../step-api/operator.ts";
import type { Block, Emitter } from "../../step-api/payload.ts";
import { runError } from "../../support/errors.ts";
import { fileProblem } from "../../support/files.ts";
import { ParseOperator } from "../read/parse.ts";

const PIECE_BYTES = 64 * 1024;
const FREE_OUTPUT_MIB = 128;
const MOST_GROWTH = 16;

export interface CommandSpec extends Omit<Command, "read" | "write"> {
  /** Scratch files. */
  input: string;
  output: string;
}

export class CommandOperator implements Operator {
  private readonly input: number;
  private readonly output: number;
  private inputBytes = 0;

  constructor(
    private readonly spec: CommandSpec,
    private readonly context: OperatorContext,
  ) {
    this.input = onScratch(() => openSync(spec.input, "w+", 0o600));
    this.output = onScratch(() => openSync(spec.output, "w", 0o600));
  }

  process({ bytes }: Block): void {
    onScratch(() => writeFileSync(this.input, bytes));
    this.inputBytes += bytes.length;
  }

  finish(): boolean {
    const piece = new Uint8Array(PIECE_BYTES);
    let [position, written] = [0, 0];
    const read = (): Uint8Array | undefined => {
      this.context.pause(0);
      const length = onScratch(() => readSync(this.input, piece, { position }));
      position += length;
      return length > 0 ? piece.subarray(0, length) : undefined;
    };
    const write = (bytes: Uint8Array): void => {
      written += bytes.length;
      if (written > FREE_OUTPUT_MIB * 2 ** 20 + MOST_GROWTH * this.inputBytes) {
        const limit = `${FREE_OUTPUT_MIB} MiB plus ${MOST_GROWTH} times its input`;
        throw runError("bad-reply", `${this.spec.owner.plugin} wrote more than the limit of ${limit}.`);
      }
      onScratch(() => writeFileSync(this.output, bytes));
    };
    runCommand({ ...this.spec, read, write });
    return false;
  }

  close(): void {
    closeSync(this.input);
    closeSync(this.output);
  }
}

/** A line that does not parse has no input row to reject, so it fails the step. */
export class CommandOutputOperator extends ParseOperator {
  override process(block: Parameters<ParseOperator["process"]>[0], emitter: Emitter): void {
    super.process(block, {
      ...emitter,
      emit: (port, payload) => emitter.emit(port, payload),
      skip: (records) => emitter.skip(records),
      reject({ origin }, [{ code, message }]) {
        throw runError(code, message, {
          file: origin?.file,
          line: origin && origin.firstLine + (origin.lines?.[0] ?? 0),
        });
      },
    });
  }
}

function onScratch<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw runError(...fileProblem(error, "keep a program's input and output in the temporary folder"));
  }
}
