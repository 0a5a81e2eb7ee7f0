// What `compute`, `check` and `filter` share. The host reads and types their expressions (host/src/expressions),
// and passes the result as the property `program`.
import { Batch, hasFailed, Input, Role, Transform, Value } from "sluiceway/sdk";
import { Node, Vector } from "./node";
import { buildNodes } from "./program";
import { arena, Failure, failures, Rows, Window } from "./window";

export const FUNCTIONS_HELP = "Plugins whose functions the expressions may call.";

@final
export class Expression {
  readonly name: string;
  /** As it was written, for messages. */
  readonly text: string;

  constructor(
    readonly index: i32,
    readonly entry: Value,
    readonly node: Node,
  ) {
    this.name = entry.get("name").string;
    this.text = entry.get("text").string;
  }
}

export abstract class ExpressionStep extends Transform {
  protected expressions: Expression[] = [];
  private live: Rows | null = null;
  private rejected: Uint8Array = new Uint8Array(0);

  constructor(step: Role) {
    super();
    const program = step.setup.get("properties").get("program");
    if (!program.isNil) this.load(program, step);
  }

  private load(program: Value, step: Role): void {
    const nodes = buildNodes(program, step);
    const entries = program.get("expressions").items;
    for (let index = 0; index < entries.length; index++)
      this.expressions.push(new Expression(index, entries[index], nodes[<i32>entries[index].get("node").integer]));
    this.live = new Rows();
    this.rejected = new Uint8Array(Window.capacity);
  }

  process(batch: Batch, _input: Input): void {
    const live = <Rows>this.live;
    for (Window.first = 0; Window.first < batch.rows && !hasFailed(); Window.first += Window.capacity) {
      Window.number++;
      arena.clear();
      live.clear();
      for (let row = 0, count = min(batch.rows - Window.first, Window.capacity); row < count; row++) live.add(row);
      for (let index = 0; index < this.expressions.length && live.count > 0; index++) {
        const expression = this.expressions[index];
        const values = expression.node.evaluate(live);
        this.rejectFailures(expression, live);
        this.take(expression, values, live);
        this.rejectFailures(expression, live);
      }
    }
  }

  /** Gets an expression's values for the rows of the window that nothing has rejected. It may add to `failures`. */
  protected abstract take(expression: Expression, values: Vector, rows: Rows): void;

  /** Rejects each row for its first failure, and takes it out of `live`. */
  private rejectFailures(expression: Expression, live: Rows): void {
    if (failures.length === 0) return;
    const rejected = this.rejected.fill(0);
    const place = `, in ${expression.name}: ${expression.text}`;
    for (let index = 0; index < failures.length; index++) {
      const failure: Failure = failures[index];
      if (rejected[failure.row]) continue;
      rejected[failure.row] = 1;
      this.reject(Window.first + failure.row, failure.code, failure.reason + place, failure.column);
    }
    failures.length = 0;
    const count = live.count;
    live.clear();
    for (let at = 0; at < count; at++) live.addIf(live.at(at), !rejected[live.at(at)]);
  }
}
