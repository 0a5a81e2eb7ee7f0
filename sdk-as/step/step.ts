import { Batch } from "../columns/batch";
import { Reader } from "../values/reader";
import { Writer } from "../values/writer";
import { Input } from "./input";
import { addError } from "./reply";

/**
 * The life that every kind shares. Constructing the class configures the step: that is where it reads
 * its properties, asks for columns and reports issues. A form does so many times, and never calls `open`.
 */
export abstract class Step {
  /** Work is about to begin. */
  open(): void {}

  /** Takes a batch of an input that the step asked to gather. */
  gather(_batch: Batch, _input: Input): void {}

  /** The gathered input has ended. */
  gathered(_rows: i64, _input: Input): void {}

  /** Delivers all that the step has accepted. */
  flush(): void {}

  /** Writes what `restore` needs to go on from here after a restart. */
  snapshot(_state: Writer): void {}

  restore(_state: Reader): void {}

  /** The last call, also after validation, a failure or a cancelled run, but not after a trap. */
  close(): void {}

  /** Sends a row of the batch to the `errors` port, with the plugin's own code for the reason. */
  protected reject(row: i32, code: string, message: string, column: string = ""): void {
    addError(row, code, message, column);
  }
}
