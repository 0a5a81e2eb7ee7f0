import { Batch } from "../columns/batch";
import { Literal } from "../step/literal";
import { MakerOf } from "../step/maker";
import { resumeOnlyIfStateless } from "../step/resume";
import { Mode } from "../step/role";
import { Step } from "../step/step";
import { Reader } from "../values/reader";
import { Text } from "../values/text";
import { Value } from "../values/value";
import { Writer } from "../values/writer";
import { Format, FormatRole } from "./format";

/**
 * Turns rows into the bytes of a file. In mode `Stateless` batches are written on several workers, and
 * `start` and `finish` are called once, before any row, for bytes that every file gets.
 */
export abstract class Exporter extends Step {
  start(_out: Writer): void {}

  /** Writes the rows that it does not `reject`. */
  abstract write(batch: Batch, out: Writer): void;

  /** Writes the end of the file. Returns true to be called again for more. */
  finish(_out: Writer): bool {
    return false;
  }

  /** Unless the mode is `Stateless`, a run can resume only if this is overridden. */
  restore(_state: Reader): void {
    resumeOnlyIfStateless("exporter");
  }
}

@final
export class ExporterRole extends FormatRole {
  /** Set while configuring: what the host puts between the bytes of two batches. */
  separator: string = "";

  /** The name of the file to write. */
  get fileName(): string {
    return this.setup.get("file").string;
  }

  shape(): Value {
    return super.shape().setIfAny("separator", Value.bytes(Text.from(this.separator)));
  }

  protected load(setup: Value): void {
    super.load(setup);
    this.separator = "";
  }
}

/** Declares that the plugin is an exporter, with an input `in`. */
export function exporter<T extends Exporter>(format: Literal<Format>, mode: Mode = Mode.Serial): ExporterRole {
  const role = new ExporterRole("exporter", mode, new MakerOf<Step, T>());
  role.format = format;
  role.addInput("in");
  return role;
}
