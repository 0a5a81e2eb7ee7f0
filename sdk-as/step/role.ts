import { Value } from "../values/value";
import { Input } from "./input";
import { Literal } from "./literal";
import { Maker } from "./maker";
import { Requests } from "./manifest";
import { Output } from "./output";
import { PortOptions } from "./port";
import { Properties } from "./properties";
import { Change } from "./property";
import { resetShape, shape } from "./shape";
import { Step } from "./step";

export enum Mode {
  /** One instance gets every batch, in order. Always right. */
  Serial,
  /** No result depends on an earlier batch, so any worker takes any batch. */
  Stateless,
  /** Every worker builds a state of its own, and the states are merged at the end. */
  Partial,
}

export const roles: Role[] = [];

/** One kind that a plugin offers: its properties and ports, and, while configuring, the step's setup. */
export class Role extends Properties {
  readonly inputs: Input[] = [];
  readonly outputs: Output[] = [];
  /** Set while configuring to differ from the declared mode. */
  mode: Mode;
  /** Set while configuring to have `Batch.first` filled in. */
  rowNumbers: bool = false;
  /** Cleared while configuring if the user has more to fill in than the required properties. */
  complete: bool = true;
  /** What `configure` was given, as docs/contract.md specifies it. */
  setup: Value = new Value();

  constructor(
    readonly kind: string,
    private declaredMode: Mode,
    private maker: Maker<Step>,
  ) {
    super();
    this.mode = declaredMode;
    roles.push(this);
  }

  /** The first input, `in` unless it is declared otherwise. */
  get input(): Input {
    return this.inputs[0];
  }

  /** The first output, `out` unless it is declared otherwise. */
  get output(): Output {
    return this.outputs[0];
  }

  /** The step's name in the pipeline. */
  get id(): string {
    return this.setup.get("step").string;
  }

  /** The run is a preview, which must have no side effects. */
  get isPreview(): bool {
    return this.setup.get("preview").bool;
  }

  /** A form is asking, so even required properties may be missing. */
  get isForm(): bool {
    return this.setup.get("form").bool;
  }

  /** While configuring: requests that follow from the properties. */
  get requests(): Requests {
    return shape.requests;
  }

  addInput(name: string, options: Literal<PortOptions> = new PortOptions()): Input {
    const input = new Input(name);
    input.options = options;
    this.inputs.push(input);
    return input;
  }

  addOutput(name: string, options: Literal<PortOptions> = new PortOptions()): Output {
    const output = new Output(name);
    output.options = options;
    this.outputs.push(output);
    return output;
  }

  /** While configuring: reports a problem that belongs to no one property. */
  issue(message: string, code: string = ""): void {
    shape.issue(message, code, "");
  }

  /** While configuring: says that the step hides the values of an input column, whose name it returns. */
  protect(column: string): string {
    shape.protects.push(column);
    return column;
  }

  // The host's calls come to the rest.

  toValue(): Value {
    const role = Value.map().setIfAny("properties", this.declared);
    return role.setIfAny("inputs", this.inputs).setIfAny("outputs", this.outputs);
  }

  configure(setup: Value): Step {
    this.load(setup);
    return this.maker.make();
  }

  change(setup: Value, property: string, cause: string): Value {
    this.load(setup);
    const change = new Change(cause);
    for (let index = 0; index < this.declared.length; index++) {
      const handler = this.declared[index].handler;
      if (handler && this.declared[index].name === property) handler(change);
    }
    return change.updates;
  }

  shape(): Value {
    const needs = Value.map();
    const gather = Value.map();
    const outputs = Value.map();
    for (let index = 0; index < this.inputs.length; index++) {
      const input = this.inputs[index];
      if (!input.connected) continue;
      needs.set(input.name, input.needs);
      gather.setIfAny(input.name, input.gathering);
    }
    for (let index = 0; index < this.outputs.length; index++) {
      const output = this.outputs[index];
      if (!output.options.process) outputs.set(output.name, output.shape());
    }
    return Value.map()
      .set("mode", ["serial", "stateless", "partial"][this.mode])
      .set("complete", this.complete)
      .setIfAny("issues", shape.issues)
      .setIfAny("needs", needs)
      .setIfAny("outputs", outputs)
      .setIfAny("gather", gather)
      .setIfAny("rowNumbers", this.rowNumbers)
      .setIfAny("protects", shape.protects)
      .setIfAny("requests", shape.requests)
      .setIfAny("form", this.isForm ? shape.form : Value.map());
  }

  protected load(setup: Value): void {
    resetShape();
    this.setup = setup;
    this.mode = this.declaredMode;
    this.rowNumbers = false;
    this.complete = true;
    for (let index = 0; index < this.declared.length; index++) {
      const property = this.declared[index];
      property.load(setup.get("properties").get(property.name));
      if (property.isMissing) this.complete = false;
    }
    for (let index = 0; index < this.inputs.length; index++) {
      this.inputs[index].reset(setup.get("inputs").get(this.inputs[index].name));
    }
    const carried = this.inputs.length > 0 && !this.input.options.process ? this.input : null;
    for (let index = 0; index < this.outputs.length; index++) this.outputs[index].reset(carried);
    // The inputs have what they need of it, and a wide table's schema is many objects to keep.
    setup.set("inputs", new Value());
  }
}
