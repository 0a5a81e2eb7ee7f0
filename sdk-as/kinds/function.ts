import { Builder } from "../columns/builder";
import { Column } from "../columns/column";
import { Type } from "../columns/type";
import { Maker, MakerOf } from "../step/maker";
import { Mode, Role } from "../step/role";
import { Step } from "../step/step";
import { Reader } from "../values/reader";
import { Value } from "../values/value";
import { Writer } from "../values/writer";

/** As in the contract: `Scalar`, or one of the three phases of an aggregate. */
export enum Phase {
  Scalar,
  Accumulate,
  Merge,
  Evaluate,
}

/** One call of a function on many rows. */
@final
export class Call {
  rows: i32 = 0;

  constructor(
    private columns: Column[],
    private builder: Builder,
  ) {}

  argument<C extends Column>(index: i32): C {
    return <C>this.columns[index];
  }

  result<B extends Builder>(): B {
    return <B>this.builder;
  }
}

/** The state of an aggregate function for one group. A new one is the state of no rows. */
export abstract class Accumulator {
  abstract add(call: Call, row: i32): void;

  abstract save(state: Writer): void;

  /** Takes in a state that `save` wrote. States come in no set order. */
  abstract merge(state: Reader): void;

  /** Sets `row` of the call's result. */
  abstract evaluate(call: Call, row: i32): void;
}

@final
export class Signature {
  scalar: ((call: Call) => void) | null = null;
  accumulator: Maker<Accumulator> | null = null;

  constructor(
    readonly name: string,
    readonly description: string,
    readonly parameters: Type[],
    readonly returns: Type,
    readonly aggregate: bool,
  ) {}

  static fromValue(value: Value): Signature {
    return new Signature(
      value.get("name").string,
      value.get("description").string,
      value.get("arguments").items.map<Type>((type: Value) => Type.fromValue(type)),
      Type.fromValue(value.get("returns")),
      value.get("aggregate").bool,
    );
  }

  toValue(): Value {
    const value = Value.map().set("name", this.name).set("arguments", this.parameters).set("returns", this.returns);
    return value.setIfAny("description", this.description).setIfAny("aggregate", this.aggregate);
  }
}

@final
export class FunctionRole extends Role {
  readonly signatures: Signature[] = [];

  /** Declares a function that gives a result for each row. */
  scalar(name: string, description: string, parameters: Type[], returns: Type, body: (call: Call) => void): void {
    const signature = new Signature(name, description, parameters, returns, false);
    signature.scalar = body;
    this.signatures.push(signature);
  }

  /** Declares a function that gives a result for each group of rows. */
  aggregate<A extends Accumulator>(name: string, description: string, parameters: Type[], returns: Type): void {
    const signature = new Signature(name, description, parameters, returns, true);
    signature.accumulator = new MakerOf<Accumulator, A>();
    this.signatures.push(signature);
  }

  toValue(): Value {
    return super.toValue().set("functions", this.signatures);
  }
}

class Functions extends Step {}

/** Declares that the plugin offers functions. */
export function functions(): FunctionRole {
  return new FunctionRole("function", Mode.Stateless, new MakerOf<Step, Functions>());
}
