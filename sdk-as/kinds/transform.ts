import { Batch } from "../columns/batch";
import { hasFailed } from "../step/failure";
import { Input } from "../step/input";
import { MakerOf } from "../step/maker";
import { postponeBatch } from "../step/reply";
import { resumeOnlyIfStateless } from "../step/resume";
import { Mode, Role } from "../step/role";
import { Step } from "../step/step";
import { Reader } from "../values/reader";
import { Writer } from "../values/writer";

/** Turns rows into other rows. Override `process` for the batch form, or `row` for the row form. */
export abstract class Transform extends Step {
  /** In the row form: the batch that the row is in. */
  protected batch: Batch = new Batch();

  process(batch: Batch, _input: Input): void {
    this.batch = batch;
    for (let row = 0; row < batch.rows && !hasFailed(); row++) this.row(row);
  }

  row(_row: i32): void {}

  /** Mode `Partial`: writes a piece of this instance's state and forgets it. Called until it writes nothing. */
  drain(_piece: Writer): void {}

  /** Mode `Partial`: takes in a piece that `drain` wrote. Pieces come in no set order. */
  merge(_piece: Reader): void {}

  /** All input has ended: adds rows to outputs that are new tables. Returns true to be called again for more. */
  finish(): bool {
    return false;
  }

  /** In `process`: the call went on other work, which has a time limit too, and the same batch is to come again. */
  protected postpone(): void {
    postponeBatch();
  }

  /** Unless the mode is `Stateless`, a run can resume only if this is overridden. */
  restore(_state: Reader): void {
    resumeOnlyIfStateless("transform");
  }
}

/** Declares that the plugin is a transform, with an input `in` and an output `out`. */
export function transform<T extends Transform>(mode: Mode = Mode.Serial): Role {
  const role = new Role("transform", mode, new MakerOf<Step, T>());
  role.addInput("in");
  role.addOutput("out");
  return role;
}
