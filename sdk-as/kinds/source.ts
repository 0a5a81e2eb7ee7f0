import { MakerOf } from "../step/maker";
import { Mode, Role } from "../step/role";
import { Step } from "../step/step";
import { Value } from "../values/value";

export enum More {
  /** More rows are ready. */
  Now,
  /** None are ready yet; the host asks again after a pause. */
  Later,
  /** The partition has ended. */
  Never,
}

/** One read of a source. */
@final
export class Page {
  constructor(
    readonly partition: string,
    /** Where to read from, nil at the start. Set it to where the next read starts. */
    public offset: Value,
    readonly maxRows: i32,
  ) {}
}

/** Makes rows. The offset is all its position: the same partition and offset must give the same rows. */
export abstract class Source extends Step {
  /** Names the independent parts of the source. */
  partitions(): string[] {
    return ["all"];
  }

  /** Adds at most `page.maxRows` rows to the outputs and moves `page.offset` past them. */
  abstract read(page: Page): More;
}

@final
export class SourceRole extends Role {
  /** Set while configuring if the source never ends. */
  endless: bool = false;

  shape(): Value {
    return super.shape().setIfAny("endless", this.endless);
  }

  protected load(setup: Value): void {
    super.load(setup);
    this.endless = false;
  }
}

/** Declares that the plugin is a source, with an output `out`. */
export function source<T extends Source>(): SourceRole {
  const role = new SourceRole("source", Mode.Serial, new MakerOf<Step, T>());
  role.addOutput("out");
  return role;
}
