// The nodes whose values come from outside: the input's columns, the host's conversions and other plugins' functions.
import { Column, Field, Text, TextColumn, Type } from "sluiceway/sdk";
import { Caller, Phase, Signature } from "sluiceway/sdk/calls";
import { Cells, DENSE } from "./cells";
import { Node, Vector } from "./node";
import { Slot } from "./slots";
import { Failure, Rows, Window } from "./window";

const LONGEST_QUOTE = 60;

@final
export class InputColumn extends Node {
  private cells: Cells;

  constructor(private column: Column) {
    super();
    this.cells = new Cells(column.type);
  }

  evaluate(rows: Rows): Vector {
    this.cells.load(this.column, Window.first, rows, this.vector);
    return this.vector;
  }
}

@final
export class PluginCall extends Node {
  private caller: Caller;
  private takes: Cells[];
  private gives: Cells;

  constructor(
    signature: Signature,
    private args: Node[],
  ) {
    super();
    this.caller = new Caller(signature, Phase.Scalar);
    this.takes = signature.parameters.map<Cells>((type: Type) => new Cells(type));
    this.gives = new Cells(signature.returns);
  }

  evaluate(rows: Rows): Vector {
    const caller = this.caller;
    if (rows.count === 0) return this.vector;
    for (let index = 0; index < this.args.length; index++)
      this.takes[index].store(this.args[index].evaluate(rows), rows, caller.arguments[index], DENSE);
    if (caller.call(rows.count)) this.gives.load(caller.result, DENSE, rows, this.vector);
    else setNull(rows, this.vector);
    return this.vector;
  }
}

/** The host converts, so that a value means in an expression what it means in every other step. */
@final
export class Conversion extends Node {
  /** Whether a value that does not convert is null, and not a failure. */
  lenient: bool = false;
  /** Set where the argument is an input column. Only then is a value quoted, as the host knows which of those to hide. */
  column: string = "";
  private caller: Caller;
  private takes: Cells;
  private gives: Cells;

  /** `held` is the argument's type, and `sent` the nearest that a column can have. */
  constructor(
    index: i32,
    private arg: Node,
    held: Type,
    private sent: Type,
    to: Type,
  ) {
    super();
    const returns = Type.struct([new Field("value", to), new Field("reason", Type.text)]);
    this.caller = new Caller(new Signature(`sluiceway:convert:${index}`, "", [sent], returns, false), Phase.Scalar);
    this.takes = new Cells(held);
    this.gives = new Cells(to);
  }

  evaluate(rows: Rows): Vector {
    const caller = this.caller;
    if (rows.count === 0) return this.vector;
    const values = this.arg.evaluate(rows);
    this.takes.store(values, rows, caller.arguments[0], DENSE);
    if (!caller.call(rows.count)) return setNull(rows, this.vector);
    this.gives.load(caller.result.children[0], DENSE, rows, this.vector);
    const reasons = <TextColumn>caller.result.children[1];
    for (let at = 0; !this.lenient && reasons.total > 0 && at < rows.count; at++) {
      if (reasons.size(at) === 0) continue;
      const reason = `${this.quote(values.slot(rows.at(at)))} ${reasons.get(at).toString()}`;
      this.fail(rows.at(at), new Failure("not-convertible", reason, this.column));
    }
    return this.vector;
  }

  private quote(slot: i64): string {
    const isQuotable = this.column !== "" && this.sent.kind === "text" && Slot.length(slot) <= LONGEST_QUOTE;
    return isQuotable ? `"${Slot.read<Text>(slot).toString()}"` : "a value";
  }
}

/** After a call that failed, which fails the step when this batch is done. */
function setNull(rows: Rows, vector: Vector): Vector {
  for (let at = 0; at < rows.count; at++) vector.setNull(rows.at(at));
  return vector;
}
