import { Value } from "../values/value";
import { Literal } from "./literal";

export class PortOptions {
  label: string = "";
  /** The pipeline need not connect it. */
  optional: bool = false;
  /** It carries order and no data. */
  process: bool = false;
}

export abstract class Port {
  options: PortOptions = new PortOptions();

  constructor(public name: string) {}

  /** Gives a step's first input or output another name or options. */
  redeclare(name: string, options: Literal<PortOptions> = new PortOptions()): void {
    this.name = name;
    this.options = options;
  }

  toValue(): Value {
    const options = this.options;
    const entry = Value.map().set("name", this.name).setIfAny("label", options.label);
    return entry.setIfAny("optional", options.optional).setIfAny("process", options.process);
  }
}
