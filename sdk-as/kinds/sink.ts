import { Batch } from "../columns/batch";
import { Input } from "../step/input";
import { MakerOf } from "../step/maker";
import { Mode, Role } from "../step/role";
import { Step } from "../step/step";

/** Takes rows out of the pipeline. It is never opened in a preview. */
export abstract class Sink extends Step {
  /** Rows that it does not `reject` count as accepted. */
  write(_batch: Batch, _input: Input): void {}

  /** All input has ended, and every accepted row must now be delivered. A process step does its work here. */
  finish(): void {}
}

/** How the user wants the destination written. What was not given is empty. */
export class WriterOptions {
  table: string = "";
  /** `create`, `append`, `overwrite` or `upsert`. */
  mode: string = "";
  primaryKey: string[] = [];
  unique: string[] = [];
  updateFields: string[] = [];
  partitionBy: string[] = [];
}

@final
export class SinkRole extends Role {
  get writer(): WriterOptions {
    const given = this.setup.get("writer");
    return {
      table: given.get("table").string,
      mode: given.get("mode").string,
      primaryKey: given.get("primaryKey").strings,
      unique: given.get("unique").strings,
      updateFields: given.get("updateFields").strings,
      partitionBy: given.get("partitionBy").strings,
    };
  }
}

/** Declares that the plugin is a sink, with an input `in`. */
export function sink<T extends Sink>(mode: Mode = Mode.Serial): SinkRole {
  const role = new SinkRole("sink", mode, new MakerOf<Step, T>());
  role.addInput("in");
  return role;
}
